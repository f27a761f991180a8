"""The progress bar of a verbose fit, drawn on standard error."""

import math
import time
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

RECENT = 5  # iterations over which the pace is measured


def iterations_left(changed: list[float], goal: float, limit: int) -> int | None:
    """Extend the recent fall of the changed share to the goal. None while it isn't falling."""
    recent = changed[-RECENT - 1 :]
    if recent[-1] <= goal:
        return 0
    if recent[-1] >= recent[0]:
        return None
    fall = math.log(recent[0] / recent[-1]) / (len(recent) - 1)
    return min(math.ceil(math.log(recent[-1] / goal) / fall), limit - len(changed))


class ProgressBar:
    def __init__(self) -> None:
        self.display = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}"),
            BarColumn(bar_width=16),
            TextColumn("{task.fields[detail]}"),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            redirect_stdout=False,
        )
        self.task = self.display.add_task("starting", total=None, detail="")
        self.latest = ""
        self.phase("starting")

    def __enter__(self) -> ProgressBar:
        self.display.start()
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        if kind is None:
            self.display.update(
                self.task, description="done", total=1, completed=1, detail=self.latest
            )
        self.display.stop()

    def phase(self, name: str, n_rows: int = 1, tolerance: float = 0, max_iter: int = 0) -> None:
        self.n_rows, self.goal, self.max_iter = n_rows, max(tolerance, 0.5 / n_rows), max_iter
        self.changed: list[float] = []
        self.times = [time.monotonic()]
        self.display.update(self.task, description=name, completed=0, detail="")

    def iteration(self, number: int, changed: float) -> None:
        self.changed.append(changed)
        self.times = [*self.times[-RECENT:], time.monotonic()]
        self.latest = detail = f"iteration {number}, {changed * self.n_rows:,.0f} rows changed"
        left = iterations_left(self.changed, self.goal, self.max_iter)
        if left is not None:
            pace = (self.times[-1] - self.times[0]) / (len(self.times) - 1)
            detail += f", {left * pace:.0f} s left"
        total = number + left + 1 if left is not None else None
        self.display.update(self.task, total=total, completed=number, detail=detail)
