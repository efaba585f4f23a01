"""pgir beside its peers, on one server in one run. Each index is built once.

The parts run in this order, and print Markdown tables as they end:
"""

import sys
import time
import traceback

import client
import exactness
import harness
import latency
import libraries
import page
import throughput
from systems import Bench

# Those that time the peer come before any that builds a big table, which would slow it.
PARTS = {
    "latency": latency.top_ten,
    "drivers": latency.drivers,
    "deep": latency.deep,
    "scores": exactness.against_scores,
    "client": client.report,
    "throughput": throughput.readers_alone,
    "models": latency.models,
    "libraries": libraries.report,
    "writes": throughput.beside_a_writer,
    "check": exactness.against_plain_query,
    "postings": latency.postings,
    "ts_rank": latency.ts_rank,
    "page": page.report,
}


def parse_options():
    listing = "".join(f"\n  {name:12}{part.__doc__}" for name, part in PARTS.items())
    parser = harness.parser(__doc__ + listing)
    add = parser.add_argument
    add("--parts", nargs="+", choices=[*PARTS, "all"], default=["latency", "check"], metavar="PART")
    add("--analyzer", choices=["english", "simple"], default="english")
    add("--deep-queries", type=int, default=100, help="how many of each set, for deep")
    add("--slow-queries", type=int, default=50, help="the same, for models, postings and ts_rank")
    add("--seconds", type=float, default=8, help="for each figure of throughput and writes")
    add("--write-rate", type=int, default=100, help="rows a second")
    options = parser.parse_args()
    if "all" in options.parts:
        options.parts = list(PARTS)
    if options.analyzer != "english" and {"libraries", "page"} & set(options.parts):
        parser.error("libraries and page need the analyzer english")
    return options


def main():
    options, failed = parse_options(), []
    sys.stdout.reconfigure(line_buffering=True)
    start, sets = time.perf_counter(), harness.query_sets(options)
    with harness.scratch_database(options) as (owner, reader):
        bench = Bench(owner, reader, sets, options)
        print(f"analyzer {options.analyzer}")
        bench.build(*bench.tables)
        for name in filter(options.parts.__contains__, PARTS):
            print(f"\n## {name} (from {time.perf_counter() - start:.0f} s)")
            try:
                PARTS[name](bench)
            except Exception:
                # The indexes took long to build, so the other parts still get their turn.
                traceback.print_exc()
                failed.append(name)
    print(f"\n{time.perf_counter() - start:.0f} s in all")
    if failed:
        sys.exit(f"these parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
