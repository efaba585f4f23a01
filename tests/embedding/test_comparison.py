"""Comparing exact search, IVFFlat and HNSW."""

import json

import numpy
import pytest

import pgir

CATALOG = "SELECT oid, relname, relfilenode FROM pg_class ORDER BY oid"


def test_the_table_and_the_plot_leave_everything_as_it_was(
    client, pgvector, db, dsn, run_pgir, tmp_path
):
    points = numpy.random.default_rng(1).normal(size=(450, 16))
    index = client.load("points", map(str, range(450)), analyzer="simple")
    index.embed(lambda texts: points[list(map(int, texts))])
    before = db.execute(CATALOG).fetchall(), index.vectors()

    plot = tmp_path / "plot.svg"
    options = ["--sample", 20, "--plot", plot, "--dsn", dsn, "--format", "json"]
    rows = json.loads(run_pgir("compare-vectors", "points", *options).stdout)
    recall = {(row["method"], row["setting"]): row["recall"] for row in rows}
    # Of four lists, one misses some neighbours, and all four miss none.
    assert 0.25 < recall["ivfflat", "probes=1"] < 0.9
    assert recall["ivfflat", "probes=4"] == recall["hnsw", "ef_search=640"] == 1
    assert all((row["MB"] > 0) == (row["method"] != "exact") for row in rows)
    assert "hnsw, by ef_search" in plot.read_text()

    own = index.compare_vectors(["7", points[8]], k=3)
    assert own.title == "Recall@3 of 2 queries on 450 vectors"
    with pytest.raises(pgir.DatabaseError, match="expected 16 dimensions"):
        index.compare_vectors([[1, 2]])
    with pytest.raises(pgir.InputError, match="too few"):
        index.compare_vectors(k=500)
    assert (db.execute(CATALOG).fetchall(), index.vectors()) == before
