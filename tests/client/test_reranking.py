"""Reranking, and the systems that the command line and evaluations name."""

import pytest

import pgir
from pgir.client.systems import read_system


@pytest.fixture
def notes(client):
    """For "cat", BM25 ranks them by id, since each is a word longer than the one before."""
    rows = [{"id": id, "title": "cat", "tags": id * ["dog"], "year": id} for id in range(1, 7)]
    return client.load("notes", rows, fields=["title", "tags"])


def longest_first(query, texts):
    return [len(text.split()) for text in texts]


def test_a_function_reorders_the_top_and_the_rest_follow(notes):
    seen = []
    notes.search("cats", 1, rerank=lambda *given: seen.append(given) or [0, 0], rerank_depth=2)
    assert seen == [("cats", ["cat dog", "cat dog dog"])]

    hits = notes.search("cat", rerank=longest_first, rerank_depth=3, columns=["year"])
    assert [(hit.rank, hit.id, hit.score) for hit in hits] == [
        *[(1, 3, 4), (2, 2, 3), (3, 1, 2)],
        *[(4, 4, 1), (5, 5, 0), (6, 6, -1)],
    ]
    assert hits[0].row == {"year": 3}
    assert notes.search("cat", 1, rerank=longest_first)[0].id == 6
    assert notes.search("bird", rerank=longest_first) == []


def test_pages_of_a_reranking_never_overlap(notes):
    options = {"rerank": longest_first, "rerank_depth": 3, "filter": {"year": {">": 1}}}
    pages = [notes.search("cat", 2, skip=skip, **options) for skip in (0, 2, 4)]
    assert sum(pages, []) == notes.search("cat", **options)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"rerank": lambda query, texts: [1]}, "one finite number for each of 6"),
        ({"rerank": lambda query, texts: 6 * [float("nan")]}, "one finite number"),
        ({"rerank": True}, "cannot rerank with True"),
        ({"rerank": "./no-such-folder"}, "is not a folder here"),
        ({"rerank": longest_first, "k": -1}, "k must be"),
        ({"rerank": longest_first, "rerank_depth": 0}, "rerank_depth must be"),
    ],
)
def test_a_bad_reranker_is_refused(notes, options, cause):
    with pytest.raises(pgir.InputError, match=cause):
        notes.search("cat", **options)


def test_how_a_system_is_read(notes):
    plus = {"model": "bm25(variant=bm25+)"}
    for text, *expected in [
        ("bm25(variant=bm25+)", ("search", plus)),
        (
            " bm25(variant=bm25+) + RM3(terms=5, query_weight=.25)",
            ("feedback", plus | {"method": "rm3", "terms": 5, "query_weight": 0.25}),
        ),
        (
            "Dense(exact=TRUE)+rerank(model='My/A+b', depth=5)",
            ("nearest", {"exact": True}),
            ("rerank", {"model": "My/A+b", "depth": 5}),
        ),
        (
            "hybrid(model=tfidf(Lnc.ltc), fusion=Weighted)",
            ("hybrid", {"model": "tfidf(Lnc.ltc)", "fusion": "weighted"}),
        ),
        (
            'sql:Mine."a+B"(c=0.5)',
            ("sql", {"function": 'mine."a+B"', "arguments": {"c": "0.5"}}),
        ),
        (
            'fuse("a+b.run", bim, weights=2:1)+rocchio',
            ("outside", {}),
            ("search", {"model": "bim"}),
            ("fuse", {"weights": [2, 1]}),
            ("feedback", {"model": "bm25", "method": "rocchio"}),
        ),
    ]:
        stages = read_system(notes, text, ["a+b.run"]).stages()
        assert [(stage.method, stage.options) for stage in stages] == expected
    mistakes = ["", "bm26", "bm25+", "bm25+rm3(term=1)", "bm25+dense", "dense(exact=1)", "sql:a;b"]
    for text in [*mistakes, "bm25(b=0, b=1)", "fuse(bm25, bim", "fuse(bm25, bim, weights=a)"]:
        with pytest.raises(pgir.Error, match="unknown model|cannot read|not a valid identifier"):
            read_system(notes, text)


def test_a_system_searches(notes, db, monkeypatch):
    def found(system, **options):
        return [hit.id for hit in read_system(notes, system).search("cat", 2, **options)]

    monkeypatch.setattr("pgir.encoders.load_cross_encoder", lambda name: longest_first)
    db.execute("""
        CREATE FUNCTION by_year(query text, k bigint, sign int DEFAULT 1)
        RETURNS TABLE (id text, score int) LANGUAGE sql AS 'SELECT id::text, sign * year FROM notes'
    """)
    assert found("bm25", skip=1) == [2, 3]
    assert found("bm25+rerank(depth=4)", skip=1) == [3, 2]
    assert found("bm25+rm3", mode="all") == [hit.id for hit in notes.feedback("cat", k=2)]
    assert found("sql:by_year") == [6, 5]
    assert found("sql:public.by_year(sign=-1)+rerank(depth=3)") == [3, 2]
    assert found("fuse(sql:by_year, bm25, weights=1:0)", skip=1) == [5, 4]
    assert found("fuse(bm25, bim)", among=[2, 3]) == [2, 3]
    assert found("bm25", non_relevant=[1]) == found("bm25+rocchio", non_relevant=[1])
    with pytest.raises(pgir.InputError, match="filter does not go with"):
        found("fuse(bm25, sql:by_year)+rm3", filter={"year": 2001})
    with pytest.raises(pgir.InputError, match="boost does not go with"):
        found("bm25+rm3", boost="year")
