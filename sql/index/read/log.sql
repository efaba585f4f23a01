-- The documents as they stand now: the stored ones, with the log laid over them.

CREATE OR REPLACE FUNCTION _stored_version(of_part int, of_id _key, of_fingerprint bigint, of_attributes text)
RETURNS TABLE (slot int, length int, terms text, spellings text, extras text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    -- Adding 0 keeps a plan that was made for an empty table from reading the whole part.
    SELECT slot, length, terms, spellings, extras FROM _documents
    WHERE id = of_id AND part + 0 = of_part AND fingerprint = of_fingerprint AND attributes = of_attributes
    LIMIT 1;
END;

-- The versions whose signs do not cancel: all of them, or at least those that hold a wanted term. One that
-- goes has its stored slot, and one that comes has its entry's.
CREATE OR REPLACE FUNCTION _pending(of_part int, wanted text[])
RETURNS TABLE (slot int, sign int, length int, terms text, spellings text, extras text, attributes text,
               id _key, fingerprint bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT found.*, attributes, id, fingerprint
    FROM (SELECT id, fingerprint, attributes, sum(sign) AS net, min(ctid) FILTER (WHERE sign > 0) AS entry
          FROM _log
          WHERE part = of_part
            -- With many terms, most entries hold one.
            AND (wanted IS NULL OR cardinality(wanted) > 32 OR EXISTS (
                SELECT FROM (SELECT unnest(wanted) AS term) AS each
                WHERE CASE WHEN _is_attribute_term(term) THEN strpos(attributes, term)
                           ELSE strpos(terms, ' ' || term || ' ') + strpos(extras, term) END > 0))
          GROUP BY id, fingerprint, attributes) AS versions,
         LATERAL (SELECT _log_slot(entry), 1, length, terms, spellings, extras FROM _log
                  WHERE net > 0 AND ctid = entry
                  UNION ALL
                  SELECT slot, -1, length, terms, spellings, extras
                  FROM _stored_version(of_part, id, fingerprint, versions.attributes) WHERE net < 0
                  OFFSET 0) AS found;
END;

-- A function in a view runs with the reader's rights. This one runs as the owner, for a caller who has the
-- secret, which only a view of ours can give it.
CREATE OR REPLACE FUNCTION _all_pending(secret bigint)
RETURNS TABLE (part int, slot int, sign int, length int, terms text, spellings text, extras text,
               attributes text, id _key, fingerprint bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 ROWS 10 SET search_path FROM CURRENT FIXED_PLANS AS $$
BEGIN
    RETURN QUERY SELECT * FROM unnest(_parts()) AS each, _pending(each, NULL) WHERE (SELECT _check_secret(secret));
END
$$;

CREATE OR REPLACE VIEW _pending_documents AS
SELECT * FROM _all_pending((SELECT min(secret) FROM _secret)) WHERE _check_direct_reader();

-- The same as its argument, but the planner takes it to hold for nearly every row. If it expects a handful
-- of documents or terms, it joins the public views by comparing every pair of their rows.
CREATE OR REPLACE FUNCTION _mostly(fact boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(fact, false) IS NOT NULL;

CREATE OR REPLACE VIEW _current_documents AS
SELECT part, slot, id, fingerprint, attributes, length, squared_norm, terms, spellings, extras FROM _documents
WHERE _check_direct_reader() AND _mostly(part = ANY ((SELECT _parts())::int[]))
  AND (part, slot) NOT IN (SELECT part, slot FROM _pending_documents WHERE sign < 0)
UNION ALL
SELECT part, slot, id, fingerprint, attributes, length, _squared_norm(terms, extras, _weights()),
       terms, spellings, extras
FROM _pending_documents WHERE sign > 0;

CREATE OR REPLACE FUNCTION _logged_key(slot int) RETURNS _key
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT id FROM _log WHERE ctid = _log_entry(slot));
END
$$;

-- The documents in many slots, in one pass.
CREATE OR REPLACE FUNCTION _documents_at(of_part int, slots int[])
RETURNS TABLE (slot int, id _key, attributes text, squared_norm float8, length int, terms text, spellings text,
               extras text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT slot, id, attributes, squared_norm, length, terms, spellings, extras FROM _documents
    WHERE part = of_part AND slot = ANY (slots)
    UNION ALL
    SELECT _log_slot(ctid), id, attributes, _squared_norm(terms, extras, _weights()), length, terms, spellings,
           extras
    FROM _log
    WHERE ctid = ANY (ARRAY(SELECT _log_entry(slot)
                            FROM (SELECT unnest(slots[:width_bucket(-1, slots)])) AS negative (slot)
                            WHERE _is_log_slot(slot)));
END;

-- Always one row: a part's stored totals plus its log's.
CREATE OR REPLACE FUNCTION _part_totals(of_part int)
RETURNS TABLE (documents bigint, tokens bigint, entries bigint, has_overflow boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(stored.documents, 0) + logged.documents, coalesce(stored.tokens, 0) + logged.tokens,
           entries, has_overflow IS TRUE
    FROM (SELECT count(*) AS entries, coalesce(sum(sign), 0) AS documents, coalesce(sum(sign * length), 0) AS tokens
          FROM _log WHERE part = of_part) AS logged
    LEFT JOIN _totals AS stored ON part = of_part;
END;

-- The log as the newest segment of each of some terms, and the lengths for the negative slots.
CREATE OR REPLACE FUNCTION _pending_segments(
    scope _scope, terms text[], OUT segments _segment[], OUT listed _length_table
)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_mergejoin = off AS $$
#variable_conflict use_column
DECLARE
    wanted text[] := terms;
    changes _change[] := ARRAY(SELECT ROW(slot, sign, length, terms, NULL, extras, attributes)::_change
                               FROM _pending(scope.part, wanted));
BEGIN
    IF cardinality(changes) = 0 THEN
        segments := array_fill(NULL::_segment, ARRAY[coalesce(cardinality(wanted), 0)]);
    ELSE
        segments := ARRAY(
            SELECT segment FROM unnest(wanted) WITH ORDINALITY AS asked (term, place)
            FULL JOIN _inverted(changes, _weights(), wanted) AS segment ON segment.term = asked.term
            ORDER BY place);
    END IF;
    SELECT array_agg(slot), array_agg(length) INTO listed.slots, listed.lengths
    FROM (SELECT slot, length FROM unnest(changes) WHERE sign > 0
          UNION ALL
          SELECT slot, length FROM _documents WHERE scope.has_overflow AND part = scope.part AND slot < 0
          ORDER BY slot) AS negative;
END
$$;
