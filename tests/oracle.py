"""Ranking as the textbook gives it, sharing nothing with the SQL, to check the SQL against."""

import math
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from itertools import groupby

import pytest


def simple_terms(text):
    def in_word(character):
        return character == "_" or unicodedata.category(character)[0] in "LMN"

    return ["".join(run) for is_word, run in groupby((text or "").lower(), in_word) if is_word]


class Collection:
    """Documents as {id: text} or {id: (field, ...)}, under the analyzer `simple`."""

    def __init__(self, documents, weights=(1,)):
        self.lengths, self.counts = {}, {}
        self.postings = defaultdict(dict)
        for key, fields in documents.items():
            counts = Counter()
            fields = fields if isinstance(fields, tuple) else (fields,)
            for field, weight in zip(fields, weights, strict=True):
                for term in simple_terms(field):
                    counts[term] += weight
            self.lengths[key], self.counts[key] = counts.total(), counts
            for term, tf in counts.items():
                self.postings[term][key] = tf
        self.size = len(documents)
        self.tokens = sum(self.lengths.values())

    def scores(self, query, k1=1.2, b=0.75, mode="any", k3=8):
        terms = Counter(simple_terms(query))
        shares = defaultdict(list)
        for term, repeats in terms.items():
            weight = repeats if math.isinf(k3) else (k3 + 1) * repeats / (k3 + repeats)
            postings = self.postings.get(term, {})
            idf = math.log(1 + (self.size - len(postings) + 0.5) / (len(postings) + 0.5))
            for key, tf in postings.items():
                norm = k1 * (1 - b + b * self.lengths[key] / (self.tokens / self.size))
                shares[key].append(weight * idf * tf * (k1 + 1) / (tf + norm))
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


def smart_vector(letters, counts, collection):
    """{term: weight} for a query's or a document's counts, by Manning, Raghavan and Schütze 6.4."""
    size = collection.size
    vector = {}
    for term, tf in counts.items():
        df = len(collection.postings[term])
        vector[term] = {
            "n": tf,
            "l": 1 + math.log10(tf),
            "a": 0.5 + 0.5 * tf / max(counts.values()),
            "b": 1,
            "L": (1 + math.log10(tf)) / (1 + math.log10(sum(counts.values()) / len(counts))),
        }[letters[0]] * {
            "n": 1,
            "t": math.log10(size / df),
            "p": max(0, math.log10((size - df) / df)) if df < size else 0,
        }[letters[1]]
    norm = math.hypot(*vector.values()) if letters[2] == "c" else 1
    return {term: weight / (norm or 1) for term, weight in vector.items()}


def model_scores(collection, query, name, parameter=None):
    """Every match's score under tfidf, bim, in_expb2, dirichlet or jelinek_mercer."""
    postings = collection.postings
    asked = Counter(term for term in simple_terms(query) if postings.get(term))
    backgrounds = {term: sum(postings[term].values()) / collection.tokens for term in asked}

    def likelihood(term, key):
        tf, length = postings[term].get(key, 0), collection.lengths[key]
        background = backgrounds[term]
        if name == "dirichlet":
            return (tf + parameter * background) / (length + parameter)
        return (1 - parameter) * tf / length + parameter * background

    def divergence(term, key):
        size, df, cf = collection.size, len(postings[term]), sum(postings[term].values())
        stretch = parameter * collection.tokens / size / collection.lengths[key]
        tfn = postings[term][key] * math.log2(1 + stretch)
        expected_df = size * (1 - (1 - 1 / size) ** cf)
        return (cf + 1) / (df * (tfn + 1)) * tfn * math.log2((size + 1) / (expected_df + 0.5))

    def score(key):
        held = [term for term in asked if key in postings[term]]
        if name == "bim":
            dfs = [len(postings[term]) for term in held]
            return math.fsum(math.log((collection.size - df + 0.5) / (df + 0.5)) for df in dfs)
        if name == "in_expb2":
            return math.fsum(asked[term] * divergence(term, key) for term in held)
        if name == "tfidf":
            document = smart_vector(parameter[:3], collection.counts[key], collection)
            wanted = smart_vector(parameter[4:], asked, collection)
            return math.fsum(document[term] * wanted[term] for term in held)
        return math.fsum(times * math.log(likelihood(term, key)) for term, times in asked.items())

    return {key: score(key) for key in {key for term in asked for key in postings[term]}}


@cache
def edit_distance(a, b):
    """With a swap of neighbours as one edit."""
    if not a or not b:
        return len(a + b)
    if a[0] == b[0]:
        return edit_distance(a[1:], b[1:])
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if len(a) > 1 and a[:2] == b[:2][::-1]:
        rests.append((a[2:], b[2:]))
    return 1 + min(edit_distance(*rest) for rest in rests)
