"""Keeping a table equal to its source, for one tenant at a time."""

import datetime
import random
import uuid

import psycopg
import pytest
from loading.samples import pdf
from loading.test_sources import command
from vectors.conftest import pgvector  # noqa: F401

import pgir

FILES = {
    "cats.md": "# Cats\n\nThey purr.\n\n## Food\n\nFish.\n\n## Sleep\n\nOften.",
    "dogs.md": "# Dogs\n\nThey bark.\n\n## Walks\n\nDaily.",
    "eels.txt": "Eels swim.",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def sync(client, source, name="docs", **values):
    return client.load(name, source, passages=20, sync=True, values=values)


def versions(db, where="true", key="id"):
    """A row that is written gets another version, even if its values stay."""
    return db.execute(f"SELECT {key}, xmin::text FROM docs WHERE {where} ORDER BY 1").fetchall()


def contents(db, table):
    columns = "id, parent_id, passage_number, title, heading, page, text"
    return db.execute(f"SELECT {columns} FROM {table} ORDER BY id").fetchall()


@pytest.mark.usefixtures("pgvector")
def test_only_changed_passages_are_written_and_embedded(client, db, admin, folder):
    embedded = []

    def encode(texts):
        embedded.extend(texts)
        return [[len(text), sum(map(ord, text))] for text in texts]

    admin.execute("CREATE EXTENSION IF NOT EXISTS vector")
    sync(client, folder).embed(encode, name="toy", method="none")
    db.execute("ALTER TABLE docs ADD serial serial")
    before, serials = versions(db), dict(db.execute("SELECT text, serial FROM docs"))
    assert (sync(client, folder).embed(encode, name="toy", method="none"), versions(db)) == (
        0,
        before,
    )

    (folder / "cats.md").write_text(
        FILES["cats.md"].replace("## Food", "## Toys\n\nWool.\n\n## Food")
    )
    (folder / "dogs.md").rename(folder / "hounds.md")
    (folder / "eels.txt").unlink()
    embedded.clear()
    index = sync(client, folder)
    index.embed(encode, name="toy", method="none")
    sync(client, folder, "fresh")
    assert (contents(db, "docs"), index.verify()) == (contents(db, "fresh"), [])
    assert embedded == ["Cats Cats > Toys ## Toys\n\nWool."]
    del serials["Eels swim."]
    assert serials.items() < dict(db.execute("SELECT text, serial FROM docs")).items()

    (folder / "hounds.md").unlink()
    (folder / "pups.md").write_text(FILES["dogs.md"].replace("Daily", "Twice"))
    assert sync(client, folder).embed(encode, name="toy", method="none") == 1
    db.execute("ALTER TABLE docs DROP serial")
    assert client.load("docs", folder, replace=True).matches("twice") == ["pups.md"]


def test_any_run_of_changes_ends_as_a_fresh_load_would(client, db):
    draw = random.Random(1)
    for step in range(8):
        texts = {name: draw.choices("pqr", k=draw.randint(1, 5)) for name in draw.sample("abcd", 3)}
        documents = [{"id": name, "text": " ".join(words)} for name, words in texts.items()]
        index = client.load("docs", documents, passages=1, sync=True)
        expected = {f"{name}#{n}": w for name in texts for n, w in enumerate(texts[name], 1)}
        assert dict(db.execute("SELECT id, text FROM docs")) == expected, step
    assert index.verify() == []


def test_rows_of_a_table_and_numbered_documents(client, db, rows):
    client.load("docs", [{"id": 1, "text": "cat", "tag": "x"}, {"id": 2, "text": "dog"}], sync=True)
    client.load("docs", [{"id": 1, "text": "cat"}, {"id": 3, "text": "eel"}], sync=True)
    assert rows() == [{"id": 1, "text": "cat", "tag": None}, {"id": 3, "text": "eel", "tag": None}]
    client.load("docs", ["cat", "dog", "eel"], replace=True)
    db.execute("ALTER TABLE docs ADD owner text; UPDATE docs SET owner = upper(text)")
    client.load("docs", ["dog", "cat", "fox"], sync=True)
    assert [(*row.values(),) for row in rows()] == [
        (1, "dog", "DOG"),
        (2, "cat", "CAT"),
        (3, "fox", None),
    ]


@pytest.mark.parametrize("passages", [20, None])
def test_one_tenant_never_touches_another(client, db, folder, passages):
    def load(**options):
        return client.load("docs", folder, passages=passages, **options)

    for tenant in (7, 8):
        index = load(sync=True, values={"tenant": tenant, "readers": ["ann", "o'b"], "team": None})
    before = versions(db, "tenant = 8")
    (folder / "eels.txt").unlink()
    (folder / "dogs.md").write_text("Eels are not dogs.")
    load(sync=True, values={"tenant": 7, "readers": ["ann", "o'b"]})
    document = "parent_id" if passages else "id"
    for tenant, name in [(7, "dogs.md"), (8, "eels.txt")]:
        assert [
            hit.row[document] for hit in index.search("eel ann", filter={"tenant": tenant})
        ] == [name]
    for options, message in [
        ({"sync": True, "values": {"readers": ["ann", "o'b"]}}, 'a value for "tenant"'),
        ({"append": True}, "a value for"),
        ({"replace": True, "values": {"tenant": 7}}, "the rows with another tenant"),
        ({"sync": True, "values": {"title": "x"}}, 'makes a column "title"'),
    ]:
        with pytest.raises(pgir.InputError, match=message):
            load(**options)
    assert (versions(db, "tenant = 8"), index.verify()) == (before, [])


def test_values_of_any_type_find_their_rows_again(client, db):
    values = {
        "readers": [str(uuid.UUID(int=7**n)) for n in range(44)] * 3,
        "nobody": [],
        "Org": uuid.UUID(int=1),
        "day": datetime.date(2024, 1, 2),
        "share": 0.1,
        "meta": {"a": "it's 5% \\ $1"},
        "code": "NA",
    }
    client.load("docs", ["cat", "dog"], sync=True, values=values)
    before = versions(db, key="row_id")
    index = client.load("docs", ["cat"], sync=True, values=values)
    assert versions(db, key="row_id") == before[:1]
    assert values.items() < index.search("cat")[0].row.items()


def test_values_on_the_command_line(client, dsn, db, folder):
    options = ["--value", "tenant=7", "--value", "open=true", "--value", "code=007", "--sync"]
    command(dsn, "load", "docs", str(folder), "--passages", "20", *options)
    before = versions(db)
    assert db.execute("SELECT DISTINCT tenant, open, code FROM docs").fetchall() == [
        (7, True, "007")
    ]
    sync(client, folder, code="007", open=True, tenant=7)
    assert versions(db) == before


def test_what_cannot_be_read_is_named_and_deletes_nothing(client, db, folder, caplog, monkeypatch):
    (folder / "scan.pdf").write_bytes(pdf([["Foxes dig."]]))
    sync(client, folder)
    before = versions(db)
    (folder / "scan.pdf").write_bytes(pdf([[]]))
    (folder / "dogs.md").write_bytes(b"caf\xe9")
    (folder / "eels.txt").unlink()
    (folder / "eels.txt").symlink_to("unmounted")
    sync(client, folder)
    assert all(name in caplog.text for name in ["scan.pdf", "dogs.md", "eels.txt"])
    (folder / "empty").mkdir()
    (folder / "cats.md").write_bytes(b"\0")
    for source in [folder, folder / "empty", folder / "missing", []]:
        with pytest.raises(pgir.InputError, match="no documents|no file|no corpus"):
            sync(client, source)

    def interrupt(*_):
        raise KeyboardInterrupt

    # By then it has deleted and updated rows.
    monkeypatch.setattr("pgir.loading.merging.Merge._insert", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sync(client, [{"id": "cats.md", "text": "Gone."}])
    assert versions(db) == before


def test_sync_under_row_level_security(client, db, folder, make_role):
    role, dsn = make_role()
    sync(client, folder, owner="ann")
    db.execute(f"""
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY own ON docs USING (owner = current_setting('app.login'));
        GRANT SELECT, INSERT, UPDATE, DELETE ON docs TO {role};
        SET app.login = 'ann'""")
    before = versions(db)
    with psycopg.connect(dsn, autocommit=True, options="-c app.login=bob") as connection:
        bob = pgir.connect(connection)
        sync(bob, folder, owner="bob")
        (folder / "cats.md").write_text("Lions roar.\n\n" + FILES["cats.md"])
        (folder / "eels.txt").unlink()
        assert sync(bob, folder, owner="bob").matches("eel lion") == ["owner=bob/cats.md#1"]
        with pytest.raises(pgir.Error, match="row-level security"):
            sync(bob, folder, owner="ann")
        db.execute("CREATE POLICY shown ON docs FOR SELECT USING (true)")
        with pytest.raises(pgir.InputError, match="a policy or trigger keeps this role"):
            sync(bob, folder, owner="ann")
    assert versions(db, "owner = 'ann'") == before
    found = sync(pgir.connect(db), folder, owner="ann").matches("eel lion")
    assert sorted(found) == ["owner=ann/cats.md#1", "owner=bob/cats.md#1"]
