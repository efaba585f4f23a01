"""Policies that the lists can answer, and those that they cannot."""

import psycopg
import pytest
from corpora import found, in_store, one
from engine.test_attributes import Shop


@pytest.fixture
def guest(make_role):
    with psycopg.connect(make_role()[1], autocommit=True) as connection:
        yield connection


def is_listed_by_row(db, reader):
    return one(reader, in_store(db, "SELECT (docs._permit()).ids IS NOT NULL"))


@pytest.mark.parametrize(
    ("condition", "sees"),
    [
        ("true", lambda row: True),
        ("false", lambda row: False),
        ("ok", lambda row: row["ok"]),
        ("tenant = current_setting('app.tenant')::int", lambda row: row["tenant"] == 3),
        ("brand = current_setting('app.brand')", lambda row: row["brand"] == "acme"),
        ("tenant IN (SELECT tenant FROM members)", lambda row: row["tenant"] in (1, 2)),
        (
            "tenant IS NULL OR tenant < 0",
            lambda row: (row["tenant"] or 0) < 0 or row["tenant"] is None,
        ),
    ],
)
def test_a_policy_on_one_column_is_answered_from_the_lists(db, guest, condition, sees):
    policy = f"""CREATE TABLE members (tenant) AS VALUES (1), (2), (99), (NULL);
                 GRANT SELECT ON docs, members TO PUBLIC;
                 ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                 CREATE POLICY theirs ON docs USING ({condition})"""
    shop = Shop(db, 5, policy)
    guest.execute("SET app.tenant = 3; SET app.brand = acme")
    for writes in [0, 40, 400]:
        shop.write(writes)
        shop.check(guest, 3, sees)
        assert not is_listed_by_row(db, guest)

    db.execute("CREATE POLICY later ON docs AS RESTRICTIVE USING (plain = 1)")
    shop.check(guest, 3, lambda row: sees(row) and row["plain"] == 1)
    assert is_listed_by_row(db, guest)


@pytest.mark.parametrize("condition", ["is_first(docs)", "tenant = 1 AND next_is_odd()"])
def test_a_policy_that_tells_rows_of_one_value_apart_lists_them(db, guest, condition):
    db.execute(f"""
        CREATE TABLE docs (id int PRIMARY KEY, body text, tenant int);
        INSERT INTO docs VALUES (1, 'a', 1), (2, 'a', 1);
        CREATE SEQUENCE calls;
        CREATE FUNCTION is_first(docs) RETURNS bool STABLE RETURN ($1).id = 1;
        CREATE FUNCTION next_is_odd() RETURNS bool RETURN nextval('calls') % 2 = 1;
        GRANT ALL ON docs, calls TO PUBLIC;
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
        CREATE POLICY theirs ON docs USING ({condition});
        SELECT pgir.create_index('docs', '{{body}}', analyzer => 'simple',
                                 attributes => '{{tenant}}')""")
    assert found(guest, "a") == [1]
