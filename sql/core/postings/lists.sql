-- Arithmetic on posting lists. A list is a sorted array of slots, and NULL is the empty list.
-- The operators are intarray's: & intersects, | unites, - subtracts and + appends.

CREATE OR REPLACE FUNCTION _size_of(list int[]) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(cardinality(list), 0);

CREATE OR REPLACE FUNCTION _union(one int[], other int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(one | other, one, other);

-- The part of a list that is in "kept". Here a NULL "kept" keeps everything.
CREATE OR REPLACE FUNCTION _narrowed(list int[], kept int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(list & kept, list);

CREATE OR REPLACE FUNCTION _without(list int[], removed int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(list - removed, list);

-- Removal comes first, because a freed slot can go to another document.
CREATE OR REPLACE FUNCTION _edited(list int[], removed int[], added int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN removed IS NULL OR list IS NULL THEN _union(list, added)
            WHEN added IS NULL THEN nullif(list - removed, '{}')
            ELSE (list - removed) | added END;

-- A plain copy. A stored array is fetched again, and a PL/pgSQL variable copied again, each time that
-- width_bucket searches it.
CREATE OR REPLACE FUNCTION _in_memory(list int[]) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN _slice(list, 1, 0);

-- Whether a list holds a slot, by binary search.
CREATE OR REPLACE FUNCTION _holds(list int[], slot int) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN list[width_bucket(slot, list)] IS NOT DISTINCT FROM slot;

-- The part of lists[i] from just after one slot up to another.
CREATE OR REPLACE FUNCTION _band(lists _int_list[], i int, after_slot int, last_slot int) RETURNS int[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(_slice(lists[i], width_bucket(after_slot, lists[i]::int[]) + 1,
                       nullif(width_bucket(last_slot, lists[i]::int[]) - width_bucket(after_slot, lists[i]::int[]),
                              0)), '{}');

-- The union of any number of lists, given from the shortest to the longest.
CREATE OR REPLACE FUNCTION _union_of_all(lists _int_list[]) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    n int := coalesce(cardinality(lists), 0);
    step int := 1;
BEGIN
    IF n = 0 OR n > 500 THEN
        RETURN _distinct(_sorted(ARRAY(SELECT unnest(unnest(lists)::int[]))));
    END IF;
    -- In pairs, since merging each list into all the rest would be quadratic.
    WHILE step < n LOOP
        FOR i IN 1 .. n - step BY 2 * step LOOP
            lists[i] := lists[i] | lists[i + step];
        END LOOP;
        step := 2 * step;
    END LOOP;
    RETURN lists[1];
END
$$;
