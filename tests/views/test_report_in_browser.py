"""Lays the report out in headless Chromium, from a local file and with no network."""

import csv
import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest

import kentron
from kentron.views.report import notebook_html, write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

NAMES = [
    "<script>ran=1</script>",
    '"><img src=x onerror=ran=1>_<b>',
    "</style>{{ 7 * 7 }}&amp;",
    "食料（合計）",  # noqa: RUF001
    "W" * 300,
]
ROW_NAME = "<i onclick=ran=1>row"
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();
const map = box(all(".map svg")[0]);
const inside = (b) => b.width > 0 && b.left > map.left && b.right < map.right
  && b.top > map.top && b.bottom < map.bottom;
document.body.dataset.found = JSON.stringify({
  ran: "ran" in window,
  tags: all("*").map((element) => element.localName),
  links: all("[src], [href]").length,
  names: all(".heat tbody th").map((cell) => cell.innerText),
  text: document.body.innerText,
  colors: all(".heat .above, .heat .below").map((cell) => getComputedStyle(cell).backgroundColor),
  dots: all(".dots circle").map(box).filter(inside).length,
  mapHeight: map.height,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
});
</script>"""


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    rng = np.random.default_rng(0)
    rows = rng.normal(rng.normal(0, 3, (3, len(NAMES))).repeat(30, axis=0)).round(3)
    path = tmp_path_factory.mktemp("table") / "顧客 &lt;.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["<u>name", *NAMES])
        writer.writerows([f"{ROW_NAME} {at}", *row] for at, row in enumerate(rows))
    return kentron.segment(path, range(2, 6))


def laid_out(markup, folder, width):
    """Without the page's policy against scripts, so that only its escaping is on trial."""
    page = folder / "probed.html"
    page.write_text(re.sub("<meta http-equiv.*", "", markup) + PROBE, "utf-8")
    flags = [
        "--headless",
        "--no-sandbox",  # which containers lack
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder / 'profile'}",
        f"--window-size={width},900",
    ]
    command = [CHROMIUM, *flags, "--dump-dom", page.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    found = json.loads(html.unescape(re.search('data-found="(.*?)"', done.stdout)[1]))

    assert not found["ran"]
    assert found["tags"].count("script") == 1  # the probe
    assert not {"img", "b", "i", "u"} & set(found["tags"])
    assert found["links"] == 0
    assert sorted(found["names"]) == sorted([*NAMES[:-1], "W" * 57 + "..."])
    assert "3 segments in 顧客 &lt;.csv" in found["text"]
    assert len(set(found["colors"])) > 8
    assert found["dots"] == 90
    assert found["mapHeight"] > 300
    assert found["overflow"] == 0
    return found


@pytest.mark.parametrize("width", [1280, 500])
def test_the_page_fits_and_shows_users_text_as_text(segments, tmp_path, width):
    write_report(segments, tmp_path / "report.html")
    found = laid_out((tmp_path / "report.html").read_text("utf-8"), tmp_path, width)
    assert ROW_NAME in found["text"]


def test_so_does_the_notebook_form(segments, tmp_path):
    host = f'<!doctype html><meta charset="utf-8"><body>{notebook_html(segments)}'
    assert ROW_NAME not in laid_out(host, tmp_path, 900)["text"]
