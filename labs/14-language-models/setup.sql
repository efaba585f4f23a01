CREATE TABLE background AS SELECT term, cf::float8 / sum(cf) OVER () AS p FROM terms;

-- Scoring every pair is slow, so a real collection is asked only its first 25 queries.
CREATE TABLE asked AS SELECT qid, position, term FROM query_tokens JOIN terms USING (term) WHERE qid <= 25;

-- One more query, which some document can emit without smoothing. Its positions have a gap, as
-- an unknown word would leave, so that every check of the bigrams meets one.
INSERT INTO asked SELECT 0, 2 * position - 1, term FROM tokens WHERE id = 1 AND position <= 2;
ANALYZE background, asked;
