"""Greedy k-means++ on a weighted sample that stays on the GPU."""

import numpy as np
import torch
from torch import Tensor

from kentron.gpu.rows import VALUES_AT_ONCE, CudaRows
from kentron.kernels.arrays import Doubles, Ints
from kentron.rows.tensors import to_host
from kentron.seed.draws import draw
from kentron.seed.plus_plus import SAMPLE_ROWS, SAMPLE_ROWS_PER_CENTER, trials_for
from kentron.seed.sample import all_rows, draw_about_middle

LARGEST_VALUE = 2.0**40  # in the frame, so that float32 holds sums of squares
NOISE = 2.0**-19  # of a distance by products, beside the squared lengths


def plus_plus(rows: CudaRows, k: int, rng: np.random.Generator) -> Doubles:
    """One product measures the trials for several centres. They were drawn before the first of
    those was chosen, so rounds are short at the start and the end, where that matters."""
    size, trials = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CENTER * k), trials_for(k)
    listed, weights = all_rows(rows) if rows.count <= size else draw_about_middle(rows, size, rng)
    points, weights = _framed(rows, listed), weights / weights.max()
    squares, sent_weights = points.square().sum(dim=1) * (1 - NOISE), rows.sent(weights).float()

    def distances(tried: Ints) -> Tensor:
        some = rows.sent(tried)
        return torch.addmm(squares, points[some], points.T, alpha=-2).add_(squares[some, None])

    chosen = draw(weights, rng.random(1))
    closest, most = distances(chosen)[0].clamp_(min=0), 4 * VALUES_AT_ONCE // trials // len(listed)
    while len(chosen) < k:
        count = min(len(chosen) // 8, (k - len(chosen)) // 8, most) + 1
        tried = draw(weights * (to_host(closest) + 2.0**-100), rng.random(count * trials))
        winners = []
        for apart in distances(tried).clamp_(min=0).split(trials):
            winners.append((apart.clamp_(max=closest) @ sent_weights).argmin(0, keepdim=True))
            closest = apart.index_select(0, winners[-1])[0]
        chosen = np.append(chosen, tried[trials * np.arange(count) + to_host(torch.cat(winners))])
    return rows.take(listed[chosen])


def _framed(rows: CudaRows, listed: Ints) -> Tensor:
    frame = rows.sent_frame(rows.scoring_frame)
    pieces = rows.sent(listed).split(VALUES_AT_ONCE // rows.width + 1)
    framed = (rows.widened(piece) * frame[-1] + frame[:-1] for piece in pieces)
    return torch.cat([piece.clamp_(-LARGEST_VALUE, LARGEST_VALUE).float() for piece in framed])
