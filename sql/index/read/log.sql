-- The documents as they stand now: the stored ones, with the log laid over them.

CREATE OR REPLACE FUNCTION _stored_slot(of_part int, of_id _key, of_fingerprint bigint, of_attributes text)
RETURNS TABLE (slot int)
LANGUAGE sql STABLE
BEGIN ATOMIC
    -- Adding 0 keeps a plan that was made for an empty table from reading the whole part.
    SELECT slot FROM _documents
    WHERE id = of_id AND part + 0 = of_part AND fingerprint = of_fingerprint AND attributes = of_attributes
    LIMIT 1;
END;

-- The versions whose signs do not cancel: all of them, or those that hold a wanted term. One that goes has
-- its stored slot, and one that comes has its entry's.
CREATE OR REPLACE FUNCTION _pending(of_part int, wanted text[])
RETURNS TABLE (slot int, sign int, length int, bag jsonb, id _key, fingerprint bigint, attributes text,
               squared_norm float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM (
        SELECT CASE WHEN sum(sign) > 0 THEN _log_slot(min(ctid))
                    ELSE (SELECT slot FROM _stored_slot(of_part, id, fingerprint, attributes)) END AS slot,
               CASE WHEN sum(sign) > 0 THEN 1 ELSE -1 END, min(length), _any_bag(bag), id, fingerprint,
               attributes, min(squared_norm)
        FROM _log WHERE part = of_part AND (wanted IS NULL OR bag ?| wanted)
        GROUP BY id, fingerprint, attributes HAVING sum(sign) <> 0
        OFFSET 0) AS versions
    WHERE slot IS NOT NULL;
END;

-- A function in a view runs with the reader's rights. This one runs as the owner, for a caller who has the
-- secret, which only a view of ours can give it.
CREATE OR REPLACE FUNCTION _all_pending(secret bigint, with_bags boolean)
RETURNS TABLE (part int, slot int, sign int, length int, bag jsonb, id _key, fingerprint bigint,
               attributes text, squared_norm float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT each, slot, sign, length, CASE WHEN with_bags THEN bag END, id, fingerprint, attributes, squared_norm
    FROM unnest(_parts()) AS each, _pending(each, NULL) WHERE (SELECT _check_secret(secret));
END
$$;

CREATE OR REPLACE VIEW _pending_versions AS SELECT * FROM _all_pending((SELECT last_value FROM _secret), true);
CREATE OR REPLACE VIEW _pending_documents AS SELECT * FROM _all_pending((SELECT last_value FROM _secret), false);

-- The same as its argument, but the planner takes it to hold for nearly every row. If it expects a handful
-- of documents or terms, it joins the public views by comparing every pair of their rows.
CREATE OR REPLACE FUNCTION _mostly(fact boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(fact, false) IS NOT NULL;

CREATE OR REPLACE VIEW _current_documents AS
SELECT part, slot, id, fingerprint, attributes, length, squared_norm FROM _documents
WHERE _mostly(part = ANY ((SELECT _parts())::int[]))
  AND (part, slot) NOT IN (SELECT part, slot FROM _pending_documents WHERE sign < 0)
UNION ALL
SELECT part, slot, id, fingerprint, attributes, length, squared_norm FROM _pending_documents WHERE sign > 0;

CREATE OR REPLACE FUNCTION _logged_key(slot int) RETURNS _key
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT id FROM _log WHERE ctid = _log_entry(slot));
END
$$;

-- The documents in many slots, in one pass.
CREATE OR REPLACE FUNCTION _documents_at(of_part int, slots int[])
RETURNS TABLE (slot int, id _key, attributes text, squared_norm float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT slot, id, attributes, squared_norm FROM _documents WHERE part = of_part AND slot = ANY (slots)
    UNION ALL
    SELECT slot, id, attributes, squared_norm
    FROM (SELECT unnest(slots[:width_bucket(-1, slots)])) AS negative (slot)
    JOIN _log ON _is_log_slot(slot) AND ctid = _log_entry(slot);
END;

-- Always one row: a part's stored totals plus its log's.
CREATE OR REPLACE FUNCTION _part_totals(of_part int)
RETURNS TABLE (documents bigint, tokens bigint, entries bigint, has_overflow boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(stored.documents, 0) + logged.documents, coalesce(stored.tokens, 0) + logged.tokens,
           entries, has_overflow IS TRUE
    FROM (SELECT count(*) AS entries, coalesce(sum(sign), 0) AS documents,
                 coalesce(sum(sign * length), 0) AS tokens
          FROM _log WHERE part = of_part) AS logged
    LEFT JOIN _totals AS stored ON part = of_part;
END;

-- The log as the newest segment of each of some terms, and the lengths for the negative slots.
CREATE OR REPLACE FUNCTION _pending_segments(
    scope _scope, terms text[], OUT segments _segment[], OUT listed _length_table
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_mergejoin = off AS $$
#variable_conflict use_column
BEGIN
    WITH versions AS MATERIALIZED (SELECT slot, sign, length, bag FROM _pending(scope.part, terms)),
    changes AS (
        SELECT segment.term, segment
        FROM (SELECT array_agg(ROW(versions.*)::_version) AS list, ARRAY(SELECT DISTINCT unnest(terms)) AS wanted
              FROM versions) AS found,
             _inverted(list, wanted) AS segment
    )
    SELECT ARRAY(SELECT segment FROM unnest(terms) WITH ORDINALITY AS asked (term, place)
                 FULL JOIN changes ON changes.term = asked.term ORDER BY place),
           array_agg(slot), array_agg(length)
    INTO segments, listed.slots, listed.lengths
    FROM (SELECT slot, length FROM versions WHERE sign > 0
          UNION ALL
          SELECT slot, length FROM _documents WHERE scope.has_overflow AND part = scope.part AND slot < 0
          ORDER BY slot) AS negative;
END
$$;

CREATE OR REPLACE FUNCTION _needs_log(scope _scope) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (scope).has_log OR (scope).has_overflow;
