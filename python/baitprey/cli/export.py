"""``baitprey export``: scores for Cytoscape or ProHits-viz."""

from pathlib import Path
from typing import Any

import click

from baitprey.analysis.exporting import export, is_graph, to_networkx
from baitprey.analysis.interactions import Interactions
from baitprey.cli.inputs import StudyInput
from baitprey.cli.options import USUAL, Sectioned, flags, output_option, scored_input
from baitprey.cli.process import say
from baitprey.scores.options import options_of


@click.command(cls=Sectioned)
@output_option(".graphml for Cytoscape; .tsv or .txt for ProHits-viz.")
@flags(options_of(to_networkx), ["study"], **USUAL)
@scored_input
def command(
    source: StudyInput, output: Path, method: str, options: dict[str, Any], choices: dict[str, Any]
) -> None:
    """Export to Cytoscape or ProHits-viz.

    INPUT is a table of scores, from baitprey or SAINTexpress, or a study, which is scored first.
    """
    wants_graph = is_graph(output)
    scores, study = source.read_scores(method, options)
    export(scores, output, study=study, **choices)
    say(f"Wrote {output}.")
    if not wants_graph:
        say(f"To see the hits in ProHits-viz, filter on {Interactions.of(scores).rule}.")
