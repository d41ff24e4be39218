"""What lets the work be done again: the design sheet with the choices made, and the command."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

from baitprey.io import write
from baitprey.model import Labels, Table
from baitprey.runtime import BaitpreyError, some_of

Json = dict[str, Any]

DESIGN, REPORT, SUPPLEMENT, FIGURES = "design.tsv", "report.html", "supplement.xlsx", "figures"
# A sheet's first line holds the choices, percent-encoded so that a spreadsheet leaves them alone.
REMARK = "# baitprey app: "
SINGLE = {"sheet": str, "quantity": str, "threshold": float, "min_fold": float, "by": str}


def write_design(rows: list[Json], choices: Json, path: Path) -> None:
    """The runs that are kept, in the columns that say something."""
    if not (kept := [row["cells"] for row in rows if not row["isLeftOut"]]):
        raise BaitpreyError("Every run is left out. Keep at least one.")
    if nameless := [cells["run"] for cells in kept if not cells["bait"].strip()]:
        raise BaitpreyError(f"Fill in the bait of {some_of(nameless)}, such as GFP for a control.")
    columns = {name: [cells[name].strip() for cells in kept] for name in kept[0]}
    write(Table({name: Labels.of(cells) for name, cells in columns.items() if any(cells)}), path)
    remark = urlencode({name: value for name, value in choices.items() if value}, doseq=True)
    path.write_bytes(f"{REMARK}{remark}\n".encode() + path.read_bytes())


def choices_in(design: Path) -> Json | None:
    """None for a sheet that the app did not write."""
    with design.open(encoding="utf-8", errors="replace") as file:
        if not (found := re.search(rf"{REMARK}([^\s,;]*)", file.readline(10**6))):
            return None
    saved = parse_qs(found[1])
    try:
        return saved | {name: SINGLE[name](saved[name][0]) for name in saved if name in SINGLE}
    except ValueError:
        raise BaitpreyError(f"The first line of {design} is damaged. Delete it.") from None


def command(table: Path, known: list[Path], sets: list[Path], choices: Json) -> str:
    """It writes the ZIP's files again, in a folder that has the sheet and the inputs."""
    source = "." if table.is_dir() else f"./{table.name}"
    words = ["baitprey", "report", source, "--design", DESIGN, "--skip-unlisted"]
    words += [f"--{n.replace('_', '-')}={choices[n]}" for n in SINGLE if choices.get(n)]
    words += ["--contrast", *choices["contrast"]] if choices.get("contrast") else []
    words += [f"--known={path.name}" for path in known] + [f"--sets={path.name}" for path in sets]
    words += [f"--label={label}" for label in choices["labels"]]
    words += ["-o", REPORT, "-o", SUPPLEMENT, "--figures", FIGURES]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words) + "\n"
