"""Under random policies, grants and roles, a reader gets what an index of their rows alone gives.

PostgreSQL says which rows those are. Table `alone` is then made to hold just them.
"""

import os
import random

import psycopg
import pytest
from corpora import one, random_text, rewrite
from psycopg.errors import InsufficientPrivilege, ObjectNotInPrerequisiteState, UndefinedTable

ROUNDS = int(os.environ.get("PGIR_POLICY_ROUNDS", 30))
ORGS = [f"0000000{n}-0000-0000-0000-00000000000a" for n in range(3)]
COLUMNS = {
    "tenant int": [-1, 0, 1, 2, 3, 70_000],
    "org uuid": ORGS,
    "owner varchar(20)": ["ann", "Ann", "bob", "", "a') OR ('a"],
    '"is OR (public" bool': [True, False, False],
    "tags text[]": [[], ["x"], ["x", "y"], ["z", None]],
    "day date": ["2024-01-01", "2024-06-01", "2031-01-01"],
    "deleted timestamptz": [None, "2024-01-01"],
    "plain int": [0, 1, 2],
}
ATTRIBUTES = ["tenant", "org", "owner", "is OR (public", "tags", "day", "deleted"]
SETTINGS = {
    "tenant": ["1", "2", "70000", "01", ""],
    "org": [ORGS[0], ORGS[1].upper(), "", "staff"],
    "groups": [f"staff,{ORGS[2]}", "x,ann,1", ""],
    "user": ["ann", "bob", "a') OR ('a"],
}
CONDITIONS = """
    true
    NULL
    current_setting('app.user') = 'bob'
    EXISTS (SELECT FROM members WHERE name = current_setting('app.user'))
    tenant = nullif(current_setting('app.tenant'), '')::int
    tenant = current_setting('app.tenant')::int
    tenant::text = current_setting('app.tenant')
    tenant = 1.0
    tenant IN (1, 3, NULL)
    tenant NOT IN (1, 3)
    tenant = ALL (ARRAY[2])
    tenant <> ALL (SELECT m.tenant FROM members AS m WHERE name = 'ann')
    tenant IN (SELECT m.tenant FROM members AS m WHERE name = current_setting('app.user'))
    tenant = (SELECT max(m.tenant) FROM members AS m)
    tenant = tenant * tenant
    tenant IS NULL
    tenant IS DISTINCT FROM 2
    coalesce(tenant, 1) < 2
    6 / tenant > 2
    is_member(tenant)
    EXISTS (SELECT FROM members AS m WHERE m.tenant = docs.tenant)
    EXISTS (SELECT FROM members AS m WHERE m.tenant = docs.tenant AND m.name = owner)
    org::text = current_setting('app.org')
    org::text = ANY (string_to_array(current_setting('app.groups'), ','))
    '00000001-0000-0000-0000-00000000000A' = org
    org IS NOT NULL
    owner = current_setting('app.user')
    owner = ALL (ARRAY['ann'])
    owner = ALL (ARRAY[]::text[])
    owner = 'a'') OR (''a'
    owner = ANY (string_to_array(current_setting('app.groups'), ','))
    owner IN (SELECT name FROM members)
    owner = 'ann' COLLATE caseless
    owner IN (SELECT name COLLATE caseless FROM members)
    owner::char(1) = 'a'
    lower(owner) = 'ann'
    "is OR (public"
    NOT "is OR (public"
    'x' = ANY (tags)
    'x' = ALL (tags)
    tags && string_to_array(current_setting('app.groups'), ',')
    tags IS NULL
    day < '2025-01-01'
    deleted IS NULL
    deleted > '2020-01-01'
    plain = 1
    id % 3 = 0
    body LIKE '%w2 %'
    tableoid <> 0
    to_jsonb(docs) ->> 'plain' = '2'
    CASE WHEN tenant = 1 THEN owner = 'ann' ELSE "is OR (public" END
""".strip().splitlines()

# Calls of every function and view that a reader may use. {id} may be a hidden row's.
CALLS = """
    keys()
    search('{words}')
    search('{words}', model => pgir.tfidf(), filter => '{{"tenant": {{">": 0}}}}')
    search('{words}', boost => 'plain', collapse => 'owner')
    search('"w1 w2" OR NOT w1*', mode => 'query', model => pgir.dirichlet())
    search('w1 unlock', mode => 'instant')
    search('unlockabel{id}x', mode => 'web')
    search('{words}', sort => 'day desc, tenant')
    page('w1 unlock', mode => 'instant', facets => '{{tenant,tags}}', columns => '{{owner}}')
    page(NULL, ranges => '{{"tenant": [1]}}', selected => '{{"owner": ["ann"]}}', boost => 'tenant')
    search_terms('{{w1,w7}}', among => '{{{id},2,3,4,5,6}}')
    scores('{words}')
    matches('w1 w2', mode => 'all')
    count('{words}', filter => '{{"plain": 1}}')
    facets('w1', '{{tenant,tags,plain}}')
    explain('w1 {words}', {id})
    explain('w1 w2', {id}, mode => 'web')
    snippet('w1 {words}', {id})
    snippet('unlock*', {id}, mode => 'query')
    more_like_this({id})
    expand('{words}', relevant => '{{{id},2,3}}')
    feedback('{words}')
    complete('unlock')
    complete('w1 w')
    suggest('unlockabel{id}x')
    top_terms()
    nearest('[1,2]')
    hybrid('{words}', '[1,2]')
    unembedded(5)
    stats
    documents
    terms
    postings
    postings WHERE id = {id}
    bm25 WHERE term = 'w2'
    positions WHERE id = {id}
    positions WHERE term = 'w2'
    field_postings
""".strip().splitlines()
FOR_VECTORS = {"nearest", "hybrid", "unembedded"}
FOR_WRITERS = {"maintain", "rebuild", "verify", "store_embeddings"}


def name_of(call):
    return call.split()[0].split("(")[0]


class Trial:
    """Tables `docs` and `alone` in schema `app`, and a reader who may belong to a group."""

    def __init__(self, db, admin, make_role, seed):
        self.db, self.admin, self.rng = db, admin, random.Random(seed)
        (self.name, dsn), (self.group, _) = make_role(), make_role()
        self.reader = psycopg.connect(dsn, autocommit=True, prepare_threshold=None)
        self.reader.execute("SET search_path = app")
        has_vectors = one(admin, "SELECT 'vector' IN (SELECT name FROM pg_available_extensions)")
        if has_vectors:
            admin.execute("CREATE EXTENSION vector")
        self.calls = [call for call in CALLS if has_vectors or name_of(call) not in FOR_VECTORS]
        db.execute(f"""
            CREATE SCHEMA app; SET search_path = app;
            CREATE COLLATION caseless
                (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            CREATE TABLE members (name, tenant) AS VALUES ('ann', 1), ('ann', 2), ('bob', NULL);
            CREATE FUNCTION is_member(int) RETURNS bool STABLE LANGUAGE sql
                AS 'SELECT $1 IN (SELECT tenant FROM members)';
            GRANT SELECT ON members TO PUBLIC;
            CREATE TABLE docs (id int PRIMARY KEY, body text, {", ".join(COLUMNS)},
                               embedding {"public.vector(2)" if has_vectors else "text"});
            CREATE TABLE alone (LIKE docs INCLUDING ALL)""")
        self.write(range(1, 61))
        for table, attributes in [("docs", ATTRIBUTES), ("alone", [])]:
            db.execute(
                "SELECT pgir.create_index(%s, '{body}', name => %s, analyzer => 'simple',"
                " attributes => %s)",
                [table, table, attributes],
            )
            if has_vectors:
                db.execute("SELECT pgir.attach_vectors(%s, 'embedding', method => 'none')", [table])
        db.execute("ALTER TABLE docs ENABLE ROW LEVEL SECURITY")

    def write(self, keys):
        rng = self.rng
        for key in keys:
            body = f"{random_text(rng, 8)} unlockable{key}x"
            values = [
                rng.choice(options) if rng.random() < 0.9 else None for options in COLUMNS.values()
            ]
            vector = rng.choice([None, str([rng.random(), rng.random()])])
            self.db.execute("DELETE FROM docs WHERE id = %s", [key])
            self.db.execute(
                f"INSERT INTO docs VALUES (%s{', %s' * 10})", [key, body, *values, vector]
            )

    def condition(self, depth):
        rng = self.rng
        if depth == 0 or rng.random() < 0.4:
            return rng.choice(CONDITIONS).strip()
        form = rng.choice(["({}) OR ({})"] * 5 + ["({}) AND ({})"] * 3 + ["NOT (({}) OR ({}))"])
        return form.format(self.condition(depth - 1), self.condition(depth - 1))

    def set_policies(self, policies):
        self.policies = policies
        drops = [f"DROP POLICY IF EXISTS p{n} ON docs" for n in range(3)]
        made = [f"CREATE POLICY p{n} ON docs {policy}" for n, policy in enumerate(policies)]
        self.db.execute("; ".join(drops + made))

    def draw_policies(self):
        rng = self.rng
        kinds = ["", "", f"TO {self.group}", "FOR SELECT", "FOR UPDATE", "AS RESTRICTIVE"]
        kinds += [f"AS RESTRICTIVE TO {self.group}"]
        more = rng.choices(kinds, k=rng.randrange(3))
        self.set_policies([f"{kind} USING ({self.condition(2)})" for kind in ["", *more]])

    def draw_settings(self):
        self.settings = {name: self.rng.choice(values) for name, values in SETTINGS.items()}
        for name, value in self.settings.items():
            self.reader.execute("SELECT set_config(%s, %s, false)", [f"app.{name}", value])

    def grant(self, columns="", grantee=None, schema=True):
        usage = "GRANT USAGE ON SCHEMA app TO" if schema else "REVOKE USAGE ON SCHEMA app FROM"
        self.db.execute(f"""
            REVOKE ALL ON docs, alone FROM {self.name}, {self.group};
            GRANT SELECT {columns} ON docs, alone TO {grantee or self.name};
            {usage} PUBLIC""")

    def draw_grants(self):
        rng = self.rng
        columns = rng.choice([""] * 6 + ["(id, body)", "(id, body, tenant, embedding)", "(id)"])
        self.grant(columns, rng.choice([self.name] * 5 + [self.group]), rng.random() < 0.93)

    def draw_membership(self):
        change = self.rng.choice(["GRANT {} TO {}", "REVOKE {} FROM {}"])
        self.admin.execute(change.format(self.group, self.name))

    def answer(self, query):
        try:
            rows = self.reader.execute(query).fetchall()
        except (InsufficientPrivilege, UndefinedTable):  # is_member's table, in a closed schema
            return "refused"
        except psycopg.DataError as error:
            if not str(error).startswith("boost: tenant is -1"):
                raise
            return "a negative boost"
        return sorted(rows, key=repr)

    def compare(self, calls):
        try:
            visible = self.answer("SELECT ctid::text FROM app.docs, LATERAL (SELECT id, body) AS t")
            if visible == "refused":  # ctid needs a grant on the whole table
                visible = self.answer("SELECT id, body FROM app.docs")
        except psycopg.DataError:
            return  # the policy fails on the table itself
        if visible != "refused":
            wanted = (
                "ctid::text = ANY (%s)" if visible and len(visible[0]) == 1 else "id = ANY (%s)"
            )
            self.db.execute("DELETE FROM alone")
            self.db.execute(
                f"INSERT INTO alone SELECT * FROM docs WHERE {wanted}",
                [[row[0] for row in visible]],
            )
        for call in calls:
            call = call.strip().format(
                id=self.rng.randint(1, 60), words=random_text(self.rng, 3) + " w3"
            )
            theirs, expected = (self.answer(f"SELECT * FROM {i}.{call}") for i in ["docs", "alone"])
            if visible == "refused":
                expected = "refused"
            assert theirs == expected, (call, self.policies, self.settings)

    def try_each_condition(self, conditions=CONDITIONS):
        self.grant()
        for condition in conditions:
            self.set_policies([f"USING ({condition})"])
            for _ in range(4 if "app." in condition else 1):
                self.draw_settings()
                self.compare(["keys()"])

    def try_at_random(self, rounds):
        rng, calls = self.rng, []
        self.grant()
        self.set_policies(["USING (true)"])
        for _ in range(rounds):
            self.draw_settings()
            calls += rng.sample(self.calls, len(self.calls)) if len(calls) < 4 else []
            self.compare(["keys()", *calls[:4]])
            del calls[:4]
            # One change at a time, so that the reader's cached plans must notice each.
            rng.choice([self.draw_policies] * 3 + [self.draw_grants, self.draw_membership])()
            self.write(rng.sample(range(1, 61), 2))
            if rng.random() < 0.2:
                self.db.execute("SELECT docs.maintain()")

    def try_a_shared_key(self):
        self.grant()
        self.draw_settings()
        self.set_policies(["USING (plain = 1)"])
        self.db.execute("""
            ALTER TABLE docs DROP CONSTRAINT docs_pkey;
            INSERT INTO docs (id, body, plain) VALUES (99, 'w1 mine', 1), (99, 'w1 secret', 2)""")
        try:
            self.compare(["terms"])
        except ObjectNotInPrerequisiteState as error:
            assert "no longer unique" in str(error)

    def try_policies_that_hide_nothing(self):
        self.grant()
        self.draw_settings()
        for condition in ["true", "tenant IS NULL OR tenant > -9"]:
            self.set_policies([f"USING ({condition})"])
            self.compare(["documents", "terms", "bm25 WHERE term = 'w2'", "top_terms()"])


@pytest.fixture
def trial(db, admin, make_role):
    trial = Trial(db, admin, make_role, int(os.environ.get("PGIR_POLICY_SEED", 1)))
    with trial.reader:
        yield trial


def test_a_reader_gets_what_an_index_of_their_rows_gives(db, trial):
    public = """SELECT proname FROM pg_proc WHERE pronamespace = 'docs'::regnamespace
                UNION SELECT relname FROM pg_class WHERE relnamespace = 'docs'::regnamespace"""
    names = {name for (name,) in db.execute(public) if not name.startswith("_")}
    assert names - FOR_WRITERS == set(map(name_of, CALLS))

    trial.try_each_condition()
    trial.try_policies_that_hide_nothing()
    trial.try_at_random(ROUNDS)
    trial.try_a_shared_key()


def test_a_missing_safeguard_is_caught(db, trial):
    def assert_caught(attempt, *arguments):
        with pytest.raises(AssertionError):
            attempt(*arguments)

    # Any comparison with a list is taken to name the values that it admits.
    rewrite(db, "pgir._audience_by_name", "^@ 'ANY ('", "~ '^(ANY|ALL) '")
    assert_caught(trial.try_each_condition, [c for c in CONDITIONS if "= ALL" in c])

    # A column's text is taken for its value.
    rewrite(db, "pgir._audience_by_name", "attribute ->> 'kind' = 'text'", "true")
    rewrite(db, "pgir._audience_by_name", "= attribute ->> 'kind' THEN", "IS NOT NULL THEN")
    assert_caught(trial.try_each_condition, [c for c in CONDITIONS if "org::text" in c] * 3)

    # The views take any policy to hide something.
    store = one(db, "SELECT store FROM pgir.indexes WHERE name = 'docs'")
    db.execute(f"""CREATE OR REPLACE VIEW {store}._reader AS
                   SELECT row_security_active('docs') AS is_restricted FROM {store}._admitted""")
    assert_caught(trial.try_policies_that_hide_nothing)

    # The key is taken on trust.
    db.execute("""CREATE OR REPLACE FUNCTION pgir._identifies_rows(source regclass, columns text[])
                  RETURNS boolean RETURN true""")
    assert_caught(trial.try_a_shared_key)
