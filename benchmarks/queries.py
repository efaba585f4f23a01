"""Seeded queries: from public logs, and cut from the corpus itself."""

import random
import re
from functools import cached_property
from itertools import cycle, islice
from string import ascii_letters

import harness

STOP_WORDS = """SELECT pg_read_file(setting || '/tsearch_data/english.stop')
                FROM pg_config WHERE name = 'SHAREDIR'"""
CYRILLIC = "абцдефгхийклмнопярстувшжыз"
TO_CYRILLIC = str.maketrans(ascii_letters, CYRILLIC + CYRILLIC.upper())
# Queries are cut from the start of a long document.
MOST_WORDS = 300


def stop_words(db):
    return harness.one(db, STOP_WORDS).split()


def in_cyrillic(text):
    return text.translate(TO_CYRILLIC)


def swap_letters(word, rng):
    at = rng.randrange(1, len(word) - 1)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


class Queries:
    """Each method gives the same queries whichever others are called."""

    def __init__(self, db, options):
        self.options, english = options, stop_words(db)
        # So a corpus in Cyrillic letters gives the same queries as its original.
        self.stop_words = {*english, *map(in_cyrillic, english)}

    def web(self):
        return self._draw("web", self._log("trec-mq2009-sample.tsv"))

    def questions(self):
        return self._draw("questions", self._log("msmarco-dev-small.tsv"))

    def sentences(self):
        return self._of_length(16, [re.split(r"(?<=[.!?]) ", text)[0] for text in self._texts])

    def paragraphs(self):
        return self._of_length(100, self._texts)

    def mixed(self):
        """Web queries, questions and sentences by turns."""
        triples = zip(self.web(), self.questions(), self.sentences(), strict=True)
        return [query for triple in triples for query in triple][: self.options.queries]

    def word_pairs(self):
        """Two words of one passage, which need not be neighbours."""

        def pairs(words):
            content = [word for word in dict.fromkeys(words) if self._is_content(word)]
            return [(a, b) for a in content for b in content if len(b) >= 5 and a[:4] != b[:4]]

        return self._cut("pairs", pairs)

    def phrases(self):
        return self._runs(2, lambda words: all(map(self._is_content, words)))

    def quotations(self):
        """At least one is no stop word, or the peers would have nothing to look for."""
        return self._runs(4, lambda words: any(map(self._is_content, words)))

    def long_words(self):
        return self._cut(
            "words", lambda words: [w for w in words if len(w) >= 6 and self._is_content(w)]
        )

    def typos(self):
        """Long words with two neighbouring letters swapped."""
        rng = self.generator("typos")
        return [swap_letters(word, rng) for word in self.long_words()]

    def generator(self, purpose):
        return random.Random(f"{self.options.seed} {purpose}")

    @cached_property
    def _texts(self):
        count = min(self.options.rows or 100_000, 100_000)
        texts = self._half(harness.passages(self.options.corpus, count))
        return [" ".join(text.split(maxsplit=MOST_WORDS)[:MOST_WORDS]) for text in texts]

    def _log(self, name):
        return self._half(harness.passages(self.options.query_folder / name))

    def _half(self, pool):
        return pool[self.options.seed % 2 :: 2]

    def _draw(self, purpose, pool):
        shuffled = self.generator(purpose).sample(pool, len(pool))
        return list(islice(cycle(shuffled), self.options.queries))

    def _of_length(self, length, texts):
        nearest = sorted(texts, key=lambda text: abs(len(text.split()) - length))
        return self._draw(length, nearest[: 3 * self.options.queries])

    def _is_content(self, word):
        return word.isalpha() and len(word) > 1 and word not in self.stop_words

    def _runs(self, length, wanted):
        def runs(words):
            found = (words[at : at + length] for at in range(len(words) - length + 1))
            return [" ".join(run) for run in found if all(map(str.isalpha, run)) and wanted(run)]

        return self._cut(f"runs of {length}", runs)

    def _cut(self, purpose, choices):
        """One of `choices(words)` from each of some passages, so common words are drawn often."""
        rng = self.generator(purpose)
        texts = rng.sample(self._texts, len(self._texts))
        found = filter(None, (choices(text.lower().split()) for text in texts))
        return [rng.choice(options) for options in islice(cycle(found), self.options.queries)]
