-- Completion for a search box. A first word is finished from the vocabulary. A later one is finished from the
-- stored terms of the rows that have the words before it, since the lists do not know what stands together.

-- The words of some terms that start with some letters.
CREATE OR REPLACE FUNCTION _words_starting(chosen _scope[], terms text[], start text)
RETURNS TABLE (word text, term text, occurrences bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT word, term, occurrences FROM _spellings_of(chosen, terms)
    WHERE is_word AND _letters(word) COLLATE "C" ^@ start AND NOT _is_stop_term(term);
END;

-- No word is commoner than its term. So the words of the terms with the highest bounds give a threshold, and only
-- the terms that reach it can have better ones.
CREATE OR REPLACE FUNCTION _first_words(chosen _scope[], start text, k bigint) RETURNS TABLE (word text, df bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH bounds AS (SELECT term, cf FROM _term_bounds(chosen, start, 0)),
    leaders AS (SELECT ARRAY(SELECT term FROM bounds ORDER BY cf DESC LIMIT k) || _stray_terms(chosen, start) AS terms),
    first AS (SELECT found.* FROM leaders, _words_starting(chosen, terms, start) AS found),
    threshold AS (SELECT coalesce((SELECT occurrences FROM first ORDER BY 1 DESC OFFSET k - 1 LIMIT 1), 1)),
    possible AS MATERIALIZED (
        SELECT array_agg(term) AS terms FROM bounds
        WHERE cf >= (TABLE threshold) AND term NOT IN (SELECT unnest(terms) FROM leaders)
    ),
    rivals AS MATERIALIZED (
        SELECT array_agg(term) AS terms FROM possible, _chosen_counts(chosen, terms) WHERE cf >= (TABLE threshold)
    )
    SELECT word COLLATE "default", (_statistics_in(chosen, ARRAY[term])).dfs[1]
    FROM (TABLE first UNION ALL SELECT found.* FROM rivals, _words_starting(chosen, terms, start) AS found
          ORDER BY occurrences DESC, word LIMIT k) AS best;
END;

-- The stored terms of the rows in a selection, and how many rows each stands for. Of very many, only a sample is
-- read: those with the lowest keys, which the keys' index finds soonest.
CREATE OR REPLACE FUNCTION _sampled_documents(chosen _scope[], selection jsonb)
RETURNS TABLE (id _key, terms text, spellings text, weight float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH parts AS MATERIALIZED (
        SELECT (scope).part AS of_part, _listed(ROW(scope, slots, is_complement)) AS slots
        FROM (SELECT unnest(chosen) AS scope) AS each, _selected(scope, selection, (scope).visible)
    ),
    sample AS (
        SELECT held, CASE WHEN held > 25000 THEN 5000 END AS size
        FROM (SELECT sum(cardinality(slots)) AS held FROM parts) AS counted
    )
    SELECT id, terms, spellings, (SELECT coalesce(held / size::float8, 1) FROM sample)
    FROM sample, (SELECT of_part, _in_memory(slots) AS listed FROM parts OFFSET 0) AS lists,
         LATERAL ((SELECT id, terms, spellings FROM _documents
                   WHERE size > 0 AND part + 0 = of_part AND (slot >= 0) IS TRUE AND _holds(listed, slot)
                   ORDER BY id LIMIT size)
                  UNION ALL
                  SELECT id, terms, spellings
                  FROM (SELECT CASE WHEN size > 0 THEN listed[:width_bucket(-1, listed)] ELSE listed END
                        OFFSET 0) AS rest (slots), _documents_at(of_part, slots)) AS stored
    ORDER BY id LIMIT (SELECT size FROM sample);
END;

-- The rows whose lists have some words, stop words too: which rows are sampled must not depend on what is quickest.
CREATE OR REPLACE FUNCTION _holding_words(words _word[]) RETURNS jsonb
LANGUAGE sql STABLE
RETURN _joined('and', ARRAY(SELECT to_jsonb(terms) FROM unnest(words) WHERE kind <> 'filler'));

-- The words that start with some letters, have a term of "next" and follow a phrase, accents aside. Each
-- comes with its number of rows, among the first "most" in which the terms stand so.
CREATE OR REPLACE FUNCTION _continuations(chosen _scope[], phrase _leaf, start text, next _word, most int)
RETURNS TABLE (word text, terms text[], df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    wanted text[] := ARRAY(SELECT _letters(written) FROM unnest(phrase.words));
    size int := cardinality(wanted);
    holding jsonb := _holding_words(phrase.words);
    before text := rtrim((_literals(ARRAY[phrase]))[1]);
    patterns text[];
BEGIN
    IF _stems_with_accents(_analysis()) THEN
        -- The rows may have other terms for the typed words, but then their extra terms have the plain ones.
        holding := _joined('or', ARRAY[
            holding, _holding_words(_literal_words(array_to_string(wanted, ' '), _analysis()))]);
        before := NULL;
    END IF;
    holding := _both(holding, CASE WHEN start <> '' OR next.starts IS NULL THEN _word_selection(next) END);
    patterns := ARRAY(SELECT '%' || _like_literal(concat(before, literal)) || '%'
                      FROM unnest(_literals(ARRAY[_phrase_of(ARRAY[next])])) AS literal);
    RETURN QUERY
    SELECT mode() WITHIN GROUP (ORDER BY words[at + 1]) COLLATE "default",
           array_agg(DISTINCT tokens[at + 1]) COLLATE "default", (count(DISTINCT id) * max(weight))::bigint
    FROM (SELECT id, weight, tokens, string_to_array(written, ' ') AS words,
                 string_to_array(_letters(written), ' ') AS plain
          FROM (SELECT * FROM _sampled_documents(chosen, holding) WHERE terms LIKE ANY (patterns)
                LIMIT most) AS sampled, _stored_lines(terms, spellings, NULL),
               LATERAL (SELECT string_agg(_spelt(token, entry), ' ') COLLATE "C" AS written
                        FROM (SELECT unnest(tokens), unnest(entries)) AS pairs (token, entry)) AS spelt
          OFFSET 0) AS lines,
         unnest(array_positions(plain, wanted[size])) AS at
    WHERE plain[at - size + 1:at] = wanted AND plain[at + 1] ^@ start
      AND plain[at + 1] > ' ' AND strpos(words[at + 1], '#') = 0
    GROUP BY plain[at + 1] ORDER BY 3 DESC, plain[at + 1];
END
$$;

-- The first thousand rows pick the terms of the k commonest, if they show so many. Those are then counted in all.
CREATE OR REPLACE FUNCTION _next_words(chosen _scope[], phrase _leaf, start text, k bigint)
RETURNS TABLE (word text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    strays text[] := CASE WHEN start = '' THEN '{}' ELSE _stray_terms(chosen, start) END;
    any_word _word := _word_of(start, strays, _term_starts(start));
    picked text[];
BEGIN
    SELECT _concatenation(terms) INTO picked
    FROM (SELECT terms FROM _continuations(chosen, phrase, start, any_word, 1000) LIMIT k) AS best HAVING count(*) = k;
    RETURN QUERY SELECT word, df FROM _continuations(
        chosen, phrase, start, CASE WHEN picked IS NULL THEN any_word ELSE _word_of(start, picked) END, NULL) LIMIT k;
END
$$;

CREATE OR REPLACE FUNCTION _completions_of(permit _permit, rows _rows, prefix text, k bigint)
RETURNS TABLE (suggestion text, df bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    chosen _scope[] := _chosen_scopes(permit, rows);
    typed text COLLATE "C" := _normalised(prefix, _analysis());
    words _word[] := _literal_words(prefix, _analysis());
    last_word text := words[cardinality(words)].written;
    begun text := CASE WHEN right(typed, length(last_word)) = last_word THEN last_word ELSE '' END;
    before text := left(typed, length(typed) - length(begun));
BEGIN
    IF cardinality(words) NOT BETWEEN 1 AND 100 THEN
        RETURN;
    ELSIF begun <> '' THEN
        words := trim_array(words, 1);
    ELSIF before !~ '[-[:space:]_/.''@]$' THEN
        before := before || ' ';  -- after a hyphen or the like, the next word follows at once
    END IF;
    IF cardinality(words) = 0 THEN
        RETURN QUERY SELECT before COLLATE "default" || word, df FROM _first_words(chosen, _letters(begun), k);
    ELSE
        RETURN QUERY SELECT before COLLATE "default" || word, df
                     FROM _next_words(chosen, _phrase_of(words), _letters(begun), k);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION complete(
    prefix text, k bigint DEFAULT 10,
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT pgir._not_given()::KEY_TYPE[]
) RETURNS TABLE (suggestion text, df bigint)
LANGUAGE plpgsql STABLE ROWS 10 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    permit @store@._permit := CASE WHEN pgir._check_search(prefix, pgir.bm25(), 'any', k)
                              THEN @store@._permit() END;
    kept pgir._rows := @store@._matching(
        permit, @store@._plan(permit, NULL, 'any', NULL, filter, pgir._given(among)::@store@._key[]));
BEGIN
    IF k > 0 AND octet_length(prefix) <= 2000 THEN  -- nobody types more
        RETURN QUERY SELECT * FROM @store@._completions_of(permit, kept, prefix, k);
    END IF;
END
$$;
COMMENT ON FUNCTION complete IS
    'The text with its last word finished or the next one added, as some rows have it, commonest first.';
