"""A bait–prey method with its options settled, for work that scores a study on the way."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.methods import METHODS, Method, find_method

PREFERRED = ("saintexpress", "comppass", "mist")
# These say how to run, so they may be given whether or not the method has a use for them.
GENERAL_OPTIONS = ("seed", "threads")


@dataclass(frozen=True)
class Scoring:
    method: Method
    options: Mapping[str, Any]

    @classmethod
    def of(cls, study: Study, method: str | None = None, **options: Any) -> Scoring:
        """The named method, or else the first of `PREFERRED` that is made for the study."""
        require_study(study)
        if method is None:
            if not study.runs.is_control.any() and len(set(study.runs.baits)) == 1:
                raise BaitpreyError(
                    "With one bait and no controls, nothing tells partners from background. Mark "
                    "the control runs (C) in the design, or add outside ones with --controls."
                )
            method = next(name for name in PREFERRED if not METHODS[name].unmet_need(study))
        chosen = find_method(method)
        if chosen.kind != "bait-prey":
            names = ", ".join(m.name for m in METHODS.values() if m.kind == "bait-prey")
            raise BaitpreyError(
                f"{chosen.title} scores pairs of preys. This needs a bait–prey method: {names}."
            )
        known = chosen.options
        if foreign := [name for name in options if name not in (*known, *GENERAL_OPTIONS)]:
            raise BaitpreyError(
                f"{foreign[0]} is no option of {chosen.title}. Choose from: {', '.join(known)}."
            )
        return cls(chosen, {name: value for name, value in options.items() if name in known})

    @property
    def settings(self) -> dict[str, Any]:
        """Every option in effect, the defaults too."""
        defaults = {
            name: option.default
            for name, option in self.method.options.items()
            if option.default is not inspect.Parameter.empty
        }
        return defaults | dict(self.options)

    def table(self, study: Study) -> Table:
        return self.method.table(study, **self.options)


def require_study(study: object) -> None:
    if not isinstance(study, Study):
        raise BaitpreyError(
            f"This needs the runs of a Study, not a {type(study).__name__}. "
            "Make one with baitprey.read."
        )
