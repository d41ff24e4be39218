"""What the page can ask for. Each task takes what the page sent, and returns what it shows.

The user's `work` has the files by their keys, the grid's rows, and the choices.
This module runs as a worker in the private folder: a line of JSON names a task, and others answer.
"""

import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import traceback
import warnings
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

import numpy as np

from baitprey.app.store import INPUTS, RESULTS, entry, find, place, without_folders
from baitprey.io import write
from baitprey.io.design.matching import short_names
from baitprey.io.drafting import draft, is_design_sheet
from baitprey.io.text.workbooks import sheet_names
from baitprey.model import Labels, Table
from baitprey.model.baits import parts
from baitprey.reporting.analysis import Analysis, analyse
from baitprey.runtime import BaitpreyError, Note, counted, some_of
from baitprey.runtime.errors import BaitpreyWarning
from baitprey.runtime.progress import LISTENER
from baitprey.simulation import write_example

Json = dict[str, Any]

READING, JUDGING = ("sheet", "quantity"), ("threshold", "min_fold", "contrast")
DESIGN, REPORT, SUPPLEMENT, FIGURES = "design.tsv", "report.html", "supplement.xlsx", "figures"
# A sheet's first line holds the choices, percent-encoded so that a spreadsheet leaves them alone.
REMARK = "# baitprey app: "
SINGLE = {"sheet": str, "quantity": str, "threshold": float, "min_fold": float, "by": str}


def example(_: Json) -> Json:
    (folder := place(INPUTS, "example")).mkdir()
    write_example(folder)
    paths = [(folder / name).rename(place(INPUTS, name)) for name in ("proteinGroups.txt", DESIGN)]
    return sort({"files": list(map(entry, paths))})


def sort(dropped: Json) -> Json:
    """Which of the files is what, unless they were dropped on the box for one `kind`."""
    paths = list(map(_path, dropped["files"]))
    names = " ".join(path.name for path in paths).lower().replace("baitprey", "")
    if len(paths) == 3 and all(word in names for word in ("inter", "prey", "bait")):
        (folder := place(INPUTS, "SAINT files")).mkdir()
        for path in paths:
            path.rename(folder / path.name)
        paths = [folder]
    kinds: dict[str, list[Path]] = {"table": [], "design": [], "known": [], "sets": []}
    for path in paths:
        is_sets = not {".gmt", ".gaf"}.isdisjoint(path.suffixes)
        kind = dropped.get("kind") or ("sets" if is_sets else is_design_sheet(path) and "design")
        kinds[kind or "table"].append(path)
    # A table with many words and few runs can pass for a design sheet.
    if len(kinds["design"]) == 2 and not kinds["table"]:
        kinds["design"].sort(key=lambda path: path.stat().st_size)
        kinds["table"].append(kinds["design"].pop())
    if len(several := max(kinds["table"], kinds["design"], key=len)) > 1:
        raise BaitpreyError(
            f"Drop only one of {some_of(path.name for path in several)}. Once the table is "
            "read, known interactions and gene sets have boxes of their own."
        )
    found: Json = {kind: list(map(entry, kinds[kind])) for kind in ("known", "sets")}
    for path in kinds["table"]:
        found |= {"table": entry(path), "sheets": sheet_names(path) if path.is_file() else []}
    for path in kinds["design"]:
        found |= {"design": entry(path), "choices": _choices_in(path)}
    return found


def survey(work: Json) -> Json:
    """What the table holds, and the rows of the grid."""
    design = work["design"] and _path(work["design"])
    with warnings.catch_warnings(record=True, action="always") as log:
        made = draft(_path(work["table"]), design, **_chosen(work, READING))
    if (table := made.measurements) is None:
        raise BaitpreyError("That is a design sheet. Drop the table of proteins first.")
    is_kept = table.flags.sum(axis=0) == 0
    cells = table.cells[is_kept[table.cells.protein] & (table.cells.value != 0)]
    said = *table.notes, *made.table.notes, *(str(each.message) for each in log or ())
    notes = [note for note in map(Note.of, said) if "controls" not in note.fields]
    sizes = f"{counted(len(table.runs), 'run')}, {counted(int(is_kept.sum()), 'protein')}"
    values = " and ".join(filter(None, (table.quantity, *table.beside.keys() & {"intensities"})))
    return {
        "recognised": f"{table.program or 'Plain'} table of {values or 'values'}\n{sizes}",
        "sheet": next((note.fields["sheet"] for note in notes if "sheet" in note.fields), None),
        "notes": list(map(without_folders, notes)),
        "genes": sorted({part for genes in table.proteins.genes for part in parts(genes)}),
        "columns": {name: made.table.labels(name).texts().tolist() for name in made.table.columns},
        "seen": np.bincount(cells.run, minlength=len(table.runs))[made.places].tolist(),
        # A study drops what a sheet may put around a run's name, such as "LFQ intensity".
        "names": short_names(list(map(table.run_of, made.table.labels("run").texts()))),
        "controls": made.likely_controls,
        "unlisted": made.unlisted,
    }


def page(work: Json, pictures: bool) -> Json:
    """The report, the choices in force, what could be compared, and the remedies."""
    basis = json.dumps(work | {"choices": _chosen(work, READING)})
    analysis, choices = _judged(_fitted(basis), work["choices"])
    text = analysis.page(labels=choices["labels"], pictures=pictures)
    (path := place(RESULTS, REPORT)).write_bytes(text.encode("utf-8", "replace"))
    remedies = [
        {"headline": finding.headline, **vars(finding.remedy)}
        for finding in analysis.findings
        if finding.remedy and (finding.remedy.drop or finding.remedy.edits)
    ]
    shown = {"page": entry(path), "choices": choices}
    return shown | {"sides": _sides(analysis), "remedies": remedies}


def bundle(work: Json) -> Json:
    """The ZIP. Its files are made from its own sheet, as its command would make them."""
    (folder := place(RESULTS, "files")).mkdir()
    analysis, choices = _judged(_analysed(work, folder / DESIGN), work["choices"])
    outputs = folder / REPORT, folder / SUPPLEMENT
    analysis.write(outputs, labels=choices["labels"], figures=folder / FIGURES)
    table, known, sets = _inputs(work)
    (folder / "command.txt").write_text(_command(table, known, sets, choices), "utf-8")
    stem = place(RESULTS, f"{table.name.partition('.')[0]}-baitprey")
    archive = shutil.make_archive(str(stem), "zip", folder)
    shutil.rmtree(folder.parent)
    return entry(Path(archive))


TASKS = {task.__name__: task for task in (example, sort, survey, bundle)}
TASKS |= {"page": partial(page, pictures=False), "pictures": partial(page, pictures=True)}


@lru_cache(maxsize=1)
def _fitted(work: str) -> Analysis:
    return _analysed(json.loads(work), place(INPUTS, DESIGN))


def _analysed(work: Json, design: Path) -> Analysis:
    _write_design(work["rows"], work["choices"], design)
    table, known, sets = _inputs(work)
    reading = _chosen(work, READING)
    return analyse(table, design, known=known, sets=sets, skip_unlisted=True, **reading)


def _judged(analysis: Analysis, choices: Json) -> tuple[Analysis, Json]:
    """An edit of the design may have taken away what was compared or marked."""
    by, ids = choices.get("by") or "condition", set(analysis.study.proteins.ids)
    if not set(choices.get("contrast") or ()) <= set(_sides(analysis).get(by, ())):
        choices, by = choices | {"contrast": None, "by": None}, "condition"
    analysis = analysis.at(by=by, **{name: choices.get(name) for name in JUDGING})
    cutoffs = {"threshold": analysis.threshold, "min_fold": analysis.min_fold}
    return analysis, choices | cutoffs | {"labels": sorted(ids & {*choices.get("labels", ())})}


def _sides(analysis: Analysis) -> dict[str, list[str]]:
    """What can be compared, in the order of the design."""
    tests = analysis.study.runs[~analysis.study.runs.is_control]
    named = {"condition": tests.conditions, "bait": tests.baits}
    return {by: list(filter(None, dict.fromkeys(names))) for by, names in named.items()}


def _chosen(work: Json, names: tuple[str, ...]) -> Json:
    return {name: work["choices"].get(name) for name in names}


def _inputs(work: Json) -> tuple[Path, list[Path], list[Path]]:
    return _path(work["table"]), list(map(_path, work["known"])), list(map(_path, work["sets"]))


def _path(file: Json) -> Path:
    return find(INPUTS, file["key"])


def _write_design(rows: list[Json], choices: Json, path: Path) -> None:
    """The runs that are kept, in the columns that say something."""
    if not (kept := [row["cells"] for row in rows if not row["isLeftOut"]]):
        raise BaitpreyError("Every run is left out. Keep at least one.")
    if nameless := [cells["run"] for cells in kept if not cells["bait"].strip()]:
        raise BaitpreyError(f"Fill in the bait of {some_of(nameless)}, such as GFP for a control.")
    columns = {name: [cells[name].strip() for cells in kept] for name in kept[0]}
    write(Table({name: Labels.of(cells) for name, cells in columns.items() if any(cells)}), path)
    remark = urlencode({name: value for name, value in choices.items() if value}, doseq=True)
    path.write_bytes(f"{REMARK}{remark}\n".encode() + path.read_bytes())


def _choices_in(design: Path) -> Json | None:
    """None for a sheet that the app did not write."""
    with design.open(encoding="utf-8", errors="replace") as file:
        if not (found := re.search(rf"{REMARK}([^\s,;]*)", file.readline(10**6))):
            return None
    saved = parse_qs(found[1])
    try:
        return saved | {name: SINGLE[name](saved[name][0]) for name in saved if name in SINGLE}
    except ValueError:
        raise BaitpreyError(f"The first line of {design} is damaged. Delete it.") from None


def _command(table: Path, known: list[Path], sets: list[Path], choices: Json) -> str:
    """It writes the ZIP's files again, in a folder that has the sheet and the inputs."""
    source = "." if table.is_dir() else f"./{table.name}"
    words = ["baitprey", "report", source, "--design", DESIGN, "--skip-unlisted"]
    words += [f"--{n.replace('_', '-')}={choices[n]}" for n in SINGLE if choices.get(n)]
    words += ["--contrast", *choices["contrast"]] if choices.get("contrast") else []
    words += [f"--known={path.name}" for path in known] + [f"--sets={path.name}" for path in sets]
    words += [f"--label={label}" for label in choices["labels"]]
    words += ["-o", REPORT, "-o", SUPPLEMENT, "--figures", FIGURES]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words) + "\n"


def main() -> None:
    """Load the page's modules while nobody waits, then work until the server goes."""
    importlib.import_module("baitprey.reporting.page")
    # The page shows them as notes.
    warnings.simplefilter("ignore", BaitpreyWarning)
    LISTENER.set(lambda step, share: _send(step=without_folders(step), share=share))
    for name, given in map(json.loads, sys.stdin.buffer):
        try:
            _send(answer=TASKS[name](given))
        except (BaitpreyError, OSError) as error:
            _send(error=without_folders(str(error)))
        except Exception as error:
            traceback.print_exc()
            _send(error=f"baitprey failed with {error!r}. Please report what its window shows.")


def _send(**message: object) -> None:
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main()
