-- Reading the key, the fields and the attributes of a row that a trigger is given.
--
-- A store's _id(), _fields() and _attributes() are bound, so they follow renames. But they cannot take the
-- row as an argument: recent minor releases then refuse to add a column with a default to the table. So
-- they read _no_row() and are never called. The functions that do take a row are written from their text.

-- What one of the three computes, as an expression in $1 with today's column names. It is IMMUTABLE so as
-- to be worked out once for each plan. A plan that names the table is made again after a rename.
CREATE OR REPLACE FUNCTION _reader_text(store name, function name) RETURNS text
LANGUAGE sql IMMUTABLE
SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET quote_all_identifiers = off
RETURN '(' || replace(substring(pg_get_function_sqlbody(to_regprocedure(format('%s.%s()', store, function)))
                                FROM 'RETURN (.*)'), store || '._no_row()', '$1') || ')';

CREATE OR REPLACE FUNCTION _evaluate_on(expression text, r anyelement) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    value text;
BEGIN
    EXECUTE 'SELECT ' || expression INTO value USING r;
    RETURN value;
END
$$;

-- While the columns keep their names, the planner inlines these. After a rename they plan the expression
-- for each row, which is slower, until they are written again.
CREATE OR REPLACE FUNCTION _define_row_readers(store name) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    reader record;
BEGIN
    FOR reader IN
        SELECT name, type, _reader_text(store, name) AS expression
        FROM (VALUES ('_id', store || '._key'), ('_fields', 'text[]'), ('_attributes', 'text'))
             AS r (name, type)
    LOOP
        EXECUTE format($sql$
            CREATE OR REPLACE FUNCTION %1$I.%2$s_as_named(r anyelement) RETURNS %3$s LANGUAGE sql STABLE
                %4$s AS %5$L;
            CREATE OR REPLACE FUNCTION %1$I.%2$s(r anyelement) RETURNS %3$s LANGUAGE sql STABLE AS %6$L;
            $sql$, store, reader.name, reader.type,
            CASE WHEN strpos(reader.expression, '\') > 0 THEN 'SET standard_conforming_strings = on' END,
            format('SELECT %s::%s', reader.expression, reader.type),
            format($sql$
                SELECT CASE WHEN pgir._reader_text(%1$L, %2$L) = %4$L
                                 AND row_security_active(%1$I._table()) IS NOT NULL  -- only to name the table
                            THEN %1$I.%2$s_as_named($1)
                            ELSE pgir._evaluate_on(pgir._reader_text(%1$L, %2$L), $1)::%3$s END
                $sql$, store, reader.name, reader.type, reader.expression));
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _has_renamed_columns(store oid) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM unnest('{_id, _fields, _attributes}'::name[]) AS name
    WHERE strpos((SELECT prosrc FROM pg_proc
                  WHERE proname = (name || '_as_named')::name AND pronamespace = store),
                 _reader_text(store::regnamespace::name, name)) = 0);
