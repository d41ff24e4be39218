"""``SAINTexpress-spc`` and ``SAINTexpress-int``: the originals' interface and their numbers."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import NoReturn

from baitprey._core import __version__
from baitprey.cli.process import plain_errors, prepare_process, say
from baitprey.runtime import BaitpreyError
from baitprey.runtime.guard import keeping_inputs, will_read, will_write
from baitprey.runtime.streams import tell

RESULT = Path("list.txt")
DEFAULT_FILES = ("inter.dat", "prey.dat", "bait.dat")
DEFAULT_CONFIG = Path("saintMRF.cfg")


class _Parser(argparse.ArgumentParser):
    """Abbreviates long options as the original does, which click cannot."""

    def error(self, message: str) -> NoReturn:
        raise BaitpreyError(f"{message}. See {self.prog} -h.")


def _parser(name: str, quantity: str) -> _Parser:
    parser = _Parser(
        prog=name,
        usage="%(prog)s [OPTIONS] [INTERACTIONS PREYS BAITS [KNOWN_INTERACTIONS]]",
        description=f"Score {quantity} as SAINTexpress 3.6 does, and write {RESULT}.",
        # Asking the terminal for its width takes longer than fitting a small study.
        formatter_class=partial(argparse.HelpFormatter, width=80),
    )
    add = parser.add_argument
    add("files", nargs="*", help=f"0, 3 or 4 files (default: {' '.join(DEFAULT_FILES)})")
    version = f"SAINT express version 3.6.3 (this is baitprey {__version__}, a replacement)"
    add("-v", "--version", action="version", version=version)
    add("-c", "--config", type=Path, help=f"lines of option=value (default: {DEFAULT_CONFIG})")
    add("-L", "--ncontrols", type=int, default=100, help="largest control counts to use (100)")
    add("-R", "--ncounts", type=int, default=100, help="best replicates to average (100)")
    add("-f", "--frequency", type=float, help="accepted, and without effect as in the original")
    return parser


def _main(name: str, quantity: str) -> None:
    with plain_errors():
        prepare_process()
        try:
            arguments = _parse(_parser(name, quantity))
        except (BaitpreyError, OSError):
            _remove_old_result(sys.argv)
            raise
        _remove_old_result([*(arguments.files or DEFAULT_FILES), str(arguments.config)])
        _score(arguments, quantity)


def _remove_old_result(arguments: list[str]) -> None:
    """An earlier run's result must not pass for that of a run that fails or is killed."""
    with keeping_inputs():
        will_read(*arguments)
        try:
            will_write(RESULT)
        except BaitpreyError:
            message = f"An input is called {RESULT}, as the result will be. Rename it."
            raise BaitpreyError(message) from None
    RESULT.unlink(missing_ok=True)


def _parse(parser: _Parser) -> argparse.Namespace:
    words: list[str] = []
    for argument in sys.argv[1:]:
        # FragPipe passes all of a user's extra options as one argument, which may be empty.
        is_options = argument.lstrip().startswith("-") or not argument.strip()
        words += argument.split() if is_options else [argument]
    config = parser.parse_intermixed_args(words).config
    if config is None and DEFAULT_CONFIG.is_file():
        config = DEFAULT_CONFIG
    if config is not None:
        say(f"Using the options in {config}.")
        words = _read_config(config) + words
    arguments = parser.parse_intermixed_args(words)
    if len(arguments.files) not in (0, 3, 4):
        parser.error("Give no file, or the interaction, prey and bait files and perhaps a prior")
    return arguments


def _read_config(path: Path) -> list[str]:
    words = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        key, _, value = (part.strip() for part in line.partition("#")[0].partition("="))
        if key in ("ncontrols", "ncounts", "frequency"):
            words.append(f"--{key}={value}")
        elif key:
            raise BaitpreyError(
                f"{path}, line {number}: {key!r} is not one of ncontrols, ncounts and frequency."
            )
    return words


def _score(arguments: argparse.Namespace, quantity: str) -> None:
    from baitprey.io import read_saint, write
    from baitprey.io.layouts.quantity import refuse_counts
    from baitprey.scores.methods import METHODS

    inter, prey, bait, *prior = arguments.files or DEFAULT_FILES
    study = read_saint(inter, prey, bait, quantity=quantity)
    if quantity == "intensities":
        refuse_counts(study.cells.value)
    table = METHODS["saintexpress"].table(
        study,
        top_controls=arguments.ncontrols,
        best_replicates=arguments.ncounts,
        prior=prior or None,
        classic=True,
    )
    write(table, RESULT)
    wrote = f"Wrote {len(table):,} bait-prey pairs to {RESULT}."
    tell(sys.stdout, f"{study}.", *study.reading_notes, *table.notes, wrote)


counts = partial(_main, "SAINTexpress-spc", "counts")
intensities = partial(_main, "SAINTexpress-int", "intensities")
