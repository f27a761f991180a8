import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms
from sklearn.datasets import load_sample_image

PHOTO = load_sample_image("china.jpg")[::3, ::3]


def saved(pixels, name="in.png", **options):
    Image.fromarray(pixels).save(name, **options)
    return name


def shown(name="out.png", mode="RGBA"):
    with Image.open(name) as image:
        return np.asarray(image.convert(mode))


def psnr(first, second):
    return 10 * np.log10(255**2 / np.mean((first.astype(float) - second) ** 2))


def over(pixels, background):
    alpha = pixels[..., 3:] / 255
    return pixels[..., :3] * alpha + background * (1 - alpha)


def cut_out():
    """The photograph as a soft-edged disc, with its colours still in the invisible corners."""
    y, x = np.indices(PHOTO.shape[:2])
    alpha = np.clip((65 - np.hypot(y - 70, x - 100)) * 40, 0, 255)
    return np.dstack([PHOTO, alpha.astype(np.uint8)])


@pytest.mark.parametrize("k", [2, 16, 256])
def test_a_photograph_comes_closer_than_with_pillow(command, k):
    result = command.json(f"palette {saved(PHOTO)} -k {k} -o out.png")
    with Image.open("out.png") as image:
        assert (image.mode, len(image.getcolors())) == ("P", k)
        assert "transparency" not in image.info
    assert result["psnr"] == pytest.approx(psnr(PHOTO, shown(mode="RGB")))
    for method in Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE:
        pillow = np.asarray(Image.fromarray(PHOTO).quantize(k, method).convert("RGB"))
        assert result["psnr"] > psnr(PHOTO, pillow)


def test_each_pixel_takes_its_nearest_colour_and_the_shares_count_them(command):
    result = command.json(f"palette {saved(PHOTO)} -o out.png")
    colors = np.array([list(bytes.fromhex(color["hex"][1:])) for color in result["colors"]])
    pixels, written = PHOTO.reshape(-1, 1, 3).astype(int), shown(mode="RGB").reshape(-1, 1, 3)
    nearest = ((pixels - colors) ** 2).sum(axis=2).min(axis=1)
    np.testing.assert_array_equal(((pixels - written) ** 2).sum(axis=(1, 2)), nearest)
    counts = (written == colors).all(axis=2).sum(axis=0).tolist()
    assert [color["pixels"] for color in result["colors"]] == counts == sorted(counts)[::-1]
    assert sum(color["share"] for color in result["colors"]) == pytest.approx(1)


def test_repeated_colours_weigh_as_often_as_they_occur(command):
    pixels = np.uint8([[[200, 0, 0]] * 9 + [[0, 0, 100]]])
    assert command.json(f"palette {saved(pixels)} -k 1")["colors"][0]["hex"] == "#b4000a"


def test_the_file_is_the_same_with_any_number_of_threads(command):
    for threads in 1, 3:
        command.output(f"palette {saved(PHOTO)} --threads {threads} -o {threads}.png")
    assert Path("1.png").read_bytes() == Path("3.png").read_bytes()


def test_few_colours_are_kept_exactly(command):
    pixels = np.uint8([[[0, 0, 255, 255]] * 5 + [[9, 8, 7, 128]] * 3 + [[0, 0, 0, 0]] * 2])
    assert command.output(f"palette {saved(pixels)} -o out.png").splitlines() == [
        "10 x 1 pixels in 3 colours, all kept exactly",
        "",
        "#0000ff    50.00%",
        "#09080780  30.00%",
        "#00000000  20.00%  transparent",
    ]
    np.testing.assert_array_equal(shown(), pixels)
    assert command.json("palette in.png")["psnr"] is None


@pytest.mark.parametrize("k", [2, 3, 32])
def test_invisible_pixels_stay_invisible_and_opaque_ones_opaque(command, k):
    pixels = cut_out()
    result = command.json(f"palette {saved(pixels)} -k {k} -o out.png")
    written = shown()
    assert result["k"] == k
    for alpha in 0, 255:
        assert (written[pixels[..., 3] == alpha, 3] == alpha).all()
    seen = [np.array([over(image, 0), over(image, 255)]) for image in (pixels, written)]
    assert result["psnr"] == pytest.approx(psnr(*seen))


def test_soft_edges_stay_soft_and_hidden_colours_count_for_nothing(command):
    pixels = cut_out()
    command.output(f"palette {saved(pixels)} -k 64 -o out.png")
    edge = (pixels[..., 3] > 0) & (pixels[..., 3] < 255)
    assert np.abs(shown()[edge, 3].astype(int) - pixels[edge, 3]).mean() < 20
    pixels[pixels[..., 3] == 0] = 0
    command.output(f"palette {saved(pixels)} -k 64 -o blank.png")
    np.testing.assert_array_equal(shown("blank.png"), shown())


def test_an_evenly_translucent_picture_keeps_its_alpha(command):
    pixels = np.dstack([PHOTO, np.full(PHOTO.shape[:2], 100, np.uint8)])
    command.output(f"palette {saved(pixels)} -o out.png")
    assert (shown()[..., 3] == 100).all()
    assert psnr(PHOTO, shown()[..., :3]) > 25


def test_a_gif_keeps_its_transparent_entry(command):
    Image.fromarray(PHOTO).quantize(64).save("in.gif", transparency=5)
    command.output("palette in.gif -k 4 -o out.png")
    np.testing.assert_array_equal(shown()[..., 3], shown("in.gif")[..., 3])
    assert shown()[..., 3].min() == 0


@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.tif", "in.webp"])
def test_orientation_is_applied_and_no_metadata_is_copied(command, name):
    pixels = np.zeros((16, 32, 3), np.uint8)
    pixels[:, :16] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # turn it clockwise, so that the left becomes the top
    exif[ExifTags.Base.Artist] = "private"
    command.output(f"palette {saved(pixels, name, exif=exif)} -k 2 -o out.png")
    assert (shown(mode="L") > 128).tolist() == [[True] * 16] * 16 + [[False] * 16] * 16
    with Image.open("out.png") as image:
        assert not image.getexif()


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("in.png", "u1"), ("in.png", "<u2"), ("in.tif", "<u2"), ("in.tif", ">u2"), ("in.pgm", "<u2")],
)
def test_greys_of_any_depth_give_the_best_levels(command, name, dtype):
    greys = np.array([[0, 2, 100, 104, 251, 255]]) * (np.iinfo(dtype).max // 255)
    command.output(f"palette {saved(greys.astype(dtype), name)} -k 3 -o out.png")
    assert shown().tolist() == [[[grey] * 3 + [255] for grey in (1, 1, 102, 102, 253, 253)]]


def test_a_transparent_16_bit_grey_is_honoured(command):
    name = saved(np.uint16([[1000, 1001, 65535]]), transparency=1000)
    command.output(f"palette {name} -o out.png")
    assert shown()[..., 3].tolist() == [[0, 255, 255]]


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "in.jpg"), ("LAB", "in.tif")])
def test_other_colour_models_become_rgb(command, mode, name):
    Image.fromarray(PHOTO).convert(mode).save(name)
    command.output(f"palette {name} -k 64 -o out.png")
    assert psnr(PHOTO, shown(mode="RGB")) > 24


def test_an_rgb_profile_is_kept_and_a_grey_one_is_not(command):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for pixels, kept in (PHOTO, profile), (PHOTO[..., 0], None):
        command.output(f"palette {saved(pixels, 'in.jpg', icc_profile=profile)} -o out.png")
        with Image.open("out.png") as image:
            assert image.info.get("icc_profile") == kept


def test_an_animation_gets_a_warning(command):
    frames = [Image.new("RGB", (4, 4), color) for color in ("red", "blue")]
    frames[0].save("in.gif", save_all=True, append_images=frames[1:])
    status, out, err = command.run("palette in.gif")
    assert (status, out.split()[-2:]) == (0, ["#ff0000", "100.00%"])
    assert "Only the first is used" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in.png -k 257 -o out.png", "-k must be"),
        ("in.png -k 0", "-k must be"),
        ("in.png -k 2.5", "2.5"),
        ("in.png -k 1 -o out.png", "in.png: it has transparent pixels"),
        ("in.png --seed -1", "--seed"),
        ("in.png --threads 0", "--threads"),
        ("in.png -o in.png", "would overwrite the input"),
        ("in.png -o out.jpg", "End the name in .png"),
        ("in.png -o absent/out.png", "its folder does not exist"),
        ("absent.png -o in.png", "absent.png: cannot read it"),
        ("in.csv -o out.png", "in.csv: not a picture"),
        ("cut.jpg -o out.png", "cut.jpg: cannot decode"),
        ("floats.tif -o out.png", "no fixed black and white"),
    ],
)
def test_bad_input_is_refused_with_its_cause(command, arguments, cause):
    saved(cut_out())
    saved(np.float32([[0.5, 900]]), "floats.tif")
    cut = Path(saved(PHOTO, "cut.jpg"))
    cut.write_bytes(cut.read_bytes()[:3000])
    assert cause in command.refusal(f"palette {arguments}")


@pytest.mark.parametrize("side", [16_000, 1_000_000])
def test_too_many_pixels_are_refused_from_the_header(command, side):
    content = bytearray(Path(saved(PHOTO)).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("in.png").write_bytes(content)
    assert "more than 250,000,000 pixels" in command.refusal("palette in.png -o out.png")
