"""Tells which protein interactions in pull-down (AP-MS, BioID) data are real."""

from __future__ import annotations

import importlib
from typing import Any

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
_MODULES = ("plots", "reference")

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"baitprey.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'baitprey' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baitprey.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES]
