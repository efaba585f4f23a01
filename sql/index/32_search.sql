-- The top k: the best of the stored documents, and of those still in the log.

-- What the log changes for a query: each term's df, the stored documents that no longer count, and
-- the points of the logged ones.
CREATE OR REPLACE FUNCTION _from_log(
    q _query, mode text, among KEY_TYPE[],
    OUT logged_df int[], OUT dropped int[], OUT ids _key[], OUT points float8[]
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    WITH versions AS MATERIALIZED (
        SELECT id, sum(sign)::int AS net, max(seq) AS seq, min(length) AS length,
               (array_agg(terms))[1] AS terms
        FROM _entries WHERE terms ?| q.terms
        GROUP BY id, fingerprint HAVING sum(sign) <> 0
    ),
    query_terms AS MATERIALIZED (
        SELECT term, coalesce((SELECT sum(net)::int FROM versions WHERE terms ? term), 0) AS added
        FROM unnest(q.terms) AS term
    ),
    rarities AS MATERIALIZED (
        SELECT term, _idf(q.model, greatest(added + coalesce(
                   (SELECT df FROM _stored_df WHERE term = query_terms.term), 0), 1), q.documents) AS idf
        FROM query_terms WHERE EXISTS (SELECT FROM versions WHERE terms ? term)
    ),
    scored AS (
        SELECT id, sum(_points(idf, (terms -> term)::float8, length, q.gain, q.base, q.slope, q.bonus)) AS total
        FROM (SELECT DISTINCT ON (id) id, length, terms FROM versions
              WHERE net > 0 AND (NOT _is_given(among) OR id = ANY (among))
              ORDER BY id, seq DESC) AS newest
        JOIN rarities ON terms ? term
        GROUP BY id
        HAVING mode = 'any' OR count(*) = cardinality(q.terms)
    )
    SELECT ARRAY(SELECT added FROM query_terms),
           (SELECT _sorted(array_agg(slot)) FROM versions, _stored(id) WHERE slot IS NOT NULL),
           array_agg(id), array_agg(total)
    INTO logged_df, dropped, ids, points
    FROM scored;
END
$$;

-- The slots that "among" and mode "all" leave; NULL for no restriction.
CREATE OR REPLACE FUNCTION _kept_slots(terms text[], mode text, among KEY_TYPE[]) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    kept int[];
BEGIN
    IF _is_given(among) THEN
        kept := _sorted(ARRAY(SELECT slot FROM unnest(among) AS id, _stored(id) WHERE slot IS NOT NULL));
    END IF;
    IF mode = 'all' THEN
        SELECT CASE WHEN count(*) = cardinality(terms) THEN _intersection(slots) ELSE '{}' END INTO kept
        FROM (SELECT (SELECT _union(_edited(_within(slots, kept), stale, NULL)) FROM _lists
                      WHERE term = wanted) AS slots
              FROM unnest(terms) AS wanted OFFSET 0) AS per_term
        WHERE slots IS NOT NULL;
    END IF;
    RETURN kept;
END
$$;

CREATE OR REPLACE FUNCTION search(
    query text, k bigint DEFAULT 10, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}', skip bigint DEFAULT 0
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
DECLARE
    lowered text := _lower(query);
    q _query;
    logged_df int[];
    dropped int[];
    logged_ids _key[];
    logged_points float8[];
    best record;
BEGIN
    IF _check_search(query, model, mode, k, skip)
       AND (filter IS NOT NULL OR k = 0 OR row_security_active(_table())) THEN
        RETURN QUERY SELECT * FROM _restricted_search(query, k, model, mode, filter, among, skip);
        RETURN;
    END IF;

    SELECT terms, model, size, avg_length, gain, base, slope, bonus,
           _slice(first_slots, 1, 0), _slice(lengths, 1, 0), _slice(shortest, 1, 0), _slice(longest, 1, 0),
           entries > 0
    INTO q
    FROM _query_terms(lowered, _analysis()), _collection,
         LATERAL (SELECT documents::float8 AS size, tokens::float8 / nullif(documents, 0) AS avg_length) AS s,
         _curve(model, avg_length);

    IF q.has_log THEN
        SELECT * INTO logged_df, dropped, logged_ids, logged_points FROM _from_log(q, mode, among);
    END IF;
    best := _best_slots(q, (least(k, 1000000000) + least(skip, 1000000000))::int, logged_df, dropped,
                        CASE WHEN mode = 'all' OR _is_given(among) THEN _kept_slots(q.terms, mode, among) END);

    RETURN QUERY
    SELECT row_number() OVER (ORDER BY points DESC, id ROWS UNBOUNDED PRECEDING), id::KEY_TYPE, _score(points)
    FROM (SELECT (SELECT ids[slot % 128 + 1] FROM _blocks WHERE block = slot / 128) AS id, points
          FROM (SELECT unnest(best.best_slots) AS slot, unnest(best.best_points) AS points) AS stored
          UNION ALL
          SELECT unnest(logged_ids), unnest(logged_points)
          OFFSET 0) AS found
    WHERE id IS NOT NULL
    OFFSET skip LIMIT k;
END
$$;
COMMENT ON FUNCTION search IS 'The exact top k for a query, best first. Equal scores order by id.';
