"""A model that counts three letters."""

TEXTS = {1: "a", 2: "a a b", 3: "b", 4: "b c c", 5: "aaaa c", 6: " "}


def letters(texts):
    return [[text.count(letter) for letter in "abc"] for text in texts]


def stored(db, column="embedding"):
    return dict(db.execute(f'SELECT id, {column}::text FROM "Notes 1" WHERE {column} IS NOT NULL'))


def ids(hits):
    return [hit.id for hit in hits]
