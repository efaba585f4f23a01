-- The steps of a search that only some searches need.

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
    SELECT dfs, cfs, (SELECT _sorted(array_agg(slot)) FROM versions, _slot_of(id) WHERE slot IS NOT NULL),
           logged.*, whole.background, whole.length_weight
    INTO logged_df, logged_cf, dropped, ids, points, background, length_weight
    FROM whole,
         LATERAL (SELECT array_agg(id),
                         array_agg(sum + _length_points(whole.length_weight, length, model.base))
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
        kept := _sorted(ARRAY(SELECT slot FROM unnest(among) AS id, _slot_of(id) WHERE slot IS NOT NULL));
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
