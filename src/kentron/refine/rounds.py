"""Spends the effort in rounds of swaps, on one solution or on several that breed."""

import numpy as np

from kentron.assign.nearest import nearest_centers
from kentron.kernels.arrays import Doubles
from kentron.refine.search import Search
from kentron.seed import seed

# The search gets up to so many more rounds, while each gains this share.
EXTRA_ROUNDS, RICH_GAIN = 8, 0.01
SAME = 1e-7  # solutions whose sums of squares differ by less than this share count as one


def spend(search: Search, effort: float, budget: float, rng: np.random.Generator) -> None:
    """Swap in rounds, and let the rows beyond the repaired patches catch up after each."""
    rounds, k = max(round(effort), 2), search.k
    trials = min(2 * k + 20, k * (k - 1) // 2 + 2)  # few clusters allow few different swaps
    for done in range(1, rounds + EXTRA_ROUNDS + 1):
        share, before = effort / rounds, search.squares
        search.swap(round(share * trials), share * budget * 0.7, rng)
        search.polish(10, share * budget * 0.3)
        if done >= rounds and not search.squares < before * (1 - RICH_GAIN):
            break


def breed(search: Search, effort: int, budget: float, rng: np.random.Generator) -> None:
    """Evolve a few solutions. A child takes one parent's centres on one side of a random plane
    and the other's elsewhere, which joins regions that each parent happened to solve well.
    The search is left at the best."""
    rows, k = search.rows, search.k
    size = int(effort**0.5) - 1
    spend(search, 2, budget, rng)
    population = [(search.squares, search.centers())]
    for number in range(1, effort // 2):
        if not all(np.isfinite(centers).all() for _, centers in population):
            break  # some rows lie beyond the range of the search's float32
        if number < size:
            centers = seed("k-means++", rows, k, rng)
        else:
            mother, father = (population[place][1] for place in rng.permutation(size)[:2])
            centers = _cross(mother, father, rng)
        search.restart(nearest_centers(rows, centers))
        search.polish(10, budget / 2)
        spend(search, 2, budget, rng)
        is_new = all(abs(search.squares - other) > SAME * other for other, _ in population)
        if number < size or is_new:
            population.append((search.squares, search.centers()))
            population.sort(key=lambda member: member[0])
            del population[size:]
    if np.isfinite(best := population[0][1]).all():
        search.restart(nearest_centers(rows, best))


def _cross(mother: Doubles, father: Doubles, rng: np.random.Generator) -> Doubles:
    """The plane lies across the line between two of the mother's centres."""
    exponent = np.frexp(max(np.abs(mother).max(), np.abs(father).max()))[1]
    parents = np.ldexp([mother, father], -exponent)  # so that products stay in range
    one, other = parents[0, rng.permutation(len(mother))[:2]]
    mothers, fathers = np.argsort((parents * (one - other)).sum(axis=2))
    cut = rng.integers(1, len(mother))
    return np.concatenate([mother[mothers[:cut]], father[fathers[cut:]]])
