"""The page in a real browser, opened from a file as a mailed report would be."""

import shutil
from dataclasses import replace
from xml.etree import ElementTree

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from pictures import HOSTILE, hostile_study, renamed

playwright = pytest.importorskip("playwright.sync_api")

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
TITLE = "</title><script>window.hacked=1</script>"
FORMULA = '=1+1,"x"'
STUDY = renamed(hostile_study(baits=8), {"CX3D": FORMULA})


@pytest.fixture(scope="module")
def scores():
    return bp.saintexpress(STUDY)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    bp.report(STUDY, path, title=TITLE, method="saintexpress", mocks=1)
    return path.as_uri()


@pytest.fixture
def page(browser, address):
    """Whatever a test does with the page, it must load nothing, log nothing and run no name."""
    page = browser.new_page()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", complaints.append)
    # The browser also logs each load that the page's own policy blocks.
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address)
    page.wait_for_selector("body.ready")
    yield page
    assert page.evaluate("window.hacked") is None
    page.close()
    assert complaints == []
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [address]


def column(page, title):
    """The column's cells on all pages of the table."""
    position = page.locator("#scores th").all_text_contents().index(title) + 1
    cells = page.locator(f"#scores td:nth-child({position})")
    texts = cells.all_text_contents()
    while page.is_enabled("#next"):
        page.click("#next")
        texts += cells.all_text_contents()
    return texts


def test_the_table_filters_by_threshold_and_bait(page, scores):
    preys = scores[~scores.IsBait]
    assert sorted(column(page, "Gene")) == sorted(preys.PreyGene[preys.BFDR <= 0.01])
    page.fill("#threshold", "0.2")
    assert sorted(column(page, "Gene")) == sorted(preys.PreyGene[preys.BFDR <= 0.2])
    page.select_option("#bait", label="CX3A")
    assert column(page, "Bait") == ["CX3A"] * ((preys.BFDR <= 0.2) & (preys.Bait == "CX3A")).sum()
    page.check("#everything")
    assert sorted(column(page, "Gene")) == sorted(scores.PreyGene[scores.Bait == "CX3A"])


def test_search(page, scores):
    page.check("#everything")
    page.fill("#search", "cx3c, CX4D")
    assert sorted(column(page, "Gene")) == sorted(
        scores.PreyGene[scores.PreyGene.isin(["CX3C", "CX4D"])]
    )
    page.fill("#search", "p00003")
    assert set(column(page, "Gene")) == {HOSTILE["CX1C"]}
    page.fill("#search", "(.*")
    assert (column(page, "Gene"), page.text_content("#status")) == ([], "No rows.")


def test_sorting(page):
    for descending in (True, False):
        page.click("#scores th:has-text('AvgSpec')")
        counts = [float(text.replace(",", "")) for text in column(page, "AvgSpec")]
        assert counts == sorted(counts, reverse=descending)
    page.fill("#search", "CX3 CX4")
    page.click("#scores th:has-text('Bait')")
    baits = [bait for bait in column(page, "Bait") if bait.startswith("CX")]
    assert baits == sorted(baits)
    assert len(set(baits)) == 4


def test_hostile_names_are_shown_as_they_are(page):
    assert page.title() == page.text_content("h1") == TITLE
    page.check("#everything")
    page.fill("#search", "P0000 P0001")
    assert set(HOSTILE.values()) <= set(column(page, "Gene"))
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


def test_choosing_a_bait_shows_its_plot_which_can_be_saved(page):
    page.locator("#picker button", has_text=HOSTILE["CX1B"]).click()
    assert set(column(page, "Bait")) == {HOSTILE["CX1B"]}
    figure = page.locator("#volcano")
    with page.expect_download() as download:
        figure.locator(".save").click()
    picture = ElementTree.parse(download.value.path())
    assert HOSTILE["CX1B"] in [text.text for text in picture.findall(".//{*}text")]


def ring_of(page, gene):
    """Where the point of a named gene is on the screen."""
    page.fill("#labels", gene)
    assert page.locator("#volcano text.marked").all_text_contents() == [gene]
    ring = page.locator("#volcano circle.marked")
    ring.scroll_into_view_if_needed()
    box = ring.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_pointing_names_a_prey_and_a_click_shows_it_in_every_run(page, scores):
    page.locator("#picker button", has_text="CX3A").click()
    page.mouse.move(*ring_of(page, "CX3B"))
    [fold] = scores.FoldChange[(scores.Bait == "CX3A") & (scores.PreyGene == "CX3B")]
    name, x, _ = page.text_content("#tip").split("\n")
    assert (name, float(x.split(": ")[1])) == ("CX3B", pytest.approx(np.log2(fold), abs=0.006))
    page.mouse.click(*ring_of(page, "CX3B"))
    cells = page.locator("#prey-runs td").all_text_contents()
    values = STUDY.to_dense()[:, list(STUDY.proteins.genes).index("CX3B")]
    listed = dict(zip(cells[::3], map(float, cells[2::3]), strict=True))
    assert listed == dict(zip(STUDY.runs.names, values, strict=True))
    assert cells[1] == "CX3A"
    assert page.locator("#picture-prey circle").count() == len(STUDY.runs)
    page.keyboard.press("Escape")
    assert page.is_hidden("#prey")


@pytest.mark.parametrize("picture", ["heatmap", "network"])
def test_a_drawn_picture_answers_a_click(page, picture):
    name = page.locator(f"#picture-{picture} text", has_text="CX3B").first
    name.scroll_into_view_if_needed()
    name.click(force=True)
    assert page.text_content("#prey-name") == "CX3B"


def test_a_download_holds_the_rows_shown_with_names_as_text(page, scores):
    page.select_option("#bait", label="CX3A")
    with page.expect_download() as download:
        page.click("#download")
    table = pd.read_csv(download.value.path()).sort_values("Prey")
    hits = scores.query("Bait == 'CX3A' and BFDR <= 0.01 and not IsBait").sort_values("Prey")
    assert table.PreyGene.tolist() == hits.PreyGene.replace(FORMULA, f"'{FORMULA}").tolist()
    assert f"'{FORMULA}" in table.PreyGene.tolist()
    np.testing.assert_allclose(table[["FoldChange", "BFDR"]], hits[["FoldChange", "BFDR"]], 1e-6)


def test_contrasts_have_volcanoes_and_a_table(browser, tmp_path):
    study = bp.simulate(baits=2, replicates=6, proteins=100, conditions=["DMSO", "drug"])
    bp.report(study, tmp_path / "report.html", mocks=0)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("#changes-picker button", has_text="CX1B").click()
    changed = bp.contrast(study).query("IsChanged and Bait == 'CX1B'")
    named = page.locator("#changes-volcano text.name").all_text_contents()
    assert set(named) == {"CX1B", *changed.PreyGene}
    with page.expect_download() as download:
        page.click("#changes-download")
    assert pd.read_csv(download.value.path()).PreyGene.tolist() == changed.PreyGene.tolist()
    hits = bp.partners(study).IsHit.sum()
    assert page.text_content("#status").startswith(f"Rows 1 to {min(hits, 15)} of {hits}.")
    page.close()


def test_a_click_marks_a_prey_and_the_saved_picture_keeps_its_name(page, scores):
    page.locator("#picker button", has_text="CX3A").click()
    gene = scores.query("Bait == 'CX3A'").sort_values("FoldChange").PreyGene.iloc[0]
    place = ring_of(page, gene)
    page.click("#unmark")
    assert gene not in page.locator("#volcano text").all_text_contents()
    page.mouse.click(*place)
    assert len(page.evaluate("report.marked")) == 1
    with page.expect_download() as download:
        page.click("#volcano .save")
    assert gene in [t.text for t in ElementTree.parse(download.value.path()).findall(".//{*}text")]
    page.locator("#volcano circle.marked").click(force=True)
    assert page.evaluate("report.marked") == []


def test_other_cutoffs_take_the_place_of_a_page_and_keep_its_view(page, scores):
    fold = scores.query("Bait == 'CX3A' and BFDR <= 0.01 and not IsBait").FoldChange.mean()
    strict = bp.analyse(STUDY, method="saintexpress", mocks=0, min_fold=fold)
    page.locator("#picker button", has_text="CX3A").click()
    page.fill("#labels", "CX3B")
    before = column(page, "Gene")
    page.evaluate("html => report.show(html)", strict.page(pictures=False))
    wanted = strict.hits.query("Bait == 'CX3A'").PreyGene.tolist()
    assert column(page, "Gene") == wanted != before
    assert page.locator("#volcano text.marked").all_text_contents() == ["CX3B"]
    assert page.locator(".stale #picture-heatmap").count() == 1


def test_the_first_screen_has_the_verdict_the_volcano_and_the_best_hits(page):
    assert page.viewport_size["height"] == 720
    for part in ("#trust", "#volcano", "#best tbody tr >> nth=0"):
        assert page.locator(part).bounding_box()["y"] < 500


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_a_prey_shows_both_quantities(browser, tmp_path):
    study = bp.simulate(baits=1, proteins=60)
    study = replace(study, intensities=replace(study.cells, value=study.cells.value * 1e6))
    analysis = bp.analyse(study, mocks=0)
    (tmp_path / "report.html").write_text(analysis.page(pictures=False), "utf-8")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("#best tbody tr").first.click()
    cells = page.locator("#prey-runs td").all_text_contents()
    counts = study.to_frame().loc[cells[::4], analysis.hits.Prey[0]]
    assert list(map(float, cells[2::4])) == counts.tolist()
    assert float(cells[3]) == pytest.approx(counts.iloc[0] * 1e6, rel=0.01)
    assert page.locator("#picture-prey circle").count() == 2 * len(study.runs)
    page.close()
