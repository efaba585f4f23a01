"""Whether a difference between two systems could be chance."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev


def paired_t_test(differences: Sequence[float]) -> float | None:
    """The two-sided p-value, or None for a single query."""
    # scipy.stats has the whole test, but takes longer to import than an evaluation takes to run.
    from scipy.special import stdtr

    count = len(differences)
    if count < 2:
        return None
    mean, spread = fmean(differences), stdev(differences)
    if not spread:
        return 0.0 if mean else 1.0
    return float(2 * stdtr(count - 1, -abs(mean) / spread * math.sqrt(count)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """The p-values, raised so that the chance of any false finding among them stays as stated."""
    ascending = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for position, (p, at) in enumerate(ascending):
        corrected[at] = highest = max(highest, min(1.0, p * (len(ascending) - position)))
    return corrected
