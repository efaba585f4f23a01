"""Whether a difference between two systems could be chance."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

_MOST_ENUMERATED = 17
_SAMPLES = 100_000


def paired_t_test(*collections: Sequence[float]) -> float | None:
    """The two-sided p-value of each collection's differences, or None for a single query.

    Of several, it tests the mean of their means, with Satterthwaite's degrees of freedom.
    """
    # scipy.stats has the whole test, but takes longer to import than an evaluation takes to run.
    from scipy.special import stdtr

    if min(map(len, collections)) < 2:
        return None
    total = sum(map(fmean, collections))
    squared_errors = [variance(each) / len(each) for each in collections]
    if not (spread := sum(squared_errors)):
        return 0.0 if total else 1.0
    freedom = 1 / sum(
        (error / spread) ** 2 / (len(each) - 1)
        for error, each in zip(squared_errors, collections, strict=True)
    )
    return float(2 * stdtr(freedom, -abs(total) / math.sqrt(spread)))


def randomisation_test(*collections: Sequence[float]) -> float:
    """Fisher's two-sided p-value: how often random signs give a mean at least as far from 0."""
    import numpy

    # Each collection weighs the same.
    most = max(map(len, collections))
    changed = numpy.array(
        [gain * (most / len(each)) for each in collections for gain in each if gain]
    )
    is_exact = len(changed) <= _MOST_ENUMERATED
    samples = 2 ** len(changed) if is_exact else _SAMPLES
    random, sums = numpy.random.default_rng(0), numpy.zeros(samples)
    # One byte chooses the signs of eight queries, among sums that are worked out beforehand.
    signs = 1 - 2 * (numpy.arange(256)[:, None] >> numpy.arange(8) & 1)
    for start in range(0, len(changed), 8):
        group = changed[start : start + 8]
        chosen = (
            numpy.arange(samples) >> start & 255 if is_exact else random.integers(0, 256, samples)
        )
        sums += (signs[:, : len(group)] @ group)[chosen]
    as_far = int((abs(sums) >= abs(changed.sum()) - 1e-9).sum())
    # The observed signs count as a sample, so that a sampled p is never 0.
    return as_far / samples if is_exact else (as_far + 1) / (samples + 1)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """The p-values, raised so that the chance of any false finding among them stays as stated."""
    ascending = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for position, (p, at) in enumerate(ascending):
        corrected[at] = highest = max(highest, min(1.0, p * (len(ascending) - position)))
    return corrected
