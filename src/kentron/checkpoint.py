"""Records how far a fit has come. docs/model-format.md gives the layout.

A fit is repeatable, so it resumes by running its phases again, each from what was recorded of it.
"""

import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from kentron.archive import FilePath, Format, JsonObject, open_archive, require, write_archive
from kentron.atomic import check_writable
from kentron.kernels.arrays import Doubles
from kentron.options import DEFAULTS, Options, is_whole, parsed_bytes
from kentron.refine.lloyd import Position
from kentron.rows.totals import EXTRA

CURE = "Delete it to start afresh, or choose another path."
CHECKPOINT = Format("checkpoint", 1, "Choose another path.", CURE)
# Options that do not change the result, so that a resumed fit may change them.
FREE = {"labels_file", "checkpoint", "n_threads", "verbose", "callback"}
# Writing takes at most so many seconds, and this share of the time since the start.
WRITING_SECONDS, WRITING_SHARE = 1.0, 0.1


def _settings(k: int, start: Doubles | None, options: Options) -> dict[str, str]:
    """Only what differs from the default, so that a later version may add options."""
    given = {name: getattr(options, name) for name in DEFAULTS if name not in FREE}
    if start is not None:
        given["init"] = f"the array {hashlib.sha256(start.data).hexdigest()[:16]}"
    given["columns"] = options.column_names
    if options.tol != "auto":
        given["tol"] = f"{options.tol:.17g}"
    given["n_init"] = options.runs
    if options.random_state is None:
        given["random_state"] = "a drawn seed"
    if (budget := parsed_bytes(given.pop("max_memory"))) != parsed_bytes(DEFAULTS["max_memory"]):
        given["max_memory"] = budget
    return {"n_clusters": str(k)} | {n: str(v) for n, v in given.items() if v != DEFAULTS[n]}


class Checkpoint:
    def __init__(self, path: FilePath, k: int, start: Doubles | None, options: Options) -> None:
        self.path, self.settings, self.data = path, _settings(k, start, options), ""
        self.results: dict[str, tuple[Doubles | None, JsonObject]] = {}
        self.positions: dict[str, Position] = {}
        self.opened, self.writing_time, self.unwritten = time.monotonic(), 0.0, False
        seed = options.random_state
        self.seed = int(seed if is_whole(seed, 0) else options.generator().integers(2**63))  # type: ignore[arg-type]
        if Path(path).exists():
            self._read()
        check_writable(path)
        self.rng = np.random.default_rng(self.seed)

    def require_data(self, digest: str) -> None:
        if self.data not in ("", digest):
            raise ValueError(f"{os.fspath(self.path)}: the checkpoint is of other data. {CURE}")
        self.data = digest

    def remembered(self, phase: str, work: Callable[[], Any]) -> Any:
        """The centres that `work` gives, leaving the generator as `work` does."""
        if phase not in self.results:
            self.results[phase] = work(), dict(self.rng.bit_generator.state)
            self._write_if_due()
        centers, self.rng.bit_generator.state = self.results[phase]
        return centers

    def advance(self, phase: str, position: Position) -> None:
        self.positions[phase] = position
        self._write_if_due()

    def close(self) -> None:
        if self.unwritten:
            self._write()

    def _write_if_due(self) -> None:
        now, self.unwritten = time.monotonic(), True
        if self.writing_time < WRITING_SECONDS + WRITING_SHARE * (now - self.opened):
            self._write()
            self.writing_time += time.monotonic() - now

    def _write(self) -> None:
        self.unwritten = False
        arrays, results, positions = {}, {}, {}
        for phase, (centers, state) in self.results.items():
            results[phase] = {"found": centers is not None, "generator": state}
            if centers is not None:
                arrays[f"{phase} centers"] = centers
        for phase, position in self.positions.items():
            positions[phase] = figures = position._asdict()
            arrays |= {f"{phase} {name}": figures.pop(name) for name in ("centers", "lines")}
        header = {"settings": self.settings, "data": self.data, "seed": self.seed}
        write_archive(
            self.path, CHECKPOINT, header | {"results": results, "positions": positions}, arrays
        )

    def _read(self) -> None:
        with open_archive(self.path, CHECKPOINT) as (header, array):

            def matrix(name: str) -> Doubles:
                return np.array(array(name, "f", 2), np.float64, order="C")

            saved, self.data, self.seed = dict(header["settings"]), header["data"], header["seed"]
            for phase, result in dict(header["results"]).items():
                centers = matrix(f"{phase} centers") if result["found"] else None
                self.results[phase] = centers, result["generator"]
            for phase, figures in dict(header["positions"]).items():
                centers, lines = matrix(f"{phase} centers"), matrix(f"{phase} lines")
                require(lines.shape == (len(centers), centers.shape[1] + EXTRA), "sums are missing")
                self.positions[phase] = Position(centers, lines, **figures)
        for name in self.settings | saved:
            then, now = (found.get(name, "the default") for found in (saved, self.settings))
            if then != now:
                raise ValueError(
                    f"{os.fspath(self.path)}: the checkpoint is of other options: {name} was "
                    f"{then}, and is now {now}. {CURE}"
                )
