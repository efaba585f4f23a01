"""How well and how fast modes web and instant find the entries of a catalogue.

The index is on a table (id, name, description). For random entries this searches for the name,
for the name with one slip and its last letter missing, and for every prefix of the name.
"""

import argparse
import random
import statistics
import time
from string import ascii_lowercase

import psycopg
from psycopg import sql


def with_slip(text, rng):
    """One character left out, added, replaced, or swapped with the next."""
    at, letter = rng.randrange(max(len(text) - 1, 1)), rng.choice(ascii_lowercase)
    rest = text[at:]
    ends = [rest[1:], letter + rest, letter + rest[1:], rest[:2][::-1] + rest[2:]]
    return text[:at] + rng.choice(ends)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dsn")
    parser.add_argument("table", help="and the index's name")
    parser.add_argument("--entries", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print misses and slow prefixes")
    arguments = parser.parse_args()
    rng, table = random.Random(arguments.seed), sql.Identifier(arguments.table)
    with psycopg.connect(arguments.dsn, autocommit=True) as db:
        rows = db.execute(sql.SQL("SELECT id, name FROM {} ORDER BY id").format(table)).fetchall()
        entries = rng.sample(rows, arguments.entries)
        search = sql.SQL("SELECT id FROM {}.search(%s, mode => %s)").format(table)

        def found(text, mode):
            return [key for (key,) in db.execute(search, [text, mode])]

        def milliseconds(text):
            start = time.perf_counter()
            found(text, "instant")
            return 1000 * (time.perf_counter() - start)

        misses = [name for key, name in entries if found(name, "web")[:1] != [key]]
        print(f"web, first: {1 - len(misses) / len(entries):.1%}")
        slips = [(key, name, with_slip(name[:-1], rng)) for key, name in entries]
        lost = [(name, typed) for key, name, typed in slips if key not in found(typed, "instant")]
        print(f"instant with a slip, in the top ten: {1 - len(lost) / len(entries):.1%}")
        prefixes = [name[:size] for _, name in entries for size in range(1, len(name) + 1)]
        times = {text: min(milliseconds(text), milliseconds(text)) for text in set(prefixes)}
        points = statistics.quantiles((times[text] for text in prefixes), n=100)
        print(f"{len(prefixes)} prefixes: median {points[49]:.1f} ms, 95% {points[94]:.1f} ms")
        if arguments.verbose:
            slowest = sorted(times, key=times.get, reverse=True)[:40]
            print(misses, lost, [(text, round(times[text])) for text in slowest], sep="\n")


if __name__ == "__main__":
    main()
