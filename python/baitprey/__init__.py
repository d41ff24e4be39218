"""Tells which protein interactions in pull-down (AP-MS, BioID) data are real."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baitprey import io as io
    from baitprey import plots as plots
    from baitprey import reference as reference
    from baitprey._core import __version__ as __version__
    from baitprey.analysis.complexes import complexes as complexes
    from baitprey.analysis.evaluation import evaluate as evaluate
    from baitprey.analysis.mock_baits import mock_baits as mock_baits
    from baitprey.errors import BaitpreyError as BaitpreyError
    from baitprey.errors import BaitpreyWarning as BaitpreyWarning
    from baitprey.exporting import export as export
    from baitprey.exporting import to_networkx as to_networkx
    from baitprey.groups import Groups as Groups
    from baitprey.io import draft_design as draft_design
    from baitprey.io import read as read
    from baitprey.io import read_groups as read_groups
    from baitprey.io import read_results as read_results
    from baitprey.io import read_saint as read_saint
    from baitprey.io import write as write
    from baitprey.methods import METHODS as METHODS
    from baitprey.reporting import report as report
    from baitprey.scores.coenrichment import coenrichment as coenrichment
    from baitprey.scores.comppass import comppass as comppass
    from baitprey.scores.ensemble import ensemble as ensemble
    from baitprey.scores.ensemble import realisations as realisations
    from baitprey.scores.fold_changes import fold_changes as fold_changes
    from baitprey.scores.hart import hart as hart
    from baitprey.scores.hgscore import hgscore as hgscore
    from baitprey.scores.joined import score as score
    from baitprey.scores.mist import mist as mist
    from baitprey.scores.pe import pe as pe
    from baitprey.scores.sai import sai as sai
    from baitprey.scores.saint import saint as saint
    from baitprey.scores.saintexpress import saintexpress as saintexpress
    from baitprey.simulation import planted_complexes as planted_complexes
    from baitprey.simulation import simulate as simulate
    from baitprey.study import Study as Study

# Names load on first use, so that a command pays only for what it runs.
_HOMES = {
    "BaitpreyError": "errors",
    "BaitpreyWarning": "errors",
    "Groups": "groups",
    "METHODS": "methods",
    "Study": "study",
    "__version__": "_core",
    "read": "io",
    "read_groups": "io",
    "read_results": "io",
    "read_saint": "io",
    "draft_design": "io",
    "write": "io",
    "simulate": "simulation",
    "planted_complexes": "simulation",
    "saintexpress": "scores.saintexpress",
    "saint": "scores.saint",
    "comppass": "scores.comppass",
    "mist": "scores.mist",
    "fold_changes": "scores.fold_changes",
    "score": "scores.joined",
    "pe": "scores.pe",
    "hart": "scores.hart",
    "sai": "scores.sai",
    "hgscore": "scores.hgscore",
    "coenrichment": "scores.coenrichment",
    "ensemble": "scores.ensemble",
    "realisations": "scores.ensemble",
    "evaluate": "analysis.evaluation",
    "complexes": "analysis.complexes",
    "mock_baits": "analysis.mock_baits",
    "report": "reporting",
    "export": "exporting",
    "to_networkx": "exporting",
}
_MODULES = ("io", "plots", "reference")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"baitprey.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'baitprey' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baitprey.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES]
