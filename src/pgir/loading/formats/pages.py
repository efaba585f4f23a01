"""Text, Markdown, HTML, PDF and Word files, each as a title and sections under headings."""

import re
import threading
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

from pgir.errors import InputError
from pgir.extras import require
from pgir.loading.formats import files
from pgir.loading.formats.files import LONGEST_DOCUMENT, File
from pgir.loading.formats.records import Reading, Record, Section, SectionedText

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n(?=\s*(#.*\s*)*[\w-]+ *[:=])(?s:.*?)\n\1 *$", re.M)
_TITLE_IN_FRONT_MATTER = re.compile(r"""^title *[:=] *(["']?)([^>|\s].*?)\1 *$""", re.M)
_BLOCKS = (
    "address,article,aside,blockquote,br,caption,dd,div,dt,figcaption,footer,h1,h2,h3,h4,h5,h6,"
    "header,hr,li,main,nav,option,p,pre,section,summary,td,th"
)
_WORD_STYLES = "p.Title => p.title:fresh\np[style-name='Title'] => p.title:fresh"
# Unicode reserves these for a program's own marks.
_BLOCK_MARK, _HEADING_MARK = "\ufdd0", "\ufdd1"
# PDFium is not safe in two threads at once, and asynchronous loads run in threads.
_PDFIUM = threading.Lock()


_Content: TypeAlias = tuple[str, list[Section]]


def read_page(file: File, reading: Reading) -> Iterator[Record]:
    """The whole file as one document, keyed by its path. A blank file has none."""
    read = READERS.get(".html" if reading.file_type == "html" else file.suffix, _from_text)
    title, parts = read(file, reading)
    title = title or next((p.heading for p in parts if p.level == 1 and not p.page), "")
    text = SectionedText("\n".join(part.text for part in parts).strip())
    if len(text) > LONGEST_DOCUMENT:
        raise files.too_long(file.name)
    if re.search("[\0\ud800-\udfff]", file.key + title + text):
        raise InputError(f"{file.name}: its name or text is not valid Unicode, or has a NUL")
    text.sections = parts
    if not (text or title):
        reading.notes.append(f"Skipped {file.name}, which has no text.")
        return
    values = {"id": file.key, "title": title, "text": text}
    yield values, f"{file.name}, line", 1, len(text)


def _from_text(file: File, reading: Reading) -> _Content:
    return "", [Section(files.whole_text(file, reading.encoding))]


def _from_markdown(file: File, reading: Reading) -> _Content:
    require("documents")
    from markdown_it import MarkdownIt

    text, title = files.whole_text(file, reading.encoding), None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE_IN_FRONT_MATTER.search(front[0])
    tokens, lines, starts = MarkdownIt().parse(text), text.split("\n"), [(0, 0, "")]
    for opening, inner in pairwise(tokens):
        if opening.type == "heading_open" and opening.map:
            words = (each.content for each in inner.children or () if each.type != "html_inline")
            starts.append((opening.map[0], int(opening.tag[1]), " ".join("".join(words).split())))
    parts = [
        Section("\n".join(lines[start:end]), level, heading)
        for (start, level, heading), (end, _, _) in pairwise([*starts, (len(lines), 0, "")])
        if start < end
    ]
    return title[2] if title else "", parts


def _from_html(file: File, reading: Reading) -> _Content:
    require("html")
    # Given bytes, the parser follows the page's own declaration of its encoding.
    encoding = reading.encoding
    markup = files.whole_text(file, encoding) if encoding else files.whole_bytes(file)
    title, parts = _from_markup(markup)
    if any("\ufffd" in part.text for part in parts):
        reading.notes.append(f"{file.name} has characters that cannot be read. Try --encoding.")
    return title, parts


def _from_word(file: File, reading: Reading) -> _Content:
    require("documents")
    import mammoth

    with file.open() as stored:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stored).infolist())
        files.refuse_a_bomb(file.name, file.size, unpacked)
        try:
            converted = mammoth.convert_to_html(
                stored, style_map=_WORD_STYLES, convert_image=lambda _: []
            )
        except Exception as error:  # mammoth has no exception of its own
            raise InputError(f"{file.name}: not a readable Word file ({error})") from None
    return _from_markup(converted.value, title_selector="p.title")


def _from_markup(markup: str | bytes, title_selector: str = "head > title") -> _Content:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup, encoding=True)
    page.strip_tags(["script", "style", "template", "noscript"])
    title = page.css_first(title_selector)
    named = " ".join(title.text().split()) if title else ""
    for listing in page.css("pre:not(pre pre)"):
        listing.replace_with(_BLOCK_MARK + listing.text().replace("\n", _BLOCK_MARK) + _BLOCK_MARK)
    # Blocks part words, but <b> in the middle of one does not.
    for block in page.css(_BLOCKS):
        block.insert_before(_BLOCK_MARK)
        block.insert_after(_BLOCK_MARK)
    starts = [(0, "")]
    for heading in page.css("body :is(h1,h2,h3,h4,h5,h6)"):
        heading.insert_before(_HEADING_MARK)
        # Manuals end a heading with a link to itself.
        name = _lines_of(heading.text()).replace("\n", " ").rstrip("¶ ")
        starts.append((int(str(heading.tag)[1]), name))
    texts = (page.body.text() if page.body else "").split(_HEADING_MARK)
    return named, [Section(_lines_of(t), *start) for t, start in zip(texts, starts, strict=False)]


def _from_pdf(file: File, reading: Reading) -> _Content:
    require("documents")
    import pypdfium2

    parts: list[Section] = []
    bookmarks = defaultdict(list)
    try:
        with _PDFIUM, pypdfium2.PdfDocument(files.whole_bytes(file)) as pdf:
            title = pdf.get_metadata_value("Title").strip("\0 ")
            for mark in filter(lambda mark: mark.get_dest(), pdf.get_toc()):
                name = " ".join(mark.get_title().replace("\0", "").split())
                bookmarks[mark.get_dest().get_index()].append((mark.level + 1, name))
            for at, page in enumerate(pdf):
                # PDFium puts U+FFFE where a hyphen broke a word at the end of a line.
                text = re.sub("[\0\r\ufffe]", "", page.get_textpage().get_text_range())
                parts += _cut_at_bookmarks(text, at + 1, bookmarks[at])
                page.close()
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        raise InputError(f"{file.name}: not a readable PDF ({error})") from None
    if not any(part.text.strip() for part in parts):
        raise InputError(f"{file.name} is a PDF with no text", "Run OCR on a scan first.")
    return title, parts


def _cut_at_bookmarks(text: str, page: int, marks: list[tuple[int, str]]) -> Iterator[Section]:
    """A bookmark starts at the line that has its words, or else where the last one started."""
    start, searched, opening = 0, 0, (0, "")
    for level, name in marks:
        words = r"[\W_]*".join(re.findall(r"[^\W_]", name))
        line = re.compile(rf"(?im)^(\S+ ){{0,2}}?[^\w\n]{{0,3}}{words}[^\w\n]*$").search(
            text, searched
        )
        end, searched = line.span() if line else (start, searched)
        yield Section(text[start:end], *opening, page)
        start, opening = end, (level, name)
    yield Section(text[start:], *opening, page)


def _lines_of(text: str) -> str:
    return "\n".join(filter(None, (" ".join(block.split()) for block in text.split(_BLOCK_MARK))))


READERS = {
    **dict.fromkeys((".txt", ".text", ".rst"), _from_text),
    **dict.fromkeys((".md", ".markdown", ".mdx"), _from_markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _from_html),
    ".pdf": _from_pdf,
    ".docx": _from_word,
}
