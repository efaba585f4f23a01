-- Reading the key, the fields and the attributes of a row that a trigger is given.
--
-- A store's _id(), _fields() and _attributes() are bound, so they follow renames. But they cannot take the
-- row as an argument: recent minor releases then refuse to add a column with a default to the table. So
-- they read _no_row() and are never called. The functions that do take a row are written from their text.

-- A column as those functions read it. Citus would take a call to _no_row() for a circle of dependencies, and
-- refuse to alter the table. Its coordinator is never given a row.
CREATE OR REPLACE FUNCTION _bound_column(source regclass, name text) RETURNS text
LANGUAGE sql STABLE
RETURN format(CASE WHEN _is_distributed(source) THEN '(SELECT t.%I FROM %s AS t WHERE _index() IS NULL)'
                   ELSE '(_no_row()).%I' END, name, source);

CREATE OR REPLACE FUNCTION _returned_by(function text) RETURNS text
LANGUAGE sql STABLE
RETURN '(' || substring(pg_get_function_sqlbody(to_regprocedure(function)) FROM 'RETURN (.*)') || ')';

-- What one of the three computes, as an expression in $1 with today's column names. It is IMMUTABLE so as
-- to be worked out once for each plan. A plan that names the table is made again after a rename.
CREATE OR REPLACE FUNCTION _row_expression(store name, function name) RETURNS text
LANGUAGE plpgsql IMMUTABLE
SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET quote_all_identifiers = off
AS $$
DECLARE
    expression text := pgir._returned_by(format('%s.%s()', store, function));
    call text;
BEGIN
    FOR call IN SELECT (regexp_matches(expression, store || '\._(?:key|field|attribute)_[0-9]+\(\)', 'g'))[1]
    LOOP
        expression := replace(expression, call, pgir._returned_by(call));
    END LOOP;
    RETURN replace(expression, store || '._no_row()', '$1');
END
$$;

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
CREATE OR REPLACE FUNCTION _write_row_readers(store name) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET standard_conforming_strings = on AS $$
DECLARE
    reader record;
BEGIN
    FOR reader IN
        SELECT name, type, _row_expression(store, name) AS expression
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
                SELECT CASE WHEN pgir._row_expression(%1$L, %2$L) = %4$L
                                 AND row_security_active(%1$I._table()) IS NOT NULL  -- only to name the table
                            THEN %1$I.%2$s_as_named($1)
                            ELSE pgir._evaluate_on(pgir._row_expression(%1$L, %2$L), $1)::%3$s END
                $sql$, store, reader.name, reader.type, reader.expression));
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _has_renamed_columns(store oid) RETURNS boolean
LANGUAGE sql STABLE
RETURN has_schema_privilege(store, 'USAGE') AND EXISTS (
    SELECT FROM unnest('{_id, _fields, _attributes}'::name[]) AS name
    WHERE strpos((SELECT prosrc FROM pg_proc
                  WHERE proname = (name || '_as_named')::name AND pronamespace = store),
                 _row_expression(store::regnamespace::name, name)) = 0);
