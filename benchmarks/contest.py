"""Timing one kind of query: each system's fastest form, on the same inputs, with checks."""

from contextlib import contextmanager
from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

import harness
import psycopg
from harness import within
from indexes import PGIR
from kinds import Form, Kind

ROUNDS = 3
TRIAL_INPUTS = 20
CHECKED_INPUTS = 5


@dataclass
class Contestant:
    """A system's reader, asking one kind of query in one form."""

    db: psycopg.Connection
    kind: Kind
    form: Form
    prepared: bool

    def ask(self, inputs):
        """The milliseconds and the rows for each input."""
        for name, value in self.form.settings.items():
            self.db.execute(f"SET {name} = {value}")
        # The comment keeps the same text under other settings from sharing a cached plan.
        sql = f"{self.form.sql} -- {self.form.settings}"
        for values in inputs:
            self.become_tenant(values)
            rows = []
            yield harness.milliseconds(self._fetch, sql, values, rows), rows

    def become_tenant(self, values):
        if self.kind.policy and "value" in values:
            self.db.execute(f"SET app.tenant = {values['value']}", prepare=False)

    def _fetch(self, sql, values, rows):
        rows += harness.run(self.db, sql, values, self.prepared)


class Trial(NamedTuple):
    ms: float
    contestant: Contestant
    answers: list


@contextmanager
def policy(databases, condition):
    """Row-level security on table docs, for the time being."""
    owners = {database.owner for database in databases} if condition else set()
    for owner in owners:
        owner.execute(f"""ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                          CREATE POLICY readers ON docs USING ({condition})""")
    try:
        yield
    finally:
        for owner in owners:
            drop_policy(owner)


def drop_policy(owner):
    if harness.one(owner, "SELECT relrowsecurity FROM pg_class WHERE oid = 'docs'::regclass"):
        owner.execute("DROP POLICY readers ON docs; ALTER TABLE docs DISABLE ROW LEVEL SECURITY")


def measure(kind, readers, seconds):
    """{system: figures}. Each system has about `seconds` for its timed rounds."""
    contestants = {}
    for system, forms in kind.forms.items():
        if system in readers:
            ours = contestants.get(PGIR)
            contestants[system] = fastest_form(kind, readers[system], forms, seconds, ours)
    # The round that warms the caches also finds how many inputs there is time for.
    inputs, answers = kind.inputs, {}
    for system, contestant in contestants.items():
        asked = contestant.ask(within(seconds / 2, inputs, least=10))
        answers[system] = [rows for _, rows in asked]
        inputs = inputs[: len(answers[system])]
    answers = {system: rows[: len(inputs)] for system, rows in answers.items()}

    rounds = {system: [] for system in contestants}
    for _ in within(seconds * len(contestants), range(ROUNDS)):
        for system, contestant in contestants.items():
            rounds[system].append([ms for ms, _ in contestant.ask(inputs)])

    figures = {}
    for system, contestant in contestants.items():
        times = [ms for times in rounds[system] for ms in times]
        figures[system] = {
            "mean": mean(times),
            "p95": harness.percentile(times, 95),
            "longest": max(times),
            "slowest_input": inputs[times.index(max(times)) % len(inputs)],
            # What is left when the noise of a busy machine is taken out.
            "mean_of_least": mean(map(min, zip(*rounds[system], strict=True))),
            "inputs": len(inputs),
            "sql": " ".join(contestant.form.sql.split()),
            "settings": contestant.form.settings,
            "prepared": contestant.prepared,
        }
        if system == PGIR:
            figures[system]["exact_on"] = check_exact(contestant, inputs, answers[PGIR], seconds)
        elif PGIR in contestants:
            figures[system] |= sanity(contestants[PGIR], inputs, answers[PGIR], answers[system])
    return figures


def fastest_form(kind, db, forms, seconds, ours=None):
    """Of the forms that run and answer as well as any, prepared or not. `ours` is pgir's."""
    inputs, trials, failure = None, [], None
    for contestant in [Contestant(db, kind, form, way) for form in forms for way in [False, True]]:
        try:
            if inputs is None:
                first = within(seconds / 12, kind.inputs[:TRIAL_INPUTS], least=4)
                inputs = kind.inputs[: len(list(contestant.ask(first)))]
            patience = min((5 * trial.ms / 1000 + 0.1 for trial in trials), default=float("inf"))
            # PostgreSQL decides how to plan a prepared statement on its sixth run.
            passes = [list(contestant.ask(within(patience, inputs))) for _ in range(3)]
        except psycopg.Error as error:
            failure = error
            continue
        if finished := [each for each in passes[1:] if len(each) == len(inputs)]:
            least = sum(min(ms for ms, _ in runs) for runs in zip(*finished, strict=True))
            trials.append(Trial(least, contestant, [rows for _, rows in finished[-1]]))
    if not trials:
        raise failure
    if ours:
        # A cached plan may return too few rows, or the rows of the tenant that it was made for.
        expected = [rows for _, rows in ours.ask(inputs)]
        checks = [sanity(ours, inputs, expected, trial.answers) for trial in trials]
        marks = [min(1, check["fullness"]) * check["agreement"] for check in checks]
        trials = [t for t, mark in zip(trials, marks, strict=True) if mark >= 0.9 * max(marks)]
    return min(trials, key=lambda trial: trial.ms).contestant


def size(kind, answers):
    return sum(row[-1] if kind.counts else 1 for rows in answers for row in rows)


def check_exact(ours, inputs, answers, seconds):
    """How many answers were compared with the true ones. A wrong one raises an error."""
    sample = list(zip(inputs, answers, strict=True))[: CHECKED_INPUTS if ours.kind.exact else 0]
    checked = 0
    for values, rows in within(seconds / 2, sample):
        ours.become_tenant(values)
        harness.require_same(rows, harness.run(ours.db, ours.kind.exact, values), values)
        checked += 1
    return checked


def sanity(ours, inputs, our_answers, their_answers):
    """Evidence that a peer does the same work, though its analysis and rounding differ."""
    kind = ours.kind
    our_size, their_size = size(kind, our_answers), size(kind, their_answers)
    if kind.counts:
        agreeing, total = sorted([our_size, their_size])
    elif kind.matches:
        agreeing, total = 0, their_size
        for values, rows in zip(inputs, their_answers, strict=True):
            keys = {"ids": [row[0] for row in rows]}
            agreeing += len(harness.run(ours.db, kind.matches, values | keys))
    else:
        total = our_size
        agreeing = sum(
            len({row[0] for row in a} & {row[0] for row in b})
            for a, b in zip(our_answers, their_answers, strict=True)
        )
    fullness = their_size / our_size if our_size else 1
    agreement = agreeing / total if total else 1
    sane = fullness >= 0.8 and agreement >= kind.least_agreement
    return {"fullness": fullness, "agreement": agreement, "sane": sane}
