-- A slot is the number that stands for a document in the posting lists.
--
-- Each length has a range of slots, and shorter documents come first. So a posting needs no length beside
-- it, and the start of a list holds the documents that are likeliest to score well. The ranges are laid
-- out as floating-point numbers are: each doubling of length + 1 shares 2^26 slots equally.
--
-- A negative slot does not tell its document's length. Those from -2^30 up stand for rows of the log
-- during one search. Those below are for documents whose own range was full.

CREATE OR REPLACE FUNCTION _doublings(length int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(ln(length + 1.5::float8) / ln(2::float8));

-- How many documents of one length have slots that tell it.
CREATE OR REPLACE FUNCTION _slots_for_length(length int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (1 << 26) >> _doublings(length);

CREATE OR REPLACE FUNCTION _first_slot(length int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((_doublings(length) - 1)::bigint << 26) + (length + 1::bigint) * _slots_for_length(length);

CREATE OR REPLACE FUNCTION _length_at(slot int) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (((slot & ((1 << 26) - 1)) | (1 << 26)) >> (26 - (slot >> 26))) - 1;

-- The greatest length whose range is followed by another.
CREATE OR REPLACE FUNCTION _longest_with_slots() RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (1 << 27) - 3;

CREATE OR REPLACE FUNCTION _length_of(slot int, listed _length_table) RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN slot >= 0 THEN _length_at(slot)
            ELSE (listed).lengths[width_bucket(slot, (listed).slots)] END;

CREATE OR REPLACE FUNCTION _first_overflow_slot() RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN -2147483647;

CREATE OR REPLACE FUNCTION _is_log_slot(slot int) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN slot BETWEEN -(1 << 30) AND -1;

-- The slot of a row of the log comes from its place in that table, where a page holds under 512 rows.
CREATE OR REPLACE FUNCTION _log_slot(entry tid) RETURNS int
LANGUAGE sql STABLE PARALLEL SAFE
RETURN -((entry::text::point)[0] * 512 + (entry::text::point)[1]);

CREATE OR REPLACE FUNCTION _log_entry(slot int) RETURNS tid
LANGUAGE sql STABLE PARALLEL SAFE
RETURN format('(%s,%s)', -slot / 512, -slot % 512)::tid;
