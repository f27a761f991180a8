"""Deal the labels at random, and iterate until at most 1% of them change."""

import matplotlib.pyplot as plt
import numpy as np

import kentron

rng = np.random.default_rng(0)
points = np.vstack([rng.normal(middle, 1, (50, 2)) for middle in [(0, 0), (5, 0), (5, 5)]])


def report(iteration, centers, changed):
    print(f"iteration {iteration}: {changed:.1%} of the labels changed")


result = kentron.fit(points, 3, init="partition", tol=0.01, callback=report)
print(result)

result.plot(points).set(xlabel="x", ylabel="y")
plt.savefig("random_partition.png", bbox_inches="tight")
