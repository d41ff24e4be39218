"""The app in a real browser, from the drop to the ZIP."""

import re
import shlex
import shutil
import zipfile

import baitprey as bp
import pandas as pd
import pytest
from serving import LAPTOP, chromium, drop, settle, started
from support import run

expect = pytest.importorskip("playwright.sync_api").expect
if not shutil.which("chromium"):
    pytest.skip("needs Chromium on the PATH", allow_module_level=True)

HOSTILE = "<img src=x onerror=window.hacked=1>"
FAILED = "KIN_DMSO_4"


@pytest.fixture(scope="module")
def frame():
    """One bait with and without a drug, under names that say nothing of the controls."""
    study = bp.simulate(
        baits=1, replicates=4, controls=6, proteins=300, conditions=["DMSO", "drug"]
    )
    runs = study.design
    runs["set"] = runs.type.map({"T": "KIN_", "C": "HeLa_"}) + runs.condition
    names = runs.set + "_" + (runs.groupby("set").cumcount() + 1).astype(str)
    table = pd.DataFrame(study.to_dense().T.astype(int), study.proteins.genes, names)
    table.loc[table.index[10:], FAILED] = 0
    return table.rename_axis("gene")


@pytest.fixture(scope="module")
def tabs():
    """Opens tabs, which must load nothing from elsewhere, log nothing and run no name."""
    with started() as (_, link), chromium() as browser:
        context, complaints = browser.new_context(viewport=LAPTOP), []
        origins = link.partition("?")[0], "data:", "blob:"
        context.on("request", lambda r: r.url.startswith(origins) or complaints.append(r.url))
        context.on("weberror", lambda event: complaints.append(event.error))
        context.on("console", lambda message: complaints.append(message.text))

        def opened():
            page = context.new_page()
            page.goto(link)
            return page

        yield opened
        assert complaints == []
        assert {page.evaluate("window.hacked") for page in context.pages} == {None}


def cell(page, label):
    return page.get_by_label(label, exact=True)


def grid(page):
    return page.locator("#grid tbody input").evaluate_all(
        "inputs => inputs.map((input) => [input.value, input.checked])"
    )


def headline(page):
    settle(page)
    return page.frame_locator("#page").locator("header p").first.inner_text()


def test_from_the_drop_to_a_zip_that_its_command_and_its_sheet_repeat(tabs, frame, tmp_path):
    frame.to_csv(table := tmp_path / "my table's.csv")
    (known := tmp_path / "known.tsv").write_text("GeneA\tGeneB\nCX1A\tCX1B\n")
    (sets := tmp_path / "sets.gmt").write_text("one\t\tCX1A\tCX1B\tCX1C\tCX1D\tCX1E\n")
    page = tabs()
    drop(page, table, sets)
    drop(page, known, on="[data-drop=known]")
    expect(page.locator("#recognised")).to_contain_text("14 runs")
    expect(page.locator("#grid .few th")).to_have_text([FAILED])
    seen = sorted(page.locator(".seen").all_text_contents())

    page.fill("#select", "hela")
    cell(page, "Control: HeLa_DMSO_1").check()
    cell(page, "Bait: HeLa_drug_2").fill(HOSTILE)
    cell(page, "Bait’s gene: KIN_drug_1").fill("cx1")
    expect(page.locator("#genes option").first).to_have_text("CX1A")
    cell(page, "Bait’s gene: KIN_drug_1").fill("CX1A")
    expect(cell(page, "Bait’s gene: KIN_DMSO_2")).to_have_value("CX1A")
    expect(page.locator("#summary")).to_contain_text(f"against 6 controls ({HOSTILE})")

    page.click("#analyse")
    page.get_by_role("button", name=f"Leave out {FAILED}").click()
    usual = headline(page)
    assert "7 pull-downs" in usual
    page.select_option("#first", "DMSO")
    page.fill("#threshold", "0.01")
    page.fill("#min_fold", "12")
    settle(page)
    unnamed = frame.index[frame.min(axis=1).argmax()]
    page.frame_locator("#page").locator("#labels").fill(unnamed)
    strict = headline(page)
    hits = int(re.match(r"\d+", strict)[0])
    assert 0 < hits < int(re.match(r"\d+", usual)[0])

    page.reload()
    assert headline(page) == strict
    with page.expect_download() as download:
        page.click("#download")
    zipfile.ZipFile(download.value.path()).extractall(ours := tmp_path / "zip")
    assert len(pd.read_excel(ours / "supplement.xlsx", "Hits")) == hits
    assert FAILED not in (ours / "design.tsv").read_text()
    assert f">{unnamed}<" in (ours / "figures/changes-KIN-DMSO-vs-drug.svg").read_text("utf-8")

    shutil.copy(ours / "design.tsv", tmp_path)
    done = run(*shlex.split((ours / "command.txt").read_text()), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for path in (ours / "supplement.xlsx", ours / "report.html", *ours.glob("figures/*")):
        assert path.read_bytes() == (tmp_path / path.relative_to(ours)).read_bytes(), path.name

    later = tabs()
    drop(later, ours / "design.tsv", table)
    expect(cell(later, f"Leave out: {FAILED}")).to_be_checked()
    assert sorted(later.locator(".seen").all_text_contents()) == seen
    later.click("#analyse")
    assert headline(later).split(",")[0] == strict.split(",")[0]
    assert later.input_value("#first") == "DMSO"
    assert later.evaluate("frames[0].report.marked") == [unnamed]
    later.fill("#min_fold", "1")
    assert headline(later) != strict
    page.reload()
    assert headline(page) == strict


def test_a_workbooks_sheet_is_chosen_and_a_refusal_loses_nothing(tabs, frame, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Step": ["Lyse", "Wash"], "By": ["A", "B"]}).to_excel(book, sheet_name="log")
        frame.to_excel(book, sheet_name="all")
        frame.iloc[:, :4].to_excel(book, sheet_name=HOSTILE[:31])
    (sheet := tmp_path / "design.csv").write_text(f"run,bait,type\n{HOSTILE},KIN,T\n")
    page = tabs()
    drop(page, path)
    assert page.input_value("#sheet") == "all"
    page.select_option("#sheet", HOSTILE[:31])
    expect(page.locator("#grid tbody tr")).to_have_count(4)

    cell(page, "Batch: KIN_DMSO_1").fill("May")
    before = grid(page)
    drop(page, sheet, on="[data-drop=design]")
    expect(page.get_by_role("alert")).to_contain_text("design.csv")
    expect(page.get_by_role("alert")).to_contain_text(HOSTILE)
    page.reload()
    assert grid(page) == before


def test_the_example_by_keyboard_and_a_cancelled_zip(tabs):
    page, downloads = tabs(), []
    page.on("download", downloads.append)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    settle(page)
    rows = page.locator("#grid tbody tr")
    rows.first.locator("[name=selected]").focus()
    for key in ("Space", "ArrowDown", "Space", "Shift+Enter", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#grid .left-out")).to_have_count(2)
    page.keyboard.press("Space")
    page.press("#merge", "Enter")
    expect(page.locator("#summary")).to_contain_text("31 pull-downs")
    page.press("#analyse", "Enter")
    assert "31 pull-downs" in headline(page)
    assert page.input_value("#threshold") == "0.05"

    page.press("#download", "Enter")
    page.press("#cancel", "Enter")
    page.press("#min_fold", "ArrowUp")
    assert "1.5" in headline(page)
    page.click("#stop")
    expect(page.locator("#drawing")).to_be_hidden()
    assert page.is_hidden("#problem")
    assert downloads == []
