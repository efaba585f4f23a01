-- Reading every row of a table that has FORCE ROW LEVEL SECURITY, as its owner, without locking it.
--
-- Lifting the setting shuts everyone out until the commit. But PostgreSQL itself lifts it, for the owner
-- alone, while it carries out a foreign key's action. So the work is done by a trigger within such an action.

CREATE OR REPLACE FUNCTION _fill_store_in_cascade() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _fill_store(TG_TABLE_SCHEMA, OLD.has_new_text);
    RETURN OLD;
END
$$;

CREATE OR REPLACE FUNCTION _fill_store_beside_traffic(store name, has_new_text boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- For a replica, foreign keys take no action.
    IF NOT row_security_active(_named_by(store::regnamespace, '_table'))
       OR current_setting('session_replication_role') = 'replica' THEN
        PERFORM _fill_store(store, has_new_text);
        RETURN;
    END IF;
    EXECUTE format($sql$
        CREATE UNLOGGED TABLE %1$I._parent (has_new_text boolean PRIMARY KEY);
        CREATE UNLOGGED TABLE %1$I._child (has_new_text boolean REFERENCES %1$I._parent ON DELETE CASCADE);
        CREATE TRIGGER fill BEFORE DELETE ON %1$I._child
            FOR EACH ROW EXECUTE FUNCTION _fill_store_in_cascade();
        INSERT INTO %1$I._parent VALUES (%2$L);
        INSERT INTO %1$I._child VALUES (%2$L);
        DELETE FROM %1$I._parent WHERE true;
        DROP TABLE %1$I._child, %1$I._parent;
        $sql$, store, has_new_text);
END
$$;
