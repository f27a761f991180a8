"""Limits on the number of rows in each cluster."""

from typing import NamedTuple

import numpy as np

from kentron.kernels.arrays import Ints, Longs


class SizeLimits(NamedTuple):
    least: int
    most: int

    @classmethod
    def checked(cls, min_size: int | None, max_size: int | None, count: int, k: int) -> SizeLimits:
        """The limits for `count` rows in k clusters, if some labelling meets them."""
        least = 0 if min_size is None else int(min_size)
        most = count if max_size is None else int(max_size)
        if max_size is not None and least > most:
            raise ValueError(f"min_size is {least:,}, which is above max_size, {most:,}.")
        if k * least > count:
            raise ValueError(
                f"min_size is {least:,}, so {k:,} clusters need {k:,} x {least:,} = {k * least:,} "
                f"rows, but X has {count:,}. Lower min_size to {count // k:,}, or ask for fewer "
                "clusters."
            )
        if k * most < count:
            raise ValueError(
                f"max_size is {most:,}, so {k:,} clusters hold {k:,} x {most:,} = {k * most:,} "
                f"rows, but X has {count:,}. Raise max_size to {-(-count // k):,}, or ask for "
                f"{-(-count // most):,} clusters."
            )
        return cls(least, min(most, count))

    def allow(self, sizes: Longs) -> bool:
        return bool(self.least <= sizes.min() and sizes.max() <= self.most)

    def bind(self, sizes: Longs) -> bool:
        return bool(self.least == sizes.min() or sizes.max() == self.most)

    def for_sample(self, size: int, count: int) -> SizeLimits:
        """In proportion, and rounded outwards."""
        return SizeLimits(self.least * size // count, -(-self.most * size // count))

    def enforce(self, labels: Ints, k: int) -> None:
        """Relabel as few rows as will meet the limits, wherever they lie."""
        sizes = np.bincount(labels, minlength=k)
        wanted = sizes.clip(self.least, self.most)
        surplus = int(wanted.sum()) - len(labels)
        if surplus > 0:
            wanted -= _dealt(surplus, wanted - self.least)
        else:
            wanted += _dealt(-surplus, self.most - wanted)
        leaving = np.flatnonzero((sizes > wanted)[labels])
        leaving = leaving[np.argsort(labels[leaving], kind="stable")]
        homes = labels[leaving]
        places = np.arange(len(leaving)) - np.searchsorted(homes, homes)
        arrivals = np.repeat(np.arange(k), np.maximum(wanted - sizes, 0))
        # Shuffled, so that each cluster's surplus has a way out to many others.
        labels[leaving[places >= wanted[homes]]] = np.random.default_rng(0).permutation(arrivals)


def _dealt(total: int, room: Longs) -> Longs:
    """Shares of the total, in proportion to the room."""
    return np.diff(np.cumsum(room) * total // max(int(room.sum()), 1), prepend=0)
