"""Metrics and significance, against trec_eval's own outputs, SciPy and sums worked on paper."""

import pytest

import pgir
from pgir.evaluation import read_run
from pgir.evaluation.metrics import Judge, parse_metric
from pgir.evaluation.significance import holm, paired_t_test
from pgir.loading.formats.judgments import read_judgments

PLAIN = {"map": "AP", "Rprec": "Rprec", "bpref": "Bpref", "recip_rank": "RR", "ndcg": "nDCG"}
PLAIN |= {"11pt_avg": "11pt", "set_P": "P", "set_recall": "R", "set_F": "F"}
CUT = {"P": "P", "recall": "R", "ndcg_cut": "nDCG", "map_cut": "AP", "success": "Success"}
CUT |= {"iprec_at_recall": "IPrec"}


@pytest.mark.parametrize(
    "output, qrels, results, rel, depth, count",
    [
        ("test.aq", "test", "test", 1, None, 236),
        ("test.aqc", "test", "trunc", 1, None, 236),
        ("test.aqcM", "test", "trunc", 1, 100, 236),
        ("test.aql", "rel_level", "test", 2, None, 236),
        ("comment.test", "comment.test", "comment.test", 1, None, 24),
    ],
)
def test_trec_evals_outputs(shared_data, output, qrels, results, rel, depth, count):
    folder = shared_data / "trec_eval"
    judge = Judge(read_judgments(folder / f"qrels.{qrels}", None, None, []), 10**6, set())
    rankings = {q: r[:depth] for q, r in read_run(folder / f"results.{results}").rankings().items()}
    ours, theirs = {}, {}
    for name, query, value in map(str.split, (folder / f"out.{output}").read_text().splitlines()):
        stem, _, at = name.rpartition("_")
        if family := PLAIN.get(name) or CUT.get(stem):
            label = family + ("" if family == "nDCG" else f"(rel={rel})")
            values = judge.measure(
                parse_metric(label if name in PLAIN else f"{label}@{at}"), rankings
            )
            ours[name, query] = values.get(query, sum(values.values()) / len(values))
            theirs[name, query] = float(value)
    assert len(theirs) == count
    assert ours == pytest.approx(theirs, abs=5.1e-5)


def test_what_trec_eval_lacks(zoo):
    # Relevant: 2, at rank 2 despite its tie, and 5, never found. Of 6 pairs, 2 are won and 1 tied.
    expected = {"F(beta=2)@3": 5 / 11, "specificity@1": 2 / 3, "AUC": 2.5 / 6, "MRR@2": 0.5}
    expected |= {"RR@1": 0, "hit rate@2": 1}
    means = zoo.evaluate({"q": "cat"}, {"q": [2, 5]}, metrics=list(expected))
    assert means["bm25"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["nope", "P@0", "P@1.5", "IPrec", "nDCG(rel=2)", "F(beta=x)"])
def test_a_bad_metric_is_named(name):
    with pytest.raises(pgir.InputError) as error:
        parse_metric(name)
    assert name in error.value.message


def test_significance():
    from scipy.stats import ttest_1samp

    gains = [0.3, -0.1, 0, 0.25, 0.4]
    assert paired_t_test(gains) == pytest.approx(ttest_1samp(gains, 0).pvalue)
    assert [paired_t_test([0, 0]), paired_t_test([1])] == [1, None]
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
