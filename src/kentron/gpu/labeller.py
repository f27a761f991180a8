"""Finds the nearest centres of rows on a GPU, in up to three steps of rising precision."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from triton import cdiv

from kentron.assign.nearest import nearest_centers
from kentron.gpu.reading import encode, launch
from kentron.gpu.rows import ROWS, VALUES_AT_ONCE, CudaRows
from kentron.gpu.scoring import UNDECIDED, label
from kentron.rows import frames
from kentron.rows.dense import DenseRows
from kentron.rows.tensors import to_host

TILE = {"ROWS": 128, "CENTERS": 64, "num_warps": 8, "num_stages": 3}
CODES_AT_ONCE = 2**26  # where they are not kept


class Codes(NamedTuple):
    values: Tensor  # float16
    squares: Tensor  # of the lengths before rounding
    blurs: Tensor  # the lengths of the rounding errors


class CudaLabeller:
    """Keeps the rows' codes if they take at most half the room, or are the rows themselves."""

    def __init__(self, rows: CudaRows, iterating: bool) -> None:
        self.rows, frame, tensor = rows, rows.scoring_frame, rows.tensor
        is_centred = 2.0**-8 < frame.scale < 2.0**8 and np.abs(frame.offset).mean() < 0.25
        self.verbatim = bool(
            tensor.dtype == torch.float16
            and tensor.is_contiguous()
            and is_centred
            and not rows.cosine
        )
        if self.verbatim:
            frame = frames.plain_frame(rows.width)
        self.frame = rows.sent_frame(frame)
        self.slack = rows.slack and rows.slack * frame.scale * frame.scale
        self.scale_and_slack = rows.sent([frame.scale, self.slack])
        self.kept = None
        if self.verbatim or (iterating and tensor.itemsize >= 4):
            self.kept = self._encode(tensor, rows.factors, rows.cosine, self.verbatim)

    def _encode(self, X: Tensor, factors: Tensor, cosine: bool, verbatim: bool = False) -> Codes:
        rows, count = self.rows, len(X)
        values = X if verbatim else rows.new(count, rows.width, dtype=torch.float16)
        codes = Codes(values, *(rows.new(count, dtype=torch.float32) for _ in range(2)))
        launch(
            encode, (cdiv(count, ROWS),), X, factors, self.frame, count, *codes,
            COSINE=cosine, STORES=not verbatim, ROWS=ROWS, COLUMNS=rows.columns_at_once,
        )  # fmt: skip
        return codes

    def nearest(self, centers: Tensor) -> Tensor:
        rows, k = self.rows, len(centers)
        labels = rows.new(rows.count, dtype=torch.int32)
        center_codes = self._encode(centers, rows.factors, cosine=False)
        for part in rows.slices(
            rows.count if self.kept else cdiv(CODES_AT_ONCE, 128 * rows.width) * 128
        ):
            X, factors = rows.tensor[part], rows.factors[part] if rows.cosine else rows.factors
            codes = self.kept or self._encode(X, factors, rows.cosine)
            launch(
                label, (cdiv(len(X), TILE["ROWS"]),), X, factors, len(X), *codes,
                k, centers, *center_codes, self.scale_and_slack, labels[part], COSINE=rows.cosine,
                TILES=cdiv(k, TILE["CENTERS"]), COLUMNS=rows.columns_at_once, **TILE,
            )  # fmt: skip
        undecided = (labels == UNDECIDED.value).nonzero().squeeze(1)
        step = VALUES_AT_ONCE // (k + rows.width) + 1
        for first in range(0, len(undecided), step):
            listed = undecided[first : first + step]
            labels[listed] = self._decide(listed, centers)
        return labels

    def _decide(self, listed: Tensor, centers: Tensor) -> Tensor:
        """By float64 products. What they cannot tell apart goes to the reference, on the host."""
        rows, offset, scale = self.rows, self.frame[:-1], self.frame[-1]
        points, others = rows.widened(listed) * scale + offset, centers * scale + offset
        squares = others.square().sum(dim=1)
        scores = torch.addmm(squares, points, others.T, alpha=-2)
        lowest, labels = scores.min(dim=1)
        size = 2 * (points.square().sum(dim=1) + squares.max())
        doubt = (rows.width + 16) * 2.0**-49 * size + 2 * self.slack + 2.0**-900
        beaten = (scores > (lowest + doubt)[:, None]).sum(dim=1)
        tied, labels = (beaten != len(centers) - 1).nonzero().squeeze(1), labels.int()
        if len(tied):
            on_host = DenseRows(rows.stored(listed[tied]), cosine=rows.cosine)
            labels[tied] = rows.sent(nearest_centers(on_host, to_host(centers)))
        return labels
