"""Builds baitprey from this clone into .venv, then runs the app, the demo, the tests or Sphinx.

python3 dev.py app [--port N] [--no-browser]
python3 dev.py demo [FOLDER]
python3 dev.py test [PYTEST OPTIONS]
python3 dev.py docs
"""

import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)


def run(*words, cwd=ROOT):
    if code := subprocess.run([str(word) for word in words], cwd=cwd, check=False).returncode:
        sys.exit(code)


def install(extra):
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("baitprey needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    if shutil.which("cargo") is None:
        sys.exit("Building baitprey needs Rust. Install it with rustup, and try again.")
    if not PYTHON.exists():
        venv.create(PYTHON.parents[1], with_pip=True, symlinks=os.name != "nt")
    print(
        "Building and installing baitprey in .venv; the first time takes a few minutes.", flush=True
    )
    run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]")


def main(task=None, *arguments):
    if task == "app":
        install("app")
        # Ctrl-C is for the app, which needs a moment to remove its files.
        signal.signal(signal.SIGINT, lambda *_: None)
        run(PYTHON.with_name("baitprey"), "app", *arguments)
    elif task == "demo":
        install("report")
        run(PYTHON.with_name("baitprey"), "demo", *arguments, cwd=None)
    elif task == "test":
        install("test")
        run("cargo", "test", "--quiet", "--locked", "--package", "baitprey-core")
        run(PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", *arguments)
    elif task == "docs":
        install("docs")
        run(PYTHON, "-m", "sphinx", "-q", "-E", "--fail-on-warning", "-c", "docs", ".", "site")
        print(f"Open {ROOT / 'site' / 'index.html'} in a browser.")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
