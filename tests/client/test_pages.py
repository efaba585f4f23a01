"""What a search page needs, and an application's own rows."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import psycopg
import pytest
from embedding.test_sqlalchemy import engine_for

import pgir


@pytest.fixture
def shop(client, db):
    db.execute("""
        CREATE TABLE shop (id serial PRIMARY KEY, name text, brand text DEFAULT 'none',
                           sizes int[]);
        INSERT INTO shop (name, brand, sizes) VALUES
            ('red shoe', 'zed', '{40,41}'), ('red <b>shoe</b> lace', 'acme', '{41}'),
            ('red hat and shoe polish', 'zed', '{}'), ('blue hat', 'acme', NULL)
    """)
    return client.create_index("shop", ["name"], attributes=["brand"])


def test_count_and_facets(shop):
    assert [shop.count("shoe"), shop.count("red hat", mode="all"), shop.count()] == [3, 1, 4]
    assert shop.count(filter={"brand": "acme"}, among=[1, 2]) == 1
    facets = shop.facets("shoe", ["brand", "sizes"])
    assert facets == {"brand": {"zed": 2, "acme": 1}, "sizes": {"41": 2, "40": 1}}
    assert list(facets["brand"]) == ["zed", "acme"]
    assert shop.facets(None, ["brand"], 1, among=[4]) == {"brand": {"acme": 1}}
    assert shop.facets("sock", ["brand"]) == {"brand": {}}


def test_a_page_is_its_parts_in_one_statement(shop, monkeypatch):
    options = {"mode": "all", "filter": {"id": {"<": 4}}}
    hits = shop.search("red shoe", 2, skip=1, **options)
    expected = pgir.Page(
        [
            pgir.PageHit(hit.rank, hit.id, hit.score, hit.row, snippet, {"name": snippet})
            for hit in hits
            for snippet in [shop.snippet("red shoe", hit.id)]
        ],
        3,
        shop.facets("red shoe", ["sizes", "brand"], **options),
    )
    statements, execute = [], psycopg.RawCursor.execute
    monkeypatch.setattr(
        psycopg.RawCursor, "execute", lambda *given: statements.append(given) or execute(*given)
    )
    page = shop.page(
        "red shoe", 2, skip=1, facets=["sizes", "brand"], among=iter([1, 2, 3]), **options
    )
    assert page == expected and len(hits) == 2 and len(statements) == 1
    assert list(page.facets["brand"]) == ["zed", "acme"]
    assert "&lt;b&gt;<mark>shoe</mark>" in shop.page("shoe", among=[2]).hits[0].snippet


def test_a_page_past_the_end_and_one_without_a_query(shop):
    assert shop.page("shoe", skip=9, facets=["brand"], facet_k=1) == pgir.Page(
        [], 3, {"brand": {"zed": 2}}
    )
    assert shop.page("sock") == pgir.Page([], 0, {})
    page = shop.page(None, 1, skip=1, filter={"brand": "acme"}, columns=[])
    assert page == pgir.Page([pgir.PageHit(2, 4, 1, {}, "blue hat", {"name": "blue hat"})], 2, {})


def test_a_page_keeps_the_tables_types_and_picks_the_best_snippet(client, db):
    db.execute("""
        CREATE TABLE items (shop uuid, day date, name text, note text, price numeric, more jsonb,
                            PRIMARY KEY (shop, day));
        INSERT INTO items VALUES
            (gen_random_uuid(), '2020-01-01', 'hat', 'a <red> hat & "cap"', 1.10, '{"n": 1}'),
            (gen_random_uuid(), '2021-01-01', 'red hat', NULL, 20, '{"n": true}')
    """)
    items = client.create_index("items", ["name", "note"])
    ranges = {"price": [Decimal(5)], "day": [date(2020, 6, 1)]}
    page = items.page("red hat", sort="price", ranges=ranges, facets=["more.n"], html=False)
    assert [(h.id, h.row) for h in page.hits] == [
        (h.id, h.row) for h in items.search("red hat", sort="price")
    ]
    assert [hit.row["price"] for hit in page.hits] == [Decimal("1.10"), 20]
    assert [hit.snippet for hit in page.hits] == [
        items.snippet("red hat", hit.id, html=False) for hit in page.hits
    ]
    assert page.ranges == {
        "price": pgir.Range(1.1, 20, [1, 1]),
        "day": pgir.Range("2020-01-01", "2021-01-01", [1, 1]),
    }
    assert page.facets == items.facets("red hat", ["more.n"]) == {"more.n": {"1": 1, "true": 1}}
    (hit,) = items.page("hat", selected={"more.n": ["1"]}, field="name").hits
    assert (hit.snippet, hit.snippets) == ("<mark>hat</mark>", {"name": "<mark>hat</mark>"})
    assert items.page("hat", highlight=[]).hits[0].snippet is None
    with pytest.raises(pgir.InputError, match="sort and rerank"):
        items.search("hat", sort="price", rerank=len)


def test_a_page_from_sqlalchemy_and_the_command_line(shop, db, run_pgir, dsn):
    options = {"mode": "web", "sort": "id desc", "facets": ["brand"], "ranges": {"id": [2]}}
    options |= {"selected": {"brand": ["zed"]}, "columns": ["brand"]}
    with engine_for(dsn, "psycopg").connect() as connection:
        page = connection.scalar(pgir.sa.index("shop").page("cheap shoo", **options))
    assert [(hit["id"], hit["row"]) for hit in page["hits"]] == [
        (n, {"brand": "zed"}) for n in (3, 1)
    ]
    assert (page["corrected"], page["dropped"]) == ({"shoo": "shoe"}, ["cheap"])

    line = ["page", "shop", "cheap shoo", "--mode", "web", "--sort", "id desc", "--facets", "brand"]
    line += ["--ranges", '{"id": [2]}', "--selected", '{"brand": ["zed"]}', "--columns", "brand"]
    printed = json.loads(run_pgir(*line, "--format", "json", PGIR_DSN=dsn).stdout)
    assert [hit.pop("snippet") for hit in printed["hits"]][1] == "red <mark>shoe</mark>"
    assert printed == page
    shown = run_pgir(*line, PGIR_DSN=dsn).stdout
    assert shown.startswith('2 found. Read "shoo" as "shoe". Left out "cheap".')
    assert "red [shoe]" in shown and "acme" in shown
    line = ["search", "shop", "shoe", "--sort", "brand, id desc", "--format", "json"]
    assert [hit["id"] for hit in json.loads(run_pgir(*line, PGIR_DSN=dsn).stdout)] == [2, 3, 1]


def test_a_page_sees_one_snapshot(shop, db, dsn, make_role):
    """The reader's policy stalls the statement, and meanwhile a match is deleted."""
    reader, reader_dsn = make_role()
    db.execute(f"""
        CREATE FUNCTION waits() RETURNS boolean LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN true; END';
        ALTER TABLE shop ENABLE ROW LEVEL SECURITY;
        CREATE POLICY slow ON shop USING (waits());
        GRANT SELECT ON shop TO {reader};
        SELECT pg_advisory_lock(7)
    """)
    with pgir.connect(reader_dsn) as client, ThreadPoolExecutor() as thread:
        reading = thread.submit(client.index("shop").page, "shoe", facets=["brand"])
        waiting = "SELECT 1 FROM pg_locks WHERE pid = %s AND NOT granted"
        pid = client.connection.info.backend_pid
        while not (reading.done() or db.execute(waiting, [pid]).fetchone()):
            pass
        db.execute("DELETE FROM shop WHERE id = 1")
        db.execute("SELECT pg_advisory_unlock(7)")
        page = reading.result()
    assert (page.total, page.facets["brand"]["zed"], len(page.hits)) == (3, 2, 3)
    assert page.hits[0].row["name"] == "red shoe" and "shoe" in page.hits[0].snippet


def test_rows_by_key(shop):
    rows = [{"name": "sock"}, {"id": 1, "name": "first"}, {"name": "cap", "sizes": [1]}]
    assert shop.upsert([*rows, {"id": "1", "name": "green shoe"}]) == [5, 1, 6, 1]
    assert shop.get([5, 1, 99], columns=["name", "brand"]) == {
        1: {"name": "green shoe", "brand": "zed"},
        5: {"name": "sock", "brand": "none"},
    }
    assert shop.matches("green") == [1]
    for bad in [{"id": 2, "sizes": ["large"]}, {"colour": "red"}]:
        with pytest.raises(pgir.DatabaseError):
            shop.upsert([{"name": "half"}, bad])
    assert shop.upsert([]) == shop.matches("half") == []

    with pytest.raises(pgir.InputError, match="ids or a filter"):
        shop.delete()
    assert [shop.delete([]), shop.delete([1, 2], filter={"brand": "zed"})] == [0, 1]
    assert list(shop.get(filter={"brand": ["zed", "acme"]})) == [2, 3, 4]
    assert shop.delete(filter={}) == 5


def test_k3_counts_repeated_terms(shop):
    once = shop.scores("hat")[4]
    for k3, times in [(0, 1), (8, 9 * 2 / 10), (float("inf"), 2)]:
        assert shop.scores("hat hat", model=pgir.bm25(k3=k3))[4] == pytest.approx(times * once)


def test_counting_from_the_command_line(shop, run_pgir, dsn):
    def run(*arguments):
        return json.loads(run_pgir(*arguments, "--format", "json", PGIR_DSN=dsn).stdout)

    assert run("count", "shop", "--filter", '{"brand": "zed"}') == 2
    assert run("facets", "shop", "shoe", "--columns", "brand", "-k", 1) == [
        {"facet": "brand", "value": "zed", "count": 2}
    ]


def test_boost_and_collapse(shop, run_pgir, dsn):
    scores = shop.scores("shoe")
    boosted = shop.search("shoe", boost="id")
    assert {hit.id: hit.score for hit in boosted} == pytest.approx(
        {n: n * scores[n] for n in scores}
    )
    page = shop.page("shoe", collapse="brand")
    assert ([hit.id for hit in page.hits], page.total) == ([1, 2], 2)
    options = ["--boost", "id", "--collapse", "brand", "--format", "json"]
    shown = json.loads(run_pgir("search", "shop", "shoe", *options, PGIR_DSN=dsn).stdout)
    assert sorted(hit["id"] for hit in shown) == [2, 3]


def test_words_of_some_rows_only(shop):
    assert shop.complete("p") == {"polish": 1}
    assert shop.complete("p", filter={"brand": "acme"}) == {}
    assert [row.suggestion for row in shop.suggest("polsh", among=[3])] == ["polish"]
    assert shop.suggest("polsh", among=[1]) == []


def test_an_analyzer_for_markup(client):
    client.create_analyzer("pages", markup="html")
    assert [token.term for token in client.tokenize("<div>caf&eacute;</div>", "pages")] == ["cafe"]


def test_text_typed_into_a_box(shop):
    page = shop.page("red sho", mode="instant", facets=["brand"], k=1)
    assert (page.total, page.facets) == (3, {"brand": {"zed": 2, "acme": 1}})
    assert page.hits[0].snippet == "<mark>red</mark> <mark>shoe</mark>"
    assert shop.matches('"red hat" -lace (', mode="web") == [3]


def test_synonyms(shop, run_pgir, dsn):
    assert shop.synonyms() == []
    run_pgir("set-synonyms", "shop", '[["cap", "blue hat"]]', PGIR_DSN=dsn)
    assert (shop.matches("cap"), shop.synonyms()) == ([4], [["cap", "blue hat"]])
    shop.set_synonyms(None)
    assert shop.matches("cap") == []


def test_feedback_moves_away_from_what_is_not_relevant(shop, db, run_pgir, dsn):
    judged = "'red', '{1}', non_relevant => '{2}', method => 'rocchio', query_weight => 0.5"
    hits = db.execute(f"SELECT id, score FROM shop.feedback({judged})").fetchall()
    options = {"method": "rocchio", "query_weight": 0.5}
    assert shop.expand("red", [1], non_relevant=[2], non_relevant_weight=1, **options) == dict(
        db.execute(f"SELECT * FROM shop.expand({judged}, non_relevant_weight => 1)").fetchall()
    )
    found = shop.feedback("red", [1], non_relevant=[2], **options)
    assert [(hit.id, hit.score) for hit in found] == hits
    assert found != shop.feedback("red", [1], **options)
    line = "search shop red --model bm25+rocchio(query_weight=0.5) --relevant 1 --non-relevant 2"
    shown = json.loads(run_pgir(*line.split(), "--format", "json", PGIR_DSN=dsn).stdout)
    assert [(hit["id"], hit["score"]) for hit in shown] == hits
