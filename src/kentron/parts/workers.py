"""Rows that stay on the workers of a Dask cluster, with their labels and bounds."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress
from typing import Any

import dask
import dask.array as da
import numpy as np
lazy from distributed import get_worker, wait

from kentron.assign.assigner import Assigner
from kentron.kernels.arrays import Doubles, Ints
from kentron.options import Options
from kentron.parts.collection import Collection
from kentron.parts.part import Part, placed
from kentron.parts.rows import PartedRows
from kentron.parts.streamed import StreamedPart, StreamedRows
from kentron.rows.totals import Totals

# Centres must travel in the graph: scattered data would be lost with its worker.
QUIET = {"distributed.admin.large-graph-warning-threshold": "1TB"}


class ResidentPart(Part):
    """The result of a Dask task, so Dask rebuilds it if it is lost and frees it after the fit."""

    def __reduce__(self) -> tuple[Any, ...]:
        """What is remembered stays behind when the part is moved or spilled."""
        return type(self), (self.array, self.weights, self.place, self.number, self.terms)

    def __sizeof__(self) -> int:
        """Room for the bounds. The rows may well be counted already, as the user's."""
        return self.array.nbytes // 2

    def _recall(self, centers: Doubles) -> Assigner:
        """It is taken while in use, so that a task that runs twice builds its own."""
        known, assigner = vars(self).pop("memory", (None, None))
        if assigner is None or not np.array_equal(known, centers):
            assigner = Assigner(self.rows)
            assigner.start(centers)
        return assigner

    def labels(self, latest: Doubles) -> Ints:
        assigner = self._recall(latest)
        labels, self.memory = assigner.labels.copy(), (latest, assigner)
        return labels

    def _move(self, previous: Doubles | None, centers: Doubles) -> Totals:
        if previous is None:
            vars(self).pop("memory", None)
            assigner = Assigner(self.rows)
            change = assigner.start(centers)
        else:
            assigner = self._recall(previous)
            change = Totals.of_parts(self.rows.summing_frame, assigner.step(centers))
        self.memory = centers, assigner
        return change


def _work_through[T](parts: list[Part], work: Callable[[Part], T]) -> tuple[str, list[T]]:
    """A worker's one task for a pass, which uses as many threads as the worker has."""
    worker, results = get_worker(), []
    for part in parts:
        with placed(part.place):
            part.rows.n_threads = part.terms.n_threads or worker.state.nthreads
            results.append(work(part))
    return worker.address, results


class ClusterRows(PartedRows):
    def __init__(
        self, client: Any, collection: Collection, sample_weight: Any, options: Options
    ) -> None:
        super().__init__(collection.width, collection.row_bytes, options)
        self.client, self.collection, self.columns = client, collection, collection.columns
        self.sample_weight, self.eager = sample_weight, options.labels_file is not None
        self.homes: dict[int, str] = {}

    @cached_property
    def count(self) -> int:  # type: ignore[override]
        return self.collection.measure(self._blocks)

    @cached_property
    def _blocks(self) -> list[Any]:
        with dask.config.set(QUIET):
            return self.client.persist(self.collection.delayed())

    @cached_property
    def parts(self) -> list[Any]:
        collection, weights = self.collection, self._checked_weights(self.sample_weight)
        collection.measure(self._blocks)
        if weights is None:
            weights = [None] * len(collection.lengths)
        else:
            weights = da.asarray(weights).rechunk((tuple(collection.lengths),)).to_delayed()
        filled = compress(
            zip(self._blocks, weights, collection.places, strict=True), collection.lengths
        )
        parts = [
            dask.delayed(ResidentPart)(*given, number, self.terms)
            for number, given in enumerate(filled)
        ]
        with dask.config.set(QUIET):
            futures = self.client.compute(parts)
        del self._blocks  # so that spilling a part frees its rows
        return futures

    def _by_worker(self) -> dict[str | None, list[int]]:
        holders = self.client.who_has(self.parts)
        if not all(holders.values()):  # so that Dask has placed them, or placed them again
            wait(self.parts)
            holders = self.client.who_has(self.parts)
        groups = defaultdict(list)
        for number, part in enumerate(self.parts):
            home, held = self.homes.get(number), holders[part.key]
            groups[home if home in held else next(iter(held), None)].append(number)
        return groups

    def map[T](self, work: Callable[[Part], T]) -> Iterator[T]:
        groups = self._by_worker()
        results: dict[int, T] = {}
        with dask.config.set(QUIET):
            tasks = [
                self.client.submit(
                    _work_through,
                    [self.parts[number] for number in numbers],
                    work,
                    workers=worker,
                    allow_other_workers=worker is not None,
                    pure=False,
                )
                for worker, numbers in groups.items()
            ]
        for numbers, (worker, found) in zip(
            groups.values(), self.client.gather(tasks), strict=True
        ):
            self.homes |= dict.fromkeys(numbers, worker)
            results.update(zip(numbers, found, strict=True))
        return (results[number] for number in range(len(self.parts)))

    def labels(self, latest: Doubles) -> Any:
        return self.collection.labels(latest, self.cosine)

    def predict(self, centers: Doubles) -> Any:
        if self.eager:  # a file's header needs the length
            self.collection.measure(self.collection.delayed())
        return self.labels(centers)


class RecomputedPart(StreamedPart):
    def labels(self, latest: Doubles) -> Ints:
        """Found again, since a shuffle gives its rows in another order each time."""
        return self.predict(latest)


class LocalRows(StreamedRows):
    """A Dask collection with no Client, whose blocks this process computes for every pass."""

    supply: Collection
    part_class = RecomputedPart

    def labels(self, latest: Doubles) -> Any:
        return self.supply.labels(latest, self.cosine)

    def predict(self, centers: Doubles) -> Any:
        return self.labels(centers)


def open_collection(collection: Collection, sample_weight: Any, options: Options) -> PartedRows:
    if hasattr(sample_weight, "to_dask_array"):
        sample_weight = sample_weight.to_dask_array(lengths=True)
    try:
        client = sys.modules["distributed"].get_client()
    except KeyError, ValueError:
        return LocalRows(collection, sample_weight, options)
    return ClusterRows(client, collection, sample_weight, options)
