"""Tells which protein interactions in pull-down (AP-MS, BioID) data are real."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baitprey import io as io
    from baitprey import plots as plots
    from baitprey import reference as reference
    from baitprey._core import __version__ as __version__
    from baitprey.analysis.checks.mock_baits import mock_baits as mock_baits
    from baitprey.analysis.complexes import complexes as complexes
    from baitprey.analysis.evaluation import evaluate as evaluate
    from baitprey.analysis.exporting import export as export
    from baitprey.analysis.exporting import to_networkx as to_networkx
    from baitprey.analysis.gene_sets import gene_sets as gene_sets
    from baitprey.analysis.known import mark_known as mark_known
    from baitprey.io import draft_design as draft_design
    from baitprey.io import read as read
    from baitprey.io import read_groups as read_groups
    from baitprey.io import read_saint as read_saint
    from baitprey.io import write as write
    from baitprey.model.groups import Groups as Groups
    from baitprey.model.schema import Field as Field
    from baitprey.model.study import Study as Study
    from baitprey.reporting.analysis import Analysis as Analysis
    from baitprey.reporting.analysis import analyse as analyse
    from baitprey.reporting.analysis import report as report
    from baitprey.runtime.errors import BaitpreyError as BaitpreyError
    from baitprey.runtime.errors import BaitpreyWarning as BaitpreyWarning
    from baitprey.scores.contrasts.contrast import contrast as contrast
    from baitprey.scores.methods import METHODS as METHODS
    from baitprey.scores.methods import method as method
    from baitprey.scores.pairs.coenrichment import coenrichment as coenrichment
    from baitprey.scores.pairs.ensemble import ensemble as ensemble
    from baitprey.scores.pairs.ensemble import realisations as realisations
    from baitprey.scores.pairs.published import hart as hart
    from baitprey.scores.pairs.published import hgscore as hgscore
    from baitprey.scores.pairs.published import pe as pe
    from baitprey.scores.pairs.published import sai as sai
    from baitprey.scores.preys.comppass import comppass as comppass
    from baitprey.scores.preys.fold_changes import fold_changes as fold_changes
    from baitprey.scores.preys.mist import mist as mist
    from baitprey.scores.preys.partners import partners as partners
    from baitprey.scores.preys.saint import saint as saint
    from baitprey.scores.preys.saintexpress import saintexpress as saintexpress
    from baitprey.scores.results import read_results as read_results
    from baitprey.scores.scoring import score as score
    from baitprey.simulation import planted_changes as planted_changes
    from baitprey.simulation import planted_complexes as planted_complexes
    from baitprey.simulation import simulate as simulate

# Names load on first use, so that a command pays only for what it runs.
_HOMES = {
    "BaitpreyError": "runtime.errors",
    "BaitpreyWarning": "runtime.errors",
    "Field": "model.schema",
    "method": "scores.methods",
    "Groups": "model.groups",
    "METHODS": "scores.methods",
    "Study": "model.study",
    "__version__": "_core",
    "read": "io",
    "read_groups": "io",
    "read_results": "scores.results",
    "read_saint": "io",
    "draft_design": "io",
    "write": "io",
    "simulate": "simulation",
    "planted_complexes": "simulation",
    "planted_changes": "simulation",
    "saintexpress": "scores.preys.saintexpress",
    "saint": "scores.preys.saint",
    "comppass": "scores.preys.comppass",
    "mist": "scores.preys.mist",
    "partners": "scores.preys.partners",
    "fold_changes": "scores.preys.fold_changes",
    "score": "scores.scoring",
    "pe": "scores.pairs.published",
    "hart": "scores.pairs.published",
    "sai": "scores.pairs.published",
    "hgscore": "scores.pairs.published",
    "coenrichment": "scores.pairs.coenrichment",
    "ensemble": "scores.pairs.ensemble",
    "realisations": "scores.pairs.ensemble",
    "contrast": "scores.contrasts.contrast",
    "gene_sets": "analysis.gene_sets",
    "evaluate": "analysis.evaluation",
    "complexes": "analysis.complexes",
    "mark_known": "analysis.known",
    "mock_baits": "analysis.checks.mock_baits",
    "Analysis": "reporting.analysis",
    "analyse": "reporting.analysis",
    "report": "reporting.analysis",
    "export": "analysis.exporting",
    "to_networkx": "analysis.exporting",
}
_MODULES = ("io", "plots", "reference")
__all__ = [*_HOMES]  # Without the modules, as `plots` needs an extra.


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"baitprey.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'baitprey' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baitprey.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES]
