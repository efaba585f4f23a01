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

-- One document's postings.
CREATE OR REPLACE FUNCTION _postings_of(terms text, extras text, attributes text)
RETURNS TABLE (term text, tf int)
LANGUAGE plpgsql STABLE COST 1 ROWS 10 SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT term, CASE WHEN _is_text_term(term) THEN tf ELSE 1 END FROM _term_frequencies(terms, extras, _weights())
    UNION ALL
    SELECT unnest(_attribute_terms(attributes)), 1;
END
$$;

CREATE OR REPLACE VIEW _current_postings AS
SELECT term, part, slot, id, coalesce(tf, min_tf) AS tf, length, terms, spellings, extras
FROM (SELECT term, part, min_tf, stale, unnest(CASE min_tf WHEN 1 THEN once WHEN 2 THEN twice ELSE more END) AS slot,
             unnest(CASE min_tf WHEN 3 THEN tfs END) AS tf
      FROM (SELECT term, part, once, twice, more, tfs, generate_series(1, 3) AS min_tf,
                   CASE WHEN level > 0 THEN (
                       SELECT _sorted(_concatenation(removed)) FROM _segments AS newer
                       WHERE (newer.term, newer.part) = (older.term, older.part) AND newer.level < older.level)
                   END AS stale
            FROM _segments AS older WHERE _seldom(term IS NOT NULL)) AS lists) AS postings
JOIN _documents USING (part, slot)
WHERE _check_direct_reader() AND _holds(stale, slot) IS NOT TRUE AND part + 0 = ANY ((SELECT _parts())::int[])
  AND (part, slot) NOT IN (SELECT part, slot FROM _pending_documents WHERE sign < 0)
UNION ALL
SELECT term COLLATE "C", part, slot, id, tf, length, terms, spellings, extras
FROM _pending_documents, _postings_of(terms, extras, attributes) WHERE sign > 0;

-- ORDER BY rules out hashing, which would hold a kilobyte for each term's spellings.
CREATE OR REPLACE VIEW _current_terms AS
SELECT term, sum(df)::bigint AS df, sum(cf)::bigint AS cf,
       string_agg(spellings, '' ORDER BY term) AS spellings
FROM (SELECT term, df, cf, spellings FROM _segments WHERE _mostly(part = ANY ((SELECT _parts())::int[]))
      UNION ALL
      SELECT term, df, cf, spellings
      FROM _inverted(ARRAY(SELECT ROW(slot, sign, length, terms, spellings, extras, attributes)::_change
                           FROM _pending_documents), _weights(), NULL)) AS changes
WHERE _check_direct_reader()
GROUP BY term
HAVING sum(df) > 0;
