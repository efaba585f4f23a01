"""Text, Markdown and HTML files."""

import re
from collections.abc import Iterator

from pgir.extras import require
from pgir.loading.formats import files
from pgir.loading.formats.files import LONGEST_DOCUMENT, File
from pgir.loading.formats.records import Reading, Record

_HEADING = re.compile(r"(?m)\A\s*(?:---\n(?s:.*?)\n---\n\s*)?(?:# +(.+)|(.+)\n=+$)")
_FRONT_MATTER_TITLE = re.compile(r"\A---\n(?:(?!---).*\n)*?title: *(.+)")
_BLOCKS = (
    "address,article,aside,blockquote,br,caption,dd,div,dt,figcaption,footer,h1,h2,h3,h4,h5,h6,"
    "header,hr,li,main,nav,option,p,pre,section,summary,td,th"
)


def read_page(file: File, reading: Reading) -> Iterator[Record]:
    """The whole file as one document, keyed by its path."""
    title, text = "", files.whole_text(file, reading.encoding, LONGEST_DOCUMENT)
    if reading.file_type == "html" or file.suffix in (".html", ".htm", ".xhtml"):
        title, text = _from_html(text)
    elif file.suffix in (".md", ".markdown"):
        found = _FRONT_MATTER_TITLE.match(text[:2000]) or _HEADING.match(text[:2000])
        title = found[found.lastindex or 0].strip("\"' ") if found else ""
    values = {"id": str(file.unpacked_path), "title": title, "text": text.strip()}
    yield values, f"{file.name}, line", 1, len(text)


def read_lines(file: File, reading: Reading) -> Iterator[Record]:
    """Each line that is not blank as a document."""
    for number, line in enumerate(files.lines(file, reading.encoding), 1):
        if line.strip() and number > (reading.skip_lines or 0):
            yield {"text": line.strip()}, f"{file.name}, line", number, len(line)


def _from_html(markup: str) -> tuple[str, str]:
    require("html")
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(["script", "style", "template", "noscript"])
    heading = page.css_first("head > title") or page.css_first("h1")
    title = " ".join(heading.text().split()) if heading else ""
    # Blocks part words, but <b> in the middle of one does not.
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = (" ".join(line.split()) for line in (page.body.text() if page.body else "").split("\n"))
    return title, "\n".join(filter(None, lines))
