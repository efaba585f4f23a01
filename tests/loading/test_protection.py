"""A load never drops or widens what protects a table."""

import json

import pytest

import pgir


def documents(**texts):
    return [{"id": name, "text": text} for name, text in texts.items()]


@pytest.mark.parametrize("mode", ["append", "sync"])
def test_new_passages_take_their_documents_values(client, db, mode):
    client.load("docs", documents(a="p q", b="r"), passages=1)
    db.execute("""
        ALTER TABLE docs ADD owner text DEFAULT 'everyone', ADD team int DEFAULT 0,
            ADD token uuid UNIQUE DEFAULT gen_random_uuid(), ADD n int GENERATED ALWAYS AS IDENTITY;
        UPDATE docs SET owner = 'ann', team = NULL WHERE parent_id = 'a'""")
    client.load("docs", documents(a="s t u", b="r v", c="w"), **{mode: True})
    found = db.execute("SELECT parent_id, owner, team, count(*) FROM docs GROUP BY 1, 2, 3")
    assert sorted(found) == [
        ("a", "ann", None, 3),
        ("b", "everyone", 0, 2),
        ("c", "everyone", 0, 1),
    ]


def test_a_value_that_differs_between_passages_is_never_guessed(client, db, caplog):
    client.load("docs", documents(a="p q"), passages=1)
    db.execute(
        "ALTER TABLE docs ADD secret bool DEFAULT false; UPDATE docs SET secret = text = 'q'"
    )
    client.load("docs", documents(a="o p q"), append=True)
    assert dict(db.execute("SELECT text, secret FROM docs")) == {"o": None, "p": False, "q": True}
    assert 'differ in column "secret"' in caplog.text
    db.execute("CREATE POLICY open ON docs USING (secret IS NOT TRUE)")
    client.load("docs", documents(a="q p o"), append=True)
    for text in ["q p o n", "q p n"]:
        with pytest.raises(pgir.InputError, match='"a" differ in column "secret"'):
            client.load("docs", documents(a=text), append=True)
    assert db.execute("SELECT id, text FROM docs WHERE secret").fetchall() == [("a#1", "q")]


def test_values_for_a_column_that_the_user_added(client, db):
    client.load("docs", documents(a="cat", b="dog"))
    db.execute("ALTER TABLE docs ADD team int; UPDATE docs SET team = 1")
    with pytest.raises(pgir.InputError, match="a row that this load may not change"):
        client.load("docs", documents(a="eel"), append=True, values={"team": 2})
    client.load("docs", documents(a="eel"), sync=True, values={"team": "1"})
    assert db.execute("TABLE docs").fetchall() == [("a", "eel", 1)]


def test_the_users_own_types_take_values_as_they_are(client, db, load):
    client.load("docs", documents(a="cat"))
    db.execute("ALTER TABLE docs ADD code varchar(9), ADD legs int")
    [row] = load("d.csv", "id,text,code,legs\na,cat,1.50,4\n", append=True)
    assert (row["code"], row["legs"]) == ("1.50", 4)
    with pytest.raises(pgir.Error, match="3.5"):
        load("d.csv", "id,text,legs\na,cat,3.5\n", append=True)


def test_replace_names_what_it_would_drop(client, db):
    client.load("docs", documents(a="cat"))
    client.load("docs", [{"id": "b", "text": "dog", "year": 1}], append=True)
    trigger = (
        "BEFORE UPDATE ON docs FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"
    )
    for change, named in [
        ("CREATE POLICY mine ON docs USING (false)", "policy mine"),
        ("ALTER TABLE docs ENABLE ROW LEVEL SECURITY", "row-level security"),
        ("ALTER TABLE docs ADD owner text", 'column "owner"'),
        ("ALTER TABLE docs ADD CONSTRAINT recent CHECK (year > 0)", "constraint recent"),
        ("CREATE UNIQUE INDEX once ON docs (text)", "index once"),
        (f"CREATE TRIGGER audit {trigger}", "trigger audit"),
    ]:
        with db.transaction(force_rollback=True):
            db.execute(change)
            with pytest.raises(pgir.InputError, match=f"would drop {named}[^;]*\nHint: .*--sync"):
                pgir.connect(db).load("docs", [{"text": "eel", "owner": "x"}], replace=True)
    assert client.load("docs", ["eel"], replace=True).matches("cat eel") == [1]


def test_a_table_from_an_earlier_release(client, db):
    client.load("docs", documents(a="p q"), passages=1)
    recipe = {"key": "id", "source_key": "id", "passages": 1, "overlap": 0, "split": "text"}
    db.execute(f"COMMENT ON COLUMN docs.id IS '{json.dumps(recipe)}'")
    db.execute("ALTER TABLE docs ADD owner text; UPDATE docs SET owner = 'ann'")
    with pytest.raises(pgir.InputError, match='column "owner"'):
        client.load("docs", documents(a="r"), passages=1, replace=True)
    client.load("docs", documents(a="r p q"), sync=True)
    assert db.execute("SELECT count(*) FROM docs WHERE owner = 'ann'").fetchone() == (3,)


def test_replace_keeps_the_grants(client, db, make_role):
    role, _ = make_role()
    client.load("docs", ["cat"])
    db.execute(f"GRANT SELECT (id), DELETE ON docs TO {role}")
    db.execute("ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC")
    client.load("docs", ["dog"], replace=True)
    rights = db.execute(
        "SELECT has_table_privilege(%(r)s, 'docs', 'DELETE'),"
        " has_column_privilege(%(r)s, 'docs', 'id', 'SELECT'),"
        " has_column_privilege(%(r)s, 'docs', 'text', 'SELECT')",
        {"r": role},
    )
    assert rights.fetchone() == (True, True, False)
