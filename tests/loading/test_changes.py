"""Appending, splitting into passages, dropping and interrupting."""

import signal
import subprocess
import sys
import time

import pytest

import pgir


def test_append_upserts_and_the_index_follows(client, load):
    client.load(
        "docs", [{"id": n, "text": "cat", "price": 1, "shop": "x"} for n in (1, 2)], fields=["text"]
    )
    content = "ID,Text,Price,Colour\n" + "".join(f"{n},dog,2.5,red\n" for n in range(2, 200))
    found = load("more.csv", content, append=True)
    assert found[:3] == [
        {"id": 1, "text": "cat", "price": 1, "shop": "x", "colour": None},
        {"id": 2, "text": "dog", "price": 2.5, "shop": "x", "colour": "red"},
        {"id": 3, "text": "dog", "price": 2.5, "shop": None, "colour": "red"},
    ]
    index = client.index("docs")
    assert (index.matches("cat"), len(index.matches("dog")), index.verify()) == ([1], 198, [])


def test_append_refuses_what_does_not_fit(client, load, rows):
    client.load("docs", [{"id": 7, "text": "cat", "year": 2020}])
    for content, options, message in [
        ("id,text\n007,dog\n", {}, '"id" of "docs" is bigint'),
        ("id,text,year\n8,dog,soon\n", {}, '"year" of "docs" is bigint'),
        ("text\ndog\n", {}, 'no column "id"'),
        ("id,body\n8,dog\n", {}, "no field"),
        ("id,text\n8,dog\n", {"analyzer": "simple"}, "--analyzer"),
    ]:
        with pytest.raises(pgir.InputError, match=message):
            load("more.csv", content, append=True, **options)
    assert rows() == [{"id": 7, "text": "cat", "year": 2020}]


def test_attributes_and_a_large_append_in_the_callers_transaction(client, load):
    load("d.csv", "Text,Brand Name\ncat,Acme\n", attributes=["Brand Name"])
    assert [each.attributes for each in client.indexes()] == [["brand_name"]]
    with pytest.raises(pgir.InputError, match="--attributes"):
        load("d.csv", append=True, attributes=["text"])
    with client.connection.transaction():
        index = client.load("docs", ["dog"] * 1000, append=True, attributes=["brand_name"])
        assert (client.indexes()[0].pending, len(index.matches("dog"))) == (0, 1000)


def test_numbered_documents_count_on(client):
    client.load("docs", ["cat", "cat"], append=True)
    assert client.load("docs", ["dog"], append=True).matches("dog") == [3]


def test_passages_overlap_and_follow_their_parent(client, rows):
    def passages():
        return [(r["id"], r["parent_id"], r["passage_number"], r["text"]) for r in rows()]

    documents = [{"id": "a", "year": 1, "text": "p q\nr s t u"}, {"id": "b", "text": "猫狗鱼鸟"}]
    index = client.load("docs", documents, passages=3, overlap=1)
    others = [("b#1", "b", 1, "猫狗鱼"), ("b#2", "b", 2, "鱼鸟")]
    own = [("a#1", "a", 1, "p q\nr"), ("a#2", "a", 2, "r s t"), ("a#3", "a", 3, "t u")]
    assert passages() == own + others
    assert (index.fields, index.matches("u", filter={"year": 1})) == (["text"], ["a#3"])
    client.load("docs", [{"id": "a", "text": "short"}], append=True)
    assert (passages(), index.verify()) == ([("a#1", "a", 1, "short"), *others], [])
    with pytest.raises(pgir.InputError, match='document 3: the key "a" was already used'):
        client.load("docs", [*documents, documents[0]], append=True)


def test_the_users_own_table_is_never_dropped_or_appended_to(client, db):
    db.execute("CREATE TABLE mine (id int PRIMARY KEY, text text)")
    client.create_index("mine", ["text"])
    client.load("docs", ["cat"])
    with pytest.raises(pgir.InputError, match="pgir did not load it"):
        client.load("mine", ["cat"], append=True)
    assert (client.drop("mine"), client.drop("docs"), client.indexes()) == (False, True, [])
    assert db.execute("SELECT to_regclass('mine'), to_regclass('docs')").fetchone() == (
        "mine",
        None,
    )


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C, and so would the programs that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("phase", ["COPY %", "SELECT pgir.create_index%"])
def test_ctrl_c_leaves_the_old_table(client, db, dsn, rows, tmp_path, phase):
    client.load("docs", ["cat"])
    path = tmp_path / "d.tsv"
    path.write_text("".join(f"{n}\tdog w{n}\n" for n in range(100_000)))
    arguments = [sys.executable, "-m", "pgir", "--dsn", dsn, "load", "docs", path, "--replace"]
    activity = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE %s"
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not db.execute(activity, [phase]).rowcount:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].strip() == "Aborted!"
    assert (rows(), client.index("docs").matches("cat dog")) == ([{"id": 1, "text": "cat"}], [1])
