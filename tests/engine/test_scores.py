"""Scores against values worked by hand and published ones."""

import json
import math

import pytest
from corpora import assert_exact, assert_healthy, found, make_docs, one, scores, search


def close(value):
    return pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    ("texts", "query", "expected"),
    [
        (["a a", "b b"], "a", 0.9530773732699248),
        (["a c", "b b"], "a", math.log(2)),
        (["cat cat dog", "dog"], "cat", 0.8355746834147286),
    ],
)
def test_worked_examples(db, texts, query, expected):
    make_docs(db, texts)
    assert search(db, query) == [(1, close(expected))]


def test_length_discounts_a_score_unless_b_is_zero(db):
    make_docs(db, ["a" + " x" * 9, "a" + " x" * 19, ""])
    idf = math.log(1 + 1.5 / 2.5)
    assert search(db, "a") == [(1, close(idf)), (2, close(idf * 2.2 / 3.1))]
    assert search(db, "a", model="bm25(b=0)") == [(1, close(idf)), (2, close(idf))]


def test_k3_sets_how_a_repeated_query_word_counts(db):
    make_docs(db, ["vitamin d", "vitamin vitamin c", "iron"])
    once = search(db, "vitamin")
    assert len(once) == 2
    assert search(db, "vitamin vitamin", model="bm25(k3=0)") == once
    for model, times in [("bm25", 9 * 3 / 11), ("bm25(k3=Infinity)", 3)]:
        expected = [(key, close(times * score)) for key, score in once]
        assert search(db, "vitamin vitamin vitamin", model=model) == expected


@pytest.mark.parametrize("texts", [[], ["", None, "..."], ["a"]])
@pytest.mark.parametrize("mode", ["any", "all"])
def test_nothing_to_find_is_no_error(db, texts, mode):
    make_docs(db, texts)
    for query in ["zebra", "", "  ?! ", None]:
        assert search(db, query, mode=mode) == []
        assert scores(db, query, mode=mode) == {}
    assert one(db, "SELECT documents FROM docs.stats") == len(texts)
    assert_healthy(db)


def test_a_survivor_scores_as_in_a_fresh_index(db):
    make_docs(db, ["a", "a", "a"])
    db.execute("DELETE FROM docs WHERE id < 3")
    assert search(db, "a") == [(3, close(math.log(1 + 0.5 / 1.5)))]


def test_housekeeping_changes_no_score(db):
    make_docs(db, ["a b", "a a c", "b", "c a"])
    db.execute("DELETE FROM docs WHERE id = 1; INSERT INTO docs VALUES (5, 'a b b')")
    before = search(db, "a b")
    for chore in ["VACUUM", "SELECT docs.maintain()", "VACUUM FULL", "SELECT docs.rebuild()"]:
        db.execute(chore)
        assert search(db, "a b") == before
    db.execute("DELETE FROM docs")
    assert search(db, "a b") == []
    db.execute("SELECT docs.maintain()")
    assert search(db, "a b") == []
    assert db.execute("SELECT * FROM docs.terms").fetchall() == []


def test_common_terms_score_above_zero(db):
    make_docs(db, ["all half", "all half", "all", "all"])
    assert [score > 0 for _, score in search(db, "all") + search(db, "half")] == [True] * 6


def test_empty_rows_count_with_length_zero(db):
    make_docs(db, ["a", None, ""])
    db.execute("INSERT INTO docs VALUES (4, NULL)")
    assert db.execute("SELECT * FROM docs.stats").fetchall() == [(4, 1, 0.25)]
    assert dict(db.execute("SELECT * FROM docs.documents")) == {1: 1, 2: 0, 3: 0, 4: 0}
    assert_exact(db, "a")


def test_k_and_skip_page_through_the_matches(db):
    make_docs(db, ["a", "b", "a", "a last"])
    assert found(db, "a", k=2**63 - 1) == [1, 3, 4]
    assert found(db, "a", k=1, skip=1) == [3]
    assert found(db, "a", k=2**63 - 1, skip=2**63 - 1) == found(db, "a", k=0) == []
    assert found(db, "last") == [4]


def test_tf_has_no_ceiling(db):
    make_docs(db, ["word " * 1000, "word " * 70000])
    db.execute("INSERT INTO docs VALUES (3, repeat('word ', 1000))")
    postings = db.execute("SELECT id, tf FROM docs.postings WHERE term = 'word'")
    assert dict(postings) == {1: 1000, 2: 70000, 3: 1000}


def test_ties_order_by_code_point_whatever_the_collation(db):
    db.execute('CREATE TABLE docs (id text COLLATE "en-x-icu" PRIMARY KEY, body text)')
    db.execute("INSERT INTO docs VALUES ('b', 'a'), ('é', 'a x y'), ('Z', 'a x')")
    db.execute("SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')")
    db.execute("INSERT INTO docs VALUES ('a', 'a'), ('B', 'a')")
    assert found(db, "a", model="bm25(b=0)", k=4) == ["B", "Z", "a", "b"]
    assert one(db, "SELECT count(*) FROM docs JOIN docs.postings USING (id)") == 8


def test_explain_has_a_row_for_each_word_and_sums_to_the_score(db):
    make_docs(db, ["cats and cats", "dogs"], "english")
    rows = db.execute("SELECT * FROM docs.explain('The cats zebra dog cat', 1)").fetchall()
    share = 9 * 2 / 10 * math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 2 / 1.5))
    assert rows == [
        ("the", None, 0, 0, 2, None, 0),
        ("cats", "cat", 2, 1, 2, close(math.log(2)), close(share)),
        ("zebra", "zebra", 0, 0, 2, None, 0),
        ("dog", "dog", 0, 1, 2, close(math.log(2)), 0),
        ("cat", "cat", 2, 1, 2, close(math.log(2)), 0),
    ]
    assert sum(row[-1] for row in rows) == scores(db, "The cats zebra dog cat")[1]
    assert one(db, "SELECT sum(score) FROM docs.explain('cat dog', 1, mode => 'all')") == 0


def test_a_term_shows_its_commonest_spelling(db):
    make_docs(db, ["running runs", "running", "run"], "english")
    word = "SELECT word FROM docs.terms WHERE term = 'run'"
    assert one(db, word) == "running"
    db.execute("UPDATE docs SET body = 'runs' WHERE id = 2")
    assert one(db, word) == "runs"
    db.execute("SELECT docs.maintain(); DELETE FROM docs WHERE id < 3")
    assert one(db, word) == "run"


def test_one_document_is_looked_up_without_reading_the_lists(db):
    make_docs(db, ["a b", "b c"])

    def lists_read(where):
        plan = one(db, f"EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM docs.postings WHERE {where}")
        nodes, rows = [plan[0]["Plan"]], 0
        for node in nodes:
            nodes += node.get("Plans", [])
            if node.get("Relation Name") == "_segments":
                rows += node["Actual Rows"] * node["Actual Loops"]
        return rows

    assert [lists_read(where) for where in ["id = 1", "term = 'b'", "true"]] == [0, 1, 3]


def test_scifact_figures(db, shared_data):
    db.execute("CREATE TABLE scifact (id text PRIMARY KEY, title text, body text)")
    with db.cursor().copy("COPY scifact FROM STDIN") as copy:
        for line in (shared_data / "scifact/corpus.jsonl").read_bytes().splitlines():
            paper = json.loads(line)
            copy.write_row([paper["_id"], paper["title"], paper["text"]])
    db.execute("SELECT pgir.create_index('scifact', '{title,body}', analyzer => 'simple')")

    assert db.execute("SELECT documents, tokens FROM scifact.stats").fetchone() == (5183, 1167860)
    assert one(db, "SELECT count(*) FROM scifact.terms") == 35954
    assert one(db, "SELECT count(*) FROM scifact.postings") == 633946
    assert one(db, "SELECT df FROM scifact.terms WHERE term = 'vitamin'") == 57
    weights = dict(db.execute("SELECT id, weight FROM scifact.bm25 WHERE term = 'vitamin'"))
    assert [weights[key] for key in ["11716783", "11774598", "12009265"]] == pytest.approx(
        [4.455640, 5.693689, 8.608077], abs=1e-6
    )
