-- Who may read what. Readers have no grant on a table; they read barrier views, and each of those
-- starts from _reader.

-- One row. Naming _source, which has the reader's rights, is what checks them. It also locks the
-- user's table, and that must come before any of ours or we would deadlock with TRUNCATE. So a view
-- that starts from _reader reaches our tables only through other views.
CREATE OR REPLACE VIEW _reader AS
SELECT row_security_active(_table()) AS restricted WHERE NOT EXISTS (SELECT FROM _source WHERE false);

CREATE OR REPLACE FUNCTION _refuse_old_snapshot() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE serialization_failure USING
        MESSAGE = format('this transaction''s snapshot is older than index %I', _name()),
        HINT = 'Run the transaction again.';
END
$$;

CREATE OR REPLACE VIEW _in_snapshot AS
SELECT WHERE EXISTS (SELECT FROM _definition) OR _refuse_old_snapshot();

CREATE OR REPLACE FUNCTION _analysed(fields text[], OUT length int, OUT terms jsonb)
LANGUAGE plpgsql STABLE COST 1 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    SELECT * INTO length, terms FROM _bag(fields, _weights(), _analysis());
END
$$;

-- Entries are left unanalysed only in the middle of a bulk write.
CREATE OR REPLACE VIEW _all_entries AS
SELECT seq, id, fingerprint, sign, fields,
       coalesce(length, (_analysed(fields)).length) AS length,
       coalesce(terms, (_analysed(fields)).terms) AS terms
FROM _log
WHERE seq > 0;

-- A term's lists, with its recent segment laid over the main one. The slots in stale have been
-- removed. They are taken out later, from the few that matter, which saves a pass over the list.
CREATE OR REPLACE VIEW _all_lists AS
SELECT term, df, cf, least(part, 3) AS min_tf, CASE WHEN part < 3 THEN part ELSE max_tf END AS max_tf,
       CASE part WHEN 1 THEN _joined(once, new_once) WHEN 2 THEN _joined(twice, new_twice)
                 WHEN 3 THEN more ELSE new_more END AS slots,
       CASE part WHEN 3 THEN tfs WHEN 4 THEN new_tfs END AS tfs,
       CASE WHEN part < 4
            THEN removed - coalesce(CASE part WHEN 1 THEN new_once WHEN 2 THEN new_twice END, '{}')
       END AS stale
FROM (SELECT term, df, df + coalesce(repeats, 0) AS cf, max_tf, once, twice, more, tfs,
             removed, new_once, new_twice, new_more, new_tfs, generate_series(1, 4) AS part
      FROM _terms) AS parts
WHERE CASE part WHEN 1 THEN coalesce(once, new_once) WHEN 2 THEN coalesce(twice, new_twice)
                WHEN 3 THEN more ELSE new_more END IS NOT NULL;

-- Always one row: the stored totals plus the log's.
CREATE OR REPLACE VIEW _all_totals AS
SELECT coalesce(documents, 0) + added AS documents, coalesce(tokens, 0) + added_tokens AS tokens,
       first_slots, lengths, shortest, longest, entries
FROM (SELECT count(*) AS entries, coalesce(sum(sign), 0) AS added,
             coalesce(sum(sign * length), 0) AS added_tokens
      FROM _all_entries) AS logged
LEFT JOIN _totals ON one_row
WHERE one_row OR EXISTS (SELECT FROM _in_snapshot);

-- The same, more cheaply; but no row unless the log is empty.
CREATE OR REPLACE VIEW _all_totals_at_rest AS
SELECT * FROM _totals WHERE one_row AND NOT EXISTS (SELECT FROM _log WHERE seq > 0);

CREATE OR REPLACE VIEW _all_df AS
SELECT term, df, df + coalesce(repeats, 0) AS cf, _unpacked(spellings, term) AS words FROM _terms;
CREATE OR REPLACE VIEW _all_words AS SELECT * FROM _words;
CREATE OR REPLACE VIEW _all_blocks AS SELECT block, length, ids, squares, square_of FROM _documents;
CREATE OR REPLACE VIEW _all_key_ranges AS SELECT * FROM _keys;

-- The packed tables hold every row, so they are empty to a reader under row-level security.
CREATE OR REPLACE VIEW _entries WITH (security_barrier) AS
SELECT seq, id, fingerprint, sign, length, terms, fields FROM _reader, _all_entries WHERE NOT restricted;

CREATE OR REPLACE VIEW _lists WITH (security_barrier) AS
SELECT _all_lists.* FROM _reader, _all_lists WHERE NOT restricted;

CREATE OR REPLACE VIEW _stored_df WITH (security_barrier) AS
SELECT _all_df.* FROM _reader, _all_df WHERE NOT restricted;

CREATE OR REPLACE VIEW _stored_words WITH (security_barrier) AS
SELECT _all_words.* FROM _reader, _all_words WHERE NOT restricted;

CREATE OR REPLACE VIEW _collection WITH (security_barrier) AS
SELECT _all_totals.* FROM _reader, _all_totals WHERE NOT restricted;

CREATE OR REPLACE VIEW _collection_at_rest WITH (security_barrier) AS
SELECT _all_totals_at_rest.* FROM _reader, _all_totals_at_rest WHERE NOT restricted;

CREATE OR REPLACE VIEW _blocks WITH (security_barrier) AS
SELECT _all_blocks.* FROM _reader, _all_blocks WHERE NOT restricted;

CREATE OR REPLACE VIEW _slots_by_key WITH (security_barrier) AS
SELECT unnest(slots) AS slot FROM _reader, _all_key_ranges WHERE NOT restricted ORDER BY first_id;

CREATE OR REPLACE VIEW _key_ranges WITH (security_barrier) AS
SELECT _all_key_ranges.* FROM _reader, _all_key_ranges WHERE NOT restricted
ORDER BY first_id DESC;  -- lets "the last range before this key" use the index through the barrier
