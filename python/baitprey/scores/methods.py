"""The one list of methods, which feeds the command line, the report, benchmarks and tests.

To add a method, write ``scores/<name>.py`` with a function of that name under ``@method``, and give
it an entry here. Its keyword arguments, with their lines under ``Args:``, are its options.
"""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, Protocol, cast

import numpy as np

from baitprey.model.study import Study
from baitprey.model.table import Table, returns_frame
from baitprey.runtime.errors import BaitpreyError

if TYPE_CHECKING:
    import pandas as pd

Options = ParamSpec("Options")
Need = Literal["controls", "counts", "lengths", "baits"]


class Pending(Protocol):
    """A result that may be too large to hold, and is computed when it is asked for."""

    def table(self) -> Table: ...

    def batches(self, scratch: Path) -> Generator[Table]: ...


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    kind: Literal["bait-prey", "pairs"]
    needs: tuple[Need, ...]
    score: str
    """The column to rank by, highest first."""
    citation: str

    @property
    def function(self) -> Callable[..., Table | Pending]:
        """The public function's own code, before its result becomes a DataFrame."""
        folder = "pairs" if self.kind == "pairs" else "preys"
        module = importlib.import_module(f"baitprey.scores.{folder}.{self.name}")
        function: Callable[..., Table | Pending] = inspect.unwrap(getattr(module, self.name))
        return function

    @property
    def options(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.function).parameters.items())[1:])

    def unmet_need(self, study: Study, options: Mapping[str, Any] | None = None) -> str | None:
        """Why the method is not made for this study, if it is not."""
        runs = study.runs
        if "counts" in self.needs and study.quantity != "counts":
            return "needs spectral counts, but this study holds intensities"
        if "controls" in self.needs and not runs.is_control.any():
            return "needs control runs, but no run of this study is marked as a control (C)"
        if "lengths" in self.needs and np.isnan(study.proteins.lengths).all():
            return "needs protein lengths, but this study has none"
        is_alone = (options or {}).get("background") is None
        if "baits" in self.needs and is_alone and len(set(runs.baits[~runs.is_control])) < 2:
            return "compares baits with each other, but this study has only one"
        return None

    def check(self, study: Study, options: Mapping[str, Any] | None = None) -> None:
        if not isinstance(study, Study):
            raise BaitpreyError(
                f"{self.name} takes a Study, not a {type(study).__name__}. "
                "Make one with baitprey.read, Study.from_long or Study.from_matrix."
            )
        if reason := self.unmet_need(study, options):
            fitting = ", ".join(m.name for m in METHODS.values() if not m.unmet_need(study))
            raise BaitpreyError(f"{self.title} {reason}. Methods that fit it: {fitting}.")

    def start(self, study: Study, /, *args: Any, **options: Any) -> Table | Pending:
        self.check(study, options)
        return self.function(study, *args, **options)

    def table(self, study: Study, /, *args: Any, **options: Any) -> Table:
        result = self.start(study, *args, **options)
        return result if isinstance(result, Table) else result.table()


_TUCKER = "sampled as in Tucker, Loh and Berger, BMC Bioinformatics 14:299 (2013)"

# fmt: off
METHODS = {entry.name: entry for entry in (
    Method("saintexpress", "SAINTexpress", "bait-prey", ("controls",), "SaintScore",
           "Teo et al., J Proteomics 100:37 (2014)"),
    Method("saint", "SAINT", "bait-prey", ("counts",), "AvgP",
           "Choi et al., Nat Methods 8:70 (2011)"),
    Method("comppass", "CompPASS", "bait-prey", ("counts", "baits"), "NWD",
           "Sowa et al., Cell 138:389 (2009)"),
    Method("mist", "MiST", "bait-prey", (), "MiST",
           "Jäger et al., Nature 481:365 (2012)"),
    Method("fold_changes", "CRAPome fold change", "bait-prey", ("counts", "controls"), "FC_A",
           "Mellacheruvu et al., Nat Methods 10:730 (2013)"),
    Method("coenrichment", "Co-enrichment", "pairs", (), "Score",
           "baitprey's own score"),
    Method("pe", "PE", "pairs", ("counts",), "Score",
           f"Collins et al., Mol Cell Proteomics 6:439 (2007), {_TUCKER}"),
    Method("hart", "Hart", "pairs", ("counts",), "Score",
           f"Hart, Lee and Marcotte, BMC Bioinformatics 8:236 (2007), {_TUCKER}"),
    Method("sai", "SAI", "pairs", ("counts",), "Score",
           f"Gavin et al., Nature 440:631 (2006), {_TUCKER}"),
    Method("hgscore", "HGSCore", "pairs", ("counts", "lengths"), "Score",
           "Guruharsha et al., Cell 147:690 (2011)"),
)}
# fmt: on


def find_method(name: str) -> Method:
    try:
        return METHODS[name.strip().lower().replace("-", "_")]
    except KeyError:
        raise BaitpreyError(
            f"No method is called {name!r}. Choose from: {', '.join(METHODS)}."
        ) from None


def method(function: Callable[Options, Table | Pending]) -> Callable[Options, pd.DataFrame]:
    """Make a score public: it checks what the method needs, and returns a DataFrame."""

    @functools.wraps(function)
    def checked(study: Study, *args: Any, **options: Any) -> Table:
        return METHODS[function.__name__].table(study, *args, **options)

    return returns_frame(cast("Callable[Options, Table]", checked))
