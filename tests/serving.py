"""Starts the app, and uses it in a browser. As a script, it renews docs/images/app.png."""

import base64
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

LAPTOP = {"width": 1280, "height": 720}
DROP = """(target, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) {
        const content = Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt());
        dataTransfer.items.add(new File([content], name));
    }
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@contextmanager
def started(*options, **environment):
    """The app's process, and the link that it printed."""
    command = [sys.executable, "-m", "baitprey", "app", "--no-browser", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        try:
            link = process.stdout.readline().strip()
            assert link, process.stderr.read()
            yield process, link
        finally:
            process.terminate()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


def drop(page, *paths, on="body"):
    files = [(path.name, base64.b64encode(path.read_bytes()).decode()) for path in paths]
    page.locator(on).evaluate(DROP, files)
    settle(page)


def settle(page):
    """Wait for all that was asked for, but for the pictures that follow by themselves."""
    page.wait_for_selector("#busy", state="hidden")


def _photograph(path):
    with started() as (_, link), chromium() as browser:
        page = browser.new_page(viewport=LAPTOP | {"height": 775})
        page.goto(link)
        page.click("#example")
        page.click("#analyse")
        settle(page)
        page.wait_for_selector("#drawing", state="hidden")
        page.screenshot(path=path)


if __name__ == "__main__":
    _photograph(Path(__file__).parents[1] / "docs/images/app.png")
