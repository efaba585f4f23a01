-- The top k: the best of the stored documents, and of those still in the log.

-- What a query needs besides the stored lists. From the log: its part in each term's counts, the
-- stored documents that it overrides, and its own documents' points. For a language model: the parts
-- of a score that come from all the query's terms, matched or not.
CREATE OR REPLACE FUNCTION _beyond_lists(
    q _query, model ranking, mode text, among KEY_TYPE[],
    OUT logged_df int[], OUT logged_cf bigint[], OUT dropped int[], OUT ids _key[], OUT points float8[],
    OUT background float8, OUT length_weight float8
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
        SELECT term, logged.*, weight, rarity
        FROM (SELECT unnest(q.terms) AS term, unnest(q.emphasis) AS emphasis) AS wanted
        CROSS JOIN LATERAL (
            SELECT coalesce(sum(net), 0)::int AS df, coalesce(sum(net * (terms -> term)::int), 0) AS cf
            FROM versions WHERE terms ? term) AS logged
        LEFT JOIN LATERAL (
            SELECT coefficients.*
            FROM (SELECT logged.df + coalesce(sum(df), 0) AS df, logged.cf + coalesce(max(cf), 0) AS cf
                  FROM _stored_df WHERE term = wanted.term) AS counts,
                 _coefficients(model, emphasis, counts.df, counts.cf, q.documents, q.tokens) AS coefficients
            WHERE counts.df > 0 OFFSET 0) AS weighed ON true
    ),
    whole AS (
        SELECT array_agg(df) AS dfs, array_agg(cf) AS cfs,
               sum(_background_points(model, weight, rarity)) AS background,
               sum(_length_weight(model, weight)) AS length_weight
        FROM query_terms
    ),
    scored AS (
        SELECT id, length,
               sum(_points(weight, rarity, _thinness((terms -> term)::float8, length, model.base,
                                                     _slope(model, q.documents, q.tokens)),
                           model.gain, model.bonus))
        FROM (SELECT DISTINCT ON (id) id, length, terms FROM versions
              WHERE net > 0 AND (NOT _is_given(among) OR id = ANY (among))
              ORDER BY id, seq DESC) AS newest
        JOIN query_terms ON terms ? term
        GROUP BY id, length
        HAVING mode = 'any' OR count(*) = cardinality(q.terms)
    )
    SELECT dfs, cfs, (SELECT _sorted(array_agg(slot)) FROM versions, _stored(id) WHERE slot IS NOT NULL),
           logged.*, whole.background, whole.length_weight
    INTO logged_df, logged_cf, dropped, ids, points, background, length_weight
    FROM whole, LATERAL (SELECT array_agg(id), array_agg(sum + _length_points(whole.length_weight, length, model.base))
                         FROM scored) AS logged;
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

-- Of very many tied slots, the first few by key. They are so dense that walking the keys in order finds
-- those sooner than looking each one up. If it does not, all are returned.
CREATE OR REPLACE FUNCTION _first_by_key(tied int[], wanted int) RETURNS int[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    sorted _int_list[] := ARRAY[_sorted(tied)::_int_list];
    first int[] := ARRAY(SELECT slot FROM (TABLE _slots_by_key LIMIT 20::bigint * cardinality(tied)) AS walked
                         WHERE _place(slot, sorted[1]::int[]) IS NOT NULL LIMIT wanted);
BEGIN
    RETURN CASE WHEN cardinality(first) = wanted THEN first ELSE tied END;
END
$$;

-- Takes either a query, or terms and weights.
CREATE OR REPLACE FUNCTION _search(
    query text, given_terms text[], given_weights float8[],
    k bigint, model ranking, mode text, filter jsonb, among KEY_TYPE[], skip bigint
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
DECLARE
    lowered text := _lower(query);
    wanted int := least(k, 1000000000) + least(skip, 1000000000);
    q _query;
    logged_df int[];
    logged_cf bigint[];
    dropped int[];
    logged_ids _key[];
    logged_points float8[];
    background float8;
    length_weight float8;
    best record;
    untied int;
BEGIN
    IF _check_search(query, model, mode, k, skip)
       AND (filter IS NOT NULL OR k = 0 OR model.name = 'tfidf' OR row_security_active(_table())) THEN
        RETURN QUERY
        SELECT * FROM _restricted_search(query, given_terms, given_weights, k, model, mode, filter, among, skip);
        RETURN;
    END IF;

    SELECT terms, emphasis, documents, tokens,
           _slice(first_slots, 1, 0), _slice(lengths, 1, 0), _slice(shortest, 1, 0), _slice(longest, 1, 0),
           entries
    INTO q
    FROM (SELECT array_agg(term) AS terms, array_agg(emphasis) AS emphasis
          FROM _query_terms(lowered, _analysis(), model, given_terms, given_weights)) AS analysed,
         _collection;

    IF q.logged > 0 OR model.smoothing IS NOT NULL THEN
        SELECT * INTO logged_df, logged_cf, dropped, logged_ids, logged_points, background, length_weight
        FROM _beyond_lists(q, model, mode, among);
    END IF;
    best := _best_slots(q, model, wanted, logged_df, logged_cf, length_weight, dropped,
                        CASE WHEN mode = 'all' OR _is_given(among) THEN _kept_slots(q.terms, mode, among) END);
    IF cardinality(best.best_slots) > wanted + 500 THEN
        untied := array_position(best.best_points, best.best_points[wanted]) - 1;
        best.best_slots := best.best_slots[:untied] || _first_by_key(best.best_slots[untied + 1:], wanted - untied);
        best.best_points := best.best_points[:cardinality(best.best_slots)];
    END IF;

    RETURN QUERY
    SELECT row_number() OVER (ORDER BY points DESC, id ROWS UNBOUNDED PRECEDING), id::KEY_TYPE,
           _score(points + coalesce(background, 0))
    FROM (SELECT (SELECT ids[slot % 128 + 1] FROM _blocks WHERE block = slot / 128) AS id, points
          FROM (SELECT unnest(best.best_slots) AS slot, unnest(best.best_points) AS points) AS stored
          UNION ALL
          SELECT unnest(logged_ids), unnest(logged_points)
          OFFSET 0) AS found
    WHERE id IS NOT NULL
    OFFSET skip LIMIT k;
END
$$;

CREATE OR REPLACE FUNCTION search(
    query text, k bigint DEFAULT 10, model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}', skip bigint DEFAULT 0
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(query, NULL, NULL, k, model, mode, filter, among, skip);
END;
COMMENT ON FUNCTION search IS 'The exact top k for a query, best first. Equal scores order by id.';

CREATE OR REPLACE FUNCTION search_terms(
    terms text[], weights float8[] DEFAULT NULL, k bigint DEFAULT 10,
    model ranking DEFAULT pgir.bm25(), mode text DEFAULT 'any',
    filter jsonb DEFAULT NULL, among KEY_TYPE[] DEFAULT '[-1:-1]={NULL}', skip bigint DEFAULT 0
) RETURNS TABLE (rank bigint, id KEY_TYPE, score float8)
LANGUAGE sql STABLE ROWS 10
BEGIN ATOMIC
    SELECT * FROM _search(NULL, terms, _checked_weights(terms, weights), k, model, mode, filter, among, skip);
END;
COMMENT ON FUNCTION search_terms IS 'As search, from terms that are already analysed, each with a weight.';
