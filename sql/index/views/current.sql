-- The index as it stands now, unpacked into rows. These views are private and hold every row; those in the
-- next files guard them.
--
-- The guarding views carry branches that seldom run, for row-level security and for lookups by document.
-- The planner adds up their costs all the same, and above jit_above_cost spends seconds compiling. So
-- they call functions that declare a small cost, and mark conditions with _seldom.

-- The same as its argument, but the planner takes it to hold for one row in two hundred.
CREATE OR REPLACE FUNCTION _seldom(fact boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN nullif(fact, true) IS NULL;

CREATE OR REPLACE VIEW _stored_postings AS
SELECT term, part, slot, coalesce(tf, min_tf) AS tf
FROM (SELECT term, part, min_tf, stale,
             unnest(CASE min_tf WHEN 1 THEN once WHEN 2 THEN twice ELSE more END) AS slot,
             unnest(CASE min_tf WHEN 3 THEN tfs END) AS tf
      FROM (SELECT term, part, once, twice, more, tfs, generate_series(1, 3) AS min_tf,
                   CASE WHEN level > 0 THEN (
                       SELECT _sorted(_concatenation(removed)) FROM _segments AS newer
                       WHERE (newer.term, newer.part) = (older.term, older.part) AND newer.level < older.level)
                   END AS stale
            FROM _segments AS older WHERE _seldom(term IS NOT NULL)) AS lists) AS postings
WHERE _holds(stale, slot) IS NOT TRUE;

CREATE OR REPLACE VIEW _current_postings AS
SELECT term, part, slot, id, tf, length, squared_norm
FROM _stored_postings JOIN _documents USING (part, slot)
WHERE part + 0 = ANY ((SELECT _parts())::int[])
  AND (part, slot) NOT IN (SELECT part, slot FROM _pending_documents WHERE sign < 0)
UNION ALL
SELECT term COLLATE "C", part, slot, id, tf, length, squared_norm
FROM _pending_versions, _bag_entries(bag) WHERE sign > 0;

-- ORDER BY rules out hashing, which would hold a kilobyte for each term's spellings.
CREATE OR REPLACE VIEW _current_terms AS
SELECT term, sum(df)::bigint AS df, sum(cf)::bigint AS cf,
       string_agg(spellings, '' ORDER BY term) AS spellings
FROM (SELECT term, df, cf, spellings FROM _segments WHERE _mostly(part = ANY ((SELECT _parts())::int[]))
      UNION ALL
      SELECT term COLLATE "C", sign, sign * _cf_share(term, tf, length),
             CASE WHEN sign > 0 THEN spellings ELSE _negated_spellings(spellings) END COLLATE "C"
      FROM _pending_versions, _bag_entries(bag)) AS changes
GROUP BY term
HAVING sum(df) > 0;
