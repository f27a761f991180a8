"""`kentron palette`. What is slow to import waits for the run, so that --help is quick."""

import math
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
lazy from rich.console import Console

from kentron.cli.files import check_output, reading, writing
from kentron.cli.flags import as_typed, check_options
from kentron.cli.messages import say
from kentron.options import is_whole
from kentron.tables.errors import InputError
from kentron.views.text import counted
lazy from kentron.images.files import read_picture, write_png
lazy from kentron.images.quantize import quantize

if TYPE_CHECKING:
    from kentron.images.quantize import Palette

MAX_COLORS = 256  # in a PNG's palette
AS_TYPED = Parameter(converter=as_typed)


def palette(
    image: Path,
    /,
    *,
    k: Annotated[int, AS_TYPED, Parameter(name=["--colors", "-k"])] = 16,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    json: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    seed: Annotated[int, AS_TYPED] = 0,
    threads: Annotated[int | None, AS_TYPED] = None,
) -> None:
    """Reduce a picture to a few colours, and list them.

    Args:
        image: A PNG, JPEG, GIF, BMP, PPM, TIFF, WebP, AVIF or JPEG 2000 file.
        k: The most colours to use, up to 256.
        output: Write the picture in those colours (.png).
        json: Print one JSON object in place of the list.
        seed: The same seed gives the same colours.
        threads: The most threads to use. By default, one for each available core.
    """
    check_options(random_state=seed, n_threads=threads)
    if not is_whole(k, 1) or k > MAX_COLORS:
        raise InputError(f"-k must be from 1 to {MAX_COLORS}, which a PNG palette holds, not {k}.")
    if output:
        check_output(output, "-o", [".png"], image)
    with reading(image):
        picture = read_picture(image)
    if picture.has_more_frames:
        say(f"warning: {image} has several frames or pages. Only the first is used.")
    try:
        found = quantize(picture.pixels, k, seed, threads)
    except ValueError as error:
        raise InputError(f"{image}: {error}") from None
    if output:
        with writing(output):
            write_png(found, picture.profile, output)
    if json:
        _print_json(found)
    else:
        _print_list(found)


def _entries(found: Palette) -> list[tuple[str, int, float]]:
    """Each colour as CSS writes it, with its pixels and their share."""
    names = [f"#{color.tobytes().hex()}".removesuffix("ff") for color in found.colors]
    shares = found.counts / found.indices.size
    return list(zip(names, found.counts.tolist(), shares.tolist(), strict=True))


def _print_json(found: Palette) -> None:
    height, width = found.indices.shape
    result = {
        "width": width,
        "height": height,
        "original_colors": found.original_colors,
        "k": len(found.colors),
        "psnr": found.psnr if math.isfinite(found.psnr) else None,
        "colors": [
            {"hex": name, "pixels": count, "share": share} for name, count, share in _entries(found)
        ],
    }
    print(dumps(result))


def _print_list(found: Palette) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    height, width = found.indices.shape
    outcome = "all kept exactly"
    if math.isfinite(found.psnr):
        outcome = f"reduced to {len(found.colors)} (PSNR {found.psnr:.1f} dB)"
    colors = counted(found.original_colors, "colour")
    console.print(f"{width} x {height} pixels in {colors}, {outcome}\n")
    for name, _, share in _entries(found):
        if console.color_system:
            console.print("    ", style=f"on {name[:7]}", end=" ")
        console.print(f"{name:9} {share:7.2%}{'  transparent' * (name == '#00000000')}")
