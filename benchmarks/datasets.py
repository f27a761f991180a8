"""The benchmarks' inputs. Each is built once and kept in the user's cache folder.

KENTRON_DATA names the folder of public data sets that docs/performance.md describes.
`python benchmarks/datasets.py NAME ...` builds some ahead of time.
"""

import functools
import gzip
import os
import sys
from pathlib import Path

import numpy as np

CACHE = Path.home() / ".cache" / "kentron-benchmarks"
DATA = Path(os.environ.get("KENTRON_DATA", Path(__file__).parents[2] / "shared" / "data"))
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
ENCODER = "Xenova/all-MiniLM-L6-v2"


def normal(n, d):
    return np.random.default_rng(0).standard_normal((n, d), dtype=np.float32)


def blobs(n, d, count):
    rng = np.random.default_rng(0)
    centers = rng.standard_normal((count, d), dtype=np.float32)
    return centers[rng.integers(count, size=n)] + normal(n, d)


def photographs(*names):
    from skimage import data

    return [getattr(data, name)() for name in names]


def pixels():
    images = photographs("astronaut", "coffee", "chelsea", "rocket")
    return np.concatenate([image.reshape(-1, 3) for image in images])


def patches(images, side, n):
    rng = np.random.default_rng(0)
    found = []
    for image in images:
        windows = np.lib.stride_tricks.sliding_window_view(image, (side, side), axis=(0, 1))
        tops, lefts = (rng.integers(size, size=n // len(images)) for size in windows.shape[:2])
        found.append(windows[tops, lefts].reshape(len(tops), -1))
    return rng.permutation(np.concatenate(found))


def fashion_mnist():
    return np.frombuffer(gzip.decompress(FASHION_MNIST.read_bytes()), np.uint8, offset=16).reshape(
        -1, 784
    )


def short_texts():
    return (DATA / "speed" / "short_texts.txt").read_text(encoding="utf-8").splitlines()


@functools.cache
def tf_idf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer().fit_transform(short_texts())


def sentences():
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    texts = short_texts()
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json")).compile()
    model = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    tokens = [np.array(tokenizer.encode(text).ids) for text in texts]
    tokens = [ids[ids != 0] for ids in tokens]
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):  # batches of one length need no padding
        same = np.flatnonzero(lengths == length)
        for batch in np.array_split(same, len(same) // 64 + 1):
            ids = np.array([tokens[i] for i in batch], np.int64)
            feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[batch] = model.run(None, feed)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def published(folder, name):
    return np.load(DATA / folder / f"{name}.npz")["X"]


BUILDERS = {
    "normal-1": lambda: normal(1_000_000, 1),
    "normal-2": lambda: normal(1_000_000, 2),
    "normal-10": lambda: normal(5_000, 10),
    "normal-32": lambda: normal(200_000, 32),
    "normal-100": lambda: normal(100_000, 100),
    "blobs-50": lambda: blobs(300_000, 50, 200),
    "blobs-1536": lambda: blobs(50_000, 1536, 300),
    "pixels": pixels,
    "grey-patches": lambda: patches(photographs("camera", "brick", "grass", "gravel"), 4, 500_000),
    "colour-patches": lambda: patches(
        photographs("astronaut", "coffee", "chelsea", "rocket"), 8, 100_000
    ),
    "fashion-mnist": fashion_mnist,
    "sentences": sentences,
    "iris": lambda: published("quality", "iris"),
    "shuttle": lambda: published("speed", "shuttle"),
    "sift": lambda: published("speed", "sift10k"),
    "skin": lambda: published("speed", "skin"),
}


def load(name, dtype=None):
    """With no dtype, the stored array is only mapped."""
    if name == "tf-idf":
        return tf_idf()
    path = CACHE / f"{name}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npy")
        np.save(partial, BUILDERS[name]())
        partial.replace(path)
    return np.load(path).astype(dtype, copy=False) if dtype else np.load(path, mmap_mode="r")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        load(name)
