-- What create_index accepts as a key. A key of one column keeps its type. A *composite* key is a JSON array
-- of its columns' values, so that the engine can treat it as one value too.

-- The columns that "key" names: one, or several with commas between them. NULL stands for the primary key.
CREATE OR REPLACE FUNCTION _named_key_columns(source regclass, key text) RETURNS text[]
LANGUAGE sql STABLE
RETURN CASE
    WHEN key IS NULL THEN (
        SELECT array_agg(attname::text ORDER BY place)
        FROM pg_index, unnest(indkey) WITH ORDINALITY AS listed (number, place)
        JOIN pg_attribute ON attrelid = source AND attnum = number
        WHERE indrelid = source AND indisprimary AND place <= indnkeyatts)
    WHEN key !~ '[^,],' OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = source AND attname = key)
        THEN ARRAY[key]
    ELSE ARRAY(SELECT coalesce(replace(found[1], '""', '"'), btrim(found[2]))
               FROM regexp_matches(key, '\s*"((?:[^"]|"")+)"\s*|([^,]+)', 'g') AS found)
END;

-- The reverse.
CREATE OR REPLACE FUNCTION _key_text(columns text[]) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN cardinality(columns) = 1 THEN columns[1] ELSE (
    SELECT string_agg(CASE WHEN name ~ '[,"\s]' THEN quote_ident(name) ELSE name END, ', ')
    FROM unnest(columns) AS name) END;

-- The present names of a store's key columns; NULL if one has been dropped. In the older formats, _id marks a
-- key of one column.
CREATE OR REPLACE FUNCTION _key_columns_of(store oid) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    size int := (SELECT pronargs FROM pg_proc WHERE proname = 'make_key' AND pronamespace = store);
BEGIN
    RETURN (SELECT CASE WHEN every(name IS NOT NULL) THEN array_agg(name ORDER BY number) END
            FROM generate_series(1, coalesce(size, 1)) AS number,
                 coalesce(_column_read_by(store, '_key_' || number),
                          CASE WHEN size IS NULL THEN _column_read_by(store, '_id') END) AS name);
END
$$;

-- What callers rely on in a store's keys: their type and collation, or the types of their columns.
CREATE OR REPLACE FUNCTION _key_shape(store oid) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT concat_ws(' ', atttypid, attcollation,
                         (SELECT proargtypes FROM pg_proc WHERE proname = 'make_key' AND pronamespace = store))
        FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attname = 'id'
        WHERE relname = '_source' AND relnamespace = store);

CREATE OR REPLACE FUNCTION _key_column_type(source regclass, name text) RETURNS regtype
LANGUAGE sql STABLE
RETURN (SELECT CASE type WHEN 'int2'::regtype THEN 'int4'::regtype WHEN 'varchar'::regtype THEN 'text'::regtype
                         ELSE type END
        FROM _base_type((_column(source, name)).atttypid) AS type);

-- Whether some columns are NOT NULL, and unique together.
CREATE OR REPLACE FUNCTION _identifies_rows(source regclass, columns text[]) RETURNS boolean
LANGUAGE sql STABLE
RETURN (SELECT are_set AND EXISTS (SELECT FROM pg_index
                                   WHERE indrelid = source AND indisunique AND indisvalid AND indpred IS NULL
                                     AND (indkey::int2[])[:indnkeyatts - 1] <@ numbers)
        FROM (SELECT every(attnotnull) AS are_set, array_agg(attnum) AS numbers FROM pg_attribute
              WHERE attrelid = source AND attname = ANY (columns)) AS key);

-- The key's columns, by default those of the primary key, and the type that "id" gets.
CREATE OR REPLACE FUNCTION _choose_key(source regclass, asked text, OUT columns text[], OUT type regtype)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    primary_key text[] := _named_key_columns(source, NULL);
    hint text := 'Name a unique, NOT NULL integer, bigint, text or uuid column with "key =>", or add one.';
    numbers int2[];
    name text;
    objection text;
BEGIN
    columns := _named_key_columns(source, asked);
    IF columns IS NULL THEN
        PERFORM _refuse(format('table %s has no usable key: it has no primary key', source), hint);
    END IF;
    FOREACH name IN ARRAY columns LOOP
        type := _key_column_type(source, name);
        objection := CASE
            WHEN type <> ALL ('{int4, int8, text, uuid}'::regtype[]) AND (cardinality(columns) = 1 OR (
                     SELECT oid <> ALL ('{date, timestamp, timestamptz, numeric, bool, bpchar}'::regtype[])
                            AND typtype <> 'e' FROM pg_type WHERE oid = type))
                THEN format('it has type %s', type)
            WHEN NOT (_column(source, name)).attnotnull THEN 'it allows NULL'
            WHEN (_column(source, name)).attnum = ANY (numbers) THEN 'it is named twice'
        END;
        IF objection IS NOT NULL THEN
            PERFORM _refuse(format('column %L of table %s is not a usable key: %s', name, source, objection), hint);
        END IF;
        numbers := numbers || (_column(source, name)).attnum;
    END LOOP;
    IF NOT _identifies_rows(source, columns) THEN
        PERFORM _refuse(
            format('%s %L of table %s is not a usable key: it is not unique',
                   CASE WHEN cardinality(columns) = 1 THEN 'column' ELSE 'the combination' END, asked, source),
            CASE WHEN columns <@ primary_key
                 THEN format('Leave "key" out, to use the whole primary key: %s.', _key_text(primary_key))
                 ELSE hint END);
    END IF;
    type := CASE WHEN cardinality(columns) = 1 THEN type ELSE 'jsonb'::regtype END;
END
$$;
