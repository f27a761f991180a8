"""Makes users' text fit to show."""

import unicodedata

_HIDDEN = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # controls, direction marks, stray bytes, line breaks


def printable(text: str, limit: int | None = None) -> str:
    r"""One line of at most `limit` characters, with control characters spelled out.

    >>> print(printable("a\x1b[2Jb"), printable("abcdefgh", 6))
    a\x1b[2Jb abc...
    """
    shown = "".join(ascii(c)[1:-1] if unicodedata.category(c) in _HIDDEN else c for c in text)
    return shown if limit is None or len(shown) <= limit else f"{shown[: limit - 3]}..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
