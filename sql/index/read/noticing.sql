-- Whether the index can be trusted to hold the rows of each leaf: the table, or each of its partitions.
--
-- A leaf's *stamp* lists the versions of its foundations (see core/catalog/foundations.sql) when it was last
-- compared with the index. While all of them are still there, no change has gone unseen. Otherwise the leaf is
-- *in doubt*, and every search compares the two, until a writer or maintain() has done so and stamped it again.

-- A leaf is *watched* if every write to it fires our triggers. With no trigger for TRUNCATE, it rests on its
-- file as well. "doubt" is the reason for any.
CREATE OR REPLACE FUNCTION _state_of(of_leaf oid)
RETURNS TABLE (versions text[], is_watched boolean, sees_truncate boolean, is_stamped boolean, doubt text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT present.versions, is_watched, sees_truncate,
           (stamp.versions <@ present.versions AND stamp.versions @> present.versions) IS TRUE,
           CASE WHEN NOT is_logged THEN 'it is unlogged'
                WHEN NOT is_watched THEN _doubt_about('trigger')
                WHEN stamp.versions IS NULL THEN 'it came with rows'
                WHEN stamp.versions <@ (present.versions || file) THEN stamp.doubt
                -- pg_upgrade keeps tables as they are, and writes the catalog anew, with the grants last.
                WHEN stamp.server_version <> _stemmer_version() AND stamp.leaf_oid = of_leaf
                     AND youngest >= (SELECT age(xmin) FROM pg_namespace WHERE nspname = '@store@')
                    THEN stamp.doubt
                ELSE (SELECT _doubt_about(min(gone)) FROM unnest(stamp.versions) AS gone
                      WHERE gone <> ALL (present.versions || file)) END
    FROM (SELECT CASE WHEN sees_truncate THEN versions ELSE versions || file END AS versions, file,
                 is_logged AND row_triggers = 2 AS is_watched, is_logged, sees_truncate, youngest
          FROM (SELECT array_agg(version) AS versions, min(age) AS youngest,
                       'file ' || pg_relation_filenode(of_leaf) AS file,
                       count(*) FILTER (WHERE kind IN ('write', 'update')) AS row_triggers,
                       bool_or(kind = 'truncate') IS TRUE AS sees_truncate,
                       NOT EXISTS (SELECT FROM pg_class WHERE oid = of_leaf AND relpersistence = 'u') AS is_logged
                FROM _foundations('@store@', of_leaf)) AS found
          OFFSET 0) AS present
    LEFT JOIN LATERAL (SELECT * FROM _stamps WHERE leaf = of_leaf LIMIT 1) AS stamp ON true;
END;

CREATE OR REPLACE VIEW _leaf_states AS
SELECT leaf, part, state.* FROM _leaves, LATERAL (SELECT * FROM _state_of(leaf) OFFSET 0) AS state;

-- A query for the versions of rows that a leaf and its part, $1, do not hold equally often.
CREATE OR REPLACE FUNCTION _differences_query(leaf regclass) RETURNS text
LANGUAGE sql STABLE
RETURN format($sql$
    SELECT id, fingerprint, attributes, count(place) AS in_table, min(place) AS place
    FROM (SELECT id::_key, _fingerprint(fields), attributes COLLATE "C", -1, place FROM (%s) AS held
          WHERE id IS NOT NULL
          UNION ALL
          SELECT id, fingerprint, attributes, 1, NULL FROM _documents WHERE part = $1
          UNION ALL
          SELECT id, fingerprint, attributes, sign, NULL FROM _log WHERE part = $1
         ) AS versions (id, fingerprint, attributes, sign, place)
    GROUP BY id, fingerprint, attributes HAVING sum(sign) <> 0
    $sql$, _rows_query(leaf));

-- Whether a part holds exactly a leaf's rows. Counting comes first, and stops early.
CREATE OR REPLACE FUNCTION _holds_rows_of(of_part int, leaf regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = on SET jit = off AS $$
DECLARE
    documents bigint := (SELECT totals.documents FROM _part_totals(of_part) AS totals);
    agrees boolean;
BEGIN
    IF documents < 0 OR NOT (_is_readable(leaf) OR _is_readable(_table())) THEN
        RETURN false;
    END IF;
    EXECUTE format($sql$
        SELECT CASE WHEN $2 = (SELECT count(*) FROM (SELECT FROM (%s) AS held LIMIT $2 + 1) AS counted)
                    THEN NOT EXISTS (%s) ELSE false END
        $sql$, _rows_query(leaf), _differences_query(leaf))
    INTO agrees USING of_part, documents;
    RETURN agrees;
END
$$;

-- The parts to search, and what is wrong if one differs from its leaf. An empty partition needs none.
CREATE OR REPLACE FUNCTION _compared_parts(OUT parts int[], OUT difference text)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT FIXED_PLANS AS $$
DECLARE
    each record;
BEGIN
    parts := '{}';
    FOR each IN SELECT leaf, part, doubt FROM _leaf_states LOOP
        IF each.doubt IS NOT NULL THEN
            CONTINUE WHEN _is_partitioned() AND coalesce(pg_relation_size(each.leaf), 0) = 0;
            -- A snapshot that is older than the build is refused for that.
            CONTINUE WHEN EXISTS (SELECT FROM _state WHERE NOT is_built)
                          OR NOT EXISTS (SELECT FROM pg_class WHERE oid = '_state'::regclass);
            IF NOT _holds_rows_of(each.part, each.leaf) THEN
                difference := format('it has missed changes to table %s, since %s', each.leaf, each.doubt);
                RETURN;
            ELSIF pg_relation_size(each.leaf) > 16 << 20 THEN
                RAISE WARNING 'index % had to read all of table %, since %', _index(), each.leaf, each.doubt
                    USING HINT = format('Run: SELECT %s.maintain()', _index());
            END IF;
        END IF;
        parts := array_append(parts, each.part);
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _checked_parts() RETURNS int[]
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 1 SET search_path FROM CURRENT AS $$
DECLARE
    compared record := _compared_parts();
BEGIN
    IF compared.difference IS NOT NULL THEN
        PERFORM _refuse_use(_index(), compared.difference, format('SELECT %s.maintain()', _index()));
    END IF;
    RETURN compared.parts;
END
$$;

-- The parts that hold the table's rows. For a plain table the planner reduces this to a constant, and
-- _check_usable does the checking.
CREATE OR REPLACE FUNCTION _parts() RETURNS int[]
LANGUAGE sql STABLE
RETURN CASE WHEN _is_partitioned() THEN _checked_parts() ELSE ARRAY[0] END;

-- For the view pgir.indexes. A former owner of the table is told nothing.
CREATE OR REPLACE FUNCTION _difference() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _lock_source();
    RETURN to_jsonb((_compared_parts()).difference);
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NULL;
END
$$;

-- Whether nothing can be wrong with the table, but for its partitions' rows, until the next change to it, which makes
-- every plan that names it anew. Renaming an enum value makes no plan anew, and nor does rolling back this
-- transaction's own stamp. VOLATILE, so that it reads the catalog as it is now. Each connection's first search
-- plans this, so for a plain table it has no joins.
CREATE OR REPLACE FUNCTION _is_sound() RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN false;
    ELSIF _is_partitioned() THEN
        RETURN NOT EXISTS (SELECT FROM _fault_of('@store@'::regnamespace));
    END IF;
    PERFORM _lock_source();
    RETURN _citus_method(_table()) IS NULL AND _identifies_rows(_table(), _key_names())
       AND EXISTS (SELECT FROM pg_class WHERE oid = _table() AND relpersistence = 'p' AND NOT relhassubclass)
       AND EXISTS (SELECT FROM _stamps
                   WHERE doubt IS NULL AND age(xmin) NOT BETWEEN -1000000 AND 0 AND versions <@ ARRAY(
                       SELECT concat_ws(' ', split_part(tgname, '_', -1), oid, xmin) FROM pg_trigger WHERE tgrelid = _table()
                       UNION ALL
                       SELECT concat_ws(' ', 'expression', oid, xmin) FROM pg_attrdef WHERE adrelid = _table()));
END
$$;

-- As IMMUTABLE, this is worked out once for each plan. The caller must name the table.
CREATE OR REPLACE FUNCTION _sound_when_planned() RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _is_sound();
END
$$;

CREATE OR REPLACE FUNCTION _fit_now() RETURNS boolean
LANGUAGE plpgsql STABLE COST 1 AS $$
BEGIN
    RETURN pgir._check_table('@store@'::pg_catalog.regnamespace);
END
$$;

-- True, or an error that says why the index does not agree with its table. The caller must name the table too.
CREATE OR REPLACE FUNCTION _check_usable() RETURNS boolean
LANGUAGE sql STABLE
RETURN _sound_when_planned() OR _fit_now() AND (_is_partitioned() OR _checked_parts() IS NOT NULL);

CREATE OR REPLACE FUNCTION _is_stamped(leaf oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    RETURN (SELECT is_stamped FROM _state_of(leaf));
END
$$;

-- Whether a writer of this leaf should see to it as it commits. The caller must name the table.
CREATE OR REPLACE FUNCTION _awaits_stamp(leaf oid) RETURNS boolean
LANGUAGE sql STABLE
RETURN (_is_partitioned() OR NOT _sound_when_planned()) AND NOT _is_stamped(leaf);
