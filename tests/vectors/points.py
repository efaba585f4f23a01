"""Rows with random vectors, and their nearest neighbours by brute force."""

import math
import random

from psycopg import sql
from psycopg.types.json import Jsonb


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def l1(a, b):
    return sum(abs(x - y) for x, y in zip(a, b, strict=True))


DISTANCES = {
    "cosine": lambda a, b: 1 - dot(a, b) / math.sqrt(dot(a, a) * dot(b, b)),
    "l2": math.dist,
    "inner_product": lambda a, b: -dot(a, b),
    "l1": l1,
    "hamming": l1,
    "jaccard": lambda a, b: 1 - dot(a, b) / (dot(a, b) + l1(a, b)),
}


def call(connection, function, *arguments, **named):
    """The rows of a function, called with these arguments."""
    if "filter" in named:
        named["filter"] = Jsonb(named["filter"])
    listed = ["%s"] * len(arguments) + [f"{name} => %s" for name in named]
    statement = f"SELECT * FROM {function}({', '.join(listed)})"
    return connection.execute(statement, [*arguments, *named.values()]).fetchall()


def ids(rows):
    return [row[1] for row in rows]


class Points:
    """Table docs(id, body, tenant, embedding), where tenant is id % 50."""

    def __init__(self, db, count, type, dimensions):
        self.db, self.type, self.dimensions = db, type, dimensions
        self.random = random.Random(1)
        self.vectors = {}
        declared = f"bit({dimensions})" if type == "bit" else f'"Ext s".{type}({dimensions})'
        db.execute(
            f"CREATE TABLE docs (id int PRIMARY KEY, body text, tenant int, embedding {declared})"
            " WITH (autovacuum_enabled = off)"
        )
        self.add(count)
        db.execute("SELECT pgir.create_index('docs', '{body}')")
        self.query = self.draw()

    def draw(self):
        if self.type == "bit":
            return [self.random.randrange(2) for _ in range(self.dimensions)]
        # Multiples of 1/1024 below 1, which half precision holds exactly.
        return [self.random.randint(-1000, 1000) / 1024 for _ in range(self.dimensions)]

    def text(self, vector):
        if self.type == "bit":
            return "".join(map(str, vector))
        if self.type == "sparsevec":
            pairs = ",".join(f"{place}:{x}" for place, x in enumerate(vector, 1))
            return f"{{{pairs}}}/{len(vector)}"
        return str(vector)

    def add(self, count):
        first = len(self.vectors) + 1
        with self.db.cursor().copy("COPY docs FROM STDIN") as copy:
            for id in range(first, first + count):
                self.vectors[id] = self.draw()
                copy.write_row((id, f"word{id % 7}", id % 50, self.text(self.vectors[id])))
        self.db.execute("ANALYZE docs")

    def attach(self, **options):
        return call(self.db, "pgir.attach_vectors", "docs", "embedding", **options)[0][0]

    def nearest(self, connection=None, **options):
        return call(connection or self.db, "docs.nearest", self.text(self.query), **options)

    def ranking(self, metric="cosine", where=lambda id: True):
        """(distance, id) for every row that qualifies, nearest first."""
        distance = DISTANCES[metric]
        return sorted((distance(v, self.query), id) for id, v in self.vectors.items() if where(id))

    def best(self, k=10, **options):
        return ids(self.ranking(**options)[:k])

    def index_scans(self, index):
        """Rises with each scan of the index, within one transaction."""
        statement = sql.SQL("SELECT pg_stat_get_xact_numscans({}::regclass)").format(index)
        return self.db.execute(statement).fetchone()[0]
