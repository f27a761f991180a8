"""Reads a picture as it is meant to be seen, and writes a palette PNG."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kentron.atomic import atomic_write
from kentron.extras import needs_extra
from kentron.images.quantize import OPAQUE, Channels, Palette
from kentron.tables.errors import InputError

with needs_extra("cli", "Reading pictures"):
    from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

MAX_PIXELS = 250_000_000  # the largest phone cameras take 200 million
# Pillow knows more, but some of those are barely maintained, and EPS starts another program.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")


@dataclass(frozen=True)
class Picture:
    pixels: Channels  # height x width x RGBA, the right way up
    profile: bytes | None  # the ICC profile that gives the values their meaning, if not sRGB
    has_more_frames: bool


def read_picture(path: Path) -> Picture:
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about metadata, which is not copied
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        try:
            return _decode(Image.open(file, formats=FORMATS))
        except Image.DecompressionBombError, Image.DecompressionBombWarning:
            problem = f"it has more than {MAX_PIXELS:,} pixels. Scale it down."
        except UnidentifiedImageError:
            problem = f"not a picture in a known format. Save it as one of {', '.join(FORMATS)}."
        except (OSError, SyntaxError, ValueError, EOFError, ImageCms.PyCMSError) as error:
            problem = f"cannot decode the picture ({error}). Save it again as PNG or JPEG."
    raise InputError(f"{path}: {problem}")


def write_png(palette: Palette, profile: bytes | None, path: Path) -> None:
    image = Image.fromarray(palette.indices)
    image.putpalette(palette.colors[:, :3].tobytes())
    alphas = palette.colors[:, 3].tobytes().rstrip(bytes([OPAQUE]))
    with atomic_write(path) as file:
        image.save(file, "PNG", transparency=alphas or None, icc_profile=profile)


def _decode(image: Image.Image) -> Picture:
    # A phone's JPEG (MPO) keeps a preview or a depth map as a second frame.
    has_more_frames = getattr(image, "is_animated", False) and image.format != "MPO"
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    keeps_profile = image.mode in ("RGB", "RGBA", "P", "PA")
    if image.mode == "CMYK" and profile:
        srgb = ImageCms.createProfile("sRGB")
        converted = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
        assert converted is not None
        image = converted
    return Picture(_rgba(image), profile if keeps_profile else None, has_more_frames)


def _rgba(image: Image.Image) -> Channels:
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        # Pillow's conversion would clip these greys to white.
        depths = np.arange(2**16)
        table = np.empty((len(depths), 4), np.uint8)
        table[:, :3] = np.rint(depths / 257)[:, None]
        table[:, 3] = OPAQUE * (depths != image.info.get("transparency"))
        return table[np.asarray(image)]
    if image.mode in ("I", "F"):
        raise ValueError("its signed or 32-bit values have no fixed black and white")
    return np.asarray(image.convert("RGBA"))
