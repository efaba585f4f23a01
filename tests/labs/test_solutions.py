"""The solutions against outside oracles, since students are marked by them."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict

import ir_measures
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy, geom, ttest_rel

from pgir import labs

DATA = labs.generated(7)
WORDS = {
    n: f"{title} {body}".lower().split() for n, (_, title, body) in enumerate(DATA.documents, 1)
}
QUERIES = {n: DATA.queries[key].split() for n, key in enumerate(sorted(DATA.queries), 1)}
INDEX = "SELECT pgir.create_index('docs', '{title,body}', name => 'engine', analyzer => 'simple');"


def having(*words):
    return [n for n, text in WORDS.items() if set(words) <= set(text)]


def test_lists_intersect_as_sets_do(solved):
    assert solved(1)("SELECT ids FROM and_query('{the,of,and}')") == [(having("the", "of", "and"),)]
    assert solved(3)("SELECT ids FROM skip_and(list_of('the'), list_of('in'), 3)") == [
        (having("the", "in"),)
    ]


def test_the_other_merges_are_union_and_difference(solved):
    one, other = set(having("of")), set(having("in"))
    assert solved(1)("""
        SELECT (merge_or(a, b)).ids, (merge_and_not(a, b)).ids
        FROM list_of('of') AS a, list_of('in') AS b""") == [
        (sorted(one | other), sorted(one - other))
    ]


def test_the_b_plus_tree_is_that_of_one_with_pointers(solved):
    def insert(keys, children, word):
        """Returns the separator and the new right node, if this node splits."""
        place = bisect_right(keys, word)
        if not children:
            keys[:] = sorted({*keys, word})
        elif overflow := insert(*children[place], word):
            keys.insert(place, overflow[0])
            children.insert(place + 1, overflow[1])
        if len(keys) <= 3:
            return None
        overflow = keys[2], (keys[3 if children else 2 :], children[3:])
        del keys[2:], children[3:]
        return overflow

    root = [], []
    for word in (word for n in range(1, 9) for word in WORDS[n]):
        if overflow := insert(*root, word):
            root = [overflow[0]], [root, overflow[1]]
    levels = [[root]]
    while below := [child for _, children in levels[0] for child in children]:
        levels.insert(0, below)
    found = solved(4)("""SELECT * FROM b_plus_tree(
        ARRAY(SELECT term FROM tokens WHERE id <= 8 ORDER BY id, position), 3)""")
    assert len(levels) > 2
    assert sorted(found) == [(n, keys) for n, nodes in enumerate(levels) for keys, _ in nodes]


def test_phrases_are_substrings(solved):
    found = solved(3)("SELECT words, ARRAY(SELECT id FROM phrase_search(words)) FROM phrases")
    assert found
    for words, ids in found:
        phrase = f" {' '.join(words)} "
        assert set(ids) == {n for n, text in WORDS.items() if phrase in f" {' '.join(text)} "}


def test_wildcards_match_as_like_does(solved):
    rows = solved(4)("""
        SELECT ARRAY(SELECT term FROM terms WHERE term LIKE replace(pattern, '*', '%') ORDER BY 1),
               ARRAY(SELECT term COLLATE "C" FROM permuterm_search(pattern) ORDER BY 1),
               ARRAY(SELECT term COLLATE "C" FROM kgram_search(pattern) WHERE matches ORDER BY 1)
        FROM patterns""")
    assert rows and all(like and like == permuterm == kgram for like, permuterm, kgram in rows)


def test_spelling_agrees_with_fuzzystrmatch(solved):
    assert solved(5)("""
        SELECT set_config('search_path', current_schema || ', ' || extnamespace::regnamespace, true)
        FROM pg_extension WHERE extname = 'fuzzystrmatch';
        SELECT bool_and(edit_distance(wrong, terms.term) = levenshtein(wrong, terms.term)),
               bool_and(soundex_code(terms.term) = soundex(terms.term))
        FROM typos, terms""") == [(True, True)]


def test_spimi_keeps_every_posting_in_blocks_of_the_given_size(solved):
    rows = solved(6)("SELECT * FROM spimi(40)")
    postings = {(word, n) for n, text in WORDS.items() for word in text}
    assert {(term, n) for _, term, ids in rows for n in ids} == postings
    assert set(list(Counter(block for block, _, _ in rows).values())[:-1]) == {40}


def test_laws_and_entropy_agree_with_numpy(solved):
    counts = Counter(word for text in WORDS.values() for word in text)
    ranks = range(1, len(counts) + 1)
    slope = np.polyfit(np.log(ranks), np.log(sorted(counts.values(), reverse=True)), 1)[0]
    gaps = Counter(gap for word in counts for gap in np.diff([0, *having(word)]))
    [found] = solved(7)("SELECT slope, bits FROM zipf, bits_per_gap WHERE code = 'entropy'")
    assert found == pytest.approx((slope, entropy(list(gaps.values()), base=2)))


def test_the_learned_weight_is_a_minimum(solved):
    [(least, *beside)] = solved(8)(
        "SELECT squared_error(g), squared_error(g - 1e-4), squared_error(g + 1e-4) FROM best_weight"
    )
    assert least < min(beside)


@pytest.mark.parametrize(
    ("number", "scores", "model"),
    [
        (9, "smart_scores('lnc.ltc')", "tfidf('lnc.ltc')"),
        (9, "smart_scores('atc.bnn')", "tfidf('atc.bnn')"),
        (12, "bim_scores", "bim()"),
        (
            13,
            "(SELECT qid, s.* FROM queries, bm25_scores(query, 2, 0.3) s)",
            "bm25(2, 0.3, k3 => 0)",
        ),
        (14, "query_likelihood(30)", "dirichlet(30)"),
    ],
)
def test_models_agree_with_the_engine(solved, number, scores, model):
    rows = solved(number)(f"""{INDEX}
        SELECT engine.score, lab.score
        FROM queries CROSS JOIN engine.scores(query, pgir.{model}) AS engine
        LEFT JOIN {scores} AS lab USING (qid, id)""")
    assert rows and [lab for _, lab in rows] == pytest.approx([engine for engine, _ in rows])


def test_document_likelihood_token_by_token(solved):
    counts = Counter(word for text in WORDS.values() for word in text)
    query = [word for word in QUERIES[2] if word in counts]

    def probability(word):
        return 0.4 * query.count(word) / len(query) + 0.6 * counts[word] / counts.total()

    expected = {n: sum(math.log(probability(w)) for w in text) for n, text in WORDS.items() if text}
    found = solved(14)("SELECT id, score FROM document_likelihood(0.6) WHERE qid = 2")
    assert dict(found) == pytest.approx(expected)


def test_inexact_methods_become_exact_at_their_limits(solved):
    matches = sum(
        bool(set(query) & set(text)) for query in QUERIES.values() for text in WORDS.values()
    )
    assert solved(10)("""
        SELECT (SELECT count(*) FROM eliminated(999, 1)), (SELECT count(*) FROM champions(999)),
               (SELECT count(*) FROM by_impact(999)), (SELECT count(*) FROM tiered(0.4, 0.2, 999)),
               (SELECT count(*) FROM pruned(999) JOIN exact_scores USING (qid, id))
        """) == [(matches,) * 5]
    [(exact, lists, graph)] = solved(15)("""
        SELECT ARRAY(SELECT id FROM exact_top(embedding, 5)),
               ARRAY(SELECT ivf_top(embedding, 5, 6)),
               ARRAY(SELECT beam_search(embedding, 1, 99) LIMIT 5)
        FROM query_embeddings WHERE qid = 1""")
    assert len(exact) == 5 and exact == lists == graph


def test_k_means_agrees_with_scipy(solved):
    [(points, first, last)] = solved(15)("""
        SELECT ARRAY(SELECT embedding::real[] FROM embeddings),
               ARRAY(SELECT embedding::real[] FROM centroids ORDER BY list),
               ARRAY(SELECT embedding::real[] FROM k_means(3) ORDER BY list)""")
    points, means = np.array(points), np.array(first)
    for _ in range(3):
        nearest = cdist(points, means, "cosine").argmin(axis=1)
        for n in set(nearest):
            means[n] = points[nearest == n].mean(axis=0)
    assert np.array(last) == pytest.approx(means, abs=1e-5)


def test_pagerank_is_the_surfers_steady_state(solved):
    ask, size = solved(16), len(WORDS)
    linked = np.zeros((size, size))
    for source, target in ask("TABLE links"):
        if source != target and target <= size:
            linked[source - 1, target - 1] = 1
    dead_ends = linked.sum(axis=1) == 0
    assert dead_ends.any()
    for ranks, landings in [
        ("pagerank(0.3, 70) WHERE round = 70", list(WORDS)),
        ("topic_rank('in', 0.3, 70)", having("in")),
    ]:
        jump = np.isin(list(WORDS), landings) / len(landings)
        steps = np.where(dead_ends[:, None], jump, linked)
        steps /= steps.sum(axis=1, keepdims=True)
        steady = np.linalg.solve(np.eye(size) - 0.7 * steps.T, 0.3 * jump)
        assert [p for (p,) in ask(f"SELECT p FROM {ranks} ORDER BY id")] == pytest.approx(steady)


def test_the_whole_engine_is_judged_as_trec_eval_and_scipy_would(solved):
    ask = solved(17)
    qrels = [ir_measures.Qrel(str(q), str(d), grade) for q, d, grade in ask("TABLE qrels")]
    runs, values = defaultdict(list), {}
    for system, qid, document, rank in ask("TABLE runs"):
        runs[system].append(ir_measures.ScoredDoc(str(qid), str(document), -float(rank)))
    for system, run in runs.items():
        rows = ir_measures.iter_calc([ir_measures.nDCG @ 10], qrels, run)
        values[system] = np.array([row.value for row in sorted(rows)])
    [found] = ask("SELECT difference, t FROM compared('baseline', 'feedback')")
    old, new = values["baseline"], values["feedback"]
    assert found == pytest.approx(((new - old).mean(), ttest_rel(new, old).statistic))


def test_measures_agree_with_trec_eval(solved):
    ask = solved(11)
    qrels, run = defaultdict(dict), defaultdict(dict)
    for qid, document, grade in ask("SELECT * FROM qrels"):
        qrels[str(qid)][str(document)] = grade
    for qid, document, rank in ask("SELECT * FROM run"):
        run[str(qid)][str(document)] = -float(rank)
    measures = [ir_measures.parse_measure(m) for m in ["P@3", "R@3", "AP", "Rprec", "nDCG@10"]]
    expected = ir_measures.calc_aggregate(measures, qrels, run)
    [found] = ask("""
        SELECT avg(at_k.p), avg(r), avg(ap), avg(r_precision.p), avg(ndcg)
        FROM at_k(3, 1) JOIN average_precision USING (qid) JOIN r_precision USING (qid)
        JOIN ndcg(10) USING (qid)""")
    assert found == pytest.approx([expected[measure] for measure in measures])


def test_the_odds_of_relevance_rank_as_the_weights_do(solved):
    rows = solved(12)("""
        SELECT qid, ln(odds) - (SELECT coalesce(sum(rsj(a, b, c, d)), 0)
                                FROM contingency JOIN postings USING (term)
                                WHERE qid = relevance.qid AND id = relevance.id)
        FROM relevance WHERE qid = 1""")
    constants = [constant for _, constant in rows]
    assert constants == pytest.approx([constants[0]] * len(WORDS))


def test_the_automaton_stops_after_a_geometric_number_of_words(solved):
    rows = solved(14)("""
        WITH words AS (SELECT term FROM postings WHERE id = 1 ORDER BY term LIMIT 2)
        SELECT min(a.term), max(a.term), sum(p)
        FROM words AS a, words AS b, emits(ARRAY[a.term, b.term], 0.3) WHERE id = 1""")
    [(one, other, total)] = rows
    share = sum(word in (one, other) for word in WORDS[1]) / len(WORDS[1])
    assert total == pytest.approx(share**2 * geom.pmf(2, 0.3))
