"""Figures on public collections, from an independent BM25."""

import pytest

import pgir

# The independent figures count a repeated query term once.
PLAIN = "bm25(k3=0)"
METRICS = ["recall@10", "nDCG@10", "MRR@10", "hit_rate@10"]


def assert_a_whole_question_gets_a_useful_page(index, folder):
    plain, box = (
        index.evaluate(folder, folder, ["bm25"], ["nDCG@10"], depth=10, mode=mode)["bm25"]
        for mode in ["any", "web"]
    )
    assert box["nDCG@10"] >= 0.9 * plain["nDCG@10"]


def test_scifact_with_the_simple_analyzer(client, shared_data):
    folder = shared_data / "scifact"
    index = client.load("scifact", folder, analyzer="simple")
    train = folder / "qrels" / "train.tsv"
    first = sorted({line.split()[0] for line in train.read_text().splitlines()[1:]})[:30]
    expected = {
        "bm25(b=0, k3=0)": [0.833333, 0.735917, 0.714815, 0.833333],
        PLAIN: [0.833333, 0.777934, 0.770833, 0.833333],
        "bm25(b=1, k3=0)": [0.833333, 0.765631, 0.754167, 0.833333],
    }
    means = index.evaluate(folder, train, list(expected), METRICS, only=first, depth=10)
    for model, values in expected.items():
        assert list(means[model].values()) == pytest.approx(values, abs=1e-6)
    test = index.evaluate(folder, folder, [PLAIN], METRICS, depth=10)
    values = [0.790944, 0.661676, 0.627618, 0.81]
    assert list(test[PLAIN].values()) == pytest.approx(values, abs=1e-6)
    assert len(test.no_hit()) == 57
    assert test.no_hit()[:8] == ["1", "1049", "1088", "1110", "1175", "1191", "1196", "1197"]


def test_the_english_analyzer_on_scifact(client, shared_data):
    folder = shared_data / "scifact"
    index = client.load("scifact", folder)

    def words(text):
        """As the independent BM25 reads a query: with no extra term, such as il2 for IL-2."""
        return index.search_terms(sorted({t.term for t in client.tokenize(text)}), columns=[])

    means = index.evaluate(folder, folder, [words, PLAIN], ["nDCG@10"], depth=10)
    assert means["words"]["nDCG@10"] == pytest.approx(0.687, abs=0.005)
    assert means[PLAIN]["nDCG@10"] >= means["words"]["nDCG@10"]
    stronger = index.evaluate(
        folder, folder, ["bm25", "in_expb2", "bm25+rm3"], ["nDCG@10"], depth=10
    )
    assert stronger["in_expb2"]["nDCG@10"] == pytest.approx(0.690, abs=0.005)
    assert stronger["bm25+rm3"]["nDCG@10"] >= stronger["bm25"]["nDCG@10"]
    assert_a_whole_question_gets_a_useful_page(index, folder)


def test_the_english_analyzer_on_chinese(client, shared_data):
    folder = shared_data / "cmrc2018"
    means = client.load("cmrc", folder).evaluate(folder, folder, [PLAIN], ["nDCG@10"], depth=10)
    assert means[PLAIN]["nDCG@10"] == pytest.approx(0.984, abs=0.005)


def test_cranfield_in_three_forms(client, shared_data):
    folder = shared_data / "cranfield"
    index = client.load("cranfield", folder)
    options = {"models": [PLAIN], "metrics": ["nDCG@10"], "depth": 10, "grades": "binary"}
    beir = index.evaluate(folder, folder, **options)[PLAIN]
    assert beir["nDCG@10"] == pytest.approx(0.392, abs=0.005)
    options_of_stronger = options | {"models": ["in_expb2", "bm25+rm3"]}
    stronger = index.evaluate(folder, folder, **options_of_stronger)
    assert stronger["in_expb2"]["nDCG@10"] == pytest.approx(0.400, abs=0.005)
    assert stronger["bm25+rm3"]["nDCG@10"] > beir["nDCG@10"] + 0.02
    assert_a_whole_question_gets_a_useful_page(index, folder)
    for queries, qrels in [
        (folder / "smart/cran.qry", folder / "smart/cranqrel"),
        (folder / "trec/cran.qry.xml", folder / "trec/cranqrel.trec.txt"),
    ]:
        with pytest.raises(pgir.InputError, match="--number-queries"):
            index.evaluate(queries, qrels)
        assert index.evaluate(queries, qrels, number_queries=True, **options)[PLAIN] == beir
