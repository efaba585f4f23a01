"""Wildcards, fuzzy words, suggestions and completions give exactly the words of the chosen rows."""

import fnmatch
import random
import re
from collections import Counter

import psycopg
import pytest
from corpora import make_docs, matches, store
from oracle import edit_distance

TENANTS = {
    "mine": ["runs fast", "Runs and running shoes", "secret runs", "a café au lait", "run"] * 2
    + ["runs"] * 80
    + ["the longest row of all these has one word runnings"],
    "theirs": ["runner runned", "secrets running water", "secretly cafés", "runs faster"] * 3,
}


def rows(db, call):
    return db.execute(f"SELECT * FROM docs.{call}").fetchall()


def words_of(db, call, values):
    name = store(db)
    call = call.replace("(", f"({name}._permit(), ", 1)
    return {word for (word,) in db.execute(f"SELECT word FROM {name}.{call}", values)}


def slipped(rng, word):
    at = rng.randrange(len(word))
    before, after, letter = word[:at], word[at:], rng.choice("abcde")
    ways = [letter + after, letter + after[1:], after[1:], after[1::-1] + after[2:]]
    return before + rng.choice(ways) or word


def test_patterns_and_slips_find_every_word_that_brute_force_does(db):
    rng = random.Random(3)
    typed = ["".join(rng.sample("abcdefghijklmnя", size)) for size in [*range(1, 12), 6, 6, 7]]
    written = sorted({slipped(rng, slipped(rng, word)) for word in typed for _ in range(60)})
    make_docs(db, [" ".join(written[::3])])
    for part in (1, 2):
        db.execute("SELECT docs.maintain()")
        db.execute("INSERT INTO docs VALUES (%s, %s)", [part + 1, " ".join(written[part::3])])
    for word in typed:
        # Each edit brings at most one new letter, which spares the slow oracle most words.
        near = [other for other in written if len(set(other) - set(word)) <= 2]
        near = [other for other in near if abs(len(other) - len(word)) <= 2]
        for edits in (0, 1, 2):
            expected = {other for other in near if edit_distance(word, other) <= edits}
            if edits == 2:  # also a swap, and then a letter put between the two
                parted = [
                    f"{word[:n]}{word[n + 1]}?{word[n]}{word[n + 2 :]}"
                    for n in range(len(word) - 1)
                ]
                expected |= {other for each in parted for other in fnmatch.filter(near, each)}
            assert words_of(db, "_fuzzy_words(%s, %s)", [word, edits]) == expected, (word, edits)
        begun = word[:5]
        starts = {other: {other[: len(begun) + more] for more in (-1, 0, 1)} for other in written}
        assert words_of(db, "_fuzzy_words(%s, 1, true)", [begun]) == {
            other for other in written if any(edit_distance(begun, s) <= 1 for s in starts[other])
        }, begun
        for pattern in [
            f"{word[:2]}*",
            f"*{word[-2:]}",
            f"{word[0]}*{word[-3:]}",
            f"*{word[1:3]}*",
        ]:
            expected = set(fnmatch.filter(written, pattern))
            assert words_of(db, "_wildcard_words(%s)", [pattern]) == expected, pattern


def test_the_commonest_words_come_first_whatever_their_stems(db):
    rng = random.Random(4)
    known = [
        stem + ending
        for stem in ["d", "dy", "dr", "dry", "run", "runn", "rub", "rul", "happ", "hap", "die"]
        for ending in ["y", "ing", "ed", "er", "iness", "ies"]
    ]
    make_docs(db, [" ".join(rng.choices(known, range(66), k=6)) for _ in range(150)], "english")
    db.execute("""DELETE FROM docs WHERE id % 7 = 0;
                  UPDATE docs SET body = 'dying dying happy running' WHERE id % 11 = 0""")
    for _ in range(2):
        counts = Counter(" ".join(body for (body,) in db.execute("SELECT body FROM docs")).split())
        for prefix in ["d", "dy", "r", "runn", "happy", "h"]:
            fitting = sorted((-n, word) for word, n in counts.items() if word.startswith(prefix))
            found = [word for word, _ in rows(db, f"complete('{prefix}', 3)")]
            assert found == [word for _, word in fitting[:3]]
        db.execute("SELECT docs.maintain()")


def make_tenants(db, attributes):
    db.execute("CREATE TABLE docs (id serial PRIMARY KEY, body text, tenant text)")
    for number in range(2):  # some in the lists, and some in the log
        for tenant, texts in TENANTS.items():
            add = "INSERT INTO docs (body, tenant) SELECT unnest(%s::text[]), %s"
            db.execute(add, [texts[number::2], tenant])
        if number == 0:
            db.execute("SELECT pgir.create_index('docs', '{body}', attributes => %s)", [attributes])
    db.execute("""INSERT INTO docs VALUES (0, 'runned secretive', 'mine'); SELECT docs.maintain();
                  UPDATE docs SET body = 'redacted' WHERE id = 0;
                  INSERT INTO docs VALUES (-1, 'secreted running', 'theirs')""")


def assert_only_my_words(db, more=""):
    assert rows(db, f"complete('sec'{more})") == [("secret", 2)]
    assert rows(db, f"complete('Cafe'{more})") == [("café", 2)]
    assert rows(db, f"complete('runn', 1{more})") == [("running", 89)]
    assert rows(db, f"complete('runnings'{more})") == [("runnings", 89)]
    assert rows(db, f"complete('runne'{more})") == []
    assert rows(db, f"complete('runs f'{more})") == [("runs fast", 2)]
    assert rows(db, f"complete('running '{more})") == [("running shoes", 2)]
    assert rows(db, f"suggest('secrts'{more})") == [("secret", 2, 2)]
    assert rows(db, f"suggest('watre'{more})") == []


@pytest.mark.parametrize("attributes", [[], ["tenant"]])
def test_a_filter_keeps_other_rows_words_out(db, attributes):
    make_tenants(db, attributes)
    assert_only_my_words(db, """, filter => '{"tenant": "mine"}'""")
    assert_only_my_words(db, """, filter => '{"not": {"tenant": "theirs"}}'""")
    assert_only_my_words(db, ", among => ARRAY(SELECT id FROM docs WHERE tenant = 'mine')")
    assert rows(db, "complete('s', among => NULL)") == []
    assert ("secretly", 9) in rows(db, "complete('sec')")


@pytest.mark.parametrize("force", ["NO FORCE", "FORCE"])
def test_a_policy_keeps_other_rows_words_out(db, make_role, force):
    make_tenants(db, ["tenant"])
    role, dsn = make_role()
    db.execute(f"""ALTER TABLE docs ENABLE ROW LEVEL SECURITY, {force} ROW LEVEL SECURITY;
                   CREATE POLICY mine ON docs TO {role} USING (tenant = 'mine');
                   GRANT SELECT ON docs TO {role}""")
    with psycopg.connect(dsn) as guest:
        assert_only_my_words(guest)
        assert words_of(guest, "_wildcard_words(%s)", ["run*"]) == {
            *["run", "runs", "running", "runnings"]
        }
        assert words_of(guest, "_fuzzy_words(%s, 2)", ["secrets"]) == {"secret"}
        assert len(matches(guest, "runni*", mode="query")) == 3
        assert matches(guest, "runne*", mode="query") == []


def test_a_completion_is_words_that_stand_together(db):
    texts = ["scikit-learn"] * 3 + ["learning scikit", "Pride and Prejudice", "pride, and poise"]
    texts += [" ".join(f"p{n}" for n in range(60)) + " pride and"] * 5
    texts += ["machine learning, machine learning", "Machine Learns", "un Café Crème"]
    make_docs(db, texts, "english")
    for prefix, expected in {
        "scikit-le": [("scikit-learn", 3)],
        "Scikit-": [("scikit-learn", 3)],
        "pride and p": [("pride and poise", 1), ("pride and prejudice", 1)],
        "pride a": [("pride and", 7)],
        "machine ": [("machine learning", 1), ("machine learns", 1)],
        "pride,": [("pride, and", 7)],
        "cafe cre": [("cafe crème", 1)],
        "learning m": [("learning machine", 1)],
        "chine l": [],
        " - ": [],
    }.items():
        assert db.execute("SELECT * FROM docs.complete(%s)", [prefix]).fetchall() == expected


def test_completions_are_counted_exactly_where_a_sample_picks_them(db):
    rng = random.Random(5)
    after = ["york", "yorks", "year", "of", "moon"]
    texts = [f"the new {rng.choices(after, [9, 1, 5, 3, 7])[0]} x" for _ in range(1500)]
    texts += ["the new zealand story is a long one", "york new", "the moon"]
    make_docs(db, texts, "english")
    for prefix, k in [("new ", 2), ("new ", 4), ("new yo", 1), ("new ze", 5), ("the ", 2)]:
        counts = Counter(re.findall(rf"\b{prefix}\w*(?<! )", "\n".join(texts)))
        assert rows(db, f"complete('{prefix}', {k})") == counts.most_common(k), prefix


def test_among_very_many_rows_those_with_the_lowest_keys_stand_for_all(db):
    make_docs(db, [f"new {'york' if n % 4 else 'moon'}" for n in range(1, 29_901)], "english")
    db.execute("INSERT INTO docs SELECT -n, 'new year' FROM generate_series(1, 100) AS n")
    for _ in range(2):
        sampled = [("new york", 3675), ("new moon", 1225), ("new year", 100)]
        assert rows(db, "complete('new ')") == [(text, 6 * df) for text, df in sampled]
        assert rows(db, "complete('new m')") == [("new moon", 7475)]
        db.execute("SELECT docs.maintain()")


def test_a_completion_may_lack_the_accents_that_change_a_stem(db):
    make_docs(db, ["les élèves étudient", "un élève étudie", "eleves absents"], "french")
    for typed in ("eleves", "élèves"):
        expected = [(f"{typed} absents", 1), (f"{typed} étudient", 1)]
        assert rows(db, f"complete('{typed} ')") == expected
        assert rows(db, f"complete('{typed} etu')") == expected[1:]


def test_a_suggestion_is_not_half_corrected(db):
    make_docs(db, ["vitamin deficiency", "bone"], "english")
    assert rows(db, "suggest('vitamn deficeincy')") == [("vitamin deficiency", 2, 1)]
    assert rows(db, "suggest('vitamn bonne')") == [("vitamin bone", 2, 0)]


def test_a_suggested_stop_word_counts_the_rows_that_have_it(db):
    make_docs(db, ["the cat", "the dog", "a bird"], "english")
    assert rows(db, "suggest('teh')") == [("the", 1, 2)]


def calls_about(rng, texts):
    """Every way to ask for words, with pieces and slips of words that stand together."""
    for text in rng.sample(texts, 9):
        before, word = text.split()[:2]
        start, typo = word[: rng.randint(1, 5)], slipped(rng, word)
        yield from [("complete(%s, 3)", each) for each in (start, f"{before} {start}", f"{word} ")]
        yield from [("suggest(%s)", each) for each in (typo, f"{before} {typo}")]
        yield "search(%s, mode => 'query')", f"{start}* {typo}~ *{word[-3:]}"
        yield "search(%s, mode => 'instant')", rng.choice([start, f"{before} {start}", typo])
        yield "search(%s, mode => 'web')", f"{typo} {before}"


@pytest.mark.parametrize(
    "policy, same_filter",
    [
        ("tenant = 0", '{"tenant": 0}'),
        ("tenant > 0", '{"not": {"tenant": 0}}'),
        ("id < 20", '{"id": {"<": 20}}'),
    ],
)
def test_words_are_those_of_a_table_of_only_the_chosen_rows(db, make_role, policy, same_filter):
    rng = random.Random(6)
    stems = ["run", "runn", "dy", "di", "happ", "hap", "stud", "star", "café", "cafe", "the", "th"]
    words = [stem + end for stem in stems for end in ["", "s", "y", "ing", "ed", "ies", "iness"]]
    rng.shuffle(words)
    zipf = [1 / rank for rank in range(1, len(words) + 1)]
    texts = [" ".join(rng.choices(words, zipf, k=rng.randint(2, 7))) for _ in range(700)]
    role, dsn = make_role()
    add = """INSERT INTO docs SELECT id, body, id %% 5
             FROM unnest(%s::text[]) WITH ORDINALITY AS given (body, id) WHERE id %% 9 = ANY (%s)"""
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text, tenant int)")
    db.execute(add, [texts, list(range(1, 9))])
    db.execute(f"""ALTER TABLE docs ENABLE ROW LEVEL SECURITY; GRANT SELECT ON docs TO {role};
                   CREATE POLICY some_rows ON docs USING ({policy});
                   SELECT pgir.create_index('docs', '{{body}}')""")
    db.execute(add, [texts, [0]])
    db.execute(f"""DELETE FROM docs WHERE id % 13 = 0;
                   CREATE TABLE alone AS SELECT * FROM docs WHERE {policy};
                   ALTER TABLE alone ADD PRIMARY KEY (id);
                   SELECT pgir.create_index('alone', '{{body}}')""")
    answered = 0
    with psycopg.connect(dsn) as guest:
        for call, text in calls_about(rng, texts):
            expected = db.execute(f"SELECT * FROM alone.{call}", [text]).fetchall()
            found = guest.execute(f"SELECT * FROM docs.{call}", [text]).fetchall()
            assert found == expected, (call, text)
            if not call.startswith("search"):
                filtered = f"SELECT * FROM docs.{call[:-1]}, filter => %s)"
                assert db.execute(filtered, [text, same_filter]).fetchall() == expected, text
            answered += bool(expected)
    assert answered > 40


def test_a_wildcard_passes_over_a_term_that_is_only_an_extra_one(db):
    make_docs(db, ["wifi router", "Wi-Fi router", "wifis and Wi-Fi", "wife"], "english")
    for query, expected in {"wifi*": [1, 3], "wifo~1": [1, 4], "router -wifi*": [2]}.items():
        assert matches(db, query, mode="query") == expected, query


def test_in_a_large_table_a_letter_stands_for_its_commonest_words(db):
    counts = {"sun": 30_000, "sea": 20_000, "salt": 2}
    texts = [f"red {word}" for word, count in counts.items() for _ in range(count)]
    make_docs(db, [*texts, *(f"red s{letter}x" for letter in "bcdfghjk"), "blue skx"])
    count = "SELECT docs.count(%s, mode => 'instant')"
    expected = {"s": 50_000, "sa": 2, "red s": 50_009, "blue s": 1}
    assert {text: db.execute(count, [text]).fetchone()[0] for text in expected} == expected
