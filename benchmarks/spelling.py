"""How often the first suggestion is right, on the lists in the folder `misspellings`.

That folder is beside the query folder. A pair counts if its right word is in the corpus and its
wrong one is rarer or absent.
"""

from statistics import mean

import harness
import indexes
from harness import one

# How often each word is written, counted without the index.
WORD_COUNTS = """SELECT word, count(*) FROM docs, regexp_split_to_table(lower(body), '\\W+') AS word
                 WHERE word = ANY (%s) GROUP BY word"""


def suggestions(db, folder):
    lists = {
        path.name: [line.lower().split("\t") for line in path.read_text().splitlines()[1:]]
        for path in sorted(folder.glob("*.tsv"))
    }
    words = [word for pairs in lists.values() for pair in pairs for word in pair]
    counts = dict(db.execute(WORD_COUNTS, [words]))
    for name, pairs in lists.items():
        fair = [pair for pair in pairs if counts.get(pair[0], 0) < counts.get(pair[1], 0)]
        first = "SELECT (SELECT suggestion FROM docs.suggest(%s, 1))"
        right = mean(one(db, first, [wrong]) == right for wrong, right in fair)
        yield [name, str(len(fair)), f"{right:.1%}"]


def main():
    options = harness.parser(__doc__).parse_args()
    with harness.database(options.dsn, options) as (owner, reader):
        indexes.install(owner, indexes.PGIR)
        indexes.ensure(owner, indexes.pgir_index("docs"))
        rows = suggestions(reader, options.query_folder.parent / "misspellings")
        harness.print_table(["Misspellings", "Pairs", "First is right"], rows)


if __name__ == "__main__":
    main()
