"""A session keeps the plans that it made while an index was empty."""

import random
import re

from corpora import assert_healthy

READS = [
    "docs.search('a1 b2 c3')",
    "docs.search('a1 b2', filter => '{\"shelf\": 3}', collapse => 'shelf')",
    "docs.search('a1 b2', boost => 'shelf', among => '{1,2,3}')",
    "docs.search('\"a1 b2\" c1* d222~ -e5', mode => 'query')",
    "docs.search('a1 b2', mode => 'instant')",
    "docs.search('a1 b2', model => pgir.tfidf())",
    "docs.count('a1 b2')",
    "docs.facets('a1 b2', '{shelf}')",
    "docs.suggest('a1x b2')",
    "docs.complete('a1')",
    "docs.more_like_this(1)",
    "docs.top_terms(filter => '{\"shelf\": 3}')",
]
ROWS = 900  # a larger write would end in ANALYZE, and so in new plans


def test_plans_for_an_empty_index_never_compare_every_pair(admin):
    rng, plans = random.Random(1), []
    admin.add_notice_handler(lambda notice: plans.append(notice.message_primary))
    admin.execute("""CREATE TABLE docs (id serial PRIMARY KEY, shelf int, body text);
                     SELECT pgir.create_index('docs', '{body}', attributes => '{shelf}')""")

    def use(rows):
        texts = [
            " ".join(f"{letter}{int(rng.paretovariate(0.3)) % 900}" for letter in "abcde")
            for _ in range(rows)
        ]
        admin.execute("INSERT INTO docs (shelf, body) SELECT 1, unnest(%s::text[])", [texts])
        admin.execute("UPDATE docs SET shelf = shelf + id % 7")
        admin.execute("UPDATE docs SET body = body || ' f1' WHERE id % 3 = 0")
        for read in READS:
            admin.execute(f"SELECT * FROM {read}")

    use(1)
    admin.execute("SELECT docs.maintain()")
    use(ROWS)
    admin.execute("""LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0;
                     SET auto_explain.log_nested_statements = on; SET auto_explain.log_analyze = on;
                     SET auto_explain.log_timing = off; SET auto_explain.log_level = notice""")
    use(ROWS)
    admin.execute("SET auto_explain.log_min_duration = -1")

    def wasted(plan):
        return max(map(int, re.findall(r"Rows Removed by Join Filter: (\d+)", plan)), default=0)

    assert any("_segments" in plan for plan in plans)
    assert [plan for plan in plans if wasted(plan) > 20 * ROWS] == []
    assert_healthy(admin)
