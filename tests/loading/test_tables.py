"""CSV, TSV, Excel, Parquet and DataFrames, as people save them."""

from datetime import date, datetime, timezone

import openpyxl
import pandas
import pytest

import pgir

CLEAN = 'id,title,text,year\n007,Café,"a cat, ""Tom""\nsat",2020\n8,Dog,barks,\n'
ROWS = [
    {"id": "007", "title": "Café", "text": 'a cat, "Tom"\nsat', "year": 2020},
    {"id": "8", "title": "Dog", "text": "barks", "year": None},
]


def parted_by(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"cat{delimiter}", "cat,")


def test_variations_give_the_clean_result(load):
    for content, options in [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (parted_by(";"), {}),
        (parted_by("\t"), {}),
        (parted_by("^"), {"delimiter": "^"}),
        ("\n" + CLEAN.replace("\n8", "\n\n,,,\n8") + "\n", {}),
        ("My pets, 2024\nTitle;Pets\n;;;\n" + parted_by(";"), {}),
        (CLEAN.replace("id,title,text,year", " ID , Title,TEXT,Year ,"), {}),
        (parted_by("\t"), {"encoding": "utf-16"}),
        (parted_by("\t").replace("\n", "\r\n").encode("utf-16"), {}),
        (("\ufeff" + CLEAN).encode("utf-16-be"), {}),
        (CLEAN, {"encoding": "cp1252"}),
        (CLEAN.partition("\n")[2], {"columns": ["id", "title", "text", "year"]}),
    ]:
        assert load("d.csv", content, **options) == ROWS, content


def test_what_is_ambiguous_names_the_flag_that_settles_it(load):
    pets = [{"id": "1", "text": "a cat"}, {"id": "2", "text": "a dog"}]
    for name, content, flag, options in [
        ("d.tsv", "My corpus\tv2\n1\ta cat\n2\ta dog\n", "--skip-lines", {"skip_lines": 1}),
        ("d.tsv", "a cat\t1\na dog\t2\n", "--columns text,id", {"columns": ["text", "id"]}),
        (
            "d.txt",
            "id\ttext\n1\ta cat\n2\ta dog\n".encode("utf-16-le"),
            "--encoding",
            {"encoding": "utf-16-le"},
        ),
        ("d", "1,a cat\n2,a dog\n", "--type", {"file_type": "csv"}),
    ]:
        with pytest.raises(pgir.InputError, match=flag):
            load(name, content)
        assert load(name, **options) == pets
    with pytest.raises(pgir.InputError, match="--delimiter"):
        load("d.csv", "a;b,c\nd;e,f\n")


def test_stray_quotation_marks_in_a_tsv_stay(load):
    texts = ['"opens', "plain", 'closes"', '"whole"']
    content = "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert [row["text"] for row in load("d.tsv", content)] == texts


def test_flags_take_headers_as_written(load, client):
    content = "Part No.,Long Description,Maker\n007,brass hinge,Acme\n"
    found = load("d.csv", content, key="Part No.", fields=["Long Description"])
    assert found == [{"part_no": "007", "long_description": "brass hinge", "maker": "Acme"}]
    assert client.index("docs").matches("hinge") == ["007"]


def test_types_come_from_every_value(load, monkeypatch):
    monkeypatch.setattr("pgir.loading._BATCH_RECORDS", 1)
    columns = {  # as spelled, as stored
        "text": (["cat", "dog"], ["cat", "dog"]),
        "count": (["-3", "n/a"], [-3, None]),
        "zip": (["10115", "01067"], ["10115", "01067"]),
        "late": (["1.50", "free"], ["1.50", "free"]),
        "price": (["1,234.5", "2"], [1234.5, 2]),
        "preis": (["1.234,5", "2"], [1234.5, 2]),
        "ok": (["TRUE", "false"], [True, False]),
        "day": (["01/02/2024", "31/12/2024"], [date(2024, 2, 1), date(2024, 12, 31)]),
        "named": (["March 4, 2019", "Dec 25, 2020"], [date(2019, 3, 4), date(2020, 12, 25)]),
        "never": (["2023-02-28", "2023-02-30"], ["2023-02-28", "2023-02-30"]),
        "at": (
            ["2024-01-02T03:00+01:00", ""],
            [datetime(2024, 1, 2, 2, tzinfo=timezone.utc), None],
        ),
    }
    lines = [columns, *zip(*(spelled for spelled, _ in columns.values()), strict=True)]
    found = load("d.csv", "\n".join(map(";".join, lines)))
    for name, (_, stored) in columns.items():
        assert [row[name] for row in found] == stored


def test_ambiguous_numbers_and_dates_need_a_flag(load):
    with pytest.raises(pgir.InputError, match="--dates dmy"):
        load("d.csv", "text;day;price\ncat;01/02/2024;1.234\n")
    with pytest.raises(pgir.InputError, match="--decimal point"):
        load("d.csv", dates="mdy")
    [row] = load("d.csv", dates="mdy", decimal="comma")
    assert (row["day"], row["price"]) == (date(2024, 1, 2), 1234)


def test_excel(load, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Pets"], [], ["ID", "Title", "Text", "Year"], *(list(r.values()) for r in ROWS)]:
        book.active.append(row)
    book.active["A4"], book.active["A4"].number_format = 7, "000"
    book.save(tmp_path / "d.xlsx")
    assert load("d.xlsx") == ROWS
    book.create_sheet("Notes").append(["other"])
    book.save(tmp_path / "d.xlsx")
    with pytest.raises(pgir.InputError, match="--sheet: Sheet, Notes"):
        load("d.xlsx")
    assert load("d.xlsx", sheet="sheet") == ROWS


def test_a_data_frame_and_its_parquet_file(load, client, rows, tmp_path):
    frame = pandas.DataFrame(ROWS).astype({"year": "Int64"}).set_index("id")
    client.load("docs", frame)
    assert rows() == ROWS
    frame.to_parquet(tmp_path / "d.parquet")
    assert load("d.parquet") == ROWS
