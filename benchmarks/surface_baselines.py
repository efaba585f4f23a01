"""What surface.py times with and against: its inputs, and plain PostgreSQL's tables."""

import json
import random

from harness import one
from indexes import STORED_GIN
from queries import Queries

import pgir

DIMENSIONS = 64
# Table "sample" serves the vectors, and table "small" whatever reads or builds a whole index.
CORPUS = f"""
    CREATE EXTENSION vector;
    CREATE EXTENSION pg_trgm;
    ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC;
    CREATE POLICY one_tenant ON docs USING (tenant = 7);
    SELECT pgir.create_index('docs', '{{body}}', attributes => '{{category,tenant}}');

    CREATE TABLE small AS SELECT id, body FROM docs ORDER BY id LIMIT 5000;
    ALTER TABLE small ADD PRIMARY KEY (id);
    SELECT pgir.create_index('small', '{{body}}');

    SELECT setseed(0);
    CREATE TABLE sample AS
        SELECT *, ARRAY(SELECT sin(id % 37 * axis) + random()
                        FROM generate_series(1, {DIMENSIONS}) AS axis)::vector({DIMENSIONS})
                  AS embedding
        FROM (SELECT * FROM docs ORDER BY id LIMIT 20000) AS first;
    ALTER TABLE sample ADD PRIMARY KEY (id);
    CREATE INDEX ON sample (tenant);
    CREATE INDEX ON sample USING hnsw (embedding vector_cosine_ops);
    SELECT pgir.create_index('sample', '{{body}}'), pgir.attach_vectors('sample', 'embedding')"""

# A row for each posting, but only of the terms and documents that are asked for: that saves
# minutes of building, and can only make the baseline faster. Any norm costs tf-idf the same.
POSTINGS = """
    CREATE TABLE plain_postings AS
        SELECT term, id, tf, length, sqrt(length::float8) AS norm FROM docs.bm25
        WHERE term = ANY (ARRAY(SELECT term FROM pgir.tokenize({text})));
    CREATE INDEX ON plain_postings (term) INCLUDE (id, tf, length, norm);
    CREATE TABLE plain_bags AS SELECT term, id, tf, length FROM docs.bm25 WHERE id = ANY ({ids});
    CREATE INDEX ON plain_bags (id);
    CREATE TABLE plain_terms AS SELECT * FROM docs.terms;
    ALTER TABLE plain_terms ADD PRIMARY KEY (term);
    CREATE INDEX ON plain_terms (word) INCLUDE (df);
    CREATE INDEX ON plain_terms USING gin (word gin_trgm_ops);
    CREATE TABLE plain_stats AS SELECT * FROM docs.stats;
    CREATE TABLE plain_documents AS SELECT id, length(lexemes) FROM vectors;
    ALTER TABLE plain_documents ADD PRIMARY KEY (id);
    ALTER TABLE vectors ADD PRIMARY KEY (id);

    CREATE TABLE small_postings AS SELECT term, id, tf, length FROM small.bm25;
    CREATE TABLE small_terms AS SELECT * FROM small.terms;
    CREATE TABLE small_documents AS SELECT * FROM small.documents;
    CREATE TABLE small_vectors AS SELECT id, to_tsvector('english', body) AS lexemes FROM small"""


def index_corpus(db):
    pgir.install(db)
    db.execute(CORPUS)


def choose_inputs(db, arguments):
    """{kind: a list of {parameter: value}}."""
    rng, count = random.Random(arguments.seed), arguments.queries
    queries = Queries(db, arguments)
    sets = {"web": queries.web(), "questions": queries.questions()}
    sets |= {"sentences": queries.sentences(), "words": queries.long_words()}
    path = arguments.query_folder / "search-benchmark-game.jsonl"
    game = [json.loads(line) for line in path.read_text().splitlines()]
    for kind in ["phrase", "intersection"]:
        sets[kind] = rng.sample([e["query"] for e in game if e["tags"][0] == kind], count)
    path = arguments.query_folder.parent / "misspellings/wikipedia.tsv"
    slips = [line.lower().split("\t")[0] for line in path.read_text().splitlines()[1:]]
    sets["slips"] = rng.sample([slip for slip in slips if slip.isalpha()], count)
    sets["prefixes"] = [word[:4] for word in sets["words"]]
    inputs = {kind: [{"query": query} for query in texts] for kind, texts in sets.items()}

    inputs["hits"] = []
    for query in sets["questions"]:
        terms = one(db, "SELECT ARRAY(SELECT DISTINCT term FROM pgir.tokenize(%s))", [query])
        vector = [round(rng.uniform(-1, 2), 3) for _ in range(DIMENSIONS)]
        for (key,) in db.execute("SELECT id FROM docs.search(%s, 1)", [query]).fetchall():
            inputs["hits"].append(
                {"query": query, "id": key, "terms": terms, "term": terms[0]}
                | {"vector": vector, "embedding": str(vector)}
                | expansion(db, "feedback", "docs.expand(%s)", query)
                | expansion(db, "like", LIKE, [key])
            )
    return inputs


LIKE = "docs.expand(NULL, %s::int[], method => 'rocchio', terms => 25, query_weight => 0)"


def expansion(db, name, call, value):
    terms, weights = db.execute(
        f"SELECT array_agg(term), array_agg(weight) FROM {call}", [value]
    ).fetchone()
    return {f"{name}_terms": terms, f"{name}_weights": weights}


def build_baselines(db, inputs):
    text = " ".join(values["query"] for kind in ["web", "questions"] for values in inputs[kind])
    ids = [values["id"] for values in inputs["hits"]]
    db.execute(STORED_GIN.build)
    db.execute(
        POSTINGS.format(text=one(db, "SELECT quote_literal(%s::text)", [text]), ids=f"ARRAY{ids}")
    )
    db.execute("VACUUM ANALYZE")
