-- The *chosen rows* are those whose words are wanted: what a policy shows, and a filter keeps.
--
-- The owner's functions read a few of them. Row-level security that is forced on the owner can prevent that.
-- Then the reader *lends* the text of them all, and fingerprints show that it is what the index holds.

CREATE OR REPLACE FUNCTION _choose_rows(permit _permit, selection jsonb, among _key[], lent jsonb)
RETURNS _chosen_rows[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    part int;
    scope _scope;
    selected _slot_set;
    chosen _chosen_rows[] := CASE WHEN _check_permit(permit, NULL, selection) THEN '{}'::_chosen_rows[] END;
BEGIN
    FOREACH part IN ARRAY _parts() LOOP
        scope := _open_part(permit, part);
        selected := _slots_in(scope, _within(ROW(selection, NULL), _holding_keys(among)));
        scope.visible := NULL;
        chosen := array_append(chosen,
                               ROW(scope, selected.slots, selected.is_complement, lent)::_chosen_rows);
    END LOOP;
    RETURN chosen;
END
$$;

CREATE OR REPLACE FUNCTION _is_every_row(chosen _chosen_rows[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT every(is_complement AND slots = '{}') IS NOT FALSE FROM unnest(chosen));
END
$$;

CREATE OR REPLACE FUNCTION _row_count(chosen _chosen_rows) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN (chosen).is_complement THEN (chosen).scope.documents - cardinality((chosen).slots)
            ELSE cardinality((chosen).slots) END;

-- The chosen slots of a selection that asks for some term.
CREATE OR REPLACE FUNCTION _chosen_slots(chosen _chosen_rows, selection jsonb) RETURNS int[]
LANGUAGE sql STABLE
RETURN CASE WHEN (chosen).is_complement
            THEN (_selected((chosen).scope, selection, NULL)).slots - (chosen).slots
            ELSE (_selected((chosen).scope, selection, NULL)).slots & (chosen).slots END;

-- A filter as a selection and some keys. What the lists cannot decide, the table does, with the reader's
-- rights.
CREATE OR REPLACE FUNCTION _narrowing(permit _permit, filter jsonb, INOUT among _key[], OUT selection jsonb)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    plan pgir._plan;
BEGIN
    IF filter IS NOT NULL THEN
        plan := @store@._plan(permit, NULL, 'any', NULL, filter, among);
        IF plan.filter IS NULL THEN
            selection := (plan.rows).selection;
        ELSE
            among := @store@._matching_keys(permit, plan);
        END IF;
    END IF;
END
$$;

-- The keys of a selection: all of them, or at least "most" that are spread evenly.
CREATE OR REPLACE FUNCTION _sampled_keys(permit _permit, selection jsonb, among _key[], most bigint)
RETURNS _key[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    each _chosen_rows;
    listed int[];
    ids _key[] := '{}';
BEGIN
    FOREACH each IN ARRAY _choose_rows(permit, selection, among, NULL) LOOP
        listed := each.slots;
        IF each.is_complement THEN
            ids := ids || ARRAY(SELECT id FROM _current_documents
                                WHERE part = (each).scope.part
                                  AND slot NOT IN (SELECT unnest(listed)) LIMIT most);
            CONTINUE;
        ELSIF cardinality(listed) > most THEN
            listed := ARRAY(SELECT listed[1 + i * cardinality(listed) / most]
                            FROM generate_series(0, most - 1) AS i);
        END IF;
        ids := ids || ARRAY(SELECT id FROM _documents_at((each).scope.part, listed));
    END LOOP;
    RETURN ids;
END
$$;

CREATE OR REPLACE FUNCTION _owner_reads(permit _permit, selection jsonb, among _key[]) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
DECLARE
    tried _key[];
BEGIN
    IF _check_permit(permit, NULL, selection) AND NOT row_security_active(_table()) THEN
        RETURN true;
    END IF;
    tried := _sampled_keys(permit, selection, among, 16);
    BEGIN
        RETURN (SELECT every(found IS NOT NULL) IS NOT FALSE
                FROM unnest(tried) AS key
                LEFT JOIN LATERAL (SELECT true AS found FROM _source_at(key) LIMIT 1)
                    AS seen ON true);
    EXCEPTION WHEN OTHERS THEN
        RETURN false;  -- a policy may count on the reader's rights or search path
    END;
END
$$;

-- {fingerprint: fields}, or NULL where the owner needs none.
CREATE OR REPLACE FUNCTION _lent_texts(permit _permit, selection jsonb, among _key[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (@store@._analysis()).stemmer IS NULL
       OR selection IS NULL AND among IS NULL AND NOT @store@._is_restricted(permit)
       OR @store@._owner_reads(permit, selection, among) THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT coalesce(jsonb_object_agg(pgir._fingerprint(fields), fields::text), '{}')
            FROM unnest(@store@._keys(permit, pgir._within(ROW(selection, NULL), pgir._holding_keys(among)))) AS key,
                 LATERAL (SELECT fields FROM @store@._source_at(key) LIMIT 1) AS found);
END
$$;

CREATE OR REPLACE FUNCTION _versions_at(of_part int, slots int[]) RETURNS TABLE (id _key, fingerprint bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id, fingerprint FROM _documents WHERE part = of_part AND slot = ANY (slots)
    UNION ALL
    SELECT id, fingerprint
    FROM unnest(slots) AS slot JOIN _log ON _is_log_slot(slot) AND ctid = _log_entry(slot);
END;

-- The fields of the documents at some slots. Under a deferred constraint a key can also be a hidden row's, so
-- the table's text must have the right fingerprint too.
CREATE OR REPLACE FUNCTION _fields_at(of_part int, slots int[], lent jsonb) RETURNS SETOF text[]
LANGUAGE plpgsql STABLE ROWS 10 SET search_path FROM CURRENT AS $$
BEGIN
    IF lent IS NULL THEN
        RETURN QUERY
        SELECT fields FROM _versions_at(of_part, slots) AS witness,
             LATERAL (SELECT fields FROM _source_at(witness.id) OFFSET 0) AS found
        WHERE _fingerprint(fields) = fingerprint;
    ELSE
        RETURN QUERY
        SELECT fields FROM (SELECT fingerprint, (lent ->> fingerprint::text)::text[] AS fields
                            FROM _versions_at(of_part, slots) OFFSET 0) AS witnesses
        WHERE _fingerprint(fields) = fingerprint;
    END IF;
END
$$;
