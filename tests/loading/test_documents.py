"""Markdown, text, HTML, PDF and Word files, cut into passages that say where they stand."""

import pytest
from loading.samples import pdf, word

import pgir

MARKDOWN = """---
title: "Keeping cats"
owner: hidden
---
Read this first.

# Care

## *Feeding*

Twice a day.

```sh
# not a heading
```

Sleep
-----
Often.
"""
HTML = """<meta charset="windows-1252"><title>Keeping cats</title><p>Read this
first.<section><h1>Care<a href="#c">¶</a></h1><h2><i>Feeding</i></h2><p>Twice à day.</section>
<h2>Sleep</h2><pre>Often.
Long.</pre>"""
WORD = [
    ("Title", "Keeping cats"),
    ("Heading1", "Care"),
    ("Heading2", "Feeding"),
    ("Normal", "Twice a day."),
    ("Heading2", "Sleep"),
    ("Normal", "Often."),
]


def test_a_passage_stands_under_one_heading_and_on_one_page(client, db, tmp_path, caplog):
    pages = [["Read this first.", "1 Feeding", "Twice a day."], ["And water.", "2 Sleep", "Often."]]
    for name, content in {
        "a.md": MARKDOWN.replace("\n", "\r\n").encode("utf-8-sig"),
        "b.html": HTML.encode("cp1252"),
        "c.docx": word(WORD),
        "d.pdf": pdf(pages, [("Feeding", 1), ("Sleep", 2)]),
        "e.txt": "# Plain text".encode("utf-16"),
        "prices.csv": b"text\ncat\n",
    }.items():
        (tmp_path / name).write_bytes(content)
    index = client.load("docs", tmp_path, passages=50)
    assert db.execute("SELECT id, heading, page, text FROM docs ORDER BY id").fetchall() == [
        ("a.md#1", None, None, "Read this first."),
        ("a.md#2", "Care > Feeding", None, MARKDOWN[MARKDOWN.index("## ") :].split("\n\nSleep")[0]),
        ("a.md#3", "Care > Sleep", None, "Sleep\n-----\nOften."),
        ("b.html#1", None, None, "Read this first."),
        ("b.html#2", "Care > Feeding", None, "Feeding\nTwice à day."),
        ("b.html#3", "Care > Sleep", None, "Sleep\nOften.\nLong."),
        ("c.docx#1", None, None, "Keeping cats"),
        ("c.docx#2", "Care > Feeding", None, "Feeding\nTwice a day."),
        ("c.docx#3", "Care > Sleep", None, "Sleep\nOften."),
        ("d.pdf#1", None, 1, "Read this first."),
        ("d.pdf#2", "Feeding", 1, "1 Feeding\nTwice a day."),
        ("d.pdf#3", "Feeding", 2, "And water."),
        ("d.pdf#4", "Sleep", 2, "2 Sleep\nOften."),
        ("e.txt#1", None, None, "# Plain text"),
    ]
    titles = db.execute("SELECT title FROM docs WHERE passage_number = 1 ORDER BY id").fetchall()
    assert titles == [("Keeping cats",)] * 3 + [("",)] * 2
    assert (index.fields, index.matches("hidden")) == (["title", "heading", "text"], [])
    assert "prices.csv" in caplog.text


def test_a_long_section_is_cut_between_paragraphs(load, db):
    found = load("a.md", "one two three\n\nfour five\n\nsix\n\n猫狗鱼鸟马", passages=4, overlap=0)
    texts = ["one two three", "four five\n\nsix", "猫狗鱼鸟", "马"]
    assert [row["text"] for row in found] == texts
    kind = db.execute("SELECT pg_typeof(page)::text FROM docs LIMIT 1").fetchone()
    assert kind == ("bigint",)


def test_a_lone_file_that_cannot_be_read_is_an_error(load):
    for name, content, message in [
        ("a.pdf", pdf([[]]), "a.pdf is a PDF with no text"),
        ("a.pdf", b"%PDF-1.4 cut", "a.pdf: not a readable PDF"),
        ("a.docx", word(WORD)[:-40], "a.docx: the file is cut short"),
        ("a.docx", word([("Normal", "<")]), "a.docx: not a readable Word file"),
        ("a.md", " \n", "no documents"),
    ]:
        with pytest.raises(pgir.InputError, match=message):
            load(name, content)
