"""``baitprey plot``: one subcommand for each function of `baitprey.plots`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import baitprey as bp
from baitprey.cli import say
from baitprey.cli.inputs import Command, StudyInput, study_input
from baitprey.cli.options import Sectioned, method_options
from baitprey.cli.scored import (
    hit_options,
    output_option,
    read_scores,
    read_study,
)

_BAITS = click.option(
    "--bait", "baits", metavar="NAME", multiple=True, help="Show this bait. Repeatable."
)
_MOST_BAITS = click.option("--most-baits", type=int, help="How many baits to choose at most.")
_MOST_PREYS = click.option("--most-preys", type=int, help="How many preys to choose at most.")
_LABELS = click.option("--labels", type=int, help="How many hits to name.")


@click.group()
def command() -> None:
    """Draw a picture as PDF, SVG or PNG.

    The pictures of scores take a table from baitprey or SAINTexpress, or a study, which is then
    scored first. The pictures of runs take a study.
    """


def picture(draw: Callable[..., Any]) -> click.Command:
    """Make a subcommand of a function that returns a figure."""

    @command.command(draw.__name__.replace("_", "-"), cls=Sectioned)
    @output_option("The picture to write: .pdf, .svg or .png.")
    @click.option(
        "--dpi", type=click.IntRange(30, 1200), default=300, help="Of a PNG. [default: 300]"
    )
    @functools.wraps(draw)
    def save(output: Path, dpi: int, **options: Any) -> None:
        from baitprey.plots.canvas import check_format

        check_format(output)
        bp.plots.save(draw(**options), output, dpi=dpi)
        say(f"Wrote {output}.")

    return save


def of_scores(draw: Command) -> Command:
    """Give the function INPUT's scores, and of its options only those that were given."""

    @hit_options
    @study_input
    @method_options("bait-prey")
    @functools.wraps(draw)
    def with_scores(
        source: StudyInput, method: str | None, options: dict[str, Any], **choices: Any
    ) -> Any:
        given = {name: value for name, value in choices.items() if value not in (None, ())}
        return draw(read_scores(source, method, options), **given)

    return with_scores


@picture
@of_scores
@_BAITS
@click.option("--prey", "preys", metavar="GENE", multiple=True, help="Show this prey. Repeatable.")
@_MOST_BAITS
@_MOST_PREYS
@click.option("--cap", type=float, help="The amount with the darkest fill. [counts: 50]")
def dots(scores: Any, **options: Any) -> Any:
    """The dot plot of preys across baits."""
    return bp.plots.dots(scores, **options)


@picture
@of_scores
@click.option("--bait", "name", metavar="NAME", help="The bait, if there are several.")
@_LABELS
def bait(scores: Any, **options: Any) -> Any:
    """One bait's preys, by fold change and confidence."""
    return bp.plots.bait(scores, **options)


@picture
@of_scores
@click.option("--baits", nargs=2, required=True, metavar="NAME NAME", help="The two baits.")
@_LABELS
def compare(scores: Any, baits: tuple[str, str], **options: Any) -> Any:
    """One bait's preys against another's."""
    return bp.plots.compare(scores, *baits, **options)


@picture
@of_scores
@_BAITS
@click.option("--pairs", type=Path, metavar="FILE", help="Pair scores, drawn between preys.")
@click.option("--complexes", type=Path, metavar="FILE", help="The table of baitprey complexes.")
@_MOST_BAITS
@_MOST_PREYS
def network(scores: Any, **options: Any) -> Any:
    """The network of baits and their hits."""
    return bp.plots.network(scores, **options)


@picture
@study_input
def quality(source: StudyInput) -> Any:
    """Each run's depth, bait and agreement with replicates."""
    return bp.plots.quality(read_study(source))


@picture
@study_input
def run_map(source: StudyInput) -> Any:
    """How alike the runs are, which exposes a swap."""
    return bp.plots.run_map(read_study(source))


@picture
@study_input
@hit_options
@method_options("bait-prey")
def mock_baits(source: StudyInput, options: dict[str, Any], **choices: Any) -> Any:
    """The hits of real baits, and of controls scored as a bait."""
    return bp.plots.mock_baits(bp.mock_baits(read_study(source), **choices, **options))


@picture
@click.argument("curves", metavar="INPUT", type=Path)
@click.option("--support", type=int, help="Count the pairs known from so many sources.")
def evaluation(curves: Path, support: int | None) -> Any:
    """The curves of the table that baitprey evaluate writes."""
    return bp.plots.evaluation(curves, support=support)
