"""Fast, exact k-means clustering.

>>> import kentron
>>> kentron.fit([[0, 0], [0, 1], [9, 9], [9, 8]], 2).inertia
1.0
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kentron.clustering import Clustering
    from kentron.estimators import KMeans
    from kentron.fitting import fit
    from kentron.model_file import load
    from kentron.selection.choice import Choice
    from kentron.selection.choosing import choose_k
    from kentron.streaming import MiniBatchKMeans
    from kentron.tables.segmenting import segment
    from kentron.tables.segments import Segments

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

# Each name is imported on first use, since Numba and scikit-learn are slow to load.
_HOMES = {
    "Choice": "selection.choice",
    "Clustering": "clustering",
    "KMeans": "estimators",
    "MiniBatchKMeans": "streaming",
    "Segments": "tables.segments",
    "choose_k": "selection.choosing",
    "fit": "fitting",
    "load": "model_file",
    "segment": "tables.segmenting",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'kentron' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"kentron.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
