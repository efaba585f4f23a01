CREATE TABLE stop_list AS SELECT unnest('{a,and,for,in,is,it,of,on,that,the,to,with}'::text[]) AS word;

CREATE TABLE baseline AS
SELECT qid, id, rank::int
FROM (SELECT qid, id, row_number() OVER (PARTITION BY qid ORDER BY sum(tf) DESC, id) AS rank
      FROM query_tokens JOIN postings USING (term) GROUP BY qid, id) AS ranked
WHERE rank <= 10;
ANALYZE stop_list, baseline;
