-- Row-level security at the speed of a filter. Where one attribute decides what a reader sees, their
-- *audience* is the values that they may see. A *witness*, one row that has the value, proves each.

CREATE OR REPLACE FUNCTION _policies_now() RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- Under a deferred key, a reader could pass a row of their own off as a witness.
    RETURN CASE WHEN EXISTS (SELECT FROM pg_index WHERE indrelid = _table() AND NOT indimmediate)
                THEN '{"usable": false}' ELSE _read_policies(_table(), _attributes_by_name()) END;
END
$$;

-- A plan that applies a table's policies is made again when they or the role change. So, as IMMUTABLE, this
-- is worked out once for each such plan. Under an older snapshot it could be out of date, and is NULL.
CREATE OR REPLACE FUNCTION _policies_when_planned() RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN current_setting('transaction_isolation') = 'read committed' THEN _policies_now() END;
END
$$;

-- A witness for each of some terms that any row holds, or with NULL for all of an attribute's. A row with no
-- term says that the lists cannot serve. Only a view can call it, since it takes the secret.
CREATE OR REPLACE FUNCTION _witnesses(secret bigint, prefix text, terms text[])
RETURNS TABLE (term text, id _key)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
DECLARE
    most_values CONSTANT int := 2000;  -- trying more would cost more than listing the rows
    scope _scope;
    tried text[];
    pending _segment[];
BEGIN
    IF NOT _check_secret(secret) OR prefix IS NULL THEN
        RETURN;
    END IF;
    FOREACH scope.part IN ARRAY _parts() LOOP
        scope.has_log := EXISTS (SELECT FROM _log WHERE part = scope.part);
        tried := coalesce(terms, prefix || _attribute_terms_in(scope, prefix, most_values));
        IF terms IS NULL AND cardinality(tried) > most_values THEN
            RETURN NEXT;
            RETURN;
        END IF;
        pending := CASE WHEN scope.has_log THEN (_pending_segments(scope, tried)).segments END;
        RETURN QUERY
        SELECT DISTINCT ON (number) CASE WHEN NOT _is_bin(substr(tried[number], 3)) THEN tried[number] END, id
        FROM (SELECT number, (_slice(slots, 1, _size_of(stale) + 1) - coalesce(stale, '{}'))[1] AS slot
              FROM _lists(scope.part, tried, pending) OFFSET 0) AS first_live,
             _documents_at(scope.part, ARRAY[slot]);
    END LOOP;
END
$$;

-- No row if the reader's rows must be listed instead. One who can see every value gets a permit for all.
CREATE OR REPLACE VIEW _permit_for_audience WITH (security_barrier) AS
SELECT _sealed(prefixes, audience, NULL, NULL, secret) AS permit
FROM (SELECT prefixes, secret, CASE
                 WHEN policies ? 'attribute' THEN CASE WHEN terms IS NOT NULL OR has_hidden THEN visible END
                 -- Policies that read no column show every row or none.
                 WHEN NOT EXISTS (SELECT FROM _source) THEN '{}' END AS audience
      FROM (SELECT prefixes, secret, policies, _admitted_terms(policies) AS terms
            FROM _reader, (SELECT coalesce(_policies_when_planned(), _policies_now()) AS policies OFFSET 0) AS p
            WHERE is_restricted AND policies @> '{"usable": true}' OFFSET 0) AS reader,
           LATERAL (SELECT coalesce(array_agg(DISTINCT term) FILTER (WHERE is_visible), '{}') AS visible,
                           bool_or(is_visible IS NULL) IS NOT FALSE AS has_hidden
                    FROM (SELECT term, (SELECT true FROM _source_at(witness.id)) AS is_visible
                          FROM _witnesses(secret, policies #>> '{attribute, prefix}', terms) AS witness
                          OFFSET 0) AS tried
                    HAVING every(term IS NOT NULL) IS NOT FALSE) AS proved
      OFFSET 0) AS reader;

-- The caller's permit, or an error. A policy's functions may count on the caller's search path, so this and
-- whatever else can meet a policy pins no path of its own, and names our objects in full.
CREATE OR REPLACE FUNCTION _permit() RETURNS @store@._permit
LANGUAGE plpgsql STABLE COST 1 AS $$
BEGIN
    IF @store@._check_usable() AND NOT row_security_active(@store@._table()) THEN
        RETURN (SELECT permit FROM @store@._permit_for_all);
    END IF;
    RETURN @store@._restricted_permit();
END
$$;

CREATE OR REPLACE FUNCTION _restricted_permit() RETURNS @store@._permit
LANGUAGE plpgsql STABLE SET jit = off SET enable_seqscan = on SET enable_bitmapscan = on AS $$
DECLARE
    permit @store@._permit := (SELECT p.permit FROM @store@._permit_for_audience AS p);
BEGIN
    IF permit.seal IS NULL THEN
        permit := (SELECT p.permit FROM @store@._permit_for_rows AS p);
    END IF;
    RETURN permit;
END
$$;

CREATE OR REPLACE FUNCTION _is_restricted(permit _permit) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (permit).audience IS NOT NULL OR (permit).ids IS NOT NULL;
