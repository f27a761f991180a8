"""Errors and warnings, one line each on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kentron.views.text import printable


def say(message: str) -> None:
    print(f"kentron: {printable(message)}", file=sys.stderr)


@contextmanager
def plain_warnings(reword: Callable[[object], str] = str) -> Iterator[None]:
    """Print the block's warnings when it ends, without Python's file names and source lines."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(reword(warning.message) for warning in caught):
        say(f"warning: {message}")
