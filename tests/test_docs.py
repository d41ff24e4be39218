"""The examples in docs/ run and give what the pages quote, and the links lead somewhere."""

import inspect
import re
import shutil

import baitprey as bp
import pytest
from examples import EXAMPLE, played
from support import ROOT

PAGES = sorted((ROOT / "docs").rglob("*.md"))
WITH_EXAMPLES = [page for page in PAGES if re.search(EXAMPLE, page.read_text("utf-8"), re.M)]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run_and_give_what_is_quoted(page, demo, tmp_path):
    """If the tutorial's quotes are out of date, `python tests/examples.py` renews them."""
    shutil.copytree(demo, tmp_path / "demo")
    assert page.read_text("utf-8").splitlines() == played(page, tmp_path).splitlines()


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES if page.relative_to(ROOT).as_posix() not in readme] == []


def test_every_page_is_in_a_folder_of_the_site():
    folders = {"tutorial", "how-to", "methods", "reference", "development"}
    assert {page.parent.relative_to(ROOT / "docs").as_posix() for page in PAGES} <= folders


def test_nothing_sends_users_to_a_package_index():
    files = [ROOT / "README.md", *PAGES, *(ROOT / "python").rglob("*.py")]
    command = re.compile(r"pip install .?baitprey")
    assert [file.name for file in files if command.search(file.read_text("utf-8"))] == []


def test_the_readme_quotes_the_evidence():
    """Its percentages and ratios are cells of the tables that the benchmarks write."""
    readme = (ROOT / "README.md").read_text("utf-8")
    claims = re.sub(r"^- \*\*Fast.*", "", readme, flags=re.M)
    quoted = re.findall(r"[\d.]+[%×](?! FDR)", claims)
    evidence = (ROOT / "docs/methods/evidence.md").read_text("utf-8")
    assert quoted
    assert [figure for figure in quoted if f"| {figure} |" not in evidence] == []


@pytest.mark.parametrize("module", [bp, bp.plots, bp.io], ids=lambda module: module.__name__)
def test_public_functions_explain_themselves(module):
    functions = filter(inspect.isfunction, (getattr(module, name) for name in module.__all__))
    for function in functions:
        assert "Args:" in function.__doc__, function.__name__
        assert ">>>" in function.__doc__, function.__name__
