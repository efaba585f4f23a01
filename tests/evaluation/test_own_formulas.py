"""The manual's models in SQL, against the same formulas in Python."""

import json
import math
from collections import Counter

import ir_measures
import pytest
from docs.pages import ROOT, examples
from oracle import Collection, simple_terms

QUERIES = 20


def with_functions(client, db, documents):
    index = client.load("articles", documents, analyzer="simple")
    for example in examples(ROOT / "docs/evaluation.md"):
        if example.code.startswith("CREATE FUNCTION"):
            db.execute(example.code.replace("'english'", "'simple'"))
    return index


@pytest.fixture
def cranfield(client, db, shared_data):
    """The index `articles` with the manual's functions, its documents, queries and judgments."""
    folder = shared_data / "cranfield"
    index = with_functions(client, db, folder)
    documents, queries = (
        [json.loads(line) for line in (folder / name).read_text().splitlines()]
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    queries = {query["_id"]: query["text"] for query in queries[:QUERIES]}
    judged = map(str.split, (folder / "qrels/test.tsv").read_text().splitlines()[1:])
    qrels = [ir_measures.Qrel(q, id, int(grade)) for q, id, grade in judged if q in queries]
    return index, {d["_id"]: (d["title"], d["text"]) for d in documents}, queries, qrels


def dph(collection, query):
    scores = Counter()
    for term in simple_terms(query):
        postings = collection.postings[term]
        expected = sum(postings.values()) / collection.tokens
        for id, tf in postings.items():
            share = tf / collection.lengths[id]
            surprise = tf * math.log2(share / expected) + math.log2(math.tau * tf * (1 - share)) / 2
            scores[id] += (1 - share) ** 2 / (tf + 1) * surprise
    return scores


def test_dph(cranfield):
    index, documents, queries, qrels = cranfield
    collection = Collection(documents, (1, 1))
    expected = {id: dict(dph(collection, text).most_common(10)) for id, text in queries.items()}
    result = index.evaluate(queries, qrels, ["sql:public.dph"], ["nDCG@10"], depth=10)
    for id, scores in result.runs["sql:public.dph"].scores.items():
        assert scores == pytest.approx(expected[id])
    figure = (ir_measures.nDCG @ 10).calc_aggregate(qrels, expected)
    assert result["sql:public.dph"] == pytest.approx({"nDCG@10": figure})


def test_bm25f(client, db):
    documents = {"a": ("cat", "cat dog dog"), "b": ("big dog", "cat"), "c": ("", "eel eel dog fox")}
    rows = [{"id": id, "title": title, "text": text} for id, (title, text) in documents.items()]
    with_functions(client, db, rows)
    fields = [Collection({id: each[at] for id, each in documents.items()}) for at in (0, 1)]
    expected = Counter()
    for term in ("cat", "dog"):
        tfs = Counter()
        for field, weight in zip(fields, (3, 1), strict=True):
            for id, tf in field.postings[term].items():
                tfs[id] += weight * tf / (0.25 + 0.75 * field.lengths[id] * 3 / field.tokens)
        for id, tf in tfs.items():
            expected[id] += math.log(4 / (len(tfs) + 0.5)) * 2.2 * tf / (tf + 1.2)
    assert dict(db.execute("SELECT * FROM bm25f('cat dog', 10)")) == pytest.approx(dict(expected))
