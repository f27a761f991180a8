"""A card for each segment: its colour, its size and what sets it apart."""

from typing import TYPE_CHECKING, NamedTuple

from kentron.views.styles import COLORS
from kentron.views.text import printable

if TYPE_CHECKING:
    from kentron.tables.segments import Segments
    from kentron.tables.traits import Trait

MOST_SEGMENTS = 20
SLIGHT = 0.5  # standard deviations
LONGEST_NAME = 60  # characters
# The plots' colours but their faint yellow, and then more, since a page has no markers.
PAGE_COLORS = (*COLORS[:-1], "#332288", "#882255", "#999933", "#6B7280", "#8C510A")
FILLS_FOR_DARK_TEXT = {"#E69F00", "#CC79A7", "#56B4E9", "#999933"}


class Color(NamedTuple):
    fill: str
    ink: str  # for text on it


class Card(NamedTuple):
    number: int
    size: int
    share: float
    headlines: list[str]
    traits: list[Trait]


def color_of(segment: int) -> Color:
    fill = PAGE_COLORS[segment % len(PAGE_COLORS)]
    return Color(fill, "#111" if fill in FILLS_FOR_DARK_TEXT else "#fff")


def shown_segments(segments: Segments) -> list[int]:
    """The largest ones that have rows."""
    return [number for number, size in enumerate(segments.sizes[:MOST_SEGMENTS]) if size]


def name_of(segments: Segments, column: int) -> str:
    return printable(segments.columns[column].label, LONGEST_NAME)


def cards_of(segments: Segments) -> list[Card]:
    cards = []
    for number in shown_segments(segments):
        size, traits = int(segments.sizes[number]), segments.traits[number]
        share = size / segments.table.n_rows
        headlines = [_headline(segments, trait) for trait in traits[:2]]
        cards.append(Card(number, size, share, headlines, traits))
    return cards


def _headline(segments: Segments, trait: Trait) -> str:
    degree = "slightly " if abs(trait.contrast) < SLIGHT else ""
    level = degree + ("high" if trait.contrast > 0 else "low")
    return f"{level.capitalize()} {name_of(segments, trait.column)}"
