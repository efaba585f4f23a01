"""An application's workload: sixteen kinds of query, beside pg_textsearch, pg_search and GIN.

The kinds:
  web questions sentences paragraphs filter-10 filter-1 filter-0.1 tenant
  both without phrase quotation prefix typo count facet
The other groups, which the geometric means leave out:
  phrases  phrase quotation phrase-count quotation-count
  access   access-filter access-policy
  extras   mixed open-policy boost top-100 top-1000 ts-rank small-tenant dates wide-facet
           unsorted sorted complete tenant-complete suggest tenant-suggest
"""

import json
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import chart
import contest
import harness
import indexes
import kinds
import psycopg
from indexes import GIN, PG_SEARCH, PGIR, TEXTSEARCH
from queries import Queries

PEERS = [TEXTSEARCH, PG_SEARCH, GIN]


def parse_options():
    parser = harness.parser(__doc__)
    indexes.add_reuse_options(parser, [PGIR, *PEERS])
    indexes.add_earlier_option(parser)
    add = parser.add_argument
    add("--json", type=Path, help="write the figures to this file too")
    add("--pg-search-dsn", help="a superuser's, on a second server, which has pg_search")
    add("--kinds", nargs="+", default=["sixteen"], help="their names, or a group's")
    add(
        "--seconds",
        type=float,
        default=3,
        help="a slow kind gets fewer queries, to take about this",
    )
    add("--chart", type=Path, help="draw the kinds in this .png or .svg file")
    return parser.parse_args()


def choose(names, groups):
    known = {kind.name: kind for group in groups.values() for kind in group}
    if unknown := set(names) - set(known) - set(groups):
        sys.exit(f"there is no kind {', '.join(sorted(unknown))}; --help lists them")
    wanted = {kind.name for name in names for kind in groups.get(name) or [known[name]]}
    wanted |= {known[name].against for name in wanted}
    return [kind for name, kind in known.items() if name in wanted]


def connect(stack, options, systems):
    """Each system's database and version. pg_search clashes with pg_textsearch, so it is apart."""
    main = stack.enter_context(harness.database(options.dsn, options))
    databases = {system: main for system in systems if system != PG_SEARCH}
    if PG_SEARCH in systems and options.pg_search_dsn:
        databases[PG_SEARCH] = stack.enter_context(harness.database(options.pg_search_dsn, options))
    for owner in {database.owner for database in databases.values()}:
        contest.drop_policy(owner)  # An interrupted run may have left one.
        indexes.forget(owner, options.rebuild)
    versions = {system: indexes.install(db.owner, system) for system, db in databases.items()}
    return main, {system: db for system, db in databases.items() if versions[system]}, versions


def build(databases, chosen, failures):
    """Build what the chosen kinds need. A kind's policy is in force while its index is built."""
    wanted = {}
    for system, database in databases.items():
        users = [kind for kind in chosen if system in kind.forms]
        if system == PGIR:
            for kind in users:
                # The plain index has no policy, since that would bring attributes with it.
                policy = None if kind.index == kinds.PLAIN else kind.policy
                wanted[kind.index] = wanted.get(kind.index) or policy
        elif users and system == PG_SEARCH:
            wanted[indexes.pg_search_index(database.owner)] = None
        elif users:
            wanted[indexes.STORED_GIN if system == GIN else indexes.textsearch_index()] = None
    for index, policy in wanted.items():
        database = databases[index.system]
        try:
            with contest.policy([database], policy):
                yield indexes.ensure(database.owner, index)
        except psycopg.Error as error:
            failures.append(f"building {index.name}: {str(error).splitlines()[0]}")


def measure(databases, earlier, kind, seconds):
    readers = {system: database.reader for system, database in (databases | earlier).items()}
    if kind.is_plain and not kind.policy:
        kind = replace(kind, forms=kind.forms | dict.fromkeys(earlier, kind.forms[PGIR]))
    with contest.policy(databases.values(), kind.policy):
        return contest.measure(kind, readers, seconds)


def ratio(systems, peer):
    return systems[PGIR]["mean"] / systems[peer]["mean"] if {PGIR, peer} <= set(systems) else None


def table_row(kind, results, earlier):
    systems = results[kind.name]
    peers = [peer for peer in PEERS if peer in systems]
    times = [systems.get(system, {}).get("mean") for system in [PGIR, *PEERS]]
    best = max(filter(None, (ratio(systems, peer) for peer in peers)), default=None)
    notes = [f"{next(iter(systems.values()))['inputs']} queries"]
    if PGIR in systems:
        notes += [f"{systems[peer]['agreement']:.0%}" for peer in peers]
        if kind.against in results:
            multiple = systems[PGIR]["mean"] / results[kind.against][PGIR]["mean"]
            notes.append(f"{multiple:.2f} × {kind.against}")
    return [kind.title, *times, best, *(ratio(systems, name) for name in earlier), ", ".join(notes)]


def geometric_means(results):
    ratios = {peer: [r for systems in results if (r := ratio(systems, peer))] for peer in PEERS}
    return {peer: geometric_mean(values) for peer, values in ratios.items() if values}


def run_kinds(databases, earlier, chosen, seconds, failures):
    results, ratios = {}, [f"pgir ÷ {name}" for name in ["best", *earlier]]
    harness.print_table(["Mean ms", PGIR, *PEERS, *ratios, "Peers' agreement with pgir"])
    for kind in chosen:
        if not set(kind.forms) & set(databases):
            continue
        try:
            results[kind.name] = measure(databases, earlier, kind, seconds)
        except (psycopg.Error, AssertionError) as error:
            # The indexes took long to build, so the other kinds still get their turn.
            failures.append(f"{kind.name}: {str(error).splitlines()[0]}")
            continue
        harness.print_row(table_row(kind, results, earlier))
        failures += [
            f"{kind.name}: {system} gave {figures['fullness']:.0%} as much as pgir,"
            f" and {figures['agreement']:.0%} of it agrees"
            for system, figures in results[kind.name].items()
            if not figures.get("sane", True)
        ]
    return results


def main():
    options, failures, start = parse_options(), [], time.perf_counter()
    with ExitStack() as stack:
        first, databases, versions = connect(stack, options, options.systems)
        earlier = stack.enter_context(indexes.earlier_databases(options))
        queries = Queries(first.owner, options)
        groups = {"sixteen": kinds.workload(queries), "extras": kinds.extras(queries)}
        groups["phrases"] = kinds.phrases(groups["sixteen"])
        groups["access"] = list(kinds.access_rule(queries))
        chosen = choose(options.kinds, groups)
        report = {"corpus": options.corpus.name, "seed": options.seed, "versions": versions}
        report["server"] = harness.describe(first.owner)
        report["builds"] = list(build(databases, chosen, failures))
        indexes.print_builds(report["builds"])
        results = {}
        if not options.build_only:
            results = run_kinds(databases, earlier, chosen, options.seconds, failures)

    core = [kind.name for kind in groups["sixteen"] if kind.name in results]
    means = geometric_means([results[name] for name in core])
    if means:
        blanks = [""] * (2 + len(earlier))
        harness.print_row(["Geometric mean of pgir ÷ peer", "", *map(means.get, PEERS), *blanks])
    report |= {"geometric_means": means, "failures": failures}
    report["kinds"] = [
        {"name": k.name, "title": k.title, "extra": k.name not in core, "systems": results[k.name]}
        for k in chosen
        if k.name in results
    ]
    if options.json:
        options.json.write_text(json.dumps(report, indent=1, default=str))
    if options.chart and results:
        chart.draw(report, options.chart)
    print(f"\n{time.perf_counter() - start:.0f} s in all")
    if failures:
        sys.exit("\n".join(["These failed:", *failures]))


if __name__ == "__main__":
    main()
