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
    with pytest.raises(pgir.InputError, match="may be a title or a header"):
        load("d.tsv", "country\tcapital\nFrance\tParis\nPeru\tLima\n")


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
    assert "\"price\" is text, not numbers, because of 'free'" in caplog.text
    assert client.index("docs").matches("free 1", filter={"p": {"<": 5}}) == [1]
    found = load("d.jsonl", '{"text": "NA", "p": 1.5}\n{"text": "None", "p": "N/A"}')
    assert [(row["text"], row["p"]) for row in found] == [("NA", 1.5), ("None", None)]


TABLE = "name,kind,legs,eyes\nTom,cat,4,2\nRex,dog,4,2\n"


def test_footers_are_not_documents(load):
    for footer in [
        "Total,,8,4\n",
        "Grand total,,8,4\n\nSource: the vet\n",
        "\nAll counted in May,,,\n",
        "* Legs as seen from the front\n",
        "Some,,,\n,people write,,\n,,,here\n",
        "These are the animals of the house,,,\n",
        "(2 rows)\n",
    ]:
        assert [row["name"] for row in load("d.csv", TABLE + footer)] == ["Tom", "Rex"], footer
    assert load("d.csv", TABLE.replace("\nTom", "\n,,(count),[n]\n Tom ")) == load("d.csv", TABLE)
    for last in ["Eel,,,\n", "Total,fish,0,2\n", "\nEel,fish,0,\n"]:
        assert len(load("d.csv", TABLE + last)) == 3, last
    assert len(load("d.csv", "title,year\nAlien,1979\nTotal Recall,1990\n")) == 2
    assert len(load("d.csv", TABLE + "Total,,8,4\n", skip_footer=0)) == 3
    with pytest.raises(pgir.InputError, match="(?s)line 4: cannot tell.*--skip-footer 1"):
        load("d.csv", TABLE.replace("Tom", "Old Tom") + "The eel that got away,,,\n")
    assert len(load("d.csv", skip_footer=1)) == 2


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
    nanoseconds, far = pyarrow.timestamp("ns"), 2_932_897  # days from 1970 to the year 10000
    columns = {  # in Arrow, as PostgreSQL prints it
        "text": (pyarrow.array([b"caf\xc3\xa9"]), "café"),
        "blob": (pyarrow.array([b"\xff\0"]), r"\xff00"),
        "image": (pyarrow.array([{"bytes": b"\xff\0"}]), r'{"bytes": "\\xff00"}'),
        "at": (pyarrow.array([1_000_001_999], nanoseconds), str(datetime(1970, 1, 1, 0, 0, 1, 1))),
        "ats": (pyarrow.array([[1]], pyarrow.list_(nanoseconds)), '{"1970-01-01 00:00:00"}'),
        "clock": (pyarrow.array([1001], pyarrow.time64("ns")), str(time(microsecond=1))),
        "span": (pyarrow.array([10**9 + 1], pyarrow.duration("ns")), f"0{timedelta(seconds=1)}"),
        "day": (pyarrow.array([far], pyarrow.date32()), "10000-01-01"),
        "early": (pyarrow.array([-719_163], pyarrow.date32()), "0001-12-31 BC"),
        "never": (pyarrow.array([2**63 - 1], pyarrow.timestamp("ms")), "infinity"),
        "inner": (
            pyarrow.array([{"day": far}], pyarrow.struct({"day": pyarrow.date32()})),
            '{"day": "10000-01-01"}',
        ),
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
    with pytest.raises(pgir.InputError, match='column "at".*the year -144169'):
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
