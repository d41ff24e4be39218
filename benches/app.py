"""Times what a user of the app waits for, in Chromium: app.py TABLE CONTROL_BAIT

Each time runs from the user's act to the next frame that shows its outcome. Each of five tabs
drops the table anew, so none profits from an earlier fit.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median

from timing import duration, header, row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import LAPTOP, chromium, drop, started

TABS = 5
# What the app has to load is loaded while its user looks for the file.
LOOKING_SECONDS = 3
# The page keeps the time itself, since asking it again and again would slow it.
STOPWATCH = """
for (const type of ["drop", "click", "input"]) {
    const start = () => {
        window.began = performance.now();
        window.took = new Promise((resolve) => (window.finish = resolve));
    };
    addEventListener(type, (event) => event.target.download || start(), true);
}
const busy = document.getElementById("busy");
new MutationObserver(() => {
    const stop = () => finish(performance.now() - began);
    if (busy.hidden) requestAnimationFrame(() => setTimeout(stop));
}).observe(busy, { attributes: true });
"""


def waits(page, table, control_bait):
    def taken():
        milliseconds = page.evaluate("took")
        assert page.is_hidden("#problem"), page.inner_text("#problem")
        return milliseconds / 1000

    page.evaluate(STOPWATCH)
    drop(page, table)
    yield "From the drop to the grid", taken()
    for line in page.locator("#grid tbody tr").all():
        is_control = line.locator("[name=bait]").input_value() == control_bait
        line.locator("[name=type]").set_checked(is_control)
    page.click("#analyse")
    yield "From the click to the hits and volcanoes", taken()
    page.wait_for_selector("#drawing", state="hidden")
    yield "From the click to all other figures", page.evaluate("performance.now() - began") / 1000
    page.fill("#threshold", "0.01")
    yield "A moved cutoff", taken()
    page.wait_for_selector("#drawing", state="hidden")
    page.click("#download")
    yield "The ZIP", taken()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("control_bait")
    arguments = parser.parse_args()
    times = {}
    with started() as (_, link), chromium() as browser:
        time.sleep(LOOKING_SECONDS)
        for _ in range(TABS):
            page = browser.new_page(viewport=LAPTOP)
            page.goto(link)
            for wait, taken in waits(page, arguments.table, arguments.control_bait):
                times.setdefault(wait, []).append(taken)
            page.close()
    header("Wait", "The first time", "Median", name="app")
    for wait, taken in times.items():
        row(wait, duration(taken[0]), duration(median(taken)))


if __name__ == "__main__":
    main()
