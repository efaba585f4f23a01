"""The SQL in the manual runs as written."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_the_sql_examples_run_and_their_queries_return_rows(db):
    for page in ["sql", "analyzers", "ranking", "queries", "search-page", "production"]:
        text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
        examples = re.findall(r"```sql\n(.*?)```", text, re.DOTALL)
        assert examples
        for example in examples:
            for result in db.execute(example).results():
                assert result.description is None or result.fetchall(), example


def test_the_readmes_examples_run(db, dsn, monkeypatch, capsys):
    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    sql, python = (
        re.search(f"```{kind}\n(.*?)```", readme, re.DOTALL)[1] for kind in ["sql", "python"]
    )
    assert [title for title, _ in db.execute(sql).set_result(-1)] == ["Vitamin D", "Iron"]
    monkeypatch.setenv("PGIR_DSN", dsn)
    exec(python)
    assert capsys.readouterr().out.splitlines()[0].endswith("Cats purr.")
