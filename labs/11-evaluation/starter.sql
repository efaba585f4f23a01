-- Lab 11: Evaluation. Keep the names and the order of the columns.
-- To check this file: pgir lab check 11

-- Task 1, precision_recall. at_k(k, beta) gives each query's precision, recall and F in its first k
-- results. Precision divides by k, even if there are fewer. F is (1 + β²) P R / (β² P + R), or 0 if
-- both are 0.
CREATE FUNCTION at_k(k int, beta float8)
RETURNS TABLE (qid int, p float8, r float8, f float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8, NULL::float8, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 2, accuracy. accuracy(k) is the share of all documents that the first k results get right:
-- relevant and returned, or neither. k may be 0.
CREATE FUNCTION accuracy(k int)
RETURNS TABLE (qid int, accuracy float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 3, eleven_points. The view eleven_points has each query at each tenths from 0 to 10. p is
-- the highest precision at any rank whose recall is at least tenths / 10, or 0 if there is none.
CREATE VIEW eleven_points (qid, tenths, p) AS
SELECT NULL::int, NULL::int, NULL::float8 WHERE false;  -- replace this line

-- Task 4, map. A query's average precision is the sum of the precisions at the ranks of its
-- relevant results, divided by the number of all its relevant documents. The view average_precision
-- has it for each query, and mean_average_precision has the mean.
CREATE VIEW average_precision (qid, ap) AS
SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line

CREATE VIEW mean_average_precision (map) AS
SELECT NULL::float8 WHERE false;  -- replace this line

-- Task 5, r_precision. The view r_precision has the precision in the first R results, where R is
-- the query's number of relevant documents.
CREATE VIEW r_precision (qid, p) AS
SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line

-- Task 6, ndcg. ndcg(k) sums grade / log₂(rank + 1) over the relevant documents in the first k
-- results, and divides by that sum for the best possible ranking.
CREATE FUNCTION ndcg(k int)
RETURNS TABLE (qid int, ndcg float8) LANGUAGE sql AS $$
    SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
$$;

-- Task 7, roc. The view roc has a point for each row of run: the share of the irrelevant documents
-- returned up to that rank, and the share of the relevant ones. auc has the area under each query's
-- curve, drawn with straight lines from (0, 0) through its points to (1, 1). A query with no
-- results is the exception to the rule above: its area is 0.5.
CREATE VIEW roc (qid, rank, false_rate, true_rate) AS
SELECT NULL::int, NULL::int, NULL::float8, NULL::float8 WHERE false;  -- replace this line

CREATE VIEW auc (qid, area) AS
SELECT NULL::int, NULL::float8 WHERE false;  -- replace this line
