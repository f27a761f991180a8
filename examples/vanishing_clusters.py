"""Cut a normal cloud into 2, 3, 4 and 5 clusters. One that loses its rows stays gone."""

import matplotlib.pyplot as plt
import numpy as np

import kentron

points = np.random.default_rng(0).standard_normal((10_000, 2))
figure, grid = plt.subplots(2, 2, figsize=(11, 8), sharex=True, sharey=True, layout="constrained")

results = {}
for k, ax in zip([2, 3, 4, 5], grid.flat, strict=True):
    results[k] = result = kentron.fit(points, k, init="partition", empty="drop")
    print(f"k = {k}: {result}")
    result.plot(points, ax)
    ax.set(title=f"k = {k}: {result.n_clusters} remain", xlabel="x", ylabel="y")

figure.savefig("vanishing_clusters.png")
