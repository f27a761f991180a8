"""Times 25 iterations from one start on a GPU, beside flash-kmeans and a plain PyTorch loop.

    python benchmarks/gpu.py

It needs the `gpu` extra, and `pip install flash-kmeans`.
"""

import time

import torch
from markdown import duration, excess, geometric_mean, print_table, times
from triton.runtime.errors import OutOfResources

import kentron

SHAPES = [(10**6, 128, 1024), (10**6, 768, 4096), (10**7, 32, 256), (10**5, 384, 100)]
ITERATIONS, BLOCK = 25, 2**15
NEEDS_TUNING = set()


def ours(X, start):
    return kentron.fit(X, len(start), init=start, max_iter=ITERATIONS, tol=0).centers


def flash(X, start):
    """Where the tiles that it picks by rule do not fit the GPU, it tunes its own."""
    from flash_kmeans import batch_kmeans_Euclid

    form = X.shape, X.dtype
    options = {"max_iters": ITERATIONS, "tol": 0, "use_heuristic": form not in NEEDS_TUNING}
    try:
        return batch_kmeans_Euclid(X[None], len(start), init_centroids=start[None], **options)[1][0]
    except OutOfResources:
        if form in NEEDS_TUNING:
            raise
        NEEDS_TUNING.add(form)
        return flash(X, start)


def plain(X, centers):
    for _ in range(ITERATIONS):
        squares = centers.square().sum(dim=1)
        scores = (torch.addmm(squares, block, centers.T, alpha=-2) for block in X.split(BLOCK))
        labels = torch.cat([block.argmin(dim=1) for block in scores])
        centers = centers.float().index_reduce(0, labels, X.float(), "mean", include_self=False)
        centers = centers.to(X.dtype)
    return centers


def best_time(fit, X, start):
    """The first run compiles and tunes."""
    seconds = []
    for _ in range(4):
        torch.cuda.synchronize()
        began = time.perf_counter()
        centers = fit(X, start)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    return min(seconds[1:]), centers


def sum_of_squares(X, centers):
    nearest = (
        torch.cdist(block.double(), centers.double()).amin(dim=1) for block in X.split(BLOCK)
    )
    return float(sum(distances.square().sum() for distances in nearest))


def main():
    lines, ratios = [], []
    for count, width, k in SHAPES:
        for dtype in torch.float16, torch.float32:
            torch.manual_seed(0)
            X = torch.randn(count, width, dtype=dtype, device="cuda")
            (own, centers), *peers = (best_time(fit, X, X[:k]) for fit in (ours, flash, plain))
            ratios.append(peers[0][0] / own)
            squares = sum_of_squares(X, centers)
            compared = [
                f"{times(seconds / own)}, {excess(sum_of_squares(X, found), squares)}"
                for seconds, found in peers
            ]
            lines.append([f"{count:,} x {width} {dtype}, k = {k:,}", duration(own), *compared])
    lines.append(["geometric mean", "", times(geometric_mean(ratios)), ""])
    header = ["shape", "Kentron", "flash-kmeans's time and sum of squares", "plain PyTorch's"]
    print_table(f"{ITERATIONS} iterations on {torch.cuda.get_device_name()}", header, lines)


if __name__ == "__main__":
    main()
