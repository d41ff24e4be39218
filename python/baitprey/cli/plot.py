"""``baitprey plot``: a subcommand for each function of `baitprey.plots`, with its options."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import baitprey as bp
from baitprey.analysis.interactions import Interactions
from baitprey.cli.inputs import INPUT, study_input
from baitprey.cli.options import USUAL, Sectioned, flags, output_option, scored_input
from baitprey.cli.process import say
from baitprey.scores.options import options_of


def _names(text: str) -> list[str]:
    return [name for name in map(str.strip, text.split(",")) if name]


def _number_or_names(text: str) -> int | list[str]:
    return int(text) if text.isdecimal() else _names(text)


# The flags that are not what their parameter's name and type would give.
FLAGS: dict[str, Any] = USUAL | {
    "name": {"flag": "bait", "metavar": "NAME"},
    "first": {"flag": "baits", "nargs": 2, "metavar": "NAME NAME", "help": "The two baits."},
    "baits": {"flag": "bait", "metavar": "NAME", "multiple": True},
    "preys": {"flag": "prey", "metavar": "GENE", "multiple": True},
    "labels": {"type": _number_or_names, "metavar": "N|GENES"},
    **{name: {"type": _names, "metavar": "A,B,..."} for name in ("marked", "colours")},
    **{name: {"type": float, "nargs": 2, "metavar": "LOW HIGH"} for name in ("xlim", "ylim")},
}


def _figure(name: str, given: dict[str, Any]) -> Any:
    draw = getattr(bp.plots, name)
    if name == "evaluation":
        return draw(given.pop("path"), **given)
    source = given.pop("source")
    if "options" not in given:
        return draw(source.read_runs(), **given)
    method, options = given.pop("method", None), given.pop("options")
    if name == "mock_baits":
        return draw(bp.mock_baits(source.read_runs(), method=method, **given, **options))
    if "contrast" in given and not (source.is_results() or method or options):
        return draw(source.read(), **given)
    table, study = source.read_scores(method, options, needs_runs=name == "heatmap")
    cutoffs = {key: given.pop(key, None) for key in ("score", "threshold", "min_fold")}
    found = Interactions.of(table, study=study, or_contrasts=name == "volcano", **cutoffs)
    return draw(*[study] * (name == "heatmap"), found, *given.pop("first", ()), **given)


def _subcommand(name: str) -> click.Command:
    def save(output: Path, dpi: int, choices: dict[str, Any], **given: Any) -> None:
        bp.plots.check_format(output)
        bp.plots.save(_figure(name, given | choices), output, dpi=dpi)
        say(f"Wrote {output}.")

    draw = getattr(bp.plots, name)
    # What a picture shares with the volcano is explained there.
    shared, own = options_of(bp.plots.volcano), options_of(draw)
    own |= {key: replace(own[key], help=shared[key].help) for key in own.keys() & shared.keys()}
    own |= {key: shared[key] for key in ("score", "threshold") if name == "mock_baits"}
    add_input = scored_input if "score" in own else study_input
    built = (INPUT if name == "evaluation" else add_input)(save)
    dpi = click.IntRange(30, 1200)
    built = flags(own, ("scores", "second", "abundances"), **FLAGS)(built)
    built = click.option("--dpi", type=dpi, default=300, help="Of a PNG. [default: 300]")(built)
    built = output_option("The picture to write: .pdf, .svg or .png.")(built)
    about = draw.__doc__.partition("\n")[0]
    return click.command(name.replace("_", "-"), Sectioned, help=about)(built)


class _Pictures(click.Group):
    """Loads matplotlib only once a picture is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name.replace("_", "-") for name in bp.plots.__all__ if name != "save"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        is_known = cmd_name in self.list_commands(ctx)
        return _subcommand(cmd_name.replace("-", "_")) if is_known else None


@click.group(cls=_Pictures)
def command() -> None:
    """Draw a picture as PDF, SVG or PNG.

    The pictures of scores take a table from baitprey or SAINTexpress, or a study, which is then
    scored first. The pictures of runs take a study.
    """
