CREATE FUNCTION list_of(word text) RETURNS int[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT id FROM postings WHERE term = word ORDER BY id);

CREATE INDEX ON tokens (term);

-- Some phrases are copied from the text, and some spliced from two places that share a word.
CREATE TABLE phrases AS
WITH windows AS (
    SELECT id, position, term, array_agg(term) OVER (
        PARTITION BY id ORDER BY position ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING) AS around
    FROM tokens WHERE id <= 60
)
(SELECT around[1 : 2 + position % 3] AS words FROM windows
 WHERE cardinality(around) = 4 ORDER BY chance(id || ' ' || position) LIMIT 6)
UNION
(SELECT a.around[1:2] || b.around[3]
 FROM windows AS a JOIN windows AS b USING (id, term)
 WHERE a.position <> b.position AND cardinality(a.around) = 4 AND cardinality(b.around) = 4
 ORDER BY chance(concat_ws(' ', id, a.position, b.position)) LIMIT 6);
