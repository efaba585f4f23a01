-- The index as it stands for this reader: the log laid over the lists, less the rows that row-level
-- security hides. These views are private; the ones in the next file guard them.

-- The versions whose signs do not cancel. Each overrides its key's stored document.
CREATE OR REPLACE VIEW _pending AS
SELECT * FROM (
    SELECT DISTINCT ON (id, fingerprint) seq, id, fingerprint, length, terms, fields,
           sum(sign) OVER (PARTITION BY id, fingerprint) AS net
    FROM _all_entries
    ORDER BY id, fingerprint, seq DESC) AS versions
WHERE net <> 0;

-- The visible documents that are still in the log. Matching on the fingerprint keeps a reader who
-- inserts a hidden row's key from seeing that row's terms.
CREATE OR REPLACE VIEW _logged_documents AS
SELECT DISTINCT ON (id) id, length, terms
FROM _pending AS logged
WHERE net > 0 AND (NOT row_security_active(_table()) OR (
    SELECT bool_or(_fingerprint(fields) = logged.fingerprint) FROM _source
    WHERE id = logged.id KEY_COLLATION))
ORDER BY id, seq DESC;

CREATE OR REPLACE VIEW _logged_postings AS
SELECT key COLLATE "C" AS term, id, value::int AS tf, length,
       (SELECT sum(_lnc_square(other.value::float8)) FROM jsonb_each(terms) AS other) AS square
FROM _logged_documents, jsonb_each(terms);

-- The slots of the stored documents that row-level security lets through. Keys are looked up a row
-- of _keys at a time, which costs far less than a B-tree search for each.
CREATE OR REPLACE VIEW _visible_slots AS
WITH fences AS MATERIALIZED (SELECT array_agg(first_id ORDER BY first_id) AS first_ids FROM _keys),
wanted AS (
    SELECT width_bucket(id, (SELECT first_ids FROM fences)) AS number,
           array_agg(id) AS ids, array_agg(fingerprint) AS fingerprints
    FROM _visible_keys()
    WHERE id NOT IN (SELECT id FROM _pending)
    GROUP BY 1
)
SELECT slots[place] AS slot
FROM (SELECT slots, fingerprints, fingerprint, _place(id, ids) AS place
      FROM (SELECT stored.ids, stored.slots, stored.fingerprints,
                   unnest(wanted.ids) AS id, unnest(wanted.fingerprints) AS fingerprint
            FROM wanted JOIN _keys AS stored ON first_id = ((SELECT first_ids FROM fences))[number]
           ) AS pairs
      OFFSET 0) AS found
WHERE place IS NOT NULL AND (fingerprint IS NULL OR fingerprint = fingerprints[place]);

-- One row: the reader's collection. Under row-level security, slots says which are theirs.
CREATE OR REPLACE VIEW _current_totals AS
SELECT coalesce(sum(documents), 0)::bigint AS documents, coalesce(sum(tokens), 0)::bigint AS tokens,
       _concatenation(slots) AS slots
FROM (
    SELECT documents, tokens, NULL::int[] AS slots FROM _all_totals WHERE NOT row_security_active(_table())
    UNION ALL
    SELECT * FROM (
        SELECT count(*),
               sum(((SELECT lengths[:] FROM _totals))
                   [width_bucket(slot, (SELECT first_slots[:] FROM _totals))]),
               _sorted(coalesce(array_agg(slot), '{}'))
        FROM _visible_slots
        UNION ALL
        SELECT count(*), sum(length), NULL FROM _logged_documents) AS visible
    WHERE row_security_active(_table())
) AS parts;

-- Every posting, found by its term, with the collection's totals beside it.
CREATE OR REPLACE VIEW _current_postings AS
WITH collection AS MATERIALIZED (SELECT * FROM _current_totals)
SELECT term, id, tf, length, square,
       (SELECT documents FROM collection) AS documents, (SELECT tokens FROM collection) AS tokens
FROM (
    SELECT term, ids[slot % 128 + 1] AS id, coalesce(tf, min_tf) AS tf, length,
           _square(slot, squares, square_of) AS square
    FROM (SELECT term, min_tf, unnest(kept) AS slot,
                 unnest(CASE WHEN tfs IS NULL OR cardinality(kept) = cardinality(slots) THEN tfs
                             ELSE _tfs_of(kept, slots, tfs) END) AS tf
          FROM _all_lists,
               -- In steps, since a function is not inlined around an argument that takes work.
               LATERAL (SELECT _edited(visible, gone, NULL) AS kept
                        FROM (SELECT _within(list, theirs) AS visible, gone
                              FROM (SELECT slots, stale, (SELECT slots FROM collection) OFFSET 0)
                                  AS given (list, gone, theirs)
                              OFFSET 0) AS narrowed
                        OFFSET 0) AS live
          WHERE _seldom(term IS NOT NULL)) AS stored
    JOIN _documents ON block = slot / 128
    WHERE ids[slot % 128 + 1] NOT IN (SELECT id FROM _pending)
    UNION ALL
    TABLE _logged_postings
) AS postings;

-- Each term's counts. Where they rest on more than the stored lists, "loose" is true.
CREATE OR REPLACE VIEW _current_terms AS
SELECT term, sum(df)::bigint AS df, sum(cf)::bigint AS cf,
       array_agg(words) FILTER (WHERE words IS NOT NULL) AS words, bool_or(loose) AS loose
FROM (
    SELECT * FROM (
        SELECT term, df, cf, words, false AS loose FROM _all_df
        UNION ALL
        SELECT key COLLATE "C", sign, sign * value::int, NULL, true FROM _all_entries, jsonb_each(terms)
    ) AS everything
    WHERE NOT row_security_active(_table())
    UNION ALL
    SELECT term, 1, tf, NULL, true FROM _current_postings WHERE row_security_active(_table())
) AS parts
GROUP BY term
HAVING sum(df) > 0;

-- One row, {term: [{word: count}]}, of the spellings that _terms does not account for.
CREATE OR REPLACE VIEW _loose_words AS
SELECT jsonb_object_agg(term, words) AS by_term
FROM (SELECT term COLLATE "C", jsonb_agg(jsonb_build_object(word, sign * weight)) AS words
      FROM (SELECT sign, fields FROM _all_entries WHERE NOT row_security_active(_table())
            UNION ALL
            SELECT 1, fields FROM _visible_documents() AS fields
            WHERE row_security_active(_table())) AS documents,
           _spellings(fields)
      GROUP BY 1) AS spellings;

CREATE OR REPLACE VIEW _current_documents AS
SELECT visible.id, coalesce(logged.length, stored.length) AS length
FROM (SELECT id, fields FROM _source) AS visible
LEFT JOIN _logged_documents AS logged ON logged.id = visible.id
LEFT JOIN LATERAL (
    SELECT (SELECT length FROM _documents WHERE block = slots[place] / 128),
           fingerprints[place] AS fingerprint
    FROM (SELECT slots, fingerprints, _place(visible.id::_key, ids) AS place
          FROM _keys WHERE first_id <= visible.id::_key ORDER BY first_id DESC LIMIT 1) AS nearest
) AS stored ON true
WHERE logged.id IS NOT NULL OR stored.length IS NOT NULL AND (
    (SELECT pg_current_xact_id_if_assigned() IS NULL) OR stored.fingerprint = _fingerprint(fields));

-- The same with no lookups, for a reader who may see every row.
CREATE OR REPLACE VIEW _documents_by_block AS
SELECT id, length FROM (SELECT unnest(ids) AS id, length FROM _documents) AS stored
WHERE id IS NOT NULL AND id NOT IN (SELECT id FROM _pending)
UNION ALL
SELECT id, length FROM _logged_documents;
