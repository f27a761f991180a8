"""The one definition of the options that `fit`, `KMeans` and the command share."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, get_args

lazy import numpy as np

if TYPE_CHECKING:  # the command's --help reads this module, and should not wait for NumPy
    from numpy.typing import ArrayLike

    from kentron.kernels.arrays import Doubles

InitName = Literal["k-means++", "random", "partition", "box"]
EmptyRule = Literal["relocate", "drop", "keep"]
Metric = Literal["euclidean", "cosine"]
Auto = Literal["auto"]

EXACT_UP_TO = 10_000  # rows; tol="auto" runs these to a standstill
LIMITED_EXACT_UP_TO = 50_000  # under size limits, where few rows move in any one step
AUTO_TOL = 2e-3
LEAST_MEMORY = 2**20


@dataclass(slots=True)
class Options:
    """docs/library.md describes each."""

    init: InitName | ArrayLike = "k-means++"
    effort: int | Auto = "auto"
    n_init: int | Auto = 1
    max_iter: int = 1000
    tol: float | Auto = "auto"
    empty: EmptyRule = "relocate"
    metric: Metric = "euclidean"
    min_size: int | None = None
    max_size: int | None = None
    train_size: int | None = None
    device: str | None = None
    columns: Sequence[str] | None = None
    max_memory: int | str = "2GB"
    labels_file: str | os.PathLike[str] | None = None
    checkpoint: str | os.PathLike[str] | None = None
    random_state: int | np.random.Generator | np.random.RandomState | None = 0
    n_threads: int | None = None
    verbose: bool = False
    callback: Callable[[int, Doubles, float], object] | None = None

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Options:
        for name, value in given.items():
            if name not in _RULES:
                close = difflib.get_close_matches(name, _RULES, n=1)
                cure = f"Did you mean {close[0]!r}?" if close else f"Use: {', '.join(_RULES)}."
                raise TypeError(f"Unknown option {name!r}. {cure}")
            allows, wanted = _RULES[name]
            if value is not DEFAULTS[name] and not allows(value):
                raise ValueError(f"{name} must be {wanted}, not {value!r}.")
        options = cls(**given)
        if not (options.random_state is None or is_whole(options.random_state, 0)):
            options.random_state = int(options.generator().integers(2**63))  # as checkpoints hold
        if options.empty == "drop" and options.limited:
            raise ValueError(
                "empty='drop' does not combine with min_size or max_size, since the limits are "
                "set for a given number of clusters. Use empty='relocate' or 'keep'."
            )
        if options.checkpoint is not None and options.limited:
            raise ValueError(
                "checkpoint does not combine with min_size or max_size, since labels under limits "
                "cannot be rebuilt from the centres."
            )
        return options

    @property
    def limited(self) -> bool:
        return self.min_size is not None or self.max_size is not None

    @property
    def column_names(self) -> tuple[str, ...] | None:
        return None if self.columns is None else tuple(map(str, self.columns))

    @property
    def runs(self) -> int:
        return 1 if self.n_init == "auto" else int(self.n_init)

    @property
    def is_plus_plus(self) -> bool:
        return isinstance(self.init, str) and self.init == "k-means++"

    @property
    def search_effort(self) -> int:
        if self.effort == "auto":
            return int(self.is_plus_plus and self.empty == "relocate")
        return int(self.effort)

    def tolerance(self, n_rows: int) -> float:
        if self.tol != "auto":
            return float(self.tol)
        if n_rows <= (LIMITED_EXACT_UP_TO if self.limited else EXACT_UP_TO):
            return 0.0
        return AUTO_TOL

    def generator(self) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            return np.random.default_rng(seed.randint(2**31, size=4))
        return np.random.default_rng(seed)


def is_whole(value: object, least: int) -> bool:
    if type(value) is int:
        return value >= least
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def parsed_bytes(size: object) -> int:
    """0 if it is no size.

    >>> parsed_bytes("1.5 GB"), parsed_bytes("64MiB"), parsed_bytes(1e9)
    (1500000000, 67108864, 1000000000)
    """
    if match := re.fullmatch(
        r"(\d+(?:\.\d*)?(?:e\+?\d\d?)?) *(?:([kmgt])(i?))?b?", str(size).lower()
    ):
        unit = (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
        return int(float(match[1]) * unit)
    return 0


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _are_names(value: Any) -> bool:
    listed = hasattr(value, "__len__") and not isinstance(value, str) and len(value) > 0
    return listed and len({name for name in value if isinstance(name, str)}) == len(value)


def _among(value: object, names: Any) -> bool:
    return isinstance(value, str) and value in get_args(names)


def _is_share(value: Any) -> bool:
    return isinstance(value, int | float | Real) and 0 <= float(value) <= 1


def _is_seed(value: object) -> bool:
    generators = np.random.Generator, np.random.RandomState
    return value is None or is_whole(value, 0) or isinstance(value, generators)


def _listing(names: Any) -> str:
    return ", ".join(map(repr, get_args(names)))


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "init": (
        lambda v: _among(v, InitName) if isinstance(v, str) else not (v is None or callable(v)),
        f"{_listing(InitName)} or an array of centres",
    ),
    "effort": (lambda v: is_whole(v, 0) or _among(v, Auto), "a whole number from 0, or 'auto'"),
    "n_init": (lambda v: is_whole(v, 1) or _among(v, Auto), "a whole number from 1, or 'auto'"),
    "max_iter": (lambda v: is_whole(v, 1), "a whole number from 1"),
    "tol": (lambda v: _is_share(v) or _among(v, Auto), "a share from 0 to 1, or 'auto'"),
    "empty": (lambda v: _among(v, EmptyRule), f"one of {_listing(EmptyRule)}"),
    "metric": (lambda v: _among(v, Metric), f"one of {_listing(Metric)}"),
    "min_size": (lambda v: is_whole(v, 0), "a whole number from 0, or None"),
    "max_size": (lambda v: is_whole(v, 1), "a whole number from 1, or None"),
    "train_size": (lambda v: is_whole(v, 1), "a whole number from 1, or None"),
    "device": (
        lambda v: bool(re.fullmatch(r"cpu|cuda(:\d+)?", str(v))),
        "'cpu', 'cuda', 'cuda:1' and so on, or None",
    ),
    "columns": (_are_names, "a list of different column names, or None"),
    "max_memory": (lambda v: parsed_bytes(v) >= LEAST_MEMORY, "a size from 1MiB, such as '4GB'"),
    "labels_file": (_is_path, "a path, or None"),
    "checkpoint": (_is_path, "a path, or None"),
    "random_state": (_is_seed, "a whole number from 0, a NumPy generator, a RandomState or None"),
    "n_threads": (lambda v: is_whole(v, 1), "a whole number from 1, or None"),
    "verbose": (lambda v: v in (True, False) or is_whole(v, 0), "True or False"),
    "callback": (callable, "a function of (iteration, centers, changed), or None"),
}
DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Options)}
