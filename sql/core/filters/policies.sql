-- Row-level security at the speed of a filter. A reader's *audience* is the selection that holds exactly the rows
-- that their policies let through.
--
-- The policies are taken as ANDs and ORs of conditions that each read one attribute, or no column. Rows that agree
-- on the attribute agree on the condition, so PostgreSQL need only evaluate it for each value:
--
--     owner = current_user OR is_public      {"or": [[the term for this user], [the term for true]]}
--
-- Whatever does not fit, or raises an error here, has no audience. The table then lists the reader's rows itself.

CREATE OR REPLACE VIEW _reading_policies AS
SELECT oid AS policy, polrelid AS source, polpermissive AS is_permissive, polroles AS roles, polqual AS condition
FROM pg_policy WHERE polcmd IN ('r', '*') AND polqual IS NOT NULL;

CREATE OR REPLACE VIEW _policy_columns AS
SELECT policy, source, attname::text AS name
FROM _reading_policies
JOIN pg_depend ON classid = 'pg_policy'::regclass AND objid = policy
              AND refclassid = 'pg_class'::regclass AND refobjid = source
JOIN pg_attribute ON attrelid = source AND attnum = refobjsubid AND attnum > 0;

-- Whether a policy for this role applies to the current one. 0 stands for everyone.
CREATE OR REPLACE FUNCTION _holds_role(role oid) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN role = 0 OR pg_has_role(nullif(role, 0), 'USAGE');

-- The operands of an expression whose outermost operator is this one, or else NULL. pg_get_expr puts brackets
-- around every operation, so those alone tell which is outermost. A subquery's bracket has a space after it.
CREATE OR REPLACE FUNCTION _operands(expression text, operator text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
DECLARE
    token text;
    depth int := 0;
    operands text[];
    operand text := '';
BEGIN
    IF expression !~ '^[(][^ ].*[)]$' THEN
        RETURN NULL;
    END IF;
    FOR token IN SELECT (regexp_matches(left(substr(expression, 2), -1) COLLATE "C",
                                        format($e$ %s |'[^']*'|"[^"]*"|[^]['"() ]+|.$e$, operator), 'g'))[1] LOOP
        depth := depth + (token IN ('(', '['))::int - (token IN (')', ']'))::int;
        IF depth < 0 THEN
            RETURN NULL;  -- as in (a) || (b)
        ELSIF depth = 0 AND token = format(' %s ', operator) THEN
            operands := operands || operand;
            operand := '';
        ELSE
            operand := operand || token;
        END IF;
    END LOOP;
    RETURN CASE WHEN operands IS NOT NULL THEN operands || operand END;
END
$$;

-- Whether a query is valid, and calls nothing volatile: the planner keeps such a WITH query apart.
CREATE OR REPLACE FUNCTION _is_repeatable(query text, path text) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    plan jsonb;
BEGIN
    PERFORM set_config('search_path', path, true);
    EXECUTE format('EXPLAIN (FORMAT JSON) WITH tried AS (%s) SELECT FROM tried', query) INTO plan;
    RETURN plan #>> '{0, Plan, Node Type}' <> 'CTE Scan';
EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
    RETURN false;
END
$$;

-- SQL for the audience of a condition that names the values it wants, as "tenant = ANY (...)" does. That spares
-- trying every value. NULL for any other condition.
CREATE OR REPLACE FUNCTION _audience_by_name(condition text, name text, attribute jsonb, path text) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- A varchar is compared as text. Another type's text is not its value: 01 is not 1.
    written text[] := ARRAY[quote_ident(name), CASE WHEN attribute ->> 'kind' = 'text' THEN format('(%I)::text', name) END];
    equal text[] := _operands(condition, '=');
    within text[] := _operands(condition, 'IN');
    overlap text[] := _operands(condition, '&&');
    listing text;
    found record;
BEGIN
    IF condition = format('(%I IS NULL)', name) AND attribute ->> 'kind' <> 'jsonb' THEN
        RETURN format('%L::jsonb', jsonb_build_array(attribute -> 'prefix'));
    END IF;
    listing := CASE
        WHEN (attribute -> 'is_array')::boolean THEN CASE
            WHEN equal[2] = format('ANY (%I)', name) THEN 'SELECT ' || equal[1]
            WHEN written[1] = ANY (overlap) THEN 'SELECT unnest(' || (array_remove(overlap, written[1]))[1] || ')' END
        WHEN equal[1] = ANY (written) AND equal[2] ^@ 'ANY (' THEN 'SELECT unnest' || substr(equal[2], 5)
        WHEN equal[1] = ANY (written) THEN 'SELECT (' || equal[2] || ')'
        WHEN equal[2] = ANY (written) THEN 'SELECT (' || equal[1] || ')'
        WHEN within[1] = ANY (written) THEN within[2] END;
    IF listing IS NULL OR attribute ->> 'kind' NOT IN ('int8', 'text', 'uuid')
       OR NOT _is_repeatable(listing, path) THEN
        RETURN NULL;
    END IF;
    -- Equal values must have equal texts, which 1 and 1.0 do not, nor a and A under some collations.
    PERFORM set_config('search_path', path, true);
    EXECUTE format('SELECT pgir._base_type(pg_typeof(value)) AS type, to_regcollation(pg_collation_for(value::text))'
                   ' AS collation_id FROM (SELECT (SELECT * FROM (%s) AS listed LIMIT 0)) AS named (value)', listing)
    INTO found;
    IF pgir._attribute_kind(CASE found.type WHEN 'name'::regtype THEN 'text' ELSE found.type END, found.collation_id)
       = attribute ->> 'kind' THEN
        RETURN format('pgir._holding_one_of(%L, to_jsonb(ARRAY(SELECT value::text FROM (%s) AS named (value)'
                      ' WHERE value IS NOT NULL)))', attribute, listing);
    END IF;
    RETURN NULL;
END
$$;

-- SQL for the audience of a condition that is tried on each of an attribute's values, which $1 holds under its
-- prefix. NULL if it reads another column too. Each of those is given twice here, so that naming it is an error.
CREATE OR REPLACE FUNCTION _audience_by_trial(condition text, source regclass, name text, attribute jsonb, path text)
RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    verdict text;
BEGIN
    SELECT format('SELECT %s FROM (SELECT %s) AS %I', condition, string_agg(CASE
               WHEN attname <> name THEN format('NULL AS %1$I, NULL AS %1$I', attname)
               ELSE format('_value::%s %s AS %I', format_type(atttypid, atttypmod),
                           'COLLATE ' || nullif(attcollation, 0)::regcollation, name) END, ', '), relname)
    INTO verdict FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE pg_class.oid = source AND attname IN (SELECT p.name FROM _policy_columns AS p WHERE p.source = attrelid)
    GROUP BY relname;
    IF attribute ->> 'kind' IN ('int8', 'text', 'uuid', 'bool', 'date') AND attribute -> 'is_array' = 'false'
       AND _is_repeatable(format('SELECT (%s) FROM (SELECT NULL::text) AS _tried (_value)', verdict), path) THEN
        RETURN format('to_jsonb(ARRAY(SELECT _term FROM jsonb_each_text($1 -> %L) AS _tried (_term, _value)'
                      ' WHERE (%s)))', attribute ->> 'prefix', verdict);
    END IF;
    RETURN NULL;
END
$$;

-- SQL for the audience of some conditions, joined by 'and' or 'or', and the attributes whose values it tries.
-- "attributes" has those that the policies read, and "path" is the search path to read them under. The SQL is NULL
-- if the lists cannot tell.
CREATE OR REPLACE FUNCTION _audience_of(
    operator text, conditions text[], source regclass, attributes jsonb, path text,
    OUT audience text, OUT tried jsonb
)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    condition text;
    each record;
    part text;
    parts text[] := '{}';
    shortcuts text;
BEGIN
    tried := '{}';
    FOREACH condition IN ARRAY conditions LOOP
        part := (SELECT max(_audience_by_name(condition, key, value, path)) FROM jsonb_each(attributes));
        IF part IS NULL AND _is_repeatable('SELECT ' || condition, path) THEN
            -- It reads no column, and may settle the matter before the others raise an error.
            shortcuts := concat(shortcuts, format(CASE operator WHEN 'or' THEN $e$ WHEN %s THEN 'true'$e$
                                                  ELSE $e$ WHEN (%s) IS NOT TRUE THEN '[]'$e$ END, condition));
            CONTINUE;
        END IF;
        FOR each IN SELECT * FROM unnest('{and, or}'::text[]) AS joiner,
                                  _operands(condition, upper(joiner)) AS operands,
                                  _audience_of(joiner, operands, source, attributes, path) AS joined
                    WHERE operands IS NOT NULL LOOP
            part := each.audience;
            tried := tried || each.tried;
        END LOOP;
        FOR each IN SELECT * FROM jsonb_each(attributes) LOOP
            EXIT WHEN part IS NOT NULL;
            part := _audience_by_trial(condition, source, each.key, each.value, path);
            tried := tried || CASE WHEN part IS NULL THEN '{}' ELSE jsonb_build_object(each.key, each.value) END;
        END LOOP;
        IF part IS NULL THEN
            RETURN;
        END IF;
        parts := parts || part;
    END LOOP;
    audience := CASE WHEN cardinality(parts) = 1 THEN parts[1] ELSE
        format('pgir._linked(%L, ARRAY[%s]::jsonb[])', operator, array_to_string(parts, ', ')) END;
    audience := coalesce('CASE' || shortcuts || ' ELSE ' || audience || ' END', audience);
END
$$;
