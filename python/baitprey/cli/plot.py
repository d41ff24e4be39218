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
from baitprey.scores.scoring import Scoring

_BAITS = click.option(
    "--bait", "baits", metavar="NAME", multiple=True, help="Show this bait. Repeatable."
)
_MOST_BAITS = click.option("--most-baits", type=int, help="How many baits to choose at most.")
_MOST_PREYS = click.option("--most-preys", type=int, help="How many preys to choose at most.")
_PREYS = click.option(
    "--prey", "preys", metavar="GENE", multiple=True, help="Show this prey. Repeatable."
)


def _number_or_names(text: str) -> int | list[str]:
    return (
        int(text)
        if text.isdecimal()
        else [name for name in map(str.strip, text.split(",")) if name]
    )


_LABELS = click.option(
    "--labels",
    type=_number_or_names,
    metavar="N|GENES",
    help="How many hits to name, or the genes to name, joined by commas.",
)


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
        return draw(read_scores(source, method, options)[0], **_given(choices))

    return with_scores


def _given(choices: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in choices.items() if value not in (None, ())}


@picture
@of_scores
@_BAITS
@_PREYS
@_MOST_BAITS
@_MOST_PREYS
@click.option("--cap", type=float, help="The amount with the darkest fill. [counts: 50]")
def dots(scores: Any, **options: Any) -> Any:
    """The dot plot of preys across baits."""
    return bp.plots.dots(scores, **options)


@picture
@click.option("--bait", "name", metavar="NAME", help="The bait, if there are several.")
@click.option("--condition", metavar="NAME", help="Its condition, if it has several.")
@click.option("--contrast", metavar="'A vs B'", help="Show this contrast between conditions.")
@_LABELS
@hit_options
@study_input
@method_options("bait-prey")
def volcano(source: StudyInput, method: str | None, options: dict[str, Any], **choices: Any) -> Any:
    """The preys of a bait or of a contrast, by fold change and confidence."""
    is_new_contrast = choices["contrast"] and not (source.is_results() or method or options)
    scores = source.read() if is_new_contrast else read_scores(source, method, options)[0]
    return bp.plots.volcano(scores, **_given(choices))


command.add_command(volcano, "bait")


@picture
@_BAITS
@_PREYS
@_MOST_PREYS
@hit_options
@study_input
@method_options("bait-prey")
def heatmap(source: StudyInput, method: str | None, options: dict[str, Any], **choices: Any) -> Any:
    """The best hits in every run of a study, clustered."""
    study = read_study(source)
    scores = Scoring.of_preys(study, method, **options).table(study)
    return bp.plots.heatmap(study, scores, **_given(choices))


@picture
@click.option("--prey", "preys", metavar="GENE", multiple=True, required=True, help="Repeatable.")
@_BAITS
@study_input
def profile(source: StudyInput, **choices: Any) -> Any:
    """A prey's value in every run, over the conditions."""
    return bp.plots.profile(read_study(source), **_given(choices))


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
@click.option("--labels", type=int, help="How many names to give.")
@study_input
def pca(source: StudyInput, **choices: Any) -> Any:
    """The runs on their first two principal components."""
    return bp.plots.pca(read_study(source), **_given(choices))


@picture
@study_input
def distributions(source: StudyInput) -> Any:
    """The spread of each run's values."""
    return bp.plots.distributions(read_study(source))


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
