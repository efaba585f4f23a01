"""Queries, judgments and runs as people save them."""

import pytest

import pgir
from pgir.evaluation import read_run
from pgir.loading.formats.judgments import read_judgments
from pgir.loading.formats.queries import read_queries


def queries(path, encoding=None):
    return read_queries(path, encoding, [])


def judgments(path, grades=None):
    return read_judgments(path, grades, None, [])


@pytest.mark.parametrize(
    "text, encoding",
    [
        ('\ufeff1\t"café\r\n\r\n2\tb"\r\n', None),
        ('My queries;\n Query ID ;TEXT\n1;"""café"\n;\n2;"b""\n"\n', "cp1252"),
        ('{"_id": 1, "text": "\\"café"}\n{"_id": "2", "text": "b\\""}', "utf-16"),
        ('# note\n{"id": 1, "text": "\\"café"}\n{"id": 2, "text": "b\\""}', None),
        ('1:"café\n2:b"\n', None),
        ('1:4:"café\n2:1:b"\n', None),
        (' 1. "café\n 2. b"\n', None),
        ('1 "café\n2 b"\n', None),
        ('{"1": {"title": "\\"café"}, "2": {"title": "b\\""}}', None),
        ('<DOC><DOCNO>1</DOCNO>"café</DOC>\n<DOC>\n<DOCNO> 2 </DOCNO>\nb"\n</DOC>', None),
        ('<query><qid>1<content>"café</query><query><qid>2<content>b"</query>', None),
        ('.I 1\n.W\n"café\n.N\nnote\n.I 2\n.W\nb"\n', None),
        ('<top><num> Number: 1 <title> "café <desc> x</top><top><num>2<title>b&quot;</top>', None),
    ],
)
def test_forms_of_queries(tmp_path, text, encoding):
    (tmp_path / "f").write_bytes(text.encode(encoding or "utf-8"))
    assert queries(tmp_path / "f", encoding) == {"1": '"café', "2": 'b"'}


@pytest.mark.parametrize(
    "text, grades",
    [
        ("query-id\tcorpus-id\tscore\n1\t007\t2\n1\tb\t1\n", None),
        ("Score;Query ID;Doc ID\r\n2,0;1;007\r\n1;1;b\r\n", None),
        ("# comment\n1 0 007 2\n\n1 0 b 1\n", None),
        ("  1  0\t007\t2\n1\t0\tb 1\n", None),
        ("1 1 007 1\n1 2 007 2\n1 1 b 1\n", None),
        ("1 007 1 \n1 b 2 \n", "reversed"),
        ('{"1": {"007": 2, "b": 1}}', None),
    ],
)
def test_forms_of_judgments(tmp_path, text, grades):
    (tmp_path / "f").write_bytes(text.encode())
    assert judgments(tmp_path / "f", grades) == {"1": {"007": 2, "b": 1}}


def test_a_query_is_not_a_header(tmp_path):
    (tmp_path / "f").write_text("1\tcats\n2\tquery id\n3\tdogs\n")
    assert queries(tmp_path / "f") == {"1": "cats", "2": "query id", "3": "dogs"}


def test_tabs_and_spaces_in_judgments(tmp_path):
    for text, id in [("     1     28\t0\t0.000000\n", "28"), ("1\tmy notes\t1\n", "my notes")]:
        (tmp_path / "f").write_text(text)
        assert judgments(tmp_path / "f") == {"1": {id: 1}}


@pytest.mark.parametrize(
    "text",
    [
        "<top><num>1<title>cats\n<desc> Description:\nDo cats purr?\n<narr>Any.</top>",
        '<topic number="1"><query>cats</query><description>Do cats purr?</description></topic>',
        "id,title,description\n1,cats,Do cats purr?\n",
        '{"qid": 1, "title": "cats", "desc": "Do cats purr?"}',
    ],
)
def test_a_topics_parts(tmp_path, text):
    path = tmp_path / "f"
    path.write_text(text)
    assert read_queries(path, None, [], ["description"]) == {"1": "Do cats purr?"}
    assert read_queries(path, None, [], ["title", "desc"]) == {"1": "cats Do cats purr?"}
    with pytest.raises(pgir.InputError, match="summary"):
        read_queries(path, None, [], ["summary"])


def test_a_collection_with_no_default_text(monkeypatch):
    from ir_datasets.datasets.bright import BrightQuery

    topic = BrightQuery("1", "cats", *["why"] * (len(BrightQuery._fields) - 2))
    monkeypatch.setattr("pgir.loading.formats.irds.items", lambda *_: [topic])
    assert queries("irds:bright/biology") == {"1": "cats"}
    assert read_queries("irds:bright/biology", None, [], ["reasoning"]) == {"1": "why"}


@pytest.mark.parametrize(
    "read, content, cause",
    [
        (queries, b" \n", "is empty"),
        (queries, b"1\tcaf\xe9", "--encoding"),
        (queries, b"My queries\tv2\n1\ta cat\n2\ta dog", "line 1.*may be a title"),
        (queries, b"a cat\t1\na dog\t2", "line 1.*text seems to come first"),
        (queries, b"1\ta\n1\tb", "line 2.*another text"),
        (queries, b'{"id": 1, "text": "a"}\n{"id": ', "line 2: invalid JSON"),
        (judgments, b"", "is empty"),
        (judgments, b"query-id\tcorpus-id\tscore\n", "no judgments"),
        (judgments, b"qid,docid,stars\n1,a,0\n", "no column of grades"),
        (judgments, b"1 0 a 1\n1 0 a 0\n", "line 2.*judged twice"),
        (judgments, b"1 0 a 1\n1 0 b\n", "line 2.*expected 4"),
        (judgments, b"1 0 a 0.5\n", "line 1.*whole number"),
        (read_run, b"1 Q0 a 1 2 x\n1 Q0 a 2 1 x\n", "line 2.*listed twice"),
        (read_run, b"1 Q0 a 1 nan x\n", "line 1.*not a number"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, read, content, cause):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(pgir.InputError, match=cause):
        read(tmp_path / "f")
