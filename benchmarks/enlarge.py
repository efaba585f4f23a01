"""Make a corpus several times the size of a given one, with no two passages alike.

The first copy is the corpus itself. In each later one, a passage is the start of one passage joined
to the end of another, with other partners and another cutting point each time. So common words keep
their frequencies, though a passage is less often about one thing.

The vocabulary follows Heaps' law: c copies have V * c ** beta words, where V is the corpus's own
number, and beta is the share of them that occur only once (the Good-Turing estimate of the rate of
new words). Each copy gets its new words by giving a prefix of its own to that many of those.
"""

import argparse
import random
from collections import Counter
from pathlib import Path
from string import ascii_lowercase

# Lower-cases letters and blanks out punctuation, leaving every byte in its place.
WORDS_ONLY = bytes(
    byte if byte >= 128 else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)


def lone_words(texts):
    """The size of the vocabulary, and the (passage, offset) of each word that occurs once."""
    counts = Counter()
    for text in texts:
        counts.update(text.translate(WORDS_ONLY).split())
    lone = {word for word, count in counts.items() if count == 1}
    places = []
    for number, text in enumerate(texts):
        padded = b" %b " % text.translate(WORDS_ONLY)
        places += [(number, padded.index(b" %b " % w)) for w in lone.intersection(padded.split())]
    return len(counts), sorted(places)


def with_prefix(texts, places, prefix):
    texts = list(texts)
    for number, offset in sorted(places, reverse=True):
        texts[number] = texts[number][:offset] + prefix + texts[number][offset:]
    return texts


def spliced(texts, share, shift):
    """The first `share` of each text, to the end of a word, then the rest of a later text."""
    cuts = [(text + b" ").index(b" ", int(share * len(text))) for text in texts]
    for number, text in enumerate(texts):
        other = (number + shift) % len(texts)
        yield text[: cuts[number]] + texts[other][cuts[other] :]


def passages(texts, times):
    vocabulary, places = lone_words(texts)
    beta, rng = len(places) / vocabulary, random.Random(0)
    print(f"{vocabulary:,} words, growing with beta {beta:.2f} to {vocabulary * times**beta:,.0f}")
    yield from texts
    for copy in range(1, times):
        new_words = round(vocabulary * ((copy + 1) ** beta - copy**beta))
        prefix = f"q{ascii_lowercase[copy]}".encode()
        respelled = with_prefix(texts, rng.sample(places, new_words), prefix)
        yield from spliced(respelled, copy / times, copy * len(texts) // times)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="a file of id<TAB>text lines")
    parser.add_argument("output", type=Path)
    parser.add_argument("--times", type=int, choices=range(2, 27), default=10, metavar="2..26")
    options = parser.parse_args()
    with options.corpus.open("rb") as lines:
        texts = [line.rstrip(b"\r\n").split(b"\t")[1] for line in lines]
    written = set()
    with options.output.open("wb", buffering=1 << 20) as output:
        for text in passages(texts, options.times):
            if (fingerprint := hash(text)) not in written:
                written.add(fingerprint)
                output.write(b"%d\t%b\n" % (len(written), text))
    print(f"{len(written):,} passages")


if __name__ == "__main__":
    main()
