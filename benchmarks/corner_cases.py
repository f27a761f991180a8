"""Each public feature and each unlucky input, beside what a user would otherwise run.

A case is a function of (ours, count, width, k) that does any untimed set-up, and returns the call
to time. It runs in a scratch folder.
"""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import tables
from sklearn import cluster, metrics
from sklearn.preprocessing import StandardScaler, normalize

with suppress(ImportError):  # as under the older Python that one peer needs
    import kentron

USUAL = (500, 12, 5), (200_000, 24, 40)


class Case(NamedTuple):
    name: str
    peer: str
    prepare: Callable
    sizes: tuple = USUAL


class Fit(NamedTuple):
    """A call that returns an estimator or a result, whose centres are checked on these rows."""

    call: Callable
    rows: object


def mixture(count, width):
    """Overlapping, stretched groups of uneven size, in a space of fewer dimensions."""
    rng, inner = np.random.default_rng(7), min(width, 16)
    group = rng.choice(30, count, p=rng.dirichlet(np.full(30, 2.0)))
    hidden = rng.normal(size=(count, inner)) * rng.uniform(0.4, 1.4, (30, inner))[group]
    hidden += 1.5 * rng.normal(size=(30, inner))[group]
    return hidden @ rng.normal(size=(inner, width)) + rng.normal(size=(count, width))


def words(count, width):
    from scipy.sparse import csr_array

    rng = np.random.default_rng(7)
    topics = rng.integers(width, size=50)[rng.integers(50, size=count)]
    used = (topics[:, None] * (np.arange(24) % 2) + rng.zipf(1.3, (count, 24))) % width
    places = np.arange(count, dtype=np.int32).repeat(24), used.ravel().astype(np.int32)
    return csr_array((np.ones(used.size), places), (count, width))


def estimator(ours, k, name="KMeans", **options):
    return getattr(kentron if ours else cluster, name)(k, random_state=0, **options)


def fitting(change=np.asarray, make=mixture, **options):
    def prepare(ours, count, width, k):
        X = change(make(count, width))
        return Fit(partial(estimator(ours, k, **options).fit, X), X)

    return prepare


def function(ours, count, width, k):
    X = np.float32(mixture(count, width))
    return Fit(partial(kentron.fit, X, k) if ours else partial(estimator(ours, k).fit, X), X)


def weighted(ours, count, width, k):
    weights = np.random.default_rng(0).exponential(size=count)
    return partial(estimator(ours, k).fit, mixture(count, width), sample_weight=weights)


def cosine(ours, count, width, k):
    X = np.float32(mixture(count, width))
    if ours:
        return partial(kentron.fit, X, k, metric="cosine")
    return lambda: estimator(ours, k).fit(normalize(X))


def tensor(ours, count, width, k):
    import torch

    X = torch.from_numpy(mixture(count, width)).bfloat16()
    return lambda: estimator(ours, k).fit(X if ours else X.float().numpy())


def equal_sizes(ours, count, width, k):
    X, limits = mixture(count, width), (count // k, count // k)
    if ours:
        return partial(kentron.fit, X, k, min_size=limits[0], max_size=limits[1])
    from k_means_constrained import KMeansConstrained

    return partial(KMeansConstrained(k, *limits, n_init=1, random_state=0).fit, X)


def streaming(ours, count, width, k):
    batches = np.array_split(mixture(count, width), max(count // 2000, 5))

    def run():
        model = estimator(ours, k, "MiniBatchKMeans")
        for batch in batches:
            model.partial_fit(batch)

    return run


def files(ours, count, width, k):
    paths = [f"{number}.npy" for number in range(4)]
    for path, piece in zip(paths, np.array_split(mixture(count, width), 4), strict=True):
        np.save(path, piece)
    model = estimator(ours, k)
    return lambda: model.fit(paths if ours else np.concatenate(list(map(np.load, paths))))


def dask_array(ours, count, width, k):
    import dask.array as da
    from dask_ml.cluster import KMeans

    X = mixture(count, width)
    model = (kentron.KMeans if ours else KMeans)(k, init=X[:k], max_iter=10, tol=0)
    return partial(model.fit, da.from_array(X, (count // 4, width)))


def choosing(ours, count, width, k):
    X, ks = mixture(count, width), range(2, k + 1)
    if ours:
        return partial(kentron.choose_k, X, ks)
    score = partial(metrics.silhouette_score, X, sample_size=min(count, 2000), random_state=0)
    return lambda: [score(estimator(ours, k).fit_predict(X)) for k in ks]


def fitted(ours, count, width, k):
    X = mixture(count, width)
    return estimator(ours, k, init=X[:k], max_iter=3).fit(X), X


def method(name):
    def prepare(ours, *shape):
        model, X = fitted(ours, *shape)
        return partial(getattr(model, name), X)

    return prepare


def ranking(name):
    def prepare(ours, *shape):
        model, X = fitted(True, *shape)
        if ours:
            return partial(getattr(model.clustering_, name), X, 3)
        import faiss

        asked, searched = np.float32(X), np.float32(model.cluster_centers_)
        return partial(faiss.knn, *(asked, searched)[:: 1 if name == "nearest" else -1], 3)

    return prepare


def saving(ours, *shape):
    import joblib

    model, _ = fitted(ours, *shape)
    if ours:
        return lambda: (model.clustering_.save("model"), kentron.load("model"))
    return lambda: (joblib.dump(model, "model"), joblib.load("model"))


def plotting(ours, *shape):
    from matplotlib.figure import Figure
    from sklearn.decomposition import PCA

    model, X = fitted(ours, *shape)

    def run():
        ax = Figure().add_subplot()
        if ours:
            model.clustering_.plot(X, ax)
        else:
            points = ax.scatter(*PCA(2).fit_transform(X).T, c=model.labels_, s=4)
            ax.legend(*points.legend_elements())
        ax.figure.savefig("plot.png")

    return run


def table(count, width):
    frame = pd.DataFrame(mixture(count, width).round(3)).add_prefix("column ")
    frame.iloc[:, :3] = np.exp(frame.iloc[:, :3] / 6).round(3)
    frame.iloc[::37, 4] = np.nan
    return frame


def segmenting(ours, count, width, k):
    frame = table(count, width)
    if ours:
        return lambda: str(kentron.segment(frame, k))
    scope = {}
    exec(tables.STEPS, scope)
    return lambda: str(scope["segment"](frame.copy(), k)[1])


def process(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def command(suffix):
    def prepare(ours, count, width, k):
        path, output = f"table.{suffix}", f"labelled.{suffix}"
        getattr(table(count, width), f"to_{tables.KINDS[suffix]}")(path, index=False)
        return process(*tables.commands(path, k, output)[not ours])

    return prepare


SCORING_SCRIPT = """
import joblib
import pandas as pd

frame = pd.read_csv("table.csv")
frame.assign(cluster=joblib.load("model").predict(frame)).to_csv("labelled.csv", index=False)
"""


def scoring_command(ours, count, width, k):
    import joblib
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    frame = table(count, width)
    frame.to_csv("table.csv", index=False)
    if ours:
        process("-m", "kentron", "fit", "table.csv", "-k", k, "--model", "model")()
        return process("-m", "kentron", "predict", "model", "table.csv", "-o", "labelled.csv")
    steps = SimpleImputer(strategy="median"), StandardScaler(), estimator(ours, k)
    joblib.dump(make_pipeline(*steps).fit(frame), "model")
    return process("-c", SCORING_SCRIPT)


PALETTE_SCRIPT = """
import sys
import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

pixels = np.asarray(Image.open("photograph.jpg"))
model = KMeans(int(sys.argv[1]), random_state=0).fit(np.float32(pixels.reshape(-1, 3)))
reduced = Image.fromarray(np.uint8(model.labels_.reshape(pixels.shape[:2])))
reduced.putpalette(np.uint8(model.cluster_centers_.round()).tobytes())
reduced.save("reduced.png")
"""


def palette_command(ours, count, _, k):
    from PIL import Image
    from skimage.data import retina

    Image.fromarray(retina()).resize([round(count**0.5)] * 2).save("photograph.jpg")
    if ours:
        return process("-m", "kentron", "palette", "photograph.jpg", "-k", k, "-o", "reduced.png")
    return process("-c", PALETTE_SCRIPT, k)


def tiny_fits(ours, count, width, k):
    groups = mixture(10_000 * count, width).reshape(-1, count, width)
    return lambda: [estimator(ours, k).fit(X).labels_ for X in groups]


def mostly_duplicates(X):
    rng = np.random.default_rng(0)
    return X[np.where(rng.random(len(X)) < 0.95, rng.integers(20, size=len(X)), np.arange(len(X)))]


def heavy_tails(X):
    return X / np.random.default_rng(0).normal(size=(len(X), 1))


def giant_column(X):
    return X * np.append(1e9, np.ones(X.shape[1] - 1))


SKLEARN, SCRIPT = "scikit-learn", "pandas, scikit-learn"
CASES = [
    Case("`fit`, float32", SKLEARN, function),
    Case("`KMeans.fit`", SKLEARN, fitting()),
    Case("weights", SKLEARN, weighted),
    Case("`n_init=4`", SKLEARN, fitting(n_init=4)),
    Case('`init="random"`', SKLEARN, fitting(init="random", n_init=1)),
    Case("cosine", SKLEARN, cosine, ((500, 64, 5), (100_000, 256, 40))),
    Case("one column", SKLEARN, fitting(), ((500, 1, 5), (1_000_000, 1, 12))),
    Case("sparse rows", SKLEARN, fitting(normalize, words), ((500, 900, 5), (100_000, 30_000, 40))),
    Case("a bfloat16 tensor", SKLEARN, tensor),
    Case("equal sizes", "k-means-constrained", equal_sizes, ((200, 12, 5), (10_000, 24, 20))),
    Case("`MiniBatchKMeans.fit`", SKLEARN, fitting(name="MiniBatchKMeans")),
    Case("`partial_fit`", SKLEARN, streaming),
    Case("four `.npy` files", SKLEARN, files),
    Case("a Dask array, 10 iterations", "dask-ml", dask_array),
    Case("`choose_k`, from 2", SKLEARN, choosing, ((500, 12, 10), (100_000, 24, 15))),
    Case("`predict`", SKLEARN, method("predict")),
    Case("`transform`", SKLEARN, method("transform")),
    Case("`score`", SKLEARN, method("score")),
    Case("`nearest`", "faiss", ranking("nearest")),
    Case("`representatives`", "faiss", ranking("representatives")),
    Case("`save` and `load`", "joblib", saving),
    Case("`plot`", "Matplotlib", plotting),
    Case("`segment`", SCRIPT, segmenting, ((500, 12, 5), (200_000, 24, 8))),
    Case("`kentron fit`, CSV", SCRIPT, command("csv"), ((500, 12, 5), (200_000, 24, 8))),
    Case("`kentron fit`, Excel", SCRIPT, command("xlsx"), ((500, 12, 5), (20_000, 24, 8))),
    Case("`kentron fit`, Parquet", SCRIPT, command("parquet"), ((500, 12, 5), (1_000_000, 24, 8))),
    Case("`kentron predict`", SCRIPT, scoring_command, ((500, 12, 5), (200_000, 24, 8))),
    Case("`kentron palette`", SKLEARN, palette_command, ((40_000, 3, 8), (2_000_000, 3, 32))),
    Case("sorted rows", SKLEARN, fitting(lambda X: X[X[:, 0].argsort()])),
    Case("95% duplicates", SKLEARN, fitting(mostly_duplicates)),
    Case("heavy tails", SKLEARN, fitting(heavy_tails)),
    Case("one giant column", SKLEARN, fitting(giant_column)),
    Case("k near n", SKLEARN, fitting(), ((100, 12, 90), (5000, 24, 4500))),
    Case("Fortran order", SKLEARN, fitting(np.asfortranarray)),
    Case("int64", SKLEARN, fitting(lambda X: np.int64(100 * X))),
    Case("more columns than rows", SKLEARN, fitting(), ((150, 3000, 4), (900, 15_000, 7))),
    Case("a wide data frame", SKLEARN, fitting(pd.DataFrame), ((100, 2000, 5), (20_000, 2000, 20))),
    Case("10,000 fits in a loop", SKLEARN, tiny_fits, ((20, 2, 2), (100, 4, 3))),
]  # fmt: skip
