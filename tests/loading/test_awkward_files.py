"""Files that a first glance misreads: their headers, numbers, footers, bytes and fields."""

import json
import math
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

import pgir


def test_a_header_is_told_by_the_values_below_it(load):
    for content, names in [
        ("country,iso3,capital\nFrance,FRA,Paris\n", ["country", "iso3", "capital"]),
        ("country,iso3\nFrance,FRA\n", ["country", "iso3"]),
        ("gas,co2,x1\nair,0.04,7\n", ["gas", "co2", "x1"]),
        ("country,2019,2020\nFrance,1.5,12\n", ["country", "2019", "2020"]),
        ("Sales,,by month\nshop,town,may,june\nAcme,Ely,1,2\n", ["shop", "town", "may", "june"]),
        ("d1,a cat\n", ["text"]),
        ("chunk_1,a cat\nchunk_2,a dog\n", ["text"]),
        ("https://a.example/x,a cat\n", ["text"]),
    ]:
        assert list(load("d.csv", content)[0]) == ["id", *names], content


def test_a_first_row_is_never_taken_in_silence(load, caplog):
    for content, names, count, note in [
        ("Term\tDefinition\ncat\ta pet\n", ["term", "definition"], 1, "line 1 is the header"),
        ("sentence\tlabel\nit is good\t1\n", ["sentence", "label"], 1, "line 1 is the header"),
        ("cat\ta small pet\ndog\ta friend\n", ["text"], 2, "line 1 is a document"),
        ("spam,Free entry\nham,Go until\n", ["spam", "free_entry"], 1, "line 1 is the header"),
    ]:
        caplog.clear()
        found = load("d.csv", content)
        assert (list(found[0]), len(found), note in caplog.text) == (["id", *names], count, True)
    with pytest.raises(pgir.InputError, match="(?s)no header.*--columns"):
        load("d.csv", "ham,Go until\nspam,Free entry\nham,Ok then\n")
    assert len(load("d.csv", columns=["label", "text"])) == 3


def test_numbers_as_programs_write_them(load, client, caplog):
    columns = {  # as spelled, as stored
        "p": (["1e-05", "12.5"], [1e-05, 12.5]),
        "tiny": (["1e-05", "3"], [1e-05, 3]),
        "spaced": (["68 000 000", "１２"], [68e6, 12]),
        "excel": (["1.5E+20", "#DIV/0!"], [1.5e20, None]),
        "german": (["1,5E-05", "#WERT!"], [1.5e-05, None]),
        "short": ([".5", "-inf"], [0.5, -math.inf]),
        "signed": (["+5", "−7"], [5, -7]),
        "swiss": (["1'234.5", "-"], [1234.5, None]),
        "dump": (["3", r"\N"], [3, None]),
        "phone": (["+4930123456", "+4940123456"], ["+4930123456", "+4940123456"]),
        "code": (["12E3", "45E6"], ["12E3", "45E6"]),
        "huge": (["1e+999", "1"], ["1e+999", "1"]),
        "price": (["1", "free"], ["1", "free"]),
    }
    lines = [columns, *zip(*(spelled for spelled, _ in columns.values()), strict=True)]
    found = load("d.csv", "\n".join(map(";".join, lines)))
    for name, (_, stored) in columns.items():
        assert [row[name] for row in found] == stored
    assert "\"price\" is text, not numbers or dates, because of 'free'" in caplog.text
    assert client.index("docs").matches("free 1", filter={"p": {"<": 5}}) == [1]
    found = load("d.jsonl", '{"text": "NA", "p": 1.5}\n{"text": "None", "p": "N/A"}')
    assert [(row["text"], row["p"]) for row in found] == [("NA", 1.5), ("None", None)]


TABLE = "name,kind,legs,eyes\nTom,cat,4,2\nRex,dog,4,2\n"


def test_only_totals_and_notes_that_stand_apart_are_a_footer(load, caplog):
    for footer in ["Total,,8,4\n", "Grand total,,8,4\n\nSource: the vet\n", "\nAs of May,,,\n"]:
        caplog.clear()
        assert [row["name"] for row in load("d.csv", TABLE + footer)] == ["Tom", "Rex"], footer
        assert "--skip-footer 0" in caplog.text
    assert load("d.csv", TABLE.replace("\nTom", "\n,,(count),[n]\n Tom ")) == load("d.csv", TABLE)
    for last in [
        "Total,fish,0,2\n",
        "\nEel,fish,0,\n",
        "Copyright Law Basics,,2020,\n",
        "Sum,,2009,\n",
        "Total Recall,,1990,\n",
        "The eel that got away,,,\n",
    ]:
        assert len(load("d.csv", TABLE + last)) == 3, last
    assert "line 4 is a document. If not, pass --skip-footer" in caplog.text
    assert len(load("d.csv", TABLE + "Total,,8,4\n", skip_footer=0)) == 3
    with pytest.raises(pgir.InputError, match="(?s)line 4: expected 4.*--skip-footer"):
        load("d.csv", TABLE + "(2 rows)\n")
    assert len(load("d.csv", skip_footer=1)) == 2


def test_sparse_last_rows_of_a_workbook_are_documents(load, tmp_path):
    book, titles = openpyxl.Workbook(), ["Emma", "Notes from the old house", "Source: a life"]
    for row in [["title", "author", "year"], [titles[0], "Austen", 1815], titles[1:2], titles[2:]]:
        book.active.append(row)
    book.save(tmp_path / "d.xlsx")
    assert [row["title"] for row in load("d.xlsx")] == titles


def test_versions_stay_apart(load, caplog):
    content = "text,version,price\na,3.10,4.50\nb,3.1,4.0\nc,3.9,4.00\n"
    found = [(row["version"], row["price"]) for row in load("d.csv", content)]
    assert found == [("3.10", 4.5), ("3.1", 4), ("3.9", 4)]
    assert "keep 3.1 and 3.10 apart" in caplog.text
    assert [row["version"] for row in load("d.csv", decimal="point")] == [3.1, 3.1, 3.9]


def test_times_in_any_spelling_of_the_day(load, db, client, caplog):
    client.connection.execute("SET DateStyle = 'ISO, DMY'")
    may, evening = datetime(2006, 5, 19), datetime(2013, 1, 2, 18, 30)
    columns = {
        "us": ("5/19/2006 0:00:00", "1/2/2013 18:30:00"),
        "half": ("5/19/2006 12:00 AM", "1/2/2013 6:30:00 PM"),
        "german": ("19.05.2006", "02.01.2013 18:30"),
        "slashes": ("2006/05/19 00:00", "2013/1/2 18:30"),
        "named": ("19-May-2006 0:00", "January 2, 2013, 6:30 pm"),
        "short": ("5/19/06", "1/2/13"),
    }
    lines = [columns, *zip(*columns.values(), strict=True)]
    found = load("d.csv", "\n".join(map(";".join, lines)))
    assert [row.pop("short") for row in found] == ["5/19/06", "1/2/13"]
    assert 'Column "short" is text' in caplog.text
    assert [set(row.values()) for row in found] == [{1, may}, {2, evening}]
    with pytest.raises(pgir.InputError, match="--dates dmy"):
        load("d.csv", "text,at\ncat,1/2/2013 18:30\n")


def test_a_comma_inside_a_number_of_a_comma_separated_file(load, caplog):
    assert load("d.csv", 'text,people\nEly,"9,785"\n')[0]["people"] == 9785
    assert "--decimal comma" in caplog.text
    assert load("d.csv", decimal="comma")[0]["people"] == 9.785


def test_a_workbooks_escapes_numbers_and_missing_styles(load, client, tmp_path):
    book = openpyxl.Workbook()
    for row in [["text", "p"], ["cat_x000D_\ndog", 47.622], ["_x005F_x000D_", "#DIV/0!"]]:
        book.active.append(row)
    book.save(tmp_path / "whole.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "whole.xlsx") as whole,
        zipfile.ZipFile(tmp_path / "d.xlsx", "w") as copy,
    ):
        for name in whole.namelist():  # some programs name styles that they do not write
            copy.writestr(name, whole.read(name).replace(b'<c r="B2"', b'<c r="B2" s="99"'))
    for decimal in (None, "comma"):
        assert load("d.xlsx", decimal=decimal) == [
            {"id": 1, "text": "cat\ndog", "p": 47.622},
            {"id": 2, "text": "_x000D_", "p": None},
        ]
    assert client.index("docs").matches("cat") == [1]


def test_an_opendocument_sheet(load, tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(t)}</table:table-row>" for t in ("text", "cat"))
    with zipfile.ZipFile(tmp_path / "d.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Pets">{rows}</table:table>')
    assert load("d.ods") == [{"id": 1, "text": "cat"}]


def test_parquets_bytes_and_times(client, db, tmp_path):
    nanoseconds = pyarrow.timestamp("ns")
    columns = {  # in Arrow, as PostgreSQL prints it
        "text": (pyarrow.array([b"caf\xc3\xa9"]), "café"),
        "blob": (pyarrow.array([b"\xff\0"]), r"\xff00"),
        "image": (pyarrow.array([{"bytes": b"\xd3M4" * 50}]), json.dumps({"bytes": "0000" * 50})),
        "at": (pyarrow.array([1_000_001_999], nanoseconds), str(datetime(1970, 1, 1, 0, 0, 1, 1))),
        "ats": (pyarrow.array([[1]], pyarrow.list_(nanoseconds)), '{"1970-01-01 00:00:00"}'),
        "clock": (pyarrow.array([1001], pyarrow.time64("ns")), str(time(microsecond=1))),
        "span": (pyarrow.array([10**9 + 1], pyarrow.duration("ns")), f"0{timedelta(seconds=1)}"),
        "map": (
            pyarrow.array([[("a", math.nan)]], pyarrow.map_(pyarrow.string(), pyarrow.float64())),
            '{"a": null}',
        ),
    }
    table = pyarrow.table({name: array for name, (array, _) in columns.items()})
    pyarrow.parquet.write_table(table, tmp_path / "part-0")
    index = client.load("docs", tmp_path / "part-0")
    for name, (_, printed) in columns.items():
        assert db.execute(f'SELECT "{name}"::text FROM docs').fetchone() == (printed,)
    assert "image" not in index.fields and index.matches("cafe") == [1]
    table = pyarrow.table({"at": pyarrow.array([-(2**62)], pyarrow.timestamp("us"))})
    pyarrow.parquet.write_table(table, tmp_path / "part-1")
    with pytest.raises(pgir.InputError, match='cannot read column "at"'):
        client.load("far", tmp_path / "part-1")


def test_default_fields_are_those_with_words(load, client):
    document = {
        "name": "Tom",
        "link": "https://pets.example/dog",
        "photos": ["https://pets.example/dog.png"],
        "digest": "9e107d9d372bb6826bd81d3542a419d6",
        "seen": "2024-01-02T03:04:05Z",
        "size": {"cm": 30},
        "tags": ["striped", "lazy"],
        "owner": {"town": "Ely"},
    }
    load("d.jsonl", json.dumps(document))
    assert client.index("docs").fields == ["name", "tags", "owner"]
    assert client.index("docs").matches("lazy ely", mode="all") == [1]
    assert load("d.all", ".I 1\n.T\nCats\n.W\npurr\n.X\n7\t5\t1\n")[0]["x"] == "7 5 1"
    assert client.index("docs").fields == ["title", "text"]
