"""One thread pool for all kernels. Numba's own is unsafe with fork and with concurrent callers."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from threading import Event
from typing import Any

lazy from joblib import cpu_count

from kentron.kernels.arrays import round_up

MAX_THREADS = 256
# In processor cycles: a span should outweigh a thread's wake-up, yet let Ctrl-C through.
SHORTEST_SPAN, LONGEST_SPAN = 4e5, 1e9

# Whole tiles on every processor, and whole cache lines of labels.
SPAN_MULTIPLE = 32

Span = tuple[int, int]


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="kentron")


@functools.cache
def _usable_cores() -> int:
    return cpu_count()  # which reads affinity and container quotas


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_usable_cores.cache_clear)


def thread_count(requested: int | None, tasks: int) -> int:
    if tasks <= 1:
        return 1
    if requested is None:
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        requested = min((limit.isdecimal() and int(limit)) or MAX_THREADS, _usable_cores())
    return min(requested, tasks, MAX_THREADS)


def split(count: int, cycles_each: float, fewest: int = SPAN_MULTIPLE) -> list[Span]:
    """Cut range(count) into spans of whole tiles, and of at least `fewest` where time allows.

    The cuts ignore the thread count, so sums taken span by span do not depend on it.
    """
    cycles = count * cycles_each
    parts = min(cycles / SHORTEST_SPAN, (cycles / SHORTEST_SPAN) ** 0.5 * 1.5, count / fewest)
    if parts < 2 and cycles < LONGEST_SPAN:
        return [(0, count)]
    parts = max(1 << max(int(parts).bit_length() - 1, 1), cycles // LONGEST_SPAN + 1)
    size = round_up(int(count // parts) + 1, SPAN_MULTIPLE)
    return list(pairwise([*range(0, count, size), count]))


def share(task: Callable[[int, int], object], tasks: int, threads: int) -> None:
    """Call task(number, worker) once for each number. The calling thread is worker 0."""
    numbers = iter(range(tasks))

    def work(worker: int) -> None:
        for number in numbers:
            task(number, worker)

    if threads == 1 or tasks == 1:
        return work(0)
    helpers = [_pool().submit(work, worker) for worker in range(1, min(threads, tasks))]
    try:
        work(0)
    finally:
        deque(numbers, maxlen=0)  # after an error or Ctrl-C, leave the helpers nothing to start
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def side_by_side(streams: Sequence[Iterator[Any]], threads: int) -> list[list[Any]]:
    """Each stream's items. After an error or Ctrl-C, the other streams end at their next one."""
    results: list[list[Any]] = [[] for _ in streams]
    abandoned = Event()

    def exhaust(number: int, _: int) -> None:
        try:
            for item in streams[number]:
                results[number].append(item)
                if abandoned.is_set():
                    break
        except BaseException:
            abandoned.set()
            raise

    try:
        share(exhaust, len(streams), threads)
    finally:
        abandoned.set()
    return results


def interruptibly[T](task: Callable[[], T], cycles: float) -> T:
    """For work that cannot be cut up. After Ctrl-C it ends in the background, unheeded."""
    if cycles <= LONGEST_SPAN:
        return task()
    future = _pool().submit(task)
    while not wait([future], timeout=0.1).done:  # an endless wait can miss a signal
        pass
    return future.result()


def over_spans[T](
    task: Callable[[int, int], T], count: int, cycles_each: float, n_threads: int | None
) -> list[T]:
    """task(first, last) for each span of range(count), in the spans' order."""
    spans = split(count, cycles_each)
    if len(spans) == 1:
        return [task(0, count)]
    results: list[Any] = [None] * len(spans)

    def run(number: int, _: int) -> None:
        results[number] = task(*spans[number])

    share(run, len(spans), thread_count(n_threads, len(spans)))
    return results
