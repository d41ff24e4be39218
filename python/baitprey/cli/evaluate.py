"""``baitprey evaluate``: count the known pairs at the top of one or more rankings."""

from pathlib import Path
from typing import Any

import click

from baitprey.analysis.evaluation import Tops, evaluate, names_of
from baitprey.cli.inputs import StudyInput, study_input
from baitprey.cli.options import Sectioned, flags, output_option
from baitprey.cli.process import say
from baitprey.io import check_output, read_groups, write
from baitprey.runtime import BaitpreyError
from baitprey.scores.methods import METHODS
from baitprey.scores.options import options_of
from baitprey.scores.scoring import find_methods


def _tops(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> Tops:
    if texts == ("curve",):
        return "curve"
    return [click.INT(number) for number in ",".join(texts).split(",")]


@click.command(cls=Sectioned)
@study_input
@click.argument("tables", metavar="[SCORES]...", nargs=-1, type=Path)
@click.option(
    "-g",
    "--gold",
    type=Path,
    metavar="FILE",
    required=True,
    help="Known complexes, pairs, or pairs with their sources, in any format of a prior.",
)
@click.option(
    "-k",
    "--top",
    multiple=True,
    default=["100,500,2500"],
    show_default=True,
    metavar="NUMBERS",
    callback=_tops,
    help="How many of the best pairs to look at, joined by commas; or 'curve' for the whole range.",
)
@click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    metavar="NAMES",
    help="Score the study by these methods, joined by commas. "
    "[default: none if SCORES are given, else all that fit but saint, which is slow]",
)
@flags(options_of(evaluate), ("gold", "top", "study"))
@output_option("Where to write. [default: standard output]", check_output, default="-")
def command(
    source: StudyInput,
    tables: tuple[Path, ...],
    gold: Path,
    top: Tops,
    methods: tuple[str, ...],
    output: Path,
    choices: dict[str, Any],
) -> None:
    """Count how many of the best pairs are in a gold standard.

    INPUT is a table of scores, or a study, whose raw counts are then the baseline. SCORES are
    further tables of scores.
    """
    groups = read_groups(gold, max_size=choices.pop("max_size", None))
    study = None if source.is_results() else source.read()
    paths = [source.path, *tables] if study is None else [*tables]
    rankings: dict[str, Any] = dict(zip(names_of(paths), paths, strict=True))
    if methods:
        if study is None:
            raise BaitpreyError(f"--method needs a study, but {source.path} is scored already.")
        rankings |= {m.name: m for m in find_methods(",".join(methods))}
    elif study is not None and not tables:
        rankings = {m.name: m for m in METHODS.values() if not (m.is_slow or m.unmet_need(study))}
    table = evaluate.table(rankings, groups, top=top, study=study, **choices)
    say(*table.notes)
    write(table, output)
