-- Inversion: from documents' stored terms to a segment for each term. The build, the fold and a search that
-- reads the log all do it here.
--
-- An index also keeps lists for stop words and for attributes, such as the rows of one tenant. Those have a
-- tf of 1 and add no length, and no view shows them.

-- A document that comes (sign 1) or goes (sign -1).
SELECT _define_type('_change', $$
    slot int, sign int, length int,
    terms text COLLATE "C", spellings text COLLATE "C", extras text COLLATE "C", attributes text COLLATE "C"
$$);

CREATE OR REPLACE FUNCTION _is_attribute_term(term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN term COLLATE "C" < chr(2);

-- A document's attributes are stored as their terms, a line for each. A tab ends the term.
CREATE OR REPLACE FUNCTION _attribute_terms(lines text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string_to_array(CASE WHEN strpos(lines COLLATE "C", chr(9)) = 0 THEN lines
                            ELSE regexp_replace(lines COLLATE "C", chr(9) || '.*', '', 'gn') END COLLATE "C", chr(10));

-- A segment for each term of some documents, or for each one that is "wanted". The small cost is for the views:
-- see index/views/current.sql.
CREATE OR REPLACE FUNCTION _inverted(changes _change[], weights int[], wanted text[]) RETURNS SETOF _segment
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 ROWS 100 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY
    -- A slot for every occurrence of a token, by its word and weight. The weight is negative where documents go.
    -- Planned on its own, this hashes. Otherwise it would sort every token, for the order of the next step.
    WITH tokens AS MATERIALIZED (
        SELECT term, entry, is_extra, weight, array_agg(slot) AS slots
        FROM (SELECT slot, sign * weights[field] AS weight, is_extra, unnest(tokens) COLLATE "C" AS term,
                     unnest(entries) COLLATE "C" AS entry
              FROM (SELECT (unnest(changes)).*) AS change, _stored_lines(terms, spellings, extras)) AS occurrences
        WHERE term > ' ' AND (wanted IS NULL OR term IN (SELECT unnest(wanted)))
        GROUP BY term, entry, is_extra, weight
    ),
    terms AS (
        -- ORDER BY rules out hashing, which would hold every term's arrays at once.
        SELECT term, sum(weight::bigint * cardinality(slots) ORDER BY term)::bigint AS cf,
               _sorted(_concatenation(slots) FILTER (WHERE weight > 0)) AS occurrences,
               _distinct(_sorted(_concatenation(slots) FILTER (WHERE weight < 0))) AS removed,
               array_agg(ARRAY[slots::_int_list]) FILTER (WHERE weight > 1) AS heavy_lists,
               array_agg(weight) FILTER (WHERE weight > 1) AS heavy_weights,
               string_agg(_entry_label(term, entry, is_extra) || weight::bigint * cardinality(slots), '')
                   AS spellings
        FROM tokens GROUP BY term
    )
    SELECT term, _size_of(added) - _size_of(removed), cf, removed, _edited(added, repeated, NULL),
           twice, more, tfs, max_tf, spellings
    FROM (SELECT *, _distinct(occurrences) AS added FROM terms OFFSET 0) AS listed
    -- Nine postings in ten have a tf of 1, so only the others are counted.
    LEFT JOIN LATERAL (
        SELECT array_agg(slot) AS repeated, array_agg(slot) FILTER (WHERE tf = 2) AS twice,
               array_agg(slot) FILTER (WHERE tf > 2) AS more, array_agg(tf) FILTER (WHERE tf > 2) AS tfs,
               max(tf) FILTER (WHERE tf > 2) AS max_tf
        FROM (SELECT slot, 1 + sum(repeats)::int AS tf
              FROM (SELECT slot, 1 AS repeats
                    FROM (SELECT unnest(occurrences), unnest(_slice(occurrences, 2, 0))) AS pairs (slot, next)
                    WHERE slot = next
                    UNION ALL
                    SELECT unnest(list::int[]), weight - 1
                    FROM (SELECT unnest(heavy_lists), unnest(heavy_weights)) AS heavy (list, weight)) AS again
              GROUP BY slot ORDER BY slot) AS counted
        HAVING (cardinality(occurrences) > cardinality(added) OR heavy_weights IS NOT NULL)
           AND _is_text_term(term)
    ) AS repeats ON true
    UNION ALL
    -- An attribute's cf counts its documents' tokens, so that a tenant's totals are its term's df and cf.
    SELECT term, sum(sign)::int, sum(sign * length), _sorted(array_agg(slot) FILTER (WHERE sign < 0)),
           _sorted(array_agg(slot) FILTER (WHERE sign > 0)), NULL, NULL, NULL, NULL, NULL
    FROM (SELECT slot, sign, length, unnest(_attribute_terms(attributes)) AS term
          FROM (SELECT (unnest(changes)).*) AS change) AS held
    WHERE wanted IS NULL OR term IN (SELECT unnest(wanted))
    GROUP BY term;
END
$$;

-- The same as _squared_norm for each document that some segments add, unless that is 0. It is far quicker.
CREATE OR REPLACE FUNCTION _squared_norms(segments _segment[]) RETURNS TABLE (slot int, squared_norm float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT slot, sum(_lnc_square(coalesce(tf, 1)))
    FROM (SELECT unnest(more || twice || once), unnest(tfs || array_fill(2, ARRAY[_size_of(twice)]))
          FROM (SELECT (unnest(segments)).*) AS segment WHERE _is_text_term(term)) AS postings (slot, tf)
    GROUP BY slot;
END;
