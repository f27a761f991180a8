"""Finds the nearest centres of rows on a GPU, in up to four steps of rising precision."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from kentron.assign.nearest import nearest_centers
from kentron.gpu.encoding import FAR, encode
from kentron.gpu.launching import launch
from kentron.gpu.rows import VALUES_AT_ONCE, CudaRows
from kentron.gpu.scoring import SLOTS, UNDECIDED, label, recheck
from kentron.kernels.arrays import round_up
from kentron.rows import frames
from kentron.rows.dense import DenseRows
from kentron.rows.tensors import to_host

CODES_AT_ONCE = 2**27  # where they are not kept
RECHECKERS = 1024  # programs


# The tiles are among the largest that compile for sm_90 without spilling registers.
def labelling_tile(pitch: int) -> dict[str, Any]:
    if pitch <= 128:
        columns = max(next_power_of_2(pitch), 16)
        return {"ROWS": 128, "CENTERS": 64, "COLUMNS": columns, "num_warps": 8, "num_stages": 2}
    return {"ROWS": 128, "CENTERS": 128, "COLUMNS": 64, "num_warps": 8, "num_stages": 3}


def rechecking_tile(pitch: int, k: int) -> dict[str, Any]:
    """With few centres, small programs end sooner. With many, large ones read them less often."""
    rows, centers, measured = (16, 128, 128) if k <= 256 else (64, 64, 16)
    columns = max(next_power_of_2(pitch), 16)
    return {
        "ROWS": rows, "CENTERS": centers, "COLUMNS": min(columns, 64),
        "MEASURED": min(columns, measured), "num_warps": 4, "num_stages": 3,
    }  # fmt: skip


class Codes(NamedTuple):
    squares: Tensor  # of the lengths before rounding
    margins: Tensor
    values: Tensor  # float16


class CudaLabeller:
    """All its memory is taken at the start, so that `label` can be replayed."""

    def __init__(self, rows: CudaRows, k: int, iterating: bool) -> None:
        self.rows, frame, tensor = rows, rows.scoring_frame, rows.tensor
        self.pitch = round_up(rows.width, 8)
        is_centred = 2.0**-8 < frame.scale < 2.0**8 and np.abs(frame.offset).mean() < 0.25
        if is_centred:
            frame = frames.plain_frame(rows.width)
        self.frame = rows.sent_frame(frame)
        self.slack = rows.slack and rows.slack * frame.scale * frame.scale
        self.scale_and_slack = rows.sent([frame.scale, self.slack])
        self.tile, self.second_tile = labelling_tile(self.pitch), rechecking_tile(self.pitch, k)

        is_packed = tensor.stride() == (self.pitch, 1) and tensor.data_ptr() % 16 == 0
        are_codes = tensor.dtype == torch.float16 and rows.width == self.pitch and is_packed
        self.verbatim = bool(are_codes and is_centred and not rows.cosine)
        self.block = min(round_up(cdiv(CODES_AT_ONCE, self.pitch), 128), rows.count)
        if self.verbatim or (iterating and rows.has_room(2 * self.pitch * rows.count)):
            self.block = rows.count
        self.codes = self._new_codes(self.block, tensor if self.verbatim else None)
        if self.block == rows.count:
            self._encode_rows(slice(None))

        self.centers = rows.new(k, rows.width)
        widest = max(self.tile["CENTERS"], self.second_tile["CENTERS"])
        self.center_codes = self._new_codes(round_up(k, widest))
        self.center_codes.squares.fill_(FAR.value)  # so that no row goes to the padding
        self.center_codes.margins.zero_()
        self.center_codes.values.zero_()
        self.labels = rows.new(rows.count, dtype=torch.int32)
        self.rechecked = min(RECHECKERS, cdiv(self.block, self.second_tile["ROWS"]))
        self.n_close = rows.new(1, dtype=torch.int32)
        self.close = [rows.new(self.block, dtype=kind) for kind in (torch.int32, torch.float32)]
        self.candidates = rows.new(
            self.rechecked, self.second_tile["ROWS"], SLOTS.value, dtype=torch.int32
        )

    def _new_codes(self, count: int, values: Tensor | None = None) -> Codes:
        if values is None:
            values = self.rows.new(count, self.pitch, dtype=torch.float16)
        squares, margins = (self.rows.new(count, dtype=torch.float32) for _ in range(2))
        return Codes(squares, margins, values)

    def _encode(self, source: tuple[Any, ...], codes: Codes, **fixed: Any) -> None:
        count, tile = len(source[0]), self.rows.tile
        launch(
            encode, cdiv(count, tile["ROWS"]), *source, self.frame, count, *codes,
            PITCH=self.pitch, **self.rows.form | tile | fixed,
        )  # fmt: skip

    def _encode_rows(self, part: slice) -> None:
        source = self.rows.source(part)
        self._encode(source, self.codes, STORES=not self.verbatim, ARE_CENTERS=False)

    def label(self) -> None:
        """Fill `labels` for `centers`, but for rows left UNDECIDED. It waits for nothing."""
        rows, k, tile, second_tile = self.rows, len(self.centers), self.tile, self.second_tile
        source = self.centers, rows.width, 1, rows.factors
        self._encode(source, self.center_codes, STORES=True, ARE_CENTERS=True, COSINE=False)
        for part in rows.slices(self.block):
            if self.block < rows.count:
                self._encode_rows(part)
            labels = self.labels[part]
            results = self.scale_and_slack, labels, self.n_close.zero_(), *self.close
            launch(
                label, cdiv(len(labels), tile["ROWS"]), *self.codes, len(labels),
                *self.center_codes, *results,
                PITCH=self.pitch, TILES=cdiv(k, tile["CENTERS"]), **tile,
            )  # fmt: skip
            launch(
                recheck, self.rechecked, *rows.source(part), *self.codes, self.centers,
                *self.center_codes, *results, self.candidates,
                PITCH=self.pitch, TILES=cdiv(k, second_tile["CENTERS"]), **rows.form, **second_tile,
            )  # fmt: skip

    def settle(self) -> None:
        """Label the rows that were left UNDECIDED."""
        undecided = (self.labels == UNDECIDED.value).nonzero().squeeze(1)
        step = VALUES_AT_ONCE // (len(self.centers) + self.rows.width) + 1
        for first in range(0, len(undecided), step):
            listed = undecided[first : first + step]
            self.labels[listed] = self._decide(listed, self.centers)

    def nearest(self, centers: Any) -> Tensor:
        self.centers.copy_(self.rows.sent(centers))
        self.label()
        self.settle()
        return self.labels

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
