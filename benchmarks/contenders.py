"""How each library is asked to do each task.

A task's function does any untimed set-up, and returns the call to time. For fits that call gives
the centres, and for `predict` the labels.
"""

import numpy as np

ITERATIONS = 25
EVERY_ROW = 2**30


def as_float(X):
    """The peers would convert on every call, so they get their input ready-made."""
    return X if X.dtype == np.float64 else X.astype(np.float32, copy=False)


class Streaming:
    def minibatch(self, X, k, seed):
        return lambda: self.streamer(k, seed).fit(X).cluster_centers_

    def stream(self, X, k, seed):
        batches = X[np.random.default_rng(seed).integers(len(X), size=(100, 1024))]

        def run():
            model = self.streamer(k, seed)
            for batch in batches:
                model.partial_fit(batch)
            return model.cluster_centers_

        return run


class Kentron(Streaming):
    def __init__(self):
        import kentron

        self.kentron = kentron

    def lloyd(self, X, start, metric="euclidean"):
        options = {"init": start, "max_iter": ITERATIONS, "tol": 0, "metric": metric}
        return lambda: self.kentron.fit(X, len(start), **options).centers

    def cosine(self, X, start):
        return self.lloyd(X, start, "cosine")

    def streamer(self, k, seed):
        return self.kentron.MiniBatchKMeans(k, random_state=seed)

    def default(self, X, k, seed):
        return lambda: self.kentron.fit(X, k, random_state=seed).centers

    def predict(self, X, centers):
        model = self.kentron.KMeans(len(centers), init=centers, max_iter=1).fit(centers)
        return lambda: model.predict(X)


class KentronQuick(Kentron):
    """The setting that docs/performance.md gives in place of faiss's subsampling."""

    def setting(self, k):
        return {"train_size": 320 * k + 2048, "tol": 0.01}

    def default(self, X, k, seed):
        options = self.setting(k) | {"random_state": seed, "effort": 0}
        return lambda: self.kentron.fit(X, k, **options).centers


class KentronRough(KentronQuick):
    """And the one in place of superkmeans's."""

    def setting(self, k):
        return {"train_size": 6 * k + 14_000, "tol": 0.05}


class ScikitLearn(Streaming):
    algorithm = "lloyd"

    def __init__(self):
        from sklearn.cluster import KMeans

        self.KMeans = KMeans

    def lloyd(self, X, start):
        X = as_float(X)
        options = {"max_iter": ITERATIONS, "tol": 0, "algorithm": self.algorithm}
        model = self.KMeans(len(start), init=start.astype(X.dtype), n_init=1, **options)
        return lambda: model.fit(X).cluster_centers_

    def default(self, X, k, seed):
        X = as_float(X)
        return lambda: self.KMeans(k, random_state=seed).fit(X).cluster_centers_

    def predict(self, X, centers):
        X = as_float(X)
        centers = centers.astype(X.dtype)
        model = self.KMeans(len(centers), init=centers, n_init=1, max_iter=1)
        model.fit(np.tile(centers, (2, 1)))  # intelex needs more rows than centres
        return lambda: model.predict(X)

    def streamer(self, k, seed):
        from sklearn.cluster import MiniBatchKMeans

        return MiniBatchKMeans(k, random_state=seed)


class Elkan(ScikitLearn):
    algorithm = "elkan"

    def lloyd(self, X, start):
        if len(X) * len(start) > 2**30:
            raise MemoryError("its bounds, one for each row and centre, would take over 4 GiB")
        return super().lloyd(X, start)


class Intelex(ScikitLearn):
    def __init__(self):
        from sklearnex.cluster import KMeans

        self.KMeans = KMeans


class Faiss:
    def __init__(self):
        import faiss

        self.faiss = faiss

    def cosine(self, X, start):
        return self.lloyd(X, start, spherical=True)

    def lloyd(self, X, start, **more):
        X, start = np.float32(X), np.float32(start)
        options = {"max_points_per_centroid": EVERY_ROW // len(start), "min_points_per_centroid": 1}

        def run():
            model = self.faiss.Kmeans(X.shape[1], len(start), niter=ITERATIONS, **options, **more)
            model.train(X, init_centroids=start)
            return model.centroids

        return run

    def default(self, X, k, seed):
        X = np.float32(X)

        def run():
            model = self.faiss.Kmeans(X.shape[1], k, seed=seed, min_points_per_centroid=1)
            model.train(X)
            model.assign(X)
            return model.centroids

        return run

    def predict(self, X, centers):
        X, index = np.float32(X), self.faiss.IndexFlatL2(X.shape[1])
        index.add(np.float32(centers))
        return lambda: index.search(X, 1)[1].ravel()


class FaissSuper(Faiss):
    def lloyd(self, X, start):
        X = np.float32(X)
        options = {"max_points_per_centroid": EVERY_ROW // len(start), "min_points_per_centroid": 1}

        def run():
            model = self.faiss.SuperKmeans(X.shape[1], len(start), niter=ITERATIONS, **options)
            model.train(X)
            return model.centroids

        return run


class SuperKMeans:
    def __init__(self):
        from superkmeans import SuperKMeans

        self.SuperKMeans = SuperKMeans

    def lloyd(self, X, start):
        X, k = np.float32(X), len(start)
        options = {"sampling_fraction": 1, "max_points_per_cluster": EVERY_ROW // k}
        options |= {"iters": ITERATIONS, "early_termination": False, "hierarchical": False}
        return lambda: self.SuperKMeans(k, X.shape[1], **options).train(X)

    def default(self, X, k, seed):
        X = np.float32(X)

        def run():
            model = self.SuperKMeans(k, X.shape[1], seed=seed)
            centers = model.train(X)
            model.assign(X, centers)
            return centers

        return run

    def predict(self, X, centers):
        X, centers = np.float32(X), np.float32(centers)
        model = self.SuperKMeans(*centers.shape)
        return lambda: model.assign(X, centers)


CONTENDERS = {
    "kentron": Kentron,
    "kentron avx2": Kentron,
    "kentron quick": KentronQuick,
    "kentron rough": KentronRough,
    "scikit-learn": ScikitLearn,
    "elkan": Elkan,
    "intelex": Intelex,
    "faiss": Faiss,
    "faiss super": FaissSuper,
    "superkmeans": SuperKMeans,
}
