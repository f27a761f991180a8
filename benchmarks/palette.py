"""Compares `kentron palette` with Pillow and scikit-learn on a 12-megapixel photograph.

    python benchmarks/palette.py [PHOTOGRAPH] [-k 16]

Without a photograph, it enlarges four of scikit-image's and adds a little sensor noise.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from datasets import photographs
from measure import timed
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio
from sklearn.cluster import KMeans

from kentron.images.files import read_picture
from kentron.images.quantize import quantize

PILLOW_METHODS = {
    "Pillow, median cut": Image.Quantize.MEDIANCUT,
    "Pillow, octree": Image.Quantize.FASTOCTREE,
}


def write_stand_in(path):
    mosaic = Image.new("RGB", (4000, 3000))
    for at, pixels in enumerate(photographs("astronaut", "coffee", "chelsea", "rocket")):
        tile = Image.fromarray(pixels).resize((2000, 1500), Image.Resampling.LANCZOS)
        mosaic.paste(tile, (at % 2 * 2000, at // 2 * 1500))
    noise = np.random.default_rng(0).integers(-4, 5, (3000, 4000, 3), np.int16)
    noisy = (np.asarray(mosaic) + noise).clip(0, 255).astype(np.uint8)
    Image.fromarray(noisy).save(path, quality=95)
    return path


def contenders(path, pixels, k, output):
    """Each one's name, its seconds, and the picture that it gives."""
    quantize(pixels, k)  # loads the kernels
    result, palette = timed(lambda: quantize(pixels, k))
    yield "Kentron, pixels to indices", result["seconds"], palette.colors[palette.indices, :3]

    command = [sys.executable, "-m", "kentron", "palette", path, "-k", str(k), "-o", output]
    result, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    yield "Kentron, the whole command", result["seconds"], Image.open(output).convert("RGB")

    image = Image.fromarray(pixels).convert("RGB")
    for name, method in PILLOW_METHODS.items():
        result, reduced = timed(partial(image.quantize, k, method))
        yield name, result["seconds"], reduced.convert("RGB")

    rows = pixels[..., :3].reshape(-1, 3).astype(np.float32)
    start = time.perf_counter()
    model = KMeans(k, random_state=0).fit(rows)
    seconds = time.perf_counter() - start
    colors = model.cluster_centers_.round().astype(np.uint8)
    yield "scikit-learn, the fit alone", seconds, colors[model.labels_.reshape(pixels.shape[:2])]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photograph", type=Path, nargs="?")
    parser.add_argument("-k", type=int, default=16)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.photograph or write_stand_in(Path(folder, "photograph.jpg"))
        pixels = read_picture(path).pixels
        print(f"{path.name}: {pixels.shape[1]} x {pixels.shape[0]}, k = {arguments.k}\n")
        print("| method | seconds | PSNR (dB) |\n|---|---|---|")
        for name, seconds, shown in contenders(path, pixels, arguments.k, Path(folder, "out.png")):
            psnr = peak_signal_noise_ratio(pixels[..., :3], np.asarray(shown))
            print(f"| {name} | {seconds:.2f} | {psnr:.2f} |", flush=True)


if __name__ == "__main__":
    main()
