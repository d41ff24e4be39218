"""Small made-up inputs of the kinds that labs have, each with its right outcome.

A case's `command` runs in a copy of its folder. Its `check` sees the exit status `rc`, `out`,
`err`, and `t`, which is `out` as a table.
"""

import io
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from support import script

FOLDER = Path(__file__).parent / "lab-cases"
CASES = tomllib.loads((FOLDER / "cases.toml").read_text("utf-8"))


@pytest.mark.skipif(sys.platform != "linux", reason="the commands use bash and Linux's devices")
@pytest.mark.parametrize("name", CASES)
def test_the_outcome_is_right(name, tmp_path, monkeypatch):
    shutil.copytree(FOLDER / name, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(script("baitprey")).parent), prepend=os.pathsep)
    # A case may fill the disk, which would leave a module's cached code cut short.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    words = ["bash", "-c", CASES[name]["command"]]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    rc, out, err = done.returncode, done.stdout, done.stderr
    try:
        t = pd.read_csv(io.StringIO(out), sep="\t", keep_default_na=False)
    except ValueError:
        t = pd.DataFrame()

    def values(gene):
        """The replicates' values in the gene's first row."""
        if "PreyGene" not in t:
            return None
        row = t[t.PreyGene == gene].iloc[0]
        return [float(value) for value in str(row.get("Spec", row.get("Intensity"))).split("|")]

    def refused(word):
        message = err.lower().partition("error")[2]
        return rc != 0 and "Traceback" not in err and word.lower() in message

    assert eval(CASES[name]["check"], dict(locals())), f"{CASES[name]['right']}\n{err}"
