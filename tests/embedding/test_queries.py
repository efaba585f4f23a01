"""nearest and hybrid from Python, and as models of an evaluation."""

import json
import math

import numpy
import pytest
from click.testing import CliRunner
from embedding.toy import ids, letters
from pgvector import Bit, HalfVector, SparseVector, Vector

import pgir
from pgir.cli import commands
from pgir.encoders.pretrained import Pretrained
from pgir.vectors.prefixes import known_prefixes


def test_text_and_every_kind_of_vector(embedded):
    expected = [(1, 0), (5, 1 - 4 / math.sqrt(17)), (2, 1 - 2 / math.sqrt(5))]
    for query in ["a", "[a]", [1, 0, 0], (1.0, 0, 0), numpy.array([1, 0, 0], "float32")] + [
        kind([1, 0, 0]) for kind in (Vector, HalfVector)
    ]:
        found = [(hit.id, hit.distance) for hit in embedded.nearest(query, 3)]
        assert found == [(id, pytest.approx(distance, abs=1e-6)) for id, distance in expected]
    assert ids(embedded.nearest("a", filter={"tenant": 0}, among=[1, 2, 4])) == [2, 4]
    assert embedded.nearest(" ") == []


def test_hybrid_fuses_by_reciprocal_rank(embedded):
    # BM25 finds 2, then 1; by cosine the order is 1, 5, 2.
    top = embedded.hybrid("a", k=3, model="bm25(b=0)")
    assert [(hit.id, hit.lexical_rank, hit.dense_rank, hit.score) for hit in top] == [
        (1, 2, 1, pytest.approx(1 / 62 + 1 / 61)),
        (2, 1, 3, pytest.approx(1 / 61 + 1 / 63)),
        (5, None, 2, pytest.approx(1 / 62)),
    ]
    assert ids(embedded.hybrid("a", [0, 0, 1], 1, lexical_weight=0)) == [4]


def test_a_row_has_its_embedding_only_on_request(embedded):
    for find in (embedded.search, embedded.nearest, embedded.hybrid):
        assert find("a", among=[1])[0].row == {"id": 1, "text": "a", "tenant": 1}
        assert find("a", among=[1], columns=["embedding"])[0].row == {"embedding": "[1,0,0]"}


def test_a_bad_query_is_one_clear_error(embedded, client):
    for query, cause in [
        ([1, 0], "expected 3 dimensions, not 2"),
        ([math.nan, 0, 0], "NaN"),
        ([0, 0, 0], "is zero"),
        (numpy.ones((1, 3)), "cannot use this ndarray as a vector"),
        (None, "cannot use this NoneType"),
    ]:
        with pytest.raises(pgir.Error, match=cause):
            embedded.nearest(query)
    reopened = client.index(embedded.name)
    with pytest.raises(pgir.InputError, match="(?s)function letters.*index.encoder"):
        reopened.nearest("a")
    reopened.encoder = letters
    assert reopened.embed_query("a b b") == [1, 2, 0]


@pytest.mark.parametrize(
    ("type", "metric", "value", "query"),
    [
        ("bit(3)", "hamming", "101", Bit("100")),
        ("bit(3)", "hamming", "101", numpy.array([True, False, False])),
        ('"Ext s".sparsevec(3)', "l2", "{1:1,3:1}/3", SparseVector([1, 0, 0])),
    ],
)
def test_a_column_of_ones_own(notes, db, pgvector, type, metric, value, query):
    if pgvector < (0, 7):
        pytest.skip("this pgvector has only type vector")
    db.execute(f"""ALTER TABLE "Notes 1" ADD own {type} DEFAULT '{value}'""")
    assert notes.attach_vectors("own", metric, m=4) == notes.vectors().index is not None
    (hit,) = notes.nearest(query, 1)
    assert (hit.distance, list(hit.row)) == (1, ["id", "text", "tenant"])
    with pytest.raises(pgir.InputError, match="no recorded model"):
        notes.nearest("a")
    notes.set_embedding_model("mine", "q: ", clear_on_change=False)
    assert (notes.vectors().model, notes.vectors().query_prefix) == ("mine", "q: ")
    notes.detach_vectors()
    assert notes.vectors() is None


def test_dense_and_hybrid_are_models_of_an_evaluation(embedded, db, tmp_path):
    db.execute("""INSERT INTO "Notes 1" (id, text) VALUES (7, 'z')""")
    hybrid = "hybrid(model=bm25(k1=1, b=0), rrf_k=60)"
    models = ["bm25", "dense", "dense(exact=true)", hybrid]
    result = embedded.evaluate({"q": "a"}, {"q": [5]}, models, ["RR@10"])
    assert [result[model]["RR@10"] for model in models] == pytest.approx([0, 1 / 2, 1 / 2, 1 / 3])
    assert result.notes == ['Some rows have no embedding; "pgir embed" makes them.']
    result.write_report(tmp_path / "report.html")
    assert "aaaa c" in (tmp_path / "report.html").read_text()
    with pytest.raises(pgir.InputError, match="cannot read 'depth=5'"):
        embedded.evaluate({"q": "a"}, {"q": [5]}, ["dense(depth=5)"])


def test_a_model_with_a_task_for_queries_is_given_it(notes):
    class TwoTasks:
        embed = staticmethod(letters)

        def query_embed(self, texts):
            return [vector[::-1] for vector in letters(texts)]

    notes.embed(Pretrained(TwoTasks()))
    assert notes.embed_query("aab") == [0, 1, 2]
    assert notes.nearest("c", 1)[0].id == 1


@pytest.mark.parametrize(
    "model, query, passage",
    [
        ("google/embeddinggemma-300m", "task: search result | query: ", "title: none | text: "),
        ("Qwen/Qwen3-Embedding-0.6B-Q", "\nQuery:", ""),
        ("papr-ai/papr-embed-code-1-0.6b", "\nQuery:", ""),
        ("Qdrant/stella-en-400M-v5-doc-onnx", "\nQuery: ", ""),
    ],
)
def test_prefixes_that_fastembed_lists(model, query, passage):
    assert known_prefixes(model)[0].endswith(query)
    assert known_prefixes(model)[1] == passage


def test_pages_and_groups_of_a_dense_or_fused_ranking(embedded):
    for rank in (embedded.nearest, embedded.hybrid):
        whole = rank("a b")
        assert rank("a b", k=2, skip=1) == whole[1:3]
        best = {hit.row["tenant"]: hit.id for hit in reversed(whole)}
        assert sorted(ids(rank("a b", collapse="tenant"))) == sorted(best.values())


def test_max_distance_leaves_out_far_neighbours(embedded, dsn, monkeypatch):
    assert ids(embedded.nearest("b", max_distance=0.01)) == [3]
    assert embedded.hybrid("zebra", [-1, 0, 0], max_distance=0.5) == []
    monkeypatch.setattr("pgir.client.rankings.open_encoder", lambda name: letters)
    line = ["search", embedded.name, "b", "--model", "dense", "--max-distance", "0.01"]
    shown = CliRunner().invoke(commands, [*line, "--format", "json", "--dsn", dsn]).stdout
    assert [hit["id"] for hit in json.loads(shown)] == [3]
