"""Bounds, intervals and tests. The unit is a scenario: its trials share a cause, so they are not independent."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
lazy import numpy as np
lazy from scipy.special import betaincinv, stdtr, stdtrit
lazy from scipy.stats import hypergeom, sem, t

CONFIDENCE = 0.95
_ALPHA = 1 - CONFIDENCE
_MOST_K, _MOST_UNITS = 20, 10**12
_PASS_K = {"k": pl.Int64, "pass_k": pl.Float64, "low": pl.Float64, "high": pl.Float64, "groups": pl.Int64}


class Counts(NamedTuple):
    """One scenario's conversations in one run."""

    passed: int
    of: int


class Difference(NamedTuple):
    mean: float
    low: float
    high: float


def upper_bound(failures: float, units: int, alpha: float = _ALPHA) -> float:
    """The one-sided Clopper-Pearson bound on a rate."""
    return 1.0 if failures >= units else float(betaincinv(failures + 1, units - failures, 1 - alpha))


def more_needed(failures: int, units: int, bound: float) -> int:
    """How many more units, with no failure among them, would bring the upper bound down to this."""
    return bisect_left(range(_MOST_UNITS), True, key=lambda more: upper_bound(failures, units + more) <= bound)


def pass_k(groups: Sequence[Counts]) -> pl.DataFrame:
    """The chance that k trials of a scenario all pass: the mean of C(passed, k) / C(trials, k), as in tau-bench.

    Each k is over the `groups` that have that many trials. The interval treats each as one all-or-nothing draw,
    which is the most that it could vary.
    """
    rows = []
    for k in range(1, min(max((of for _, of in groups), default=0), _MOST_K) + 1):
        chances = [math.comb(passed, k) / math.comb(of, k) for passed, of in groups if of >= k]
        total, n = math.fsum(chances), len(chances)
        rows.append((k, total / n, 1 - upper_bound(n - total, n, _ALPHA / 2), upper_bound(total, n, _ALPHA / 2), n))
    return pl.DataFrame(rows, _PASS_K, orient="row")


def rate_difference(before: Sequence[Counts], after: Sequence[Counts]) -> tuple[Difference, float]:
    """The mean change in the scenarios' pass rates with its interval, and the p-value of no change.

    The interval is a paired t interval with Agresti and Min's two added pairs, so that it has a width even where
    nothing changed. The p-value is the larger of that test's and an exact one's, which holds however few and
    unequal the trials are.
    """
    changes = [new.passed / new.of - old.passed / old.of for old, new in zip(before, after, strict=True)]
    total, n = math.fsum(changes), len(changes) + 2
    centre = total / n
    error = math.sqrt(((math.fsum(change**2 for change in changes) + 1) / n - centre**2) / n)
    freedom = max(1, len(changes) - 1)
    margin = float(stdtrit(freedom, 1 - _ALPHA / 2)) * error
    p = max(2 * float(stdtr(freedom, -abs(centre) / error)), exact_p(before, after))
    return Difference(total / len(changes), max(-1, centre - margin), min(1, centre + margin)), p


def exact_p(before: Sequence[Counts], after: Sequence[Counts]) -> float:
    """Fisher's exact test, stratified: each scenario's passes are dealt between the two runs at random."""
    chances, seen = np.ones(1), 0
    for old, new in zip(before, after, strict=True):
        passed, of = old.passed + new.passed, old.of + new.of
        if 0 < passed < of:
            chances = np.convolve(chances, hypergeom.pmf(np.arange(new.of + 1), of, passed, new.of))
            seen += new.passed
    return min(1.0, 2 * float(min(chances[: seen + 1].sum(), chances[seen:].sum())))


def beyond_noise(p_values: Sequence[float]) -> list[bool]:
    """Which stand out when all were looked at, by Holm's method."""
    standing = [False] * len(p_values)
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[index] >= _ALPHA / (len(p_values) - rank):
            break
        standing[index] = True
    return standing


def paired_interval(changes: Sequence[float]) -> tuple[float, float] | None:
    """The t interval of the mean change in a measure such as cost, or None with fewer than two scenarios."""
    if len(changes) < 2:
        return None
    mean, margin = math.fsum(changes) / len(changes), float(t.ppf(1 - _ALPHA / 2, len(changes) - 1) * sem(changes))
    return mean - margin, mean + margin
