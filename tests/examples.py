"""Runs a page's examples. As a script, it renews what the tutorial quotes, and its pictures.

`python` and `sh` blocks run in order, in a folder that holds the demo. A comment above a block or
a table says what it quotes:

<!-- output -->                    what the last `sh` block printed; after `...`, its last lines
<!-- rows of FILE where QUERY -->  as many rows as the table has, in the columns that it names
"""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import baitprey as bp
import pandas as pd
from support import ROOT, run, script

EXAMPLE = r"^```(?P<language>python|sh)\n(?P<code>(?s:.*?))^```"
OUTPUT = r"^(?P<fence><!-- output -->\n```text\n)(?P<output>(?s:.*?))^```"
ROWS = r"^<!-- rows of (?P<file>\S+) where (?P<query>.*) -->\n(?P<table>(\|.*\n)+)"
TUTORIAL, IMAGES = ROOT / "docs/tutorial/table-to-figure.md", ROOT / "docs/images"


def played(page, folder):
    """The page as it should read, after running its examples in the folder."""
    names, printed = {"bp": bp}, []
    path = os.pathsep.join([str(Path(script("baitprey")).parent), os.environ["PATH"]])

    def play(part):
        if part["table"]:
            return part[0].replace(part["table"], _table(part))
        if part["fence"]:
            old = part["output"].splitlines()
            lines = ["...", *printed[1 - len(old) :]] if old[:1] == ["..."] else printed
            return part["fence"] + "\n".join([*lines, "```"])
        if part["language"] == "python":
            exec(compile(part["code"], page.name, "exec"), names)
        else:
            done = subprocess.run(
                ["bash", "-ec", part["code"]],
                env=os.environ | {"PATH": path},
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
            assert done.returncode == 0, part["code"] + done.stderr
            printed[:] = (done.stderr + done.stdout).splitlines()
        return part[0]

    with contextlib.chdir(folder):
        return re.sub(f"{EXAMPLE}|{OUTPUT}|{ROWS}", play, page.read_text("utf-8"), flags=re.M)


def _table(part):
    rows = pd.read_csv(part["file"], sep="\t", keep_default_na=False).query(part["query"])
    head, rule, *body = (line.split("|")[1:-1] for line in part["table"].splitlines())
    columns = [name.strip() for name in head]
    body = [map(_cell, rows[columns].iloc[at]) for at in range(len(body))]
    return "".join(f"| {' | '.join(map(str.strip, line))} |\n" for line in (head, rule, *body))


def _cell(value):
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _photograph(folder):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("body.ready")
        page.locator("#picker button", has_text="CX2B (DMSO)").click()
        page.locator("#best tbody tr", has_text="CX2D").click()
        page.screenshot(path=IMAGES / "report-prey.png")


def _renew_tutorial(folder):
    from PIL import Image

    run("baitprey", "demo", folder / "demo").check_returncode()
    TUTORIAL.write_text(played(TUTORIAL, folder), "utf-8", newline="")
    _photograph(folder)
    # From the resolution of print to that of a screen.
    volcano = Image.open(folder / "changes.png").convert("RGB").reduce(3)
    volcano.save(IMAGES / "tutorial-changes.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _renew_tutorial(Path(scratch))
