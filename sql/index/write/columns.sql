-- A *column* has an attribute's values by slot, so that counting or sorting many matches reads no row for each.
-- It is a copy of what _documents says, in *blocks* that each cover a range of slots.
--
-- A block has a *code* for each document, in the order of their slots, which points into its distinct entries.
-- Those are JSON, where finding the n-th takes no walk. Slots come in runs, and a document's place is its slot less its
-- run's shift. For slots 40, 41, 42, 70 and 71 with the brands b, a, b, NULL and a:
--
--     starts {40, 70}    shifts {39, 66}    codes {2, 1, 2, 0, 1}    entries ["", "=a", "=b"]
--
-- A fold leaves those arrays alone, and only lists the slots that have changed. Readers take these, and negative
-- slots, from _documents. A block is written again once a tenth of it has changed.

-- Writes every column's blocks for a range of slots, which must begin and end where blocks do.
CREATE OR REPLACE FUNCTION _write_columns(of_part int, from_slot int DEFAULT 0, to_slot int DEFAULT 2147483647)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off SET enable_seqscan = off SET work_mem = '64MB' AS $$
DECLARE
    largest_block CONSTANT int := 32000;  -- so that a code fits in two bytes
    prefixes CONSTANT text[] := _strings(jsonb_path_query_array(_attribute_list(), '$[*] ? (@.kind != null).prefix'));
    remaining int;
    block_size int;
BEGIN
    IF prefixes = '{}' THEN
        RETURN;
    END IF;
    DELETE FROM _columns WHERE part = of_part AND first_slot BETWEEN from_slot AND to_slot;
    remaining := (SELECT count(*) FROM _documents WHERE part = of_part AND slot BETWEEN from_slot AND to_slot);
    block_size := ceil(remaining / ceil(greatest(remaining, 1)::float8 / largest_block));
    LOOP
        remaining := remaining - block_size;
        WITH documents AS MATERIALIZED (
            SELECT slot, (row_number() OVER (ORDER BY slot))::int AS place, attributes AS lines
            FROM _documents WHERE part = of_part AND slot BETWEEN from_slot AND to_slot
            ORDER BY slot LIMIT block_size
        ),
        block AS MATERIALIZED (
            SELECT array_agg(start ORDER BY start) AS starts, array_agg(shift ORDER BY start) AS shifts,
                   coalesce(sum(size), 0) AS size, CASE WHEN remaining > 0 THEN max(last) ELSE to_slot END AS last_slot
            FROM (SELECT slot - place AS shift, min(slot) AS start, max(slot) AS last, count(*) AS size
                  FROM documents GROUP BY 1) AS runs
        ),
        written AS (
            INSERT INTO _columns (part, prefix, first_slot, last_slot, size, changed, starts, shifts, codes, entries)
            SELECT of_part, prefix, from_slot, last_slot, size, '{}', starts, shifts, encoded.*
            FROM block, unnest(prefixes) AS prefix,
                 LATERAL (SELECT array_agg(code::int2 ORDER BY place), jsonb_agg(DISTINCT entry ORDER BY entry)
                          FROM (SELECT place, entry, dense_rank() OVER (ORDER BY entry) - 1 AS code
                                FROM (SELECT place, _entry(lines, prefix) COLLATE "C" AS entry
                                      FROM documents) AS entries) AS coded) AS encoded
        )
        SELECT least(last_slot, to_slot - 1) + 1 INTO from_slot FROM block;
        EXIT WHEN remaining <= 0;
    END LOOP;
END
$$;

-- For a fold, once it has stored, changed or deleted the documents in these slots.
CREATE OR REPLACE FUNCTION _update_columns(of_part int, slots int[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    sorted int[] := _distinct(_sorted(slots));
BEGIN
    IF NOT EXISTS (SELECT FROM _columns WHERE part = of_part) THEN
        PERFORM _write_columns(of_part);
        RETURN;
    END IF;
    UPDATE _columns SET changed = changed | _slots_between(sorted, first_slot, last_slot)
    WHERE part = of_part AND _slots_between(sorted, first_slot, last_slot) <> '{}';
    -- Even writes make all blocks due at once. Taking a few each time keeps a fold short.
    PERFORM _write_columns(of_part, first_slot, last_slot)
    FROM (SELECT DISTINCT first_slot, last_slot, cardinality(changed) FROM _columns
          WHERE part = of_part AND cardinality(changed) > 50 + size / 10
          ORDER BY 3 DESC LIMIT 1 + cardinality(sorted) / 1000) AS due;
END
$$;

-- For maintain(): leaves no block with a value that has changed or gone.
CREATE OR REPLACE FUNCTION _rewrite_changed_blocks() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _write_columns(part, first_slot, last_slot)
    FROM (SELECT DISTINCT part, first_slot, last_slot FROM _columns WHERE changed <> '{}') AS due;
END
$$;
