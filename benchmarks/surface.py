"""Every public function and view, through SQL, Python and the CLI, beside plain PostgreSQL."""

import os
import re
import subprocess
import sys
import time
from functools import partial
from statistics import mean

import harness
import surface_baselines
from harness import print_table
from surface_cases import cases

import pgir

PUBLIC_NAMES = r"""
    SELECT CASE nspname WHEN 'pgir' THEN 'pgir.' ELSE '' END || name
    FROM (SELECT proname, pronamespace FROM pg_proc
          UNION
          SELECT relname, relnamespace FROM pg_class WHERE relkind = 'v') AS objects (name, schema)
    JOIN pg_namespace ON oid = schema
    WHERE nspname IN ('pgir', 'docs') AND name !~ '^_'"""


def untimed_names(db, all_cases):
    covered = {case.name.split()[0] for case in all_cases}
    return sorted({name for (name,) in db.execute(PUBLIC_NAMES)} - covered)


def run_command(db, arguments, values):
    environment = os.environ | {"PGIR_DSN": harness.dsn_of(db)}
    command = [sys.executable, "-m", "pgir", *(word.format(**values) for word in arguments)]
    subprocess.run(command, env=environment, check=True, capture_output=True, text=True)


def spellings(case, db):
    """{column: a function of one input} for the ways that a case can be run."""
    client = pgir.connect(db)
    target = client.index(case.index) if case.index else client
    ways = {
        "sql": partial(harness.run, db, case.sql),
        "baseline": case.baseline and partial(harness.run, db, case.baseline[1]),
        "python": case.python and (lambda values: case.python(target, values)),
        "cli": case.cli and partial(run_command, db, case.cli.split()),
    }
    return {column: way for column, way in ways.items() if way}


def measure(case, db, budget):
    """How many inputs were used, and each spelling's mean ms over them.

    The first round goes through the inputs until the budget is spent. Unless that overran it by
    far, a second round follows, and each input's lesser time counts. The CLI gets one call.
    """

    def timed(way, values):
        if case.before:
            db.execute(case.before)
        took = harness.milliseconds(way, values)
        if case.after:
            db.execute(case.after)
        return took

    ways = spellings(case, db)
    command = ways.pop("cli", None)
    rows, start = [], time.perf_counter()
    for values in case.inputs:
        rows.append({column: timed(way, values) for column, way in ways.items()})
        if time.perf_counter() - start > budget:
            break
    if time.perf_counter() - start < 3 * budget:
        for row, values in zip(rows, case.inputs, strict=False):
            for column, way in ways.items():
                row[column] = min(row[column], timed(way, values))
    means = {column: mean(row[column] for row in rows) for column in ways}
    return len(rows), means | ({"cli": timed(command, case.inputs[0])} if command else {})


def report(owner, reader, inputs, arguments):
    """Print the table, and yield what failed."""
    all_cases = cases(inputs)
    if arguments.only == "":
        yield from (f"no case times {name}" for name in untimed_names(owner, all_cases))
    print_table(["mean ms", "inputs", "SQL", "Python", "CLI", "baseline", "its ms", "SQL ÷ it"])
    for case in all_cases:
        if not re.search(arguments.only, case.name):
            continue
        owner.execute(
            f"ALTER TABLE docs {'EN' if case.as_tenant else 'DIS'}ABLE ROW LEVEL SECURITY"
        )
        try:
            count, ms = measure(case, owner if case.as_owner else reader, arguments.seconds)
        except Exception as error:
            # The indexes took long to build, so the other cases still get their turn.
            yield f"{case.name}: {getattr(error, 'stderr', None) or error}".splitlines()[0]
            continue
        cells = [case.name, str(count), *(ms.get(way) for way in ["sql", "python", "cli"])]
        if case.baseline:
            cells += [case.baseline[0], ms["baseline"], ms["sql"] / ms["baseline"]]
        else:
            cells += ["", "", ""]
        harness.print_row(cells)


def parser():
    options = harness.parser(__doc__)
    options.set_defaults(queries=40)
    options.add_argument("--seconds", type=float, default=0.5, help="for a case's first round")
    options.add_argument("--only", default="", help="a regular expression for the cases' names")
    return options


def main():
    arguments = parser().parse_args()
    with harness.database(arguments.dsn, arguments) as (owner, reader):
        surface_baselines.index_corpus(owner)
        inputs = surface_baselines.choose_inputs(owner, arguments)
        surface_baselines.build_baselines(owner, inputs)
        failures = list(report(owner, reader, inputs, arguments))
    if failures:
        sys.exit("\n".join(["These failed:", *failures]))


if __name__ == "__main__":
    main()
