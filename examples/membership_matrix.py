"""Start from random points in the data's bounding box, and read the one-hot membership matrix."""

import matplotlib.pyplot as plt
import numpy as np

import kentron

rng = np.random.default_rng(0)


def disc(middle, radius, count):
    distances, angles = radius * np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count)
    return middle + distances[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


points = np.vstack([disc((10, 25), 15, 20), disc((0, 10), 15, 30)])
result = kentron.fit(points, 2, init="box")

memberships = result.memberships().toarray()  # [i, j] is 1 if point i is in cluster j
for cluster, members in enumerate(memberships.T):
    print(f"cluster {cluster}:", "".join(f"{member:.0f}" for member in members))
means = memberships.T @ points / memberships.sum(axis=0)[:, None]
print("The members' means are the centres:", means.round(2).tolist())

result.plot(points).set(xlabel="x", ylabel="y")
plt.savefig("membership_matrix.png", bbox_inches="tight")
