-- The top k under tf-idf's default, "lnc", without scoring every match.
--
-- A score is a sum over the posting lists, divided by the length of the document's vector. Slots say
-- little of that length, so the few documents with very short vectors are always scored. Any other needs
-- a large sum, and merging the lists finds those that may have one.

-- The slots whose sum may reach "needed". Sums are counted in sixteenths of that, rounded up.
CREATE OR REPLACE FUNCTION _slots_reaching(asked jsonb, needed float8) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    list record;
    reached _int_list[] := array_fill('{}'::_int_list, '{16}');  -- reached[n]: a sum of at least n so far
BEGIN
    FOR list IN
        WITH lists AS MATERIALIZED (
            SELECT term, weight, slots,
                   ceil(least(16 * weight * _smart_tf('l', max_tf, NULL, NULL) / needed, 16))::int AS adds
            FROM (SELECT key, value::float8 AS weight FROM jsonb_each(asked)) AS query_terms,
                 LATERAL (SELECT * FROM _lists WHERE term = key OFFSET 0) AS stored
        )
        SELECT _slice(slots, 1, 0) AS slots, adds, to_come
        FROM (SELECT term, sum(max(adds)) OVER (ORDER BY weight, term) - max(adds) AS to_come
              FROM lists GROUP BY term, weight) AS by_term
        JOIN lists USING (term)
        ORDER BY weight DESC, term DESC
    LOOP
        -- A sum that the terms to come cannot complete is not worth keeping.
        FOR n IN REVERSE 16 .. greatest(16 - list.to_come, 1) LOOP
            reached[n] := reached[n] | CASE WHEN n <= list.adds THEN list.slots
                                            ELSE reached[n - list.adds] & list.slots END;
        END LOOP;
    END LOOP;
    RETURN reached[16];
END
$$;

-- Slots that hold at least the stored part of the top k; NULL where scoring everything costs less.
CREATE OR REPLACE FUNCTION _cosine_candidates(
    wanted text[], weights float8[], is_weighted boolean, model ranking, k bigint
) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = on AS $$
DECLARE
    size bigint := (SELECT documents FROM _collection);
    to_beat float8;
    short float8;  -- the square of a length that few vectors fall below
BEGIN
    IF cardinality(wanted) > 32
       OR (SELECT coalesce(sum(df), 0) FROM _stored_df WHERE term = ANY (wanted)) < 3000 + size / 100 + 40 * k
    THEN
        RETURN NULL;
    END IF;
    -- Any k documents give a score to beat, and BM25's best give a high one.
    SELECT score INTO to_beat
    FROM _summed_scores(wanted, weights, is_weighted, model, 'any', ARRAY(
             SELECT id FROM search_terms(wanted, k => k + 10)))
    ORDER BY score DESC OFFSET k - 1 LIMIT 1;
    IF (to_beat > 1e-6) IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    -- A square is a little under its document's length.
    SELECT 0.7 * percentile_disc(0.03) WITHIN GROUP (ORDER BY length) INTO short FROM _blocks;
    RETURN _slots_reaching(_asked_vector(wanted, weights, is_weighted, model),
                           (to_beat - 1e-7) * (1 - 1e-9) * sqrt(greatest(short, 1)))
           | ARRAY(SELECT slot
                   FROM (SELECT block * 128 + generate_series(0, 127) AS slot, squares, square_of
                         FROM _blocks WHERE short > ANY (squares)) AS slots
                   WHERE _square(slot, squares, square_of) < short);
END
$$;

CREATE OR REPLACE FUNCTION _cosine_scores(query text, terms text[], weights float8[], model ranking, k bigint)
RETURNS TABLE (id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    plain_query text := query;
    wanted text[];
    given float8[];
    candidates int[];
BEGIN
    SELECT array_agg(term), array_agg(emphasis) INTO wanted, given
    FROM _query_terms(plain_query, _analysis(), model, terms, weights, mode);
    candidates := _cosine_candidates(wanted, given, weights IS NOT NULL, model, k);
    RETURN QUERY
    SELECT *
    FROM _summed_scores(wanted, given, weights IS NOT NULL, model, 'any', '[-1:-1]={NULL}', candidates)
    ORDER BY 2 DESC FETCH FIRST k ROWS WITH TIES;
END
$$;
