"""What a fit may ask of rows that lie in parts."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kentron.assign.assigner import Assigning
from kentron.kernels.arrays import Doubles, Longs
from kentron.options import Options, parsed_bytes
from kentron.parts.assigner import PartedAssigner
from kentron.parts.part import Part, Terms
from kentron.rows import frames
from kentron.rows.base import Outline
from kentron.rows.checks import as_weights
from kentron.rows.dense import DenseRows
from kentron.rows.source import Frame
from kentron.rows.tensors import to_host

Seeding = Callable[[np.random.Generator], Doubles]
ROW_OVERHEAD = 64  # bytes that a row needs beside its values: labels, weights, distances
SAMPLE_SHARE = 1 / 8  # of max_memory. It is held twice for a moment.


class Survey(NamedTuple):
    frame: Frame  # in which all parts sum
    digest: str
    sample: DenseRows | None


class PartedRows(Outline, ABC):
    sizes: Longs  # of the clusters, at the latest `inertia`
    population: int  # the rows that have weight, once they are surveyed
    # Each pass reads all the data, so the sample is large and tol="auto" after it is loose.
    fewest_sampled, sampled_per_center = 2**17, 2048
    sampled_tol: float | None = 0.01

    def __init__(self, width: int, row_bytes: int, options: Options) -> None:
        self.width, self.cosine = width, options.metric == "cosine"
        self.budget, self.n_threads = parsed_bytes(options.max_memory), options.n_threads
        self.sample_room = int(self.budget * SAMPLE_SHARE / (row_bytes + ROW_OVERHEAD))

    @abstractmethod
    def map[T](self, work: Callable[[Part], T]) -> Iterator[T]:
        """One pass: the result of `work` for each part, in order."""

    @abstractmethod
    def labels(self, latest: Doubles) -> Any:
        """For the centres of the latest `Part.move`."""

    @abstractmethod
    def predict(self, centers: Doubles) -> Any: ...

    def assigner(self, frame: Frame) -> Assigning:
        return PartedAssigner(self, frame)

    def seeding(self, k: int, options: Options) -> Seeding | None:
        """A way to the first centres where the rows lie, to be taken instead of a sample."""
        return None

    @property
    def terms(self) -> Terms:
        return Terms(self.cosine, self.weight_exponent, self.n_threads)

    def _checked_weights(self, weights: Any) -> Any:
        """They stay where they are, in memory, in a mapped file or on Dask, unless at fault."""
        if weights is None:
            return None
        weights = to_host(weights)
        kind = getattr(getattr(weights, "dtype", None), "kind", "O")
        lazy = hasattr(weights, "chunks") or isinstance(weights, np.ndarray)
        if not (lazy and kind in "biuf" and weights.shape == (self.count,)):
            weights = as_weights(weights, self.count)
        heaviest = float(weights.max())
        if not (float(weights.min()) >= 0 and 0 < heaviest < math.inf):
            as_weights(weights, self.count)  # names the fault
        self.weight_exponent = math.frexp(heaviest)[1]
        return weights

    def survey(self, size: int, rng: np.random.Generator, digested: bool = False) -> Survey:
        """The first pass, which finds the total weight and draws a sample of about `size` rows."""
        seed = int(rng.integers(2**63)) if 0 < size < self.count else 0
        work = partial(Part.survey, share=size / self.count, seed=seed, digested=digested)
        low, high = np.full(self.width, np.inf), np.full(self.width, -np.inf)
        self.total_weight, self.population = 0.0, 0
        digest, sampled, weights = hashlib.sha256(), [], []
        for found in self.map(work):
            self.total_weight += found.weight
            self.population += found.population
            low, high = np.minimum(low, found.extent[0]), np.maximum(high, found.extent[1])
            digest.update(found.digest.encode())
            sampled.append(found.sampled)
            weights.append(found.sampled_weights)
        sample = None
        if size:
            joined = np.concatenate(weights)
            even = bool((joined == 1).all())
            sample = DenseRows(
                np.concatenate(sampled), None if even else joined, self.n_threads, self.cosine
            )
            sample.weight_exponent += self.weight_exponent
        return Survey(frames.frame_within(low, high), digest.hexdigest(), sample)

    def inertia(self, centers: Doubles, labelled: bool = False) -> Fraction:
        total, self.sizes = Fraction(0), np.zeros(len(centers), np.int64)
        for inertia, sizes in self.map(partial(Part.measure, centers=centers, labelled=labelled)):
            total += inertia
            self.sizes += sizes
        return total

    def means(self, centers: Doubles) -> Doubles:
        """The plain mean of each centre's nearest rows, or 0 where it has none."""
        means, counts = np.zeros_like(centers), np.zeros((len(centers), 1))
        for part_means, sizes in self.map(partial(Part.means, centers=centers)):
            counts += sizes[:, None]
            share = sizes[:, None] / np.maximum(counts, 1)
            means = means * (1 - share) + part_means * share
        return means
