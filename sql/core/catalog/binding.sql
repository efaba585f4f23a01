-- Binding a store to its table.

-- Writes the only per-index code that names the user's table and columns. These bodies are bound when
-- created, so they follow renames, and PostgreSQL refuses a change of type that would go unnoticed.
CREATE OR REPLACE FUNCTION _bind_source(
    schema name, source regclass, key text, fields text[], weights int[], analyzer text
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    chosen record := _choose_key(source, key);
    table_name text := (SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class
                        WHERE oid = source);
    field record;
    calls text[];
    columns text[];
BEGIN
    PERFORM _enter_schema(schema);
    FOR field IN SELECT number, name, _field_reader(source, name) || ' COLLATE "C"' AS reader
                 FROM unnest(fields) WITH ORDINALITY AS listed (name, number) LOOP
        EXECUTE format('CREATE FUNCTION _field_%s(r %s) RETURNS text LANGUAGE sql STABLE RETURN %s',
                       field.number, table_name, format(field.reader, format('($1).%I', field.name)));
        calls := calls || format('_field_%s($1)', field.number);
        columns := columns || format(field.reader, quote_ident(field.name));
    END LOOP;
    EXECUTE format($sql$
        CREATE DOMAIN _key AS %3$s %4$s;
        CREATE FUNCTION _id(r %1$s) RETURNS _key LANGUAGE sql STABLE RETURN ($1).%2$I;
        CREATE FUNCTION _fields(r %1$s) RETURNS text[] LANGUAGE sql STABLE RETURN ARRAY[%5$s];
        CREATE VIEW _source WITH (security_invoker) AS
            SELECT %2$I::%3$s AS id, ARRAY[%6$s] AS fields FROM ONLY %1$s;
        CREATE VIEW _source_rows WITH (security_invoker) AS
            SELECT ctid AS place, %2$I::%3$s AS id, ARRAY[%6$s] AS fields FROM ONLY %1$s;
        CREATE FUNCTION _table() RETURNS regclass LANGUAGE sql IMMUTABLE RETURN %1$L::regclass;
        CREATE FUNCTION _weights() RETURNS int[] LANGUAGE sql IMMUTABLE RETURN %7$L::int[];
        CREATE FUNCTION _analyzer_name() RETURNS text LANGUAGE sql IMMUTABLE RETURN %8$L;
        CREATE FUNCTION _analyzer_definition() RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN %9$L::jsonb;
        $sql$,
        table_name, chosen.key, chosen.type, CASE WHEN chosen.type = 'text'::regtype THEN 'COLLATE "C"' END,
        array_to_string(calls, ', '), array_to_string(columns, ', '), ARRAY(SELECT unnest(weights)),
        analyzer, _definition_of(analyzer));
END
$$;
