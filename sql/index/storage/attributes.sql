-- The index's attributes, by the names that their columns have now.

CREATE OR REPLACE FUNCTION _has_attributes() RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN _attribute_list() <> '[]';

CREATE OR REPLACE VIEW _named_attributes AS
SELECT number, column_name || (attribute ->> 'path') AS name,
       attribute || jsonb_build_object('column', column_name) AS attribute
FROM jsonb_array_elements(_attribute_list()) WITH ORDINALITY AS listed (attribute, number),
     _column_read_by('@store@'::regnamespace, '_attribute_' || number) AS column_name
WHERE column_name IS NOT NULL;

CREATE OR REPLACE FUNCTION _attribute_names() RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT name FROM _named_attributes ORDER BY number);
END
$$;

-- {name: attribute}, for those that have lists. VOLATILE, so that it reads the catalog as it is now.
CREATE OR REPLACE FUNCTION _attributes_now() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_object_agg(name, attribute), '{}') FROM _named_attributes
            WHERE attribute ->> 'kind' IS NOT NULL);
END
$$;

-- A plan that names the table is made again after any change to it. So, as IMMUTABLE, this is worked out
-- once for each such plan. Under an older snapshot it could be out of date, and is NULL.
CREATE OR REPLACE FUNCTION _attributes_when_planned() RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN NOT _has_attributes() THEN '{}'
                WHEN current_setting('transaction_isolation') = 'read committed' THEN _attributes_now() END;
END
$$;

CREATE OR REPLACE FUNCTION _attributes_by_name() RETURNS jsonb
LANGUAGE sql
RETURN CASE WHEN row_security_active(_table()) IS NOT NULL  -- always true; it makes the plan name the table
            THEN coalesce(_attributes_when_planned(), _attributes_now()) END;

-- Those whose columns the holder of a permit may read.
CREATE OR REPLACE FUNCTION _readable_attributes(permit _permit) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF permit.prefixes IS NULL THEN
        RETURN _attributes_by_name();
    END IF;
    RETURN (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(_attributes_by_name())
            WHERE value ->> 'prefix' = ANY (permit.prefixes));
END
$$;
