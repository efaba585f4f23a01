"""Cutting a text into passages of a number of words."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from pgir.extras import require
from pgir.loading.formats.records import Section, SectionedText

# Chinese and Japanese put no spaces between words, so each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
# The splitter's time grows with the square of a line's length.
_WORDS_AT_ONCE = 50_000


def cut(text: Any, length: int, overlap: int) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each passage, and the columns that say where it stands in a file."""
    if not isinstance(text, SectionedText):
        parts = _windows(text, length, overlap) if isinstance(text, str) else [text]
        yield from ((part, {}) for part in parts)
        return
    require("documents")
    from semantic_text_splitter import TextSplitter

    # It cuts between paragraphs where it can, so that an edit changes few passages.
    splitter = TextSplitter.from_callback(lambda part: len(_WORD.findall(part)), length, overlap)
    for section, heading in list(_with_headings(text.sections)) or [(Section(""), None)]:
        for stretch in _windows(section.text, max(length, _WORDS_AT_ONCE), 0):
            for passage in splitter.chunks(stretch) or [""]:
                yield passage, {"heading": heading, "page": section.page}


def _with_headings(sections: list[Section]) -> Iterator[tuple[Section, str | None]]:
    """Those with text, each with the path of its headings, such as "Care > Feeding"."""
    path: list[Section] = []
    for section, following in pairwise([*sections, Section("")]):
        if section.level:
            path = [above for above in path if above.level < section.level] + [section]
        # A heading that stands right above a deeper one is in that one's path.
        is_bare = re.findall(r"\w+", section.text) == re.findall(r"\w+", section.heading)
        if section.text.strip() and not (is_bare and following.level > section.level):
            yield section, " > ".join(above.heading for above in path if above.heading) or None


def _windows(text: str, length: int, overlap: int) -> Iterator[str]:
    words = (word.span() for word in _WORD.finditer(text))
    window = list(islice(words, length))
    yield text[window[0][0] : window[-1][1]] if window else ""
    while more := list(islice(words, length - overlap)):
        window = window[length - overlap :] + more
        yield text[window[0][0] : window[-1][1]]
