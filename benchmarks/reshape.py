"""Make a corpus of another shape from a given one: in Cyrillic letters, or of long documents."""

import argparse
from pathlib import Path

import harness
from queries import in_cyrillic


def joined(texts, length):
    """Documents of this many words. What is left over at the end is dropped."""
    words = []
    for text in texts:
        words += text.split()
        while len(words) >= length:
            yield " ".join(words[:length])
            del words[:length]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="a file of id<TAB>text lines")
    add("output", type=Path)
    add("--cyrillic", action="store_true", help="write a Cyrillic letter for each Latin one")
    add("--words", type=int, help="join the passages into documents of this many words")
    options = parser.parse_args()
    texts = harness.passages(options.corpus)
    if options.words:
        texts = joined(texts, options.words)
    if options.cyrillic:
        texts = map(in_cyrillic, texts)
    with options.output.open("w", encoding="utf-8") as output:
        output.writelines(f"{key}\t{text}\n" for key, text in enumerate(texts, 1))


if __name__ == "__main__":
    main()
