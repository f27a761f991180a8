"""Fast, exact k-means clustering.

>>> import kentron
>>> kentron.fit([[0, 0], [0, 1], [9, 9], [9, 8]], 2).inertia
1.0
"""

# Numba and scikit-learn are slow to load.
lazy from kentron.clustering import Clustering
lazy from kentron.estimators import KMeans
lazy from kentron.fitting import fit
lazy from kentron.model_file import load
lazy from kentron.selection.choice import Choice
lazy from kentron.selection.choosing import choose_k
lazy from kentron.streaming import MiniBatchKMeans
lazy from kentron.tables.segmenting import segment
lazy from kentron.tables.segments import Segments

__version__ = "0.1.0"
__all__ = [
    "Choice",
    "Clustering",
    "KMeans",
    "MiniBatchKMeans",
    "Segments",
    "choose_k",
    "fit",
    "load",
    "segment",
]
