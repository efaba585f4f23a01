"""search = the top of scores = the sum over view bm25 = the oracle, whatever has been written."""

import math
import random
import uuid

import pytest
from corpora import (
    assert_healthy,
    crowd_the_slots,
    make_docs,
    one,
    random_query,
    random_text,
    rewrite,
    scores,
    search,
)
from oracle import Collection, assert_same_hits, ranking

TOP_K, SEVERAL = "pgir._top_k", "pgir._candidates_in_several"
KEYS = {
    "int": lambda rng: rng.randint(-3000, 3000),
    "bigint": lambda rng: rng.randint(-3000, 3000) * 10**12,
    "text": lambda rng: "".join(rng.choices("aAbBzZéß 09", k=4)) * rng.choice([1, 30]),
    "uuid": lambda rng: uuid.UUID(int=rng.randint(0, 6000) * 2**115),
}


def check_search(db, oracle, rng):
    query = random_query(rng)
    k1, b = rng.choice([0, 0.3, 1.2, 1.2, 3, 50]), rng.choice([0, 0.4, 0.75, 0.75, 1])
    k, skip = rng.choice([1, 2, 10, 10, 40, 5000]), rng.choice([0, 0, 0, 3])
    k3, mode = rng.choice([0, 8, math.inf]), rng.choice(["any", "any", "any", "all"])
    options = {"model": f"bm25({k1}, {b}, k3={k3})", "mode": mode}
    expected = oracle.scores(query, k1, b, mode, k3)
    if oracle.lengths and rng.random() < 0.15:
        options["among"] = set(rng.sample(list(oracle.lengths), (oracle.size + 2) // 3))
        expected = {key: score for key, score in expected.items() if key in options["among"]}

    hits = search(db, query, k=k, skip=skip, **options)
    assert_same_hits(hits, ranking(expected)[skip : skip + k])
    return query, options, expected, hits, slice(skip, skip + k)


def check_everything(db, oracle, rng):
    for _ in range(8):
        query, options, expected, hits, page = check_search(db, oracle, rng)
        every_score = scores(db, query, **options)
        assert every_score == pytest.approx(expected, abs=1e-9)
        assert hits == sorted(every_score.items(), key=lambda hit: (-hit[1], hit[0]))[page]

    summed = "SELECT id, sum(weight) FROM docs.bm25 WHERE term = ANY (%s) GROUP BY id"
    query = " ".join(sorted(set(query.split())))
    # The view has the textbook's arithmetic, which may round a term to the next 2^-40.
    viewed = dict(db.execute(summed, [query.split()]))
    assert viewed == pytest.approx(scores(db, query), abs=1e-11)
    for key, score in search(db, query, k=1):
        by_document = db.execute("SELECT term, weight FROM docs.bm25 WHERE id = %s", [key])
        assert sum(weight for term, weight in by_document if term in query.split()) == viewed[key]
        assert one(db, "SELECT sum(score) FROM docs.explain(%s, %s)", [query, str(key)]) == score


@pytest.mark.parametrize(("seed", "key_type"), list(enumerate([*KEYS, "int", "text"])))
def test_every_route_gives_the_oracles_scores(db, seed, key_type):
    rng = random.Random(seed)
    weights = rng.choice([(1, 1), (3, 1), (2, 5)])
    longest = rng.choice([6, 30, 60])
    rows = {}

    def upsert(count):
        new = {KEYS[key_type](rng): None for _ in range(count)}
        for key in new:
            rows[key] = (rng.choice([None, random_text(rng, 3)]), random_text(rng, longest))
        db.execute(
            f"INSERT INTO docs SELECT * FROM unnest(%s::{key_type}[], %s::text[], %s::text[])"
            " ON CONFLICT (id) DO UPDATE SET title = excluded.title, body = excluded.body",
            [list(new), [rows[key][0] for key in new], [rows[key][1] for key in new]],
        )

    def delete(count):
        gone = rng.sample(list(rows), min(count, len(rows)))
        db.execute(f"DELETE FROM docs WHERE id = ANY (%s::{key_type}[])", [gone])
        for key in gone:
            del rows[key]

    def change_key(_):
        old, new = rng.choice(list(rows)), KEYS[key_type](rng)
        if new not in rows:
            db.execute("UPDATE docs SET id = %s WHERE id = %s", [new, old])
            rows[new] = rows.pop(old)

    db.execute(f"CREATE TABLE docs (id {key_type} PRIMARY KEY, title text, body text)")
    upsert(rng.choice([50, 2500]))
    db.execute(
        "SELECT pgir.create_index('docs', '{title,body}', analyzer => 'simple', weights => %s)",
        [[str(weight) for weight in weights]],
    )
    if seed % 2:
        crowd_the_slots(db)
    for _ in range(8):
        rng.choice([upsert, upsert, delete])(rng.choice([40, 200, 1200]) if len(rows) > 1500 else 0)
        upsert(1200 if len(rows) < 1000 else 0)
        for _ in range(rng.choice([1, 20, 150])):
            rng.choice([upsert, delete, change_key])(rng.randint(1, 3))
        if rng.random() < 0.25:
            db.execute("SELECT docs.maintain()")
        check_everything(db, Collection(rows, weights), rng)
    assert_healthy(db)


@pytest.mark.parametrize(
    ("function", "sound", "broken"),
    [
        (None, None, None),
        (TOP_K, "list_max_tf[i], length", "1, length"),
        (TOP_K, "list_max_tf[i], length", "list_max_tf[i], length + 3"),
        (TOP_K, "_first_slot(longest + 1)", "_first_slot(longest - 1)"),
        (TOP_K, "_just_below(threshold) -", "threshold -"),
        (TOP_K, " - seeds", ""),
        (SEVERAL, "IF reach[j] > threshold", "IF reach[j] * 0.8 > threshold"),
        (SEVERAL, "(threshold - bound[j]) / c", "(threshold - bound[j])"),
    ],
)
def test_a_broken_bound_is_caught(db, function, sound, broken):
    rng = random.Random(7)
    texts = [random_text(rng) for _ in range(3000)]
    make_docs(db, texts)
    oracle = Collection(dict(enumerate(texts, 1)))

    def check():
        for _ in range(400):
            check_search(db, oracle, rng)

    if sound is None:
        check()
    else:
        rewrite(db, function, sound, broken)
        with pytest.raises(AssertionError):
            check()


def test_long_lists_are_pruned_exactly(db):
    """These shortcuts start only at sizes that the other corpora lack."""
    rng = random.Random(3)
    texts = [
        " ".join(
            ["all"] * (rng.random() < 0.95)
            + ["echo"] * int(rng.expovariate(0.6))
            + [f"rare{rng.randrange(2000)}", f"some{rng.randrange(100)}"]
            + ["pad"] * rng.choice([0, 1, 1, 2, 8])
        )
        for _ in range(60_000)
    ]
    texts.append("rare8 rare9 all")
    make_docs(db, texts)
    oracle = Collection(dict(enumerate(texts, 1)))
    queries = ["echo", "rare7 all", "rare8 rare9 echo all", "some3 some4 all", "some5 echo pad"]
    queries.append(" ".join(f"rare{number}" for number in range(1100)) + " echo")
    expected = {
        (query, b): ranking(oracle.scores(query, b=b)) for query in queries for b in [0.1, 0.75]
    }

    def check():
        for (query, b), hits in expected.items():
            for k in [1, 10, 200]:
                assert_same_hits(search(db, query, k=k, model=f"bm25(b={b})"), hits[:k])

    check()
    rewrite(db, "pgir._with_enough_tf", "WHEN threshold >=", "WHEN threshold * 1.4 >=")
    with pytest.raises(AssertionError):
        check()
