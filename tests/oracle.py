"""BM25 as the textbook gives it, sharing nothing with the SQL, to check the SQL against."""

import math
import unicodedata
from collections import Counter, defaultdict
from itertools import groupby

import pytest


def simple_terms(text):
    def in_word(character):
        return character == "_" or unicodedata.category(character)[0] in "LMN"

    return ["".join(run) for is_word, run in groupby((text or "").lower(), in_word) if is_word]


class Collection:
    """Documents as {id: text} or {id: (field, ...)}, under the analyzer `simple`."""

    def __init__(self, documents, weights=(1,)):
        self.lengths = {}
        self.postings = defaultdict(dict)
        for key, fields in documents.items():
            counts = Counter()
            fields = fields if isinstance(fields, tuple) else (fields,)
            for field, weight in zip(fields, weights, strict=True):
                for term in simple_terms(field):
                    counts[term] += weight
            self.lengths[key] = counts.total()
            for term, tf in counts.items():
                self.postings[term][key] = tf
        self.size = len(documents)
        self.tokens = sum(self.lengths.values())

    def scores(self, query, k1=1.2, b=0.75, mode="any"):
        terms = set(simple_terms(query))
        shares = defaultdict(list)
        for term in terms:
            postings = self.postings.get(term, {})
            idf = math.log(1 + (self.size - len(postings) + 0.5) / (len(postings) + 0.5))
            for key, tf in postings.items():
                norm = k1 * (1 - b + b * self.lengths[key] / (self.tokens / self.size))
                shares[key].append(idf * tf * (k1 + 1) / (tf + norm))
        needed = len(terms) if mode == "all" else 1
        return {key: math.fsum(parts) for key, parts in shares.items() if len(parts) >= needed}


def ranking(scores):
    """(id, score), best first. Scores that differ only by rounding are ties, ordered by id."""
    ordered = sorted(scores.items(), key=lambda item: -item[1])
    ties = []
    for key, score in ordered:
        if not ties or ties[-1][-1][1] - score > 1e-11:
            ties.append([])
        ties[-1].append((key, score))
    return [hit for tied in ties for hit in sorted(tied)]


def assert_same_hits(actual, expected):
    assert [key for key, _ in actual] == [key for key, _ in expected]
    assert [score for _, score in actual] == pytest.approx([s for _, s in expected], abs=1e-9)
