"""What people type when they look for one entry of a catalogue: ten kinds of query.

Each kind takes the words of the title, the maker's surname and a random generator. It gives the
query, or None if the entry does not lend itself to it.
"""

import re
from typing import NamedTuple

EXTRA_WORDS = ["paperback", "cheap", "buy", "review", "used", "edition", "online", "original"]
WRONG_WORDS = ["house", "night", "secret", "little", "world", "last", "story", "dark", "great"]
SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}


class Entry(NamedTuple):
    id: int
    title: str
    maker: str

    @property
    def words(self):
        """Of the title, without its subtitle or series."""
        return words_of(re.split(r": | \(", self.title)[0])

    @property
    def surname(self):
        """Of the first maker."""
        names = [name for name in words_of(self.maker.split(",")[0]) if name not in SUFFIXES]
        return names[-1] if names else ""


def words_of(text):
    return re.findall(r"\w+(?:['’]\w+)*", text.lower())


def misspell(word, rng):
    """A letter after the first is left out, doubled, replaced, or swapped with the next."""
    while True:
        at = rng.randrange(1, len(word))
        start, rest = word[:at], word[at:]
        # Letters near it in Unicode are of the same script.
        other = chr(ord(rest[0]) + rng.choice([-3, -2, -1, 1, 2, 3]))
        ends = [rest[1:], rest[0] + rest, other + rest[1:], rest[:2][::-1] + rest[2:]]
        wrong = start + rng.choice(ends)
        if wrong != word and wrong.isalpha():
            return wrong


def _change_one(words, least, change, rng):
    """The words with one changed, which has at least so many letters."""
    places = [at for at, word in enumerate(words) if len(word) >= least and word.isalpha()]
    if not places:
        return None
    at = rng.choice(places)
    return " ".join([*words[:at], change(words[at], rng), *words[at + 1 :]])


def title(words, surname, rng):
    return " ".join(words)


def start(words, surname, rng):
    text = " ".join(words)
    return text[: round(0.7 * len(text))].strip() if len(text) >= 8 else None


def typo(words, surname, rng):
    return _change_one(words, 5, misspell, rng)


def unfinished_typo(words, surname, rng):
    if len(words[-1]) < 4:
        return None
    return typo([*words[:-1], words[-1][:-2]], surname, rng)


def with_surname(words, surname, rng):
    return " ".join([*words, surname]) if surname else None


def misspelt_surname(words, surname, rng):
    wrong = typo([surname], surname, rng)
    return wrong and f"{wrong} {max(words, key=len)}"


def extra_word(words, surname, rng):
    return " ".join([*words, rng.choice(EXTRA_WORDS)])


def wrong_word(words, surname, rng):
    others = [word for word in WRONG_WORDS if word not in words]
    return _change_one(words, 1, lambda *_: rng.choice(others), rng) if len(words) >= 3 else None


def joined(words, surname, rng):
    places = [at for at in range(len(words) - 1) if (words[at] + words[at + 1]).isalpha()]
    if not places:
        return None
    at = rng.choice(places)
    return " ".join([*words[:at], words[at] + words[at + 1], *words[at + 2 :]])


def split(words, surname, rng):
    def in_two(word, rng):
        at = rng.randrange(3, len(word) - 2)
        return f"{word[:at]} {word[at:]}"

    return _change_one(words, 8, in_two, rng)


KINDS = {
    title: "The title, without its subtitle or series",
    start: "Its first 70%",
    typo: "It, with a typo",
    unfinished_typo: "A typo, and two letters still to come",
    with_surname: "It, and the maker's surname",
    misspelt_surname: "A misspelt surname, and one word of it",
    extra_word: "A word too many, such as `paperback`",
    wrong_word: "One of three words or more wrong",
    joined: "Two words run together",
    split: "A long word split in two",
}


def is_wanted(kind, wanted, found):
    """Entries with the same title are equally right, unless the query names the maker."""
    names_maker = kind in [with_surname, misspelt_surname]
    return found.words == wanted.words and (
        not names_maker or wanted.surname in words_of(found.maker)
    )
