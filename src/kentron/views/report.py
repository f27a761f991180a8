"""The segments as HTML: a page to hand on, and a shorter form for a notebook.

There is no script, and the charts are inline SVG, so that the browser draws all text.
"""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kentron import __version__
from kentron.atomic import atomic_write
from kentron.extras import needs_extra
from kentron.tables.errors import listing
from kentron.tables.summary import ORDINARY, WEAK
from kentron.views.page.cards import cards_of, color_of
from kentron.views.page.choice_charts import choice_charts
from kentron.views.page.heat_map import heat_map_of
from kentron.views.page.row_examples import examples_of
from kentron.views.page.row_map import row_map_of
from kentron.views.text import counted, printable

with needs_extra("cli", "The report"):
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

if TYPE_CHECKING:
    from kentron.tables.segments import Segments

LONGEST_TEXT = 1000  # characters; a cell can hold a whole document


def write_report(segments: Segments, path: str | os.PathLike[str]) -> None:
    """Write one self-contained page, whole or not at all."""
    segments.table.refuse_as_output(Path(path))
    overview = _overview(segments)
    page = _render(
        "report.html",
        **overview,
        choice_charts=choice_charts(segments.choice) if segments.choice else None,
        examples=examples_of(segments, overview["heat_map"].columns),
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def notebook_html(segments: Segments) -> str:
    """A fragment whose styles touch nothing around it. It quotes no single row."""
    return _render("notebook.html", **_overview(segments))


def _overview(segments: Segments) -> dict[str, Any]:
    table = segments.table
    return {
        "segments": segments,
        "source": table.path.name if table.path else table.source,  # its folder is private
        "cards": cards_of(segments),
        "heat_map": heat_map_of(segments),
        "row_map": row_map_of(segments),
    }


def _render(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(content)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("kentron.views.page"),
        autoescape=True,
        finalize=_fit_to_show,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "breakable": _breakable,
        "counted": counted,
        "listing": listing,
        "share": _share,
    }
    environment.globals |= {
        "color_of": color_of,
        "version": __version__,
        "ORDINARY": ORDINARY,
        "WEAK": WEAK,
    }
    return environment


def _fit_to_show(value: object) -> object:
    """The templates' own markup is a subclass of str, and passes unchanged."""
    return printable(value[: LONGEST_TEXT + 1], LONGEST_TEXT) if type(value) is str else value


def _breakable(text: str) -> Markup:
    """Lets a line break in a name such as ONEOFF_PURCHASES. Joining escapes the parts."""
    return Markup("_<wbr>").join(printable(text).split("_"))


def _share(share: float) -> str:
    """
    >>> _share(0.405), _share(0.0123), _share(0.0001), _share(0.9999), _share(1)
    ('40%', '1.2%', '<0.1%', '>99%', '100%')
    """
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.99 < share < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"
