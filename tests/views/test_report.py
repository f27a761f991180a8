import re
import warnings
from html.parser import HTMLParser

import numpy as np
import pytest
from sklearn.datasets import load_iris

import kentron
from kentron.views.report import notebook_html, write_report

IRIS = load_iris(as_frame=True).data
SHOPS = "id,age,spend,email\n" + "".join(
    f"{row:04},{age},${spend},person{row}@example.org\n"
    for row, (age, spend) in enumerate(
        [(20, 100), (22, 110), (24, 150), (22, 120), (23, 400), (60, 900), (62, 950), (64, 1000)], 1
    )
)


class Element(HTMLParser):
    """The tree of a page, each of whose tags must be closed in order."""

    def __init__(self, tag="", attributes=(), markup=""):
        super().__init__()
        self.tag, self.attributes, self.content = tag, dict(attributes), []
        self.unclosed = [self]
        self.feed(markup)
        assert self.unclosed == [self]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, attributes)
        self.unclosed[-1].content.append(element)
        if tag not in ("meta", "wbr"):
            self.unclosed.append(element)

    def handle_endtag(self, tag):
        assert self.unclosed.pop().tag == tag

    def handle_data(self, text):
        self.unclosed[-1].content.append(text)

    def descendants(self):
        for part in self.content:
            if isinstance(part, Element):
                yield part
                yield from part.descendants()

    def all(self, name):
        """By tag or by class."""
        return [e for e in self.descendants() if name in (e.tag, *e.classes)]

    def one(self, name):
        [found] = self.all(name)
        return found

    def table(self):
        return [[cell.text for cell in row.all("th") + row.all("td")] for row in self.all("tr")]

    @property
    def classes(self):
        return self.attributes.get("class", "").split()

    @property
    def text(self):
        parts = (part if isinstance(part, str) else part.text for part in self.content)
        return " ".join("".join(parts).split())


@pytest.fixture
def report(tmp_path):
    def report(table, k, **options):
        write_report(kentron.segment(table, k, **options), tmp_path / "report.html")
        return Element(markup=(tmp_path / "report.html").read_text("utf-8"))

    return report


@pytest.fixture
def shops(tmp_path):
    (tmp_path / "shops.csv").write_text(SHOPS)
    return tmp_path / "shops.csv"


def places(circles):
    return np.array([[float(c.attributes[name][:-1]) for name in ("cx", "cy")] for c in circles])


def test_each_segment_has_its_size_and_traits(report, shops):
    page = report(shops, 2)
    assert page.one("h1").text == "2 segments in shops.csv"
    young, old = page.all("article")
    assert [card.one("size").text for card in (young, old)] == ["0 62% 5 rows", "1 38% 3 rows"]
    assert old.one("h3").text == "High age High spend"
    assert "age 22, against 37 overall" in [item.text for item in young.all("below")]
    assert "Left out email: text." in page.one("preparation").text


def test_the_heat_map_holds_the_means_in_the_files_units(report, shops):
    lines = report(shops, 2).one("heat").table()
    assert lines[1:] == [["age", "22", "62", "37", "99%"], ["spend", "$176", "$950", "$466", "94%"]]


def test_heat_map_colours_agree_with_the_figures_of_skewed_columns(report):
    rng = np.random.default_rng(0)
    table = {"spend": rng.lognormal(5, 2, 500), "visits": rng.lognormal(5, 1, 500)}
    for line in report(table, 9).one("heat").one("tbody").all("tr"):
        *means, overall = (float(cell.text.replace(",", "")) for cell in line.all("td")[:-1])
        colors = [cell.classes[0] for cell in line.all("td")[:-2]]
        assert colors == ["above" if mean > overall else "below" for mean in means]


def test_large_amounts_are_shortened(report):
    lines = report({"GDP": [11e9, 13e9, 90e9]}, 2).one("heat").table()
    assert lines[1][:4] == ["GDP, in billions", "12", "90", "38"]


def test_typical_and_unusual_rows_are_named_as_typed(report, shops):
    page = report(shops, 2)
    typical = page.one("typical").table()
    assert typical[0] == ["Segment", "Row", "id", "age", "spend"]
    assert typical[1] == ["0", "3", "0003", "24", "$150"]
    assert typical[4] == ["1", "7", "0007", "62", "$950"]
    unusual = page.one("unusual").table()[1:]
    assert unusual == [["0", "5", "0005", "spend $400, against $176 in its segment"]]


def test_a_row_of_filled_gaps_is_not_offered_as_typical(report):
    table = {"a": [1.0, 2.0, np.nan, 8.0, 9.0], "b": [3, 1, 5, 9, 7]}
    assert "missing" not in report(table, 1).one("typical").text


def test_unused_cells_and_the_folder_are_not_quoted(report, shops, tmp_path):
    report(shops, 2, exclude=["id"])
    markup = (tmp_path / "report.html").read_text("utf-8")
    for private in ">0003<", "example.org", str(tmp_path):
        assert private not in markup


@pytest.mark.parametrize("skewed", [False, True])
def test_dots_stand_at_their_ticks(report, skewed):
    amounts = np.round(np.random.default_rng(0).lognormal(5, 1.5 if skewed else 0.2, 200))
    amounts[0] = mark = 1000 if skewed else 200
    chart = report({"spend": amounts, "age": np.arange(200) % 41 + 20}, 1).one("map")
    assert ("logarithmic" in chart.text) == skewed
    x, y = places(chart.one("dots").all("circle"))[0]
    ticks = {tick.attributes["style"]: tick.text for tick in chart.all("span")}
    assert (ticks[f"left:{x}%"], ticks[f"top:{y}%"]) == (f"{mark:,}", "20")


def test_wide_rows_are_mapped_on_their_principal_components(report):
    chart = report(IRIS, 1).one("map")
    standard = ((IRIS - IRIS.mean()) / IRIS.std()).to_numpy()
    components = np.linalg.svd(standard, full_matrices=False).U
    for drawn, true in zip(places(chart.one("dots").all("circle")).T, components.T, strict=False):
        assert abs(np.corrcoef(drawn, true)[0, 1]) > 0.9999
    assert "keep 96% of the variation" in chart.text
    assert chart.one("x-title").text.startswith("higher petal length (cm), petal width (cm)")


def test_the_choice_of_k_is_drawn(report):
    choice = kentron.segment(IRIS, range(1, 7)).choice
    explained = report(IRIS, range(1, 7)).all("figure")[0]
    shares = (96 - places(explained.all("circle"))[:, 1]) / 92
    inertias = np.array([score.inertia for score in choice.scores])
    np.testing.assert_allclose(shares, 1 - inertias / inertias[0], atol=0.001)
    assert explained.all("circle").index(explained.one("best")) + 1 == choice.best
    assert len(explained.all("close")) == len(choice.runners_up)


def test_weak_structure_and_warnings_come_first(report):
    noise = dict(zip("abc", np.random.default_rng(0).random((3, 300)), strict=True))
    assert "structure is weak" in report(noise, range(2, 5)).one("warning").text
    noise["a"][:30] = -200
    with pytest.warns(UserWarning, match="stand-in"):
        assert "-200 looks like a stand-in" in report(noise, 2).one("warning").text


@pytest.mark.parametrize(
    ("shape", "k"), [((200_000, 3), 4), ((200, 2000), 4), ((3000, 40), 500), ((5000, 1), 3)]
)
def test_the_page_stays_small(report, tmp_path, shape, k):
    page = report(np.random.default_rng(0).normal(size=shape), k, effort=0, max_iter=3)
    assert (tmp_path / "report.html").stat().st_size < 300_000
    assert ("480 smaller segments" in page.text) == (k == 500)
    assert ("30 most telling of 2,000 columns" in page.text) == (shape[1] == 2000)


def test_a_tiny_segment_is_on_the_map(report):
    rows = np.random.default_rng(0).normal(size=(100_000, 2))
    rows[:3] += 1000
    assert len(report(rows, 2).all("dots")[1].all("circle")) == 3


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize(
    "rows",
    [
        np.ones((1, 3)),
        np.ones((5, 3)),
        IRIS.to_numpy() * 1e150,
        IRIS.to_numpy() * 1e-150,
        IRIS.to_numpy(np.float16),
        IRIS.to_numpy() > 4,
    ],
    ids=["one row", "equal rows", "huge", "tiny", "float16", "flags"],
)
def test_odd_tables_give_finite_figures(report, tmp_path, rows, width):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*distinct rows")
        page = report(rows[:, :width], min(len(rows), 3))
    assert not re.search(r"\b(nan|inf)\b", (tmp_path / "report.html").read_text("utf-8"))
    drawn = places(page.one("map").all("circle"))
    assert ((drawn > 0) & (drawn < 100)).all()


def test_the_input_is_never_overwritten(shops):
    with pytest.raises(ValueError, match="overwrite the input"):
        write_report(kentron.segment(shops, 2), shops)
    assert shops.read_text() == SHOPS


def test_the_notebook_form_styles_only_itself_and_needs_no_file(shops):
    segments = kentron.segment(shops, 2)
    shops.unlink()
    fragment = Element(markup=notebook_html(segments))
    assert len(fragment.one("kentron").all("article")) == 2
    rules = re.sub(r"/\*.*?\*/|@media print {", "", fragment.one("style").text)
    selectors = ",".join(re.findall(r"([^{}]+){", rules)).split(",")
    assert all(selector.strip().startswith(".kentron") for selector in selectors)


def test_a_small_difference_is_called_slight(report):
    page = report({"mass": [10.0, 10.5, 11.0, 11.5, 17.0, 17.5, 18.0, 25.0]}, 3)
    assert [h3.text for h3 in page.all("h3")] == ["Low mass", "Slightly high mass", "High mass"]


def test_under_cosine_an_unusual_row_has_an_odd_direction_not_a_great_length(report):
    rows = np.random.default_rng(0).normal([10, 10, 10], 0.1, (50, 3))
    rows[4] *= 1000
    rows[7, 2] = 20
    _, row, oddity = report(rows, 1, metric="cosine").one("unusual").table()[1]
    assert (row, oddity.split(",")[0]) == ("8", "column 2 20")
