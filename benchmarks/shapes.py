"""The grid of problems."""

from measure import Shape

HEADLINE = [
    Shape("normal-2", "float32", 8),
    Shape("pixels", "float32", 64),
    Shape("grey-patches", "float32", 256),
    Shape("normal-32", "float32", 64),
    Shape("colour-patches", "float32", 1024),
    Shape("fashion-mnist", "float32", 256),
    Shape("sentences", "float32", 1024),
]
GRID = [
    *HEADLINE,
    Shape("iris", "float64", 3),
    Shape("normal-10", "float64", 10),
    Shape("normal-1", "float64", 10),
    Shape("normal-2", "float64", 2),
    Shape("skin", "uint8", 100),
    Shape("skin", "uint8", 10_000),
    Shape("shuttle", "float64", 7),
    Shape("blobs-50", "float32", 1000),
    Shape("normal-100", "float32", 37),
    Shape("sift", "uint8", 100),
    Shape("sentences", "float16", 100),
    Shape("fashion-mnist", "uint8", 10),
    Shape("blobs-1536", "float32", 2),
    Shape("blobs-1536", "float32", 100),
]
