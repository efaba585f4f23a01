-- One role's evaluations, in a schema that the role owns.

CREATE TABLE {schema}.test_sets (
    id     int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    digest text NOT NULL UNIQUE
);
COMMENT ON TABLE {schema}.test_sets IS 'Each distinct set of queries and judgments, stored once.';

CREATE TABLE {schema}.queries (
    test_set int REFERENCES {schema}.test_sets ON DELETE CASCADE,
    query_id text,
    text     text NOT NULL,
    PRIMARY KEY (test_set, query_id)
);
COMMENT ON TABLE {schema}.queries IS 'The queries that were evaluated.';

CREATE TABLE {schema}.judgments (
    test_set  int REFERENCES {schema}.test_sets ON DELETE CASCADE,
    query_id  text,
    doc_id    text,
    relevance int NOT NULL,
    PRIMARY KEY (test_set, query_id, doc_id)
);
COMMENT ON TABLE {schema}.judgments IS 'Graded documents. 1 or more is relevant.';

CREATE TABLE {schema}.runs (
    run        int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    test_set   int NOT NULL REFERENCES {schema}.test_sets,
    index_name text NOT NULL,
    name       text NOT NULL,
    created    timestamptz NOT NULL DEFAULT statement_timestamp(),
    settings   jsonb NOT NULL
);
COMMENT ON TABLE {schema}.runs IS 'Each run, with its model, analyzer and statistics at the time.';

-- A row per query, not per result: a deep run is then quick to write and small.
CREATE TABLE {schema}._rankings (
    run      int REFERENCES {schema}.runs ON DELETE CASCADE,
    query_id text,
    doc_ids  text[] NOT NULL,
    scores   float8[] NOT NULL,
    metrics  jsonb NOT NULL,
    PRIMARY KEY (run, query_id)
);

CREATE VIEW {schema}.results AS
SELECT run, test_set, query_id, rank, doc_id, score
FROM {schema}.runs JOIN {schema}._rankings USING (run),
     unnest(doc_ids, scores) WITH ORDINALITY AS result (doc_id, score, rank);
COMMENT ON VIEW {schema}.results IS 'What each run found, with its raw scores.';

CREATE VIEW {schema}.measurements AS
SELECT run, test_set, query_id, key AS metric, value::float8
FROM {schema}.runs JOIN {schema}._rankings USING (run), jsonb_each(metrics);
COMMENT ON VIEW {schema}.measurements IS 'Each metric of each run, query by query.';
