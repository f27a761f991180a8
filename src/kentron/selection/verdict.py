"""Ranks the values of k, from the curve of the inertia and the curves of noise."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kentron.kernels.arrays import Doubles, Longs
from kentron.selection.choice import Score

ERRORS = 3.5  # by which a gap must pass the margin, to show structure
# The margin covers a search that does better on the rows than on the noise. It is at least and at
# most these shares of what noise loses, and between them this much.
LEAST_SHARE, MOST_SHARE, MARGIN = 0.02, 0.3, 0.035
THRIFT = 0.4  # merit is divided by k to this power, so a close call goes to fewer clusters
SHARPEST = 1000  # elbow, for a k after which nothing more is gained


class Evidence(NamedTuple):
    """An entry for each k."""

    gap: Doubles
    error: Doubles
    elbow: Doubles
    merit: Doubles
    clear: NDArray[np.bool_]  # whether the gap is beyond noise


def weigh(ks: Longs, inertias: list[Fraction], noise: Doubles) -> Evidence:
    """ks ascend from 1. The last is there to show what follows, unless its inertia is 0."""
    expected = noise.mean(axis=0)
    gap = expected - [_log(inertia / inertias[0]) for inertia in inertias]
    error = _errors(noise)
    elbow = _elbows(ks, inertias)
    # The gap alone creeps up for ever on skewed data, and the elbow alone always favours 2.
    merit = np.maximum(gap - error, 0) * np.log(np.maximum(elbow, 1)) / ks**THRIFT
    return Evidence(gap, error, elbow, merit, _beyond_noise(gap, error, expected))


def ranking(scores: list[Score], clear: bool) -> list[int]:
    """The values of k from best to worst. Without clear structure, only the elbows tell."""

    def standing(score: Score) -> tuple[float, float]:
        if score.k == 1:
            return -math.inf if clear else math.inf, 0
        return score.merit if clear else 0, math.log(score.elbow) / score.k**THRIFT

    return [score.k for score in sorted(scores, key=standing, reverse=True)]


def _beyond_noise(gap: Doubles, error: Doubles, expected: Doubles) -> NDArray[np.bool_]:
    """A gap counts if it is large, or if it is positive and has just leapt."""
    lost = np.abs(expected) + 1e-9
    margin = np.clip(MARGIN, LEAST_SHARE * lost, MOST_SHARE * lost)
    leap = np.diff(gap, prepend=0)
    return (gap > error + margin) & (np.maximum(gap, leap) > ERRORS * error + margin)


def _log(value: Fraction) -> float:
    """Even of a value beyond float64's range."""
    return math.log(value.numerator) - math.log(value.denominator) if value else -math.inf


def _errors(noise: Doubles) -> Doubles:
    """A few draws can agree by luck, so each k pools its variance with its neighbours'."""
    variances = noise.var(axis=0, ddof=1) * (1 + 1 / len(noise))
    pooled = np.convolve(np.pad(variances, 2, mode="edge"), np.full(5, 0.2), mode="valid")
    return np.sqrt(pooled) * (variances > 1e-24)


def _elbows(ks: Longs, inertias: list[Fraction]) -> Doubles:
    """What each cluster saved on the way to k, over what each saves after it."""
    steps = zip(pairwise(inertias), np.diff(ks).tolist(), strict=True)
    savings = [max(before - after, Fraction(0)) / step for (before, after), step in steps]
    elbows = [
        float(min(max(saved / later, Fraction(1, SHARPEST)), SHARPEST)) if later else 1.0
        for saved, later in pairwise(savings)
    ]
    return np.array([1.0, *elbows, 1.0 if inertias[-1] else SHARPEST])
