"""Animate Lloyd's iterations from a poor start. `callback` hands over each set of centres."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import PillowWriter
from scipy.spatial.distance import cdist

import kentron

rng = np.random.default_rng(0)
blobs = np.array([[0, 0], [7, 1], [2, 6], [9, 7], [14, 3]])
points = rng.normal(blobs.repeat(300, axis=0), 1.1)
start = points[: len(blobs)]  # all in the first blob

history = [start]
captions = ["Start: five centres in one blob"]


def record(iteration, centers, changed):
    history.append(centers)
    captions.append(f"Iteration {iteration}: {changed:.1%} of the points changed cluster")


# The callback follows the final Lloyd run. With effort=0 no search comes before it.
result = kentron.fit(points, len(start), init=start, effort=0, callback=record)
print(result)

# Lloyd has stopped with two centres in one blob. The search, which is on by default, moves one.
searched = kentron.fit(points, len(start), init=result.centers, effort=1)
print(searched)
history.append(searched.centers)
gain = 1 - searched.inertia / result.inertia
captions.append(f"The search then lowers the sum of squares by {gain:.0%}")

figure, ax = plt.subplots(figsize=(7, 4.8), layout="constrained")
colors = np.array(["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00"])
dots = ax.scatter(*points.T, s=12, alpha=0.6, linewidths=0)
trails = [ax.plot([], [], ".-", color="black", linewidth=1, markersize=4)[0] for _ in start]
marks = ax.scatter(*start.T, s=150, c=colors, edgecolors="black", linewidths=2, zorder=3)
ax.set(aspect="equal", xlabel="x", ylabel="y", title=" ")
figure.draw_without_rendering()
figure.set_layout_engine("none")  # so that the axes stand still from frame to frame


def draw(step):
    centers = history[step]
    dots.set_facecolor(colors[cdist(points, centers).argmin(axis=1)])
    marks.set_offsets(centers)
    for trail, path in zip(trails, np.stack(history[: step + 1], axis=1), strict=True):
        trail.set_data(path.T)
    ax.set_title(captions[step], loc="left")


writer = PillowWriter(fps=2)
with writer.saving(figure, "watch_it_converge.gif", dpi=90):
    for step in range(len(history)):
        draw(step)
        for _ in range(4 if step >= result.n_iter else 1):  # linger on the two results
            writer.grab_frame()
