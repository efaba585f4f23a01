-- Skipping the partitions that a filter rules out. PostgreSQL's planner says which those are.

-- By the names that they have now, which a partition in a plan keeps until the transaction ends.
CREATE OR REPLACE FUNCTION _parts_not_named(names text[]) RETURNS int[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT array_agg(part)
            FROM _partitions, pg_identify_object('pg_class'::regclass, leaf, 0) AS object
            WHERE object.name <> ALL (ARRAY(SELECT quote_ident(unnest(names)))));
END
$$;

-- NULL if there are none. VOLATILE because EXPLAIN demands it, and under the caller's search path because it
-- plans the table's policies.
CREATE OR REPLACE FUNCTION _parts_ruled_out(filter jsonb) RETURNS int[]
LANGUAGE plpgsql SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT JSON, COSTS OFF) SELECT FROM %s WHERE %s', @store@._table(),
                   pgir._condition(@store@._table(), filter)) INTO plan;
    RETURN @store@._parts_not_named(
        pgir._strings(jsonb_path_query_array(plan::jsonb, 'strict $.**."Relation Name"')));
END
$$;
