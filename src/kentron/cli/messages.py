"""Results on standard output. Errors and warnings, one line each on standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from kentron.tables.errors import reworded
from kentron.views.text import printable


def say(message: str) -> None:
    print(f"kentron: {printable(message)}", file=sys.stderr)


def show(text: str) -> None:
    """Redirected output on Windows, for one, cannot hold every character of a name."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


@contextmanager
def plain_warnings(source: object) -> Iterator[list[str]]:
    """Print the block's warnings when it ends, without Python's file names and source lines.

    The list that is yielded then holds them.
    """
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield messages
    messages += dict.fromkeys(reworded(warning.message) for warning in caught)
    for message in messages:
        say(f"warning: {source}: {message}")
