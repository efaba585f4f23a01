"""Metrics and significance, against trec_eval's own outputs, SciPy and sums worked on paper."""

import random

import ir_measures
import pytest

import pgir
from pgir.evaluation import read_run
from pgir.evaluation.metric_names import parse_metric
from pgir.evaluation.metrics import Judge
from pgir.evaluation.significance import holm, paired_t_test, randomisation_test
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


@pytest.mark.parametrize("count, tolerance", [(3, 1e-12), (12, 1e-12), (40, 0.01)])
def test_the_randomisation_test(count, tolerance):
    from scipy.stats import permutation_test

    chance = random.Random(count)
    gains = [round(chance.gauss(0.05, 0.2), 1) for _ in range(count)]
    expected = permutation_test(
        [gains], lambda x, axis: x.mean(axis), permutation_type="samples", random_state=1
    )
    assert randomisation_test(gains) == pytest.approx(expected.pvalue, abs=tolerance)
    assert randomisation_test([0, 0]) == 1


@pytest.fixture
def judged_run(client):
    """An index, queries, judgments for two subtopics, and a run with no ties."""
    chance = random.Random(1)
    index = client.load("docs", [{"id": f"d{n}", "text": "word"} for n in range(40)])
    qrels = [
        ir_measures.Qrel(query, f"d{n}", chance.randrange(4), str(n % 2))
        for query in "123"
        for n in chance.sample(range(40), 20)
    ]
    run = {q: {f"d{n}": chance.random() for n in chance.sample(range(40), 30)} for q in "123"}
    return index, dict.fromkeys("123", "word"), qrels, run


def test_every_measure_of_ir_measures(judged_run):
    index, queries, qrels, run = judged_run
    names = ["nDCG(dcg='exp-log2')@10", "nDCG(gains={1:5})", "SetF(beta=2.0)", "RBP(rel=2, p=0.5)"]
    names += ["P(judged_only=True)@5", "nDCG(judged_only=True)@5", "NumRet(rel=2)", "IPrec@1.0"]
    for name, measure in ir_measures.measures.registry.items():
        takes = measure.SUPPORTED_PARAMS
        is_cut = "cutoff" in takes and name != "RBP"
        arguments = "(max_rel=3)" if "max_rel" in takes else "(rel=1)" if name == "RBP" else ""
        names += [] if name == "IPrec" else [name + arguments + "@10" * is_cut]
    measures = list(map(ir_measures.parse_measure, names))
    expected = [measure.calc_aggregate(qrels, run) for measure in measures]
    by_name = index.evaluate(queries, qrels, metrics=names, runs=[run], store=False)["run1"]
    theirs = dict(zip(names, expected, strict=True))
    del by_name["Accuracy@10"], theirs["Accuracy@10"]  # that name means the textbook's measure
    assert by_name == pytest.approx(theirs)
    by_object = index.evaluate(queries, qrels, metrics=measures, runs=[run])["run1"]
    assert by_object == pytest.approx(dict(zip(map(str, measures), expected, strict=True)))


def test_trec_evals_names_and_measures_of_ones_own(judged_run):
    index, queries, qrels, run = judged_run
    alike = {"ndcg_cut_10": "nDCG@10", "P.5": "P@5", "recip_rank": "RR", "num_rel_ret": "NumRelRet"}
    alike |= {"set_map": "SetAP", "judged@5": "Judged@5", "RBP": "RBP(rel=1)"}
    alike |= {"INST(T=2)": "INST(T=2.0, max_rel=3)"}
    own = ir_measures.define_byquery(lambda qrels, run: len(run), name="Found")
    result = index.evaluate(queries, qrels, [run], [*alike, "recall.5,10", own @ 7])["run1"]
    for ours, theirs in (alike | {"R@5": "R@5", "R@10": "R@10"}).items():
        expected = ir_measures.parse_measure(theirs).calc_aggregate(qrels, run)
        assert result[ours] == pytest.approx(expected)
    assert result["Found@7"] == 7
    with pytest.raises(pgir.InputError, match="cannot work out ERR"):
        index.evaluate(queries, qrels, metrics=["ERR"])
