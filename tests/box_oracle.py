"""A search box by its stated rule, sharing nothing with the SQL, to check the SQL against.

Words are runs of letters that the analyzer leaves as they are, with some stop words among them.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from oracle import Collection, edit_distance, ranking

AS_TYPED, UNFINISHED, GUESSED, STOP_WORD = 1, 0.8, 0.6, 0.5
POINTS, FOR_THE_SPELLING = 6, 4
ENOUGH_ROWS, ROWS_FOR_A_QUESTION, SCORING_GUESSES = 10, 100, 10


@dataclass(frozen=True)
class Way:
    """One way for a row to have a word: as any of `phrases`. `terms` give the BM25."""

    credit: float
    phrases: frozenset
    terms: tuple = ()
    is_guess: bool = False


def any_of(words):
    return frozenset((word,) for word in words)


def places(way, tokens):
    """(place, piece) wherever a field has a word in this way."""
    return [
        (at + piece, piece)
        for at in range(len(tokens))
        for size in (1, 2)
        if at + size <= len(tokens) and tuple(tokens[at : at + size]) in way.phrases
        for piece in range(size)
    ]


class Shelf:
    """Rows as {id: (field, ...)}."""

    def __init__(self, rows, weights, stop_words=()):
        self.stop_words = set(stop_words)
        self.rows = {key: [field.split() for field in fields] for key, fields in rows.items()}
        unstopped = {
            key: tuple(" ".join(w for w in field if w not in self.stop_words) for field in row)
            for key, row in self.rows.items()
        }
        self.collection = Collection(unstopped, weights)
        self.tfs = defaultdict(dict, self.collection.postings)
        for key, row in self.rows.items():
            for word in self.stop_words & {w for field in row for w in field}:
                self.tfs[word][key] = 1
        self.vocabulary = {word: sum(tfs.values()) for word, tfs in self.tfs.items()}  # counts

    def starting(self, letters):
        return {word for word in self.vocabulary if word.startswith(letters)}

    def commonest(self, words, count):
        ordered = sorted(words - self.stop_words, key=lambda word: (-count(word), word))
        return tuple(ordered[:SCORING_GUESSES])

    def completions(self, credit, letters):
        """All of them match, and those in most rows score."""
        words = self.starting(letters)
        scoring = self.commonest(words, lambda word: len(self.tfs[word]))
        return Way(credit, any_of(words), scoring, is_guess=True)

    def bm25(self, term, key, rarity_of):
        collection, df, tf = self.collection, len(self.tfs[rarity_of]), self.tfs[term].get(key, 0)
        idf = math.log(1 + (collection.size - df + 0.5) / (df + 0.5))
        length = collection.lengths[key] / (collection.tokens / collection.size)
        return idf * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * length))


class Box:
    """What a text finds: `reading` is 1, 2 or 3, and `scores` has every match."""

    def __init__(self, shelf, text, mode, allowed=None):
        self.shelf, self.words, self.is_instant = shelf, text.split(), mode == "instant"
        self.allowed = [key for key in shelf.rows if allowed is None or key in allowed]
        self.unfinished = len(self.words) - 1 if self.is_instant and text[-1] != " " else None
        only_stop_words = shelf.stop_words.issuperset(self.words)
        self.optional = set() if only_stop_words else shelf.stop_words
        self.required = [
            n
            for n, word in enumerate(self.words)
            if word not in self.optional and (word not in self.words[:n] or n == self.unfinished)
        ]
        self.has_many_words = len(self.required) > 5
        self.reading, self.ways, matches = self.strictest_reading()
        self.scores = {key: self.bm25(key) for key in matches}
        collection = shelf.collection
        leaders = max(20, min(100, 1000 * collection.size // collection.tokens))
        is_question = self.reading == 3 and self.has_many_words
        for key, _ in ranking(self.scores)[: 0 if is_question else leaders]:
            self.scores[key] += self.bonus(key)

    def strictest_reading(self):
        everything, numbers = len(self.required), range(len(self.words))
        typed = [list(self.ways_as_typed(n)) for n in numbers]
        if matches := self.having(typed, everything):
            return 1, typed, matches

        unknown = [n for n in self.required if self.is_unknown(n)]
        guessed = [list(ways) for ways in typed]
        for n in unknown if self.has_many_words else self.required:
            guessed[n] += self.guesses(n, is_bold=n in unknown)
        if matches := self.having(guessed, everything):
            return 2, guessed, matches

        for n in self.required:
            if n in unknown or n == self.unfinished:
                typed[n] += self.guesses(n, is_bold=True)
        enough = ENOUGH_ROWS
        if self.has_many_words:
            enough = ROWS_FOR_A_QUESTION
            typed = [[way for way in ways if way.credit != STOP_WORD] for ways in typed]
        for needed in range(everything, 0, -1):
            if len(matches := self.having(typed, needed)) >= enough:
                break
        return 3, typed, matches

    def is_unknown(self, n):
        shelf, word = self.shelf, self.words[n]
        is_a_start = n == self.unfinished and shelf.starting(word) - shelf.stop_words
        return word not in shelf.vocabulary and not is_a_start

    def ways_as_typed(self, n):
        shelf, words, word = self.shelf, self.words, self.words[n]
        credit = STOP_WORD if word in self.optional else AS_TYPED
        is_repeat = word in words[:n] and n != self.unfinished
        yield Way(credit, any_of([word]), () if is_repeat else (word,))

        for first in (n - 1, n):
            if first < 0 or first + 1 == len(words):
                continue
            joined = words[first] + words[first + 1]
            if joined in shelf.vocabulary and joined not in shelf.stop_words:
                yield Way(AS_TYPED, any_of([joined]), (joined,))
            if first + 1 == self.unfinished in self.required and len(words[first]) > 2:
                yield Way(UNFINISHED, any_of(shelf.starting(joined) - shelf.stop_words))

        for cut in range(1, len(word) if n in self.required else 0):
            halves = word[:cut], word[cut:]
            is_plausible = min(map(len, halves)) >= 3 or word not in shelf.vocabulary
            if is_plausible and all(half in shelf.vocabulary for half in halves):
                longest = max(halves, key=lambda half: (half not in shelf.stop_words, len(half)))
                terms = () if word in shelf.vocabulary else (longest,)
                yield Way(AS_TYPED, frozenset([halves]), terms)

        if n == self.unfinished and n in self.required:
            yield shelf.completions(UNFINISHED, word)
        elif n == self.unfinished:
            yield Way(STOP_WORD, any_of(shelf.starting(word)))

    def guesses(self, n, is_bold):
        """A timid guess keeps the first letter. A bold one need not, and may be a word's start."""
        shelf, typed = self.shelf, self.words[n]
        typos = (len(typed) >= 4) + (len(typed) >= 9)
        is_unfinished = is_bold and n == self.unfinished
        is_alone = self.is_instant and self.required == [n] and len(typed) in (2, 3)

        def is_near(word):
            if typos and (is_bold or word[0] == typed[0]) and edit_distance(word, typed) <= typos:
                return True
            starts = (word[:size] for size in range(len(word) + 1))
            may_be_a_start = is_unfinished and typos or is_alone
            return may_be_a_start and any(edit_distance(start, typed) <= 1 for start in starts)

        starts = []
        if is_unfinished and len(typed) == 3 and not is_alone:
            starts = [typed[:2]]
        elif is_bold and len(typed) > 6:
            starts = [typed[:at] + typed[at + 1 :] for at in range(1, len(typed) - 1)]
        near = set(filter(is_near, shelf.vocabulary))
        far = set().union(*map(shelf.starting, starts)) - shelf.stop_words
        scoring = shelf.commonest(near, shelf.vocabulary.get)
        yield Way(GUESSED, any_of(near | far), scoring, is_guess=True)
        may_be_cut_short = len(typed) >= 4 or n < len(self.words) - 1
        if is_bold and (len(typed) <= 2 if is_unfinished else may_be_cut_short):
            way = shelf.completions(GUESSED, typed)
            is_bounded = len(typed) <= 2 and not is_unfinished
            yield replace(way, phrases=any_of(way.terms)) if is_bounded else way

    def having(self, ways, needed):
        def has(key, n):
            return any(places(way, field) for way in ways[n] for field in self.shelf.rows[key])

        return [key for key in self.allowed if sum(has(key, n) for n in self.required) >= needed]

    def bm25(self, key):
        """Each word counts in its best way. All are as rare as the first that a row has."""
        total = 0
        for ways in self.ways:
            held = [term for way in ways for term in way.terms if self.shelf.tfs[term]]
            shares = [
                way.credit * (1 - place * 1e-9) * self.shelf.bm25(term, key, held[0])
                for way in ways
                for place, term in enumerate(way.terms)
                if held
            ]
            total += max(shares, default=0)
        return total

    def bonus(self, key):
        """Points for each word, for words in their typed order, and for the best field."""
        credits, in_order, best_field = Counter(), set(), 0
        for field in self.shelf.rows[key]:
            hits = [
                (n, way, place, piece)
                for n, ways in enumerate(self.ways)
                for way in ways
                for place, piece in places(way, field)
            ]
            standing = {(n, place) for n, _, place, _ in hits}
            for n, way, place, _ in hits:
                is_typed = way is self.ways[n][0]
                is_as_written = is_typed or way.credit == AS_TYPED
                is_joined = n and not (is_typed or way.is_guess) and way in self.ways[n - 1]
                credit = POINTS * way.credit + FOR_THE_SPELLING * is_as_written
                credits[n] = max(credits[n], credit)
                if is_joined or standing & {(n - 1, place - 1), (n - 2, place - 2)}:
                    in_order.add(n)
            if hits:
                pieces = {(n, piece) for n, _, _, piece in hits}
                share = min(len({place for _, place in standing}), len(pieces)) / len(field)
                starts = (0, 0) in standing
                has_whole_word = any(way.credit != UNFINISHED for _, way, _, _ in hits)
                is_exact = starts and share == 1 and has_whole_word
                best_field = max(best_field, starts + share + is_exact)
        return credits.total() + POINTS * (len(in_order) + best_field)
