-- Two runs as release 0.1.0 stored them, from pg_dump.

CREATE SCHEMA @schema@;
CREATE TABLE @schema@._rankings (
    run integer NOT NULL,
    query_id text NOT NULL,
    doc_ids text[] NOT NULL,
    scores double precision[] NOT NULL,
    metrics jsonb NOT NULL
);
CREATE TABLE @schema@.judgments (
    test_set integer NOT NULL,
    query_id text NOT NULL,
    doc_id text NOT NULL,
    relevance integer NOT NULL
);
CREATE TABLE @schema@.runs (
    run integer NOT NULL,
    test_set integer NOT NULL,
    index_name text NOT NULL,
    name text NOT NULL,
    created timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    settings jsonb NOT NULL
);
CREATE VIEW @schema@.measurements AS
 SELECT runs.run,
    runs.test_set,
    _rankings.query_id,
    jsonb_each.key AS metric,
    (jsonb_each.value)::double precision AS value
   FROM (@schema@.runs
     JOIN @schema@._rankings USING (run)),
    LATERAL jsonb_each(_rankings.metrics) jsonb_each(key, value);
CREATE TABLE @schema@.queries (
    test_set integer NOT NULL,
    query_id text NOT NULL,
    text text NOT NULL
);
CREATE VIEW @schema@.results AS
 SELECT runs.run,
    runs.test_set,
    _rankings.query_id,
    result.rank,
    result.doc_id,
    result.score
   FROM (@schema@.runs
     JOIN @schema@._rankings USING (run)),
    LATERAL UNNEST(_rankings.doc_ids, _rankings.scores) WITH ORDINALITY result(doc_id, score, rank);
ALTER TABLE @schema@.runs ALTER COLUMN run ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME @schema@.runs_run_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE @schema@.test_sets (
    id integer NOT NULL,
    digest text NOT NULL
);
ALTER TABLE @schema@.test_sets ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME @schema@.test_sets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO @schema@._rankings VALUES (1, 'a', '{1,2,3}', '{0.7411201885070113,0.5389965007325372,0.5389965007325372}', '{"RR@10": 0.5}');
INSERT INTO @schema@._rankings VALUES (1, 'b', '{4,2}', '{1.2037695138615163,0.8754687373539127}', '{"RR@10": 0.5}');
INSERT INTO @schema@._rankings VALUES (2, 'a', '{2}', '{1.5}', '{"RR@10": 1.0}');
INSERT INTO @schema@._rankings VALUES (2, 'b', '{}', '{}', '{"RR@10": 0.0}');
INSERT INTO @schema@.judgments VALUES (1, 'a', '2', 1);
INSERT INTO @schema@.judgments VALUES (1, 'b', '2', 1);
INSERT INTO @schema@.queries VALUES (1, 'a', 'cat');
INSERT INTO @schema@.queries VALUES (1, 'b', 'dog');
INSERT INTO @schema@.runs OVERRIDING SYSTEM VALUE VALUES (1, 1, 'zoo', 'bm25', '2027-01-02 17:53:54.374552+00', '{"mode": "any", "depth": 100, "model": {"b": 0.75, "k1": 1.2, "base": 0.3, "gain": 2.2, "name": "bm25", "bonus": 0, "slope": 0.8999999999999999, "df_plus": 0.5, "variant": "okapi", "idf_plus": 1, "idf_least": 1, "idf_minus": 0}, "fields": ["text"], "tokens": 10, "weights": [1], "analyzer": "english", "documents": 5, "avg_length": 2.0}');
INSERT INTO @schema@.runs OVERRIDING SYSTEM VALUE VALUES (2, 1, 'zoo', 'other', '2027-01-02 17:53:54.375318+00', '{"file": "other"}');
INSERT INTO @schema@.test_sets OVERRIDING SYSTEM VALUE VALUES (1, '74f136de1ccc5d504016cd9b803fb45bda9f77ecb37f75dd89adc628137f1666');
SELECT pg_catalog.setval('@schema@.runs_run_seq', 2, true);
SELECT pg_catalog.setval('@schema@.test_sets_id_seq', 1, true);
ALTER TABLE ONLY @schema@._rankings
    ADD CONSTRAINT _rankings_pkey PRIMARY KEY (run, query_id);
ALTER TABLE ONLY @schema@.judgments
    ADD CONSTRAINT judgments_pkey PRIMARY KEY (test_set, query_id, doc_id);
ALTER TABLE ONLY @schema@.queries
    ADD CONSTRAINT queries_pkey PRIMARY KEY (test_set, query_id);
ALTER TABLE ONLY @schema@.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY @schema@.test_sets
    ADD CONSTRAINT test_sets_digest_key UNIQUE (digest);
ALTER TABLE ONLY @schema@.test_sets
    ADD CONSTRAINT test_sets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY @schema@._rankings
    ADD CONSTRAINT _rankings_run_fkey FOREIGN KEY (run) REFERENCES @schema@.runs(run) ON DELETE CASCADE;
ALTER TABLE ONLY @schema@.judgments
    ADD CONSTRAINT judgments_test_set_fkey FOREIGN KEY (test_set) REFERENCES @schema@.test_sets(id) ON DELETE CASCADE;
ALTER TABLE ONLY @schema@.queries
    ADD CONSTRAINT queries_test_set_fkey FOREIGN KEY (test_set) REFERENCES @schema@.test_sets(id) ON DELETE CASCADE;
ALTER TABLE ONLY @schema@.runs
    ADD CONSTRAINT runs_test_set_fkey FOREIGN KEY (test_set) REFERENCES @schema@.test_sets(id);
