"""Awkward data for tests: seeded makers, dtypes, memory layouts and Hypothesis strategies.

A maker is called as maker(rng, n_rows, width), and returns float64 rows.
"""

import tempfile
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from scipy.sparse import csr_array


def normal(rng, n_rows, width):
    return rng.standard_normal((n_rows, width))


def clustered(rng, n_rows, width):
    return 4 * normal(rng, 7, width)[rng.integers(7, size=n_rows)] + normal(rng, n_rows, width)


def lattice(rng, n_rows, width):
    """Small whole numbers, so that many distances tie exactly."""
    return rng.integers(-2, 3, (n_rows, width)).astype(np.float64)


def decimal_lattice(rng, n_rows, width):
    """Tenths, so that the order of rounding decides what would be ties."""
    return 0.1 * lattice(rng, n_rows, width) + 0.7


def shaken_lattice(rng, n_rows, width):
    """Near ties that float64 can settle and float32 cannot."""
    return lattice(rng, n_rows, width) + 1e-10 * normal(rng, n_rows, width)


def duplicates(rng, n_rows, width):
    originals = normal(rng, n_rows // 8 + 2, width)
    return originals[rng.integers(len(originals), size=n_rows)]


def huge_offset(rng, n_rows, width):
    return normal(rng, n_rows, width) + 1e12 * rng.uniform(-1, 1, width)


def huge_scale(rng, n_rows, width):
    return 1e200 * normal(rng, n_rows, width)


def tiny_scale(rng, n_rows, width):
    return 1e-200 * normal(rng, n_rows, width)


def full_range(rng, n_rows, width):
    """Even the differences overflow."""
    return 1.7e308 * rng.uniform(-1, 1, (n_rows, width))


def giant_column(rng, n_rows, width):
    """Three far-apart values in one column, so that the small columns decide within each."""
    X = normal(rng, n_rows, width)
    X[:, rng.integers(width)] += 10.0 ** rng.choice([5, 9, 150]) * rng.integers(-1, 2, n_rows)
    return X


def giant_row(rng, n_rows, width):
    X = normal(rng, n_rows, width)
    X[rng.integers(n_rows)] *= 10.0 ** rng.choice([6, 25, 250])
    return X


def tight_groups(rng, n_rows, width):
    """Groups so far apart that no one origin suits them all."""
    places = 1e5 * normal(rng, 3, width)
    return places[rng.integers(3, size=n_rows)] + 1e-3 * normal(rng, n_rows, width)


def heavy_tails(rng, n_rows, width):
    return rng.standard_cauchy((n_rows, width)) ** 3


def mostly_zero(rng, n_rows, width):
    return normal(rng, n_rows, width) * (rng.random((n_rows, width)) < 0.1)


MAKERS = {
    maker.__name__: maker
    for maker in (
        normal,
        clustered,
        lattice,
        decimal_lattice,
        shaken_lattice,
        duplicates,
        huge_offset,
        huge_scale,
        tiny_scale,
        full_range,
        giant_column,
        giant_row,
        tight_groups,
        heavy_tails,
        mostly_zero,
    )
}


def make(kind, n_rows, width, seed=0):
    return MAKERS[kind](np.random.default_rng(seed), n_rows, width)


def with_directions(X):
    """A copy with no row of zeros, which the cosine metric refuses."""
    X = X.copy()
    X[~X.any(axis=1), 0] = 1
    return X


def texts(n_rows, width, seed=0):
    """Like TF-IDF: a few words to a row, some common and most rare, at unit length, unsorted."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(5, width + 5)
    rows = [
        rng.choice(width, rng.integers(1, 9), replace=False, p=chances / chances.sum())
        for _ in range(n_rows)
    ]
    rarities = [-np.log(chances[words]) for words in rows]
    values = np.concatenate([rarity / np.linalg.norm(rarity) for rarity in rarities])
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((values, np.concatenate(rows), starts), shape=(n_rows, width))


def blobs(centers, rows_each, spread, seed=0, dtype=np.float64):
    """Shuffled rows within `spread` of each centre in every column, and each row's group."""
    rng, centers = np.random.default_rng(seed), np.asarray(centers, np.float64)
    groups = np.repeat(np.arange(len(centers)), rows_each)
    rng.shuffle(groups)
    X = centers[groups] + spread * rng.uniform(-1, 1, (len(groups), centers.shape[1]))
    return X.astype(dtype), groups


def some_rows(X, count, seed=0):
    """A float64 start, drawn from the rows. Its centres repeat where the rows do."""
    chosen = np.random.default_rng(seed).choice(len(X), count, replace=count > len(X))
    return np.asarray(X[chosen], np.float64)


def slow_to_settle(n_rows=800):
    """Rows along a strip, and centres crowded at one end, which take many steps to spread."""
    X = np.random.default_rng(0).random((n_rows, 2)) * [20, 1]
    return X, np.column_stack([np.linspace(0.1, 1, 5), np.full(5, 0.5)])


NAMED_STARTS = ["k-means++", "random", "partition", "box"]
EMPTY_RULES = ["relocate", "drop", "keep"]
DTYPES = [
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "float32", "float64", "longdouble", ">f2", ">f4", ">f8", ">i2", ">u4", ">i8"),
]


def of_dtype(dtype, n_rows, width, seed=0):
    """Rows that reach both ends of an integer type, or use every digit of a float type."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random((n_rows, width)) < 0.5
    if dtype.kind == "f":
        return (clustered(rng, n_rows, width).astype(np.longdouble) / 3).astype(dtype)
    native, limits = dtype.newbyteorder("="), np.iinfo(dtype)
    X = rng.integers(limits.min, limits.max, (n_rows, width), native.type, endpoint=True)
    X[0, 0], X[-1, -1] = limits.min, limits.max
    return X.astype(dtype)


def strided(X):
    padded = np.ones((2 * len(X), 3 * X.shape[1]), X.dtype)
    padded[1::2, 2::3] = X
    return padded[1::2, 2::3]


def padded_rows(X):
    return np.hstack([X, X[::-1]], dtype=X.dtype)[:, : X.shape[1]]


def negative_strides(X):
    return np.flip(np.flip(X).copy())


def unaligned(X):
    view = np.ndarray(X.shape, X.dtype, np.empty(X.nbytes + 1, np.uint8), offset=1)
    view[:] = X
    return view


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def memory_mapped(X):
    with tempfile.TemporaryFile() as file:  # the map outlives the file's handle
        file.write(X.tobytes())
        file.flush()
        return np.memmap(file, X.dtype, "r", shape=X.shape)


def broadcast(X):
    """Unlike the other layouts it changes the values: every column becomes the first."""
    return np.broadcast_to(X[:, :1], X.shape)


LAYOUTS = {
    "c_order": np.ascontiguousarray,
    "fortran_order": np.asfortranarray,
    "strided": strided,
    "padded_rows": padded_rows,
    "negative_strides": negative_strides,
    "unaligned": unaligned,
    "read_only": read_only,
    "memory_mapped": memory_mapped,
    "broadcast": broadcast,
}


@dataclass(frozen=True)
class Problem:
    """A recipe for rows, so that Hypothesis reports a failure in one line that rebuilds it."""

    kind: str
    n_rows: int
    width: int
    k: int
    seed: int = 0
    single: bool = False  # float32, where the values fit
    layout: str = "c_order"

    def rows(self):
        X = make(self.kind, self.n_rows, self.width, self.seed)
        if self.single and 1e-30 < np.abs(X).max() < 1e38:
            X = X.astype(np.float32)
        return LAYOUTS[self.layout](X)

    def start(self):
        return some_rows(self.rows(), self.k, self.seed)


def around(*sizes):
    """The sizes and their neighbours, where a kernel's whole tiles end and its remainder begins."""
    return st.sampled_from([size + step for size in sizes for step in (-1, 0, 1)])


FEW_ROWS = st.integers(1, 70)
MANY_ROWS = st.integers(300, 2500) | around(512, 1024, 2048)
NARROW = st.integers(1, 17)
WIDE = st.integers(18, 150) | around(32, 64, 128)
CLUSTERS = st.integers(1, 50) | around(4, 8, 16, 32, 64)
SEEDS = st.integers(0, 2**16)


@st.composite
def problems(draw, n_rows=FEW_ROWS, width=NARROW, k=CLUSTERS, kinds=tuple(MAKERS)):
    count = draw(n_rows)
    return Problem(
        kind=draw(st.sampled_from(kinds)),
        n_rows=count,
        width=draw(width),
        k=1 + (draw(k) - 1) % count,
        seed=draw(SEEDS),
        single=draw(st.booleans()),
        layout=draw(st.just("c_order") | st.sampled_from(list(LAYOUTS))),
    )
