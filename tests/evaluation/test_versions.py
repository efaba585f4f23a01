"""Runs that another version of pgir stored."""

from pathlib import Path

import pytest

import pgir

QUERIES, QRELS = {"a": "cat", "b": "dog"}, {"a": [2], "b": [2]}


def columns(db, schema):
    query = (
        "SELECT table_name, column_name, data_type FROM information_schema.columns"
        " WHERE table_schema = %s ORDER BY 1, ordinal_position"
    )
    return db.execute(query, [schema]).fetchall()


def test_the_first_releases_runs_open_whole(zoo, client, db, tmp_path):
    schema = client.runs.schema
    zoo.evaluate(QUERIES, QRELS)
    fresh = columns(db, schema)
    db.execute(f"DROP SCHEMA {schema} CASCADE")
    dump = Path(__file__).with_name("stored_by_0_1.sql").read_text()
    db.execute(dump.replace("@schema@", schema))
    results = db.execute(f"TABLE {schema}.results ORDER BY 1, 3, 4").fetchall()

    old = [client.runs.get(row["run"]) for row in client.runs.list()]
    assert [run.rankings()["a"] for run in old] == [["1", "2", "3"], ["2"]]
    assert (old[0].settings["analyzer"], old[0].settings["depth"]) == ("english", 100)
    result = zoo.evaluate(QUERIES, QRELS, ["bm25"], ["RR"], runs=old)
    assert result == {"bm25": {"RR": 0.5}, "bm25#1": {"RR": 0.5}, "other#2": {"RR": 0.5}}
    result.write_report(tmp_path / "page")

    assert [run.id for run in result.runs.values()] == [3, 4, 5]
    assert columns(db, schema) == fresh
    kept = db.execute(f"SELECT * FROM {schema}.results WHERE run < 3 ORDER BY 1, 3, 4")
    assert kept.fetchall() == results
    assert db.execute(f"SELECT count(*) FROM {schema}.test_sets").fetchone() == (1,)


def test_a_newer_versions_runs_are_left_alone(zoo, client, db):
    zoo.evaluate(QUERIES, QRELS)
    db.execute(f"INSERT INTO {client.runs.schema}._version VALUES (99)")
    assert "newer pgir" in zoo.evaluate(QUERIES, QRELS).notes[0]
    with pytest.raises(pgir.DatabaseError, match="newer pgir"):
        client.runs.get(1)
