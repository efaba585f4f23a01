"""The worst texts that a visitor can put in a search box, beside one pass over the table's text."""

from itertools import chain, cycle, product
from string import ascii_lowercase

import harness
import indexes
import psycopg
from kinds import PLAIN
from queries import Queries, in_cyrillic

import pgir

LENGTH = 2000
COMMONEST = ["the", "of", "and", "in", "to", "a"]
ONE_PASS = "SELECT count(*) FROM docs WHERE strpos(body, ' the of the of ') > 0"
CALLS = {
    "search": f"SELECT id FROM {PLAIN.name}.search(%s, mode => %s)",
    "count": f"SELECT {PLAIN.name}.count(%s, mode => %s)",
}


def filled(pieces, separator=" "):
    """As many of the pieces, over and over, as the box has room for."""
    taken, size = [], 0
    for piece in cycle(pieces):
        size += len(piece) + len(separator)
        if size > LENGTH:
            return separator.join(taken)
        taken.append(piece)


def stop_phrases(length):
    return (f'"{" ".join(words)}"' for words in product(COMMONEST, repeat=length))


def hostile_texts(queries):
    chinese = [chr(code) for code in range(0x4E00, 0x4E00 + LENGTH)]
    letters = (" ".join(pair) for pair in product(ascii_lowercase, repeat=2))
    return {
        '`"the of the of"`': '"the of the of"',
        "A first letter": "s",
        "A stop word and a letter": "the s",
        "Phrases of two stop words": filled(stop_phrases(2)),
        "Phrases of four": filled(stop_phrases(4)),
        "Those, joined by `or`": filled(stop_phrases(4), " or "),
        "Those, excluded": filled(chain(["first"], (f"-{text}" for text in stop_phrases(4)))),
        "One phrase of stop words": f'"{filled(COMMONEST)[2:]}"',
        "Stop words": filled(COMMONEST),
        "Single letters": filled(letters),
        "Single Cyrillic letters": filled(in_cyrillic(ascii_lowercase)),
        "Chinese": filled(chinese, ""),
        "Chinese, spaced": filled(chinese),
        "Long words": filled(queries.long_words()),
        "Misspelt words": filled(queries.typos()),
        "One word": filled(queries.long_words(), ""),
    }


def cell(db, sql, text, mode):
    """The ms of a call, or why there are none."""
    try:
        return harness.milliseconds(harness.run, db, sql, [text, mode], False)
    except psycopg.errors.QueryCanceled:
        return "too long"
    except psycopg.Error as error:
        return f"failed: {str(error).splitlines()[0]}"


def main():
    parser = harness.parser(__doc__)
    indexes.add_keep_option(parser)
    parser.add_argument("--patience", type=int, default=3, help="seconds before a call is stopped")
    parser.set_defaults(queries=300)
    options = parser.parse_args()
    with harness.database(options.dsn, options) as (owner, reader):
        pgir.install(owner)
        indexes.ensure(owner, PLAIN)
        owner.execute("SET max_parallel_workers_per_gather = 0")
        one_pass = min(harness.milliseconds(owner.execute, ONE_PASS) for _ in range(2))
        print(f"\nOne pass over the text takes {one_pass:.0f} ms")
        calls = list(product(CALLS, ["web", "instant"]))
        for name, mode in calls:  # A connection's first call compiles the functions.
            cell(reader, CALLS[name], "first search", mode)
        reader.execute(f"SET statement_timeout = '{options.patience}s'")
        rows = (
            [title, *(cell(reader, CALLS[name], text, mode) for name, mode in calls)]
            for title, text in hostile_texts(Queries(owner, options)).items()
        )
        harness.print_table(["Ms", *(f"`{name}`, {mode}" for name, mode in calls)], rows)


if __name__ == "__main__":
    main()
