"""The error that is the user's to mend."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kentron.views.text import printable


class InputError(ValueError):
    """Its message names the file, the place, the cause and the cure."""


def quoted(text: str) -> str:
    return f'"{printable(text, 40)}"'


def listing(items: Sequence[str], last: str = "and", most: int = 20) -> str:
    """
    >>> listing(["a", "b", "c"], "or"), listing(["a", "b", "c", "d"], most=2)
    ('a, b or c', 'a, b and 2 more')
    """
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def reworded(complaint: object) -> str:
    """The engine calls its input X."""
    return re.sub("^X ", "it ", str(complaint))


@contextmanager
def about(source: str) -> Iterator[None]:
    """Rewords the engine's complaints about X as complaints about the user's table."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{source}: {reworded(error)}") from None
