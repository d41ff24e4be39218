"""The examples in docs/ run, and the links lead somewhere.

Python blocks and `sh` blocks run page by page, in a folder that holds the output of the demo.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import baitprey as bp
import pytest
from support import ROOT, script

PAGES = sorted((ROOT / "docs").rglob("*.md"))


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(script("baitprey")).parent), prepend=os.pathsep)
    names = {"bp": bp}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            done = subprocess.run(
                ["bash", "-ec", code], capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, code + done.stderr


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
