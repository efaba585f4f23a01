"""JSON, TREC, SMART, folders, archives, standard input and ir_datasets."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import pandas
import pytest

import pgir
from pgir.evaluation import read_run

PETS = [{"id": "a", "text": "cat"}, {"id": "b", "text": "R&D dog"}]
JSONL = "".join(json.dumps(pet) + "\n" for pet in PETS)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def command(dsn, *arguments, stdin=None, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "pgir", "--dsn", dsn, "--format", "json", *arguments],
        input=stdin,
        capture_output=True,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_form_gives_the_same_documents(load):
    first, second = JSONL.splitlines()
    for name, content in [
        ("d.jsonl", "# exported today\n" + JSONL),
        ("d.json", JSONL),
        ("d.json", json.dumps(PETS, indent=2)),
        ("d.json", json.dumps({"count": 2, "data": PETS})),
        ("d.json", '{"a": "cat", "b": "R&D dog"}'),
        ("d.json", '{"a": {"text": "cat"}, "b": {"text": "R&D dog"}}'),
        ("d.json", pandas.DataFrame(PETS).to_json()),
        ("d.json", pandas.DataFrame(PETS).set_index("id").to_json()),
        ("d.json", pandas.DataFrame(PETS).to_json(orient="table", index=False)),
        ("d.jsonl.gz", gzip.compress(JSONL.encode())),
        ("d.zip", zipped({"x/1.jsonl": first, "x/2.jsonl": second, "x/README.md": "Pets"})),
        ("d.zip", zipped({"x/corpus.jsonl": JSONL, "x/queries.jsonl": JSONL})),
        ("d.all", ".I a\n.W\ncat\n.I b\n.W\nR&D\ndog\n"),
        (
            "ap880212",
            "<DOC><DOCNO> a </DOCNO><TEXT><P>cat</TEXT></DOC>\n"
            "<doc>\n<docno>b</docno><text>R&amp;D</text>\n<text>dog</text></doc>",
        ),
    ]:
        assert load(name, content) == PETS, content


def test_json_that_is_one_object(load):
    frame = pandas.DataFrame({"kind": ["cat", "dog", "eel"], "legs": [4, 4, 0]})
    assert load("d.json", frame.to_json()) == frame.assign(id=[1, 2, 3]).to_dict("records")
    for post in [{"title": "Cats", "body": "purr"}, {"subject": "On cats", "votes": 3}]:
        post["comments"] = [{"by": "Ann", "text": "Yes"}]
        assert load("d.json", json.dumps(post, indent=1)) == [{"id": 1, **post}]


def test_runs_of_three_columns_and_in_json(tmp_path):
    for text in [
        "1\tb\t2\n1\ta\t1\n2\tc\t1\n",
        "1 a 9.5\n1 b 3\n2 c 7\n",
        '{"1": {"b": 1, "a": 2.5}, "2": {"c": 0}}',
    ]:
        (tmp_path / "run").write_text(text)
        assert read_run(tmp_path / "run").rankings() == {"1": ["a", "b"], "2": ["c"]}
    (tmp_path / "run").write_text("1 a 9\n1 b 3\n")
    with pytest.raises(pgir.InputError, match="a rank or a score"):
        read_run(tmp_path / "run")


def test_a_folder_of_pages_and_its_archive(load, tmp_path, caplog):
    files = {
        "site/a.md": "# Cats\n\nThey purr.\n",
        "site/sub/b.html": "<title>Dogs</title><script>x</script><p>They <b>b</b>ark<p>R&amp;D",
        "site/sub/c.txt": "Eels swim.",
        "site/.hidden.txt": "secret",
        "site/logo.png": "\0",
    }
    expected = [
        {"id": "a.md", "title": "Cats", "text": "# Cats\n\nThey purr."},
        {"id": "sub/b.html", "title": "Dogs", "text": "They bark\nR&D"},
        {"id": "sub/c.txt", "title": "", "text": "Eels swim."},
    ]
    assert load("site.zip", zipped(files)) == expected
    zipfile.ZipFile(tmp_path / "site.zip").extractall(tmp_path)
    assert load("site") == expected
    assert "logo.png" in caplog.text
    (tmp_path / "site" / "more.csv").write_text("text\ncat\n")
    with pytest.raises(pgir.InputError, match="--type"):
        load("site")


def test_a_fault_is_named_and_changes_nothing(load, rows):
    load("d.jsonl", JSONL)
    many = "".join(f"{n}\tcat {n}\n" for n in range(9000)).encode()
    for name, content, message in [
        ("d.csv", 'id,text\n1,"a\nb"\n1,c\n', r'd.csv, line 4: the key "1" .*d.csv, line 2'),
        ("d.csv", "id,text\n1,a\n ,b\n", 'd.csv, line 3: the key "id" is missing'),
        ("d.csv", "id,text\n1,a\n2,\0\n", "d.csv, line 3: found a NUL"),
        ("d.csv", 'id,text\n1,a\n2,"b\n3,c\n', "d.csv, line 3: broken quoting"),
        ("d.csv", "id,text\n1,a\n2,b, c\n", "d.csv, line 3: expected 2 column"),
        ("d.json", '[{"id": 1, "text": "a"},\n{"id": 2}', "d.json, line 2: invalid JSON"),
        ("d.trec", "<DOC><DOCNO>1</DOCNO></DOC>\n<DOC>\n", "d.trec, line 2: .*not closed"),
        ("d.tsv.gz", gzip.compress(many)[:-2000], r"d.tsv.gz, line 8\d\d\d: .*cut short"),
        ("d.zip", zipped({"d.tsv": many})[:-30], "d.zip: .*cut short"),
        ("d.zip", zipped({"1.jsonl": JSONL, "2.jsonl": JSONL}), "2.jsonl, line .*1.jsonl, line"),
        ("d.xlsx", "id,text\n", "d.xlsx: not a readable workbook"),
        ("d.parquet", "id,text\n", "d.parquet: not a readable"),
        ("d.tsv.gz", gzip.compress(b"a" * 20_000_000), "200 times its size"),
        ("d.zip", zipped({"d.tsv": b"a" * 20_000_000}), "200 times its size"),
    ]:
        for options in ({}, {"append": True}):
            with pytest.raises(pgir.InputError, match=message):
                load(name, content, **options)
            assert rows() == PETS


def test_standard_input_list_and_drop(dsn, rows):
    command(dsn, "load", "docs", "-", stdin=gzip.compress(b"id;text\na;cat\nb;R&D dog\n"))
    assert rows() == PETS
    assert [(index["name"], index["documents"]) for index in command(dsn, "list")] == [("docs", 2)]
    assert command(dsn, "drop", "docs") == {"name": "docs", "table_dropped": True}


def test_a_local_copy_in_ir_datasets(dsn, tmp_path):
    files = {
        "scifact/corpus.jsonl": "\n".join(
            json.dumps({"_id": pet["id"], "title": "", "text": pet["text"]}) for pet in PETS
        ),
        "scifact/queries.jsonl": '{"_id": "1", "text": "dog"}',
        "scifact/qrels/test.tsv": "query-id\tcorpus-id\tscore\n1\ta\t1\n1\tb\t1\n",
    }
    (tmp_path / "beir/scifact").mkdir(parents=True)
    (tmp_path / "beir/scifact/source.zip").write_bytes(zipped(files))
    name, home = "irds:beir/scifact/test", {"IR_DATASETS_HOME": str(tmp_path)}
    loaded = command(dsn, "load", "docs", name, **home)
    assert (loaded["documents"], loaded["fields"]) == (2, ["title", "text"])
    options = ["--queries", name, "--qrels", name, "-m", "R@10"]
    assert command(dsn, "eval", "docs", *options, **home) == {"bm25": {"R@10": 0.5}}


def test_cranfield_is_the_same_in_three_forms(client, db, shared_data):
    folder = shared_data / "cranfield"
    forms = {"beir": "", "trec": "trec/cran.all.1400.xml", "smart": "smart/cran.all.1400"}
    tables, scores = [], []
    for name, path in forms.items():
        index = client.load(name, folder / path, fields=["title", "text"])
        tables.append(db.execute(f"SELECT id, title, text FROM {name} ORDER BY id").fetchall())
        scores.append(index.evaluate(folder, folder, metrics=["nDCG@10"], depth=10)["bm25"])
    assert len(tables[0]) == 1400
    assert (tables[0], scores[0]) == (tables[2], scores[2])
    # In three documents the TREC file itself has other text: stray SMART markers left in <text>.
    pairs = zip(tables[0], tables[1], strict=True)
    differing = {beir: trec for beir, trec in pairs if beir != trec}
    assert [id for id, *_ in differing] == ["240", "576", "578"]
    assert all(" .A " in text or " .W " in text for *_, text in differing.values())
    corrections = [{"id": id, "text": text} for id, _, text in differing]
    index = client.load("trec", corrections, append=True)
    assert index.evaluate(folder, folder, metrics=["nDCG@10"], depth=10)["bm25"] == scores[0]
