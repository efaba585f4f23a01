-- Storing changes to the posting lists, by logarithmic merging.

-- Merges each change into its term's segment at level 0. What no longer fits there moves up, and so on.
-- Words that no segment had go into the vocabulary.
CREATE OR REPLACE FUNCTION _add_segments(to_part int, changes _segment[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    at_level int := 0;
    new_words _spelt_word[] := '{}';
BEGIN
    WHILE cardinality(changes) > 0 LOOP
        WITH merged AS MATERIALIZED (
            SELECT *, size BETWEEN 1 AND _level_capacity(at_level) AS stays
            FROM (SELECT *, _size_of(removed) + _size_of(once) + _size_of(twice) + _size_of(more) AS size
                  FROM (SELECT place, old.spellings AS had, new.spellings AS came, (_merged(
                                   ROW(old.term, old.df, old.cf, old.removed, old.once, old.twice, old.more,
                                       old.tfs, old.max_tf, old.spellings)::_segment, ROW(new.*)::_segment)).*
                        FROM unnest(changes) AS new
                        -- A plain join that was planned for an empty table would compare every pair.
                        LEFT JOIN LATERAL (SELECT ctid AS place, * FROM _segments
                                           WHERE (term, part, level) = (new.term, to_part, at_level)
                                           OFFSET 0) AS old ON true
                        OFFSET 0) AS segments) AS measured
        ),
        stored AS (
            INSERT INTO _segments (part, level, term, df, cf, removed, once, twice, more, tfs, max_tf, spellings)
            SELECT to_part, at_level, term, df, cf, removed, once, twice, more, tfs, max_tf, spellings
            FROM merged WHERE stays AND place IS NULL
        ),
        updated AS (
            UPDATE _segments AS old
            SET (df, cf, removed, once, twice, more, tfs, max_tf, spellings)
              = (new.df, new.cf, new.removed, new.once, new.twice, new.more, new.tfs, new.max_tf, new.spellings)
            FROM merged AS new WHERE new.stays AND old.ctid = new.place
        ),
        deleted AS (DELETE FROM _segments WHERE ctid = ANY (ARRAY(SELECT place FROM merged WHERE NOT stays)))
        SELECT ARRAY(SELECT ROW(term, df, cf, removed, once, twice, more, tfs, max_tf, spellings)::_segment
                     FROM merged WHERE size > 0 AND NOT stays),
               -- The segment at hand has most of the words, which spares looking for them in the others.
               new_words || ARRAY(
                   SELECT ROW(word, term)::_spelt_word
                   FROM (SELECT DISTINCT word COLLATE "C", term FROM merged, _spelling_entries(came, term)
                         WHERE at_level = 0 AND count > 0 AND _counts_spelling(had, word, term) IS NOT TRUE
                         OFFSET 0) AS unseen
                   WHERE NOT EXISTS (SELECT FROM _segments_spelling(word, term)))
        INTO changes, new_words;
        at_level := at_level + 1;
    END LOOP;
    PERFORM _add_words(new_words);
END
$$;

-- Leaves each term one segment, in which no count has come to nothing.
CREATE OR REPLACE FUNCTION _merge_segments() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off SET work_mem = '96MB' AS $$
BEGIN
    WITH scattered AS (
        SELECT term, part FROM _segments
        GROUP BY term, part HAVING count(*) > 1 OR bool_or(spellings LIKE '%=-%')
    ),
    taken AS (DELETE FROM _segments WHERE (term, part) IN (TABLE scattered) RETURNING term, part, level, spellings),
    -- A STABLE function still sees the rows that this statement deletes.
    merged AS MATERIALIZED (
        SELECT part, string_agg(spellings, '') AS packed, _newer_segments(part, term, max(level) + 1, NULL) AS segment
        FROM taken GROUP BY term, part
    )
    INSERT INTO _segments (part, level, term, df, cf, once, twice, more, tfs, max_tf, spellings)
    SELECT part, _level_for(df), term, df, cf, once, twice, more, tfs, (_sorted(tfs))[cardinality(tfs)],
           _repacked(packed)
    FROM (SELECT part, packed, (segment).* FROM merged) AS whole WHERE df > 0;
END
$$;
