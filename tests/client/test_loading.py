"""Loading files and Python objects."""

import datetime
import json
import tracemalloc

import pytest

import pgir
from pgir import loading


def write_jsonl(path, documents):
    path.write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path


def column_types(db, table):
    return dict(
        db.execute(
            "SELECT attname, atttypid::regtype::text FROM pg_attribute"
            " WHERE attrelid = %s::regclass AND attnum > 0",
            [table],
        )
    )


def nothing_named(db, name):
    return db.execute("SELECT to_regclass(%s), to_regnamespace(%s)", [name, name]).fetchone() == (
        None,
        None,
    )


def test_a_beir_folder(client, tmp_path):
    document = {"_id": 7, "title": "Cats", "text": "purr", "url": "dogs", "metadata": {"a": 1}}
    write_jsonl(tmp_path / "corpus.jsonl", [document])
    index = client.load("beir", tmp_path)
    assert (index.key, index.fields) == ("id", ["title", "text"])
    assert index.search("cat")[0].row == {
        "id": "7",
        "title": "Cats",
        "text": "purr",
        "url": "dogs",
        "metadata": {"a": 1},
    }


def test_id_tab_text_as_editors_save_it(client, db, tmp_path):
    path = tmp_path / "docs.TSV"
    for content in [
        '007\tC:\\new "café"\n7\t\\N\n8\t\n',
        '\ufeffid\ttext\r\n007\tC:\\new "café"\r\n\r\n7\t\\N\r\n8\t',
        '007\t"C:\\new ""café"""\t\n"7"\t"\\N"\t\n8\t\t\n',
    ]:
        path.write_bytes(content.encode())
        client.load("docs", path, replace=True)
        rows = db.execute("TABLE docs ORDER BY id").fetchall()
        assert rows == [("007", 'C:\\new "café"'), ("7", "\\N"), ("8", "")]


def test_strings_are_numbered_from_one(client):
    index = client.load("notes", (text for text in ["a cat", "", "a dog"]))
    assert index.search("dog")[0].row == {"id": 3, "text": "a dog"}


def test_chosen_key_fields_and_analyzer(client):
    documents = [{"id": 1, "Slug": "x", "a": "the cat", "b": "dog"}]
    index = client.load("notes", documents, key="Slug", fields=["a"], analyzer="simple")
    assert (index.matches("the"), index.matches("dog")) == (["x"], [])
    assert documents[0]["Slug"] == "x"


@pytest.mark.parametrize("batch", [1, 100])
def test_columns_widen_and_late_ones_are_kept(client, db, monkeypatch, batch):
    monkeypatch.setattr(loading, "_BATCH_RECORDS", batch)
    day = datetime.date(2020, 1, 2)
    columns = {  # first value, second value, type, what comes back
        "id": (1, "007", "text", ["1", "007"]),
        "count": (None, 3, "bigint", [None, 3]),
        "price": (1, 2.5, "double precision", [1, 2.5]),
        "huge": (1, 10**30, "numeric", [1, 10**30]),
        "flag": (True, False, "boolean", [True, False]),
        "mixed": (True, "maybe", "text", ["true", "maybe"]),
        "tags": ([], ['a "b"', None], "text[]", [[], ['a "b"', None]]),
        "point": ([1], [0.5, 2], "double precision[]", [[1], [0.5, 2]]),
        "nested": ("x", {"a": [1]}, "jsonb", ["x", {"a": [1]}]),
        "ragged": ([1], [[1], "a"], "jsonb", [[1], [[1], "a"]]),
        "day": (day, None, "date", [day, None]),
        "empty": (None, None, "text", [None, None]),
    }
    first, second = ({name: spec[n] for name, spec in columns.items()} for n in (0, 1))
    index = client.load("things", [first, second | {"late": "cat"}])

    assert column_types(db, "things") == {n: s[2] for n, s in columns.items()} | {"late": "text"}
    for name, (*_, expected) in columns.items():
        found = db.execute(f"SELECT {name} FROM things ORDER BY id DESC")
        assert [value for (value,) in found] == expected
    assert index.matches("cat") == ["007"]


GOOD = b'{"id": "a", "text": "cat"}\n\n'


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("d.jsonl", GOOD + b'{"id": "b", "te', "d.jsonl, line 3: invalid JSON"),
        ("d.jsonl", GOOD + b"[1]", "line 3: not a JSON object"),
        ("d.jsonl", GOOD + b'{"text": "dog"}', 'line 3: the key "id" is missing'),
        ("d.jsonl", GOOD + b'{"id": 1.5}', "line 3: the key 1.5"),
        ("d.jsonl", GOOD + GOOD, 'line 3: the key "a" was already used at .*line 1'),
        ("d.jsonl", GOOD + rb'{"id": "b", "text": "\u0000"}', "line 3: .*NUL"),
        ("d.jsonl", GOOD + rb'{"id": "b", "m": {"x": "\u0000"}}', "line 3: .*NUL"),
        ("d.jsonl", GOOD + rb'{"id": "b", "text": "\ud800"}', "line 3: .*Unicode"),
        ("d.jsonl", GOOD + b'{"id": "b", "": 1}', "line 3: the column name"),
        ("d.jsonl", b'{"id": 1, "year": 2}', "no column of plain text"),
        ("d.tsv", b"1\tcat\n2\tcaf\xe9\n", "d.tsv, line 2: not valid UTF-8"),
        ("d.tsv", b"1\tcat\n2 dog\n", "line 2: expected 2 column"),
        ("d.tsv", b"1\tcat\ttitle\n", "line 1: found 3 columns but no header"),
        ("d.tsv", b"cat\t1\ndog\t2\n", "line 1: the text seems to come first"),
        ("d.tsv", b"\n", "no documents"),
        ("d.doc", b"cat", "cannot tell the format"),
    ],
)
def test_a_bad_file_is_named_and_leaves_nothing(client, db, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(pgir.InputError, match=message):
        client.load("docs", tmp_path / name)
    assert nothing_named(db, "docs")


def test_bad_arguments_leave_nothing(client, db):
    for documents, options, message in [
        (["cat"], {"analyzer": "klingon"}, "klingon"),
        (["cat"], {"key": "slug"}, 'no column "slug"'),
        (["cat"], {"fields": ["body"]}, 'no column "body"'),
        (["cat", 5], {}, "document 2"),
        ([{"text": object()}], {}, "document 1: cannot store"),
        ({"a": "cat"}, {}, "from a dict"),
        ("missing.jsonl", {}, "no file missing.jsonl"),
    ]:
        with pytest.raises(pgir.Error, match=message):
            client.load("docs", documents, **options)
        assert nothing_named(db, "docs")


def test_replace_keeps_the_old_table_unless_it_succeeds(client, pets):
    def interrupted():
        yield from ["bird"] * 6000
        raise KeyboardInterrupt

    with pytest.raises(pgir.InputError, match="--replace"):
        client.load("pets", ["bird"])
    with pytest.raises(KeyboardInterrupt):
        client.load("pets", interrupted(), replace=True)
    assert pets.matches("cat") == [1]
    assert client.load("pets", ["bird"], replace=True).matches("bird cat") == [1]


def test_replace_spares_what_is_the_users(client, pets, db):
    db.execute("CREATE TABLE mine AS SELECT 1 AS id")
    db.execute("CREATE VIEW recent AS SELECT * FROM pets WHERE year > 2020")
    with pytest.raises(pgir.InputError, match="pgir did not load it"):
        client.load("mine", ["cat"], replace=True)
    with pytest.raises(pgir.DatabaseError, match="view recent depends"):
        client.load("pets", ["cat"], replace=True)
    assert db.execute("SELECT mine.id, recent.id FROM mine, recent").fetchall() == [(1, 2)]


def test_memory_stays_below_the_size_of_the_input(client):
    documents = ({"text": "cat", "padding": f"{n:0100000}"} for n in range(600))
    tracemalloc.start()
    try:
        client.load("big", documents, fields=["text"])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 40_000_000
