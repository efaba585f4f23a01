-- The scorer of a document, from its stored terms. It serves explain, and the plans whose lists give only upper
-- bounds.

-- The keys among "ids" for which each use's condition holds, as {use: {key: true}}.
CREATE OR REPLACE FUNCTION _conditions_met(permit _permit, uses _use[], ids _key[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    rows pgir._rows := ROW(pgir._holding_keys(ids), NULL);
BEGIN
    IF NOT EXISTS (SELECT FROM unnest(uses) WHERE condition IS NOT NULL) THEN
        RETURN NULL;
    END IF;
    rows := @store@._found(permit, rows);
    RETURN (SELECT jsonb_object_agg(place, keys)
            FROM (SELECT array_agg(ordinality) AS places,
                         (SELECT coalesce(jsonb_object_agg(id::text, true), '{}')
                          FROM unnest(@store@._keys(permit, pgir._within(rows, condition))) AS id) AS keys
                  FROM unnest(uses) WITH ORDINALITY WHERE condition IS NOT NULL GROUP BY condition OFFSET 0) AS met,
                 unnest(places) AS place);
END
$$;

-- Under tf-idf, the vector of each of some documents, as {key: {term: weight}}.
CREATE OR REPLACE FUNCTION _document_vectors(permit _permit, ids _key[], model ranking, documents float8)
RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(id::text, (
                       SELECT jsonb_object_agg(term, weight)
                       FROM pgir._smart_vector(left(model.variant, 3), terms, tfs, dfs, documents)))
            FROM (SELECT id, array_agg(term) AS terms, array_agg(tf) AS tfs, array_agg(df) AS dfs
                  FROM @store@._document_terms(permit, ids, with_df => substr(model.variant, 2, 1) <> 'n')
                  GROUP BY id) AS counted);
END
$$;

-- What each use of a plan gives each of some documents. The plan must have its statistics.
CREATE OR REPLACE FUNCTION _shares(permit _permit, plan _plan, ids _key[]) RETURNS SETOF _share
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT * FROM pgir._document_shares(
        plan, @store@._stored_documents(permit, ids), @store@._weights(), @store@._conditions_met(permit, plan.uses, ids),
        CASE WHEN (plan.model).name = 'tfidf'
             THEN @store@._document_vectors(permit, ids, plan.model, (plan.scoring).statistics.documents) END);
END
$$;

CREATE OR REPLACE FUNCTION _with_statistics(permit _permit, INOUT plan _plan)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    plan.scoring.statistics := pgir._with_shared_rarities(
        @store@._term_statistics(permit, (plan.scoring).terms, (plan.scoring).sets), (plan.scoring).rarities);
END
$$;
