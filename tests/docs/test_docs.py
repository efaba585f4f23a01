"""Every example in the manual runs, and prints what the manual shows."""

import re
from functools import partial

import pytest
from docs.pages import PAGES, ROOT, examples, shows
from docs.reader import run_js, run_python, run_sh, run_sql


def follow(page, runners):
    for example in examples(page):
        assert example.language in runners, f"{example.place} must be sql, python, js, sh or text"
        if example.excerpt:
            file, lines = example.excerpt
            assert shows(lines, file.read_text()), f"{example.place} is not in {file}"
            continue
        try:
            output = runners[example.language](example.code)
        except Exception as error:
            raise AssertionError(f"{example.place} fails: {error}") from error
        assert shows(example.shown, output), f"{example.place} prints:\n{output}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_a_newcomer_can_follow(page, start_afresh, clone, monkeypatch, request):
    folder = page.parent.relative_to(ROOT)
    monkeypatch.chdir(clone / folder if "examples" in folder.parts else clone)
    if any(re.search(r"vector|embed\b", example.code) for example in examples(page)):
        request.getfixturevalue("pgvector")  # skips on a PostgreSQL without it
    with start_afresh(install=page.name != "install.md") as db:
        runners = {
            "sql": partial(run_sql, db),
            "python": partial(run_python, {}),
            "js": run_js,
            "sh": partial(run_sh, monkeypatch.setenv),
        }
        follow(page, runners)


def test_the_sql_of_searching_needs_no_superuser(db):
    pages = ["sql", "analyzers", "ranking", "queries", "words", "search-page", "production"]
    found = {e.place: e for page in pages for e in examples(ROOT / "docs" / f"{page}.md")}
    outputs = [run_sql(db, example.code) for example in found.values() if example.language == "sql"]
    assert len(outputs) >= len(pages)


def test_shown_output_must_be_whole_lines_of_the_real_output():
    output = "a | b\n1 | 0.5678\n2 | 0.25"
    assert shows(" a | b\n---+---\n 1 | 0.56…\n", output)
    assert not any(shows(shown, output) for shown in ["1 | 0.56", "a | b\n2 | 0.25", "3 | …"])
