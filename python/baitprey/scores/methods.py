"""The one list of methods, which feeds the command line, the report, benchmarks and tests.

A method is a function under `method`. One of ours also has an entry in `_BUILT_IN`.
"""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeAlias

from baitprey.model import Field, Schema, Study, Table
from baitprey.model.schema import BAIT_PREY, PAIRS
from baitprey.model.study import require_study
from baitprey.runtime import BaitpreyError
from baitprey.scores.needs import Need, Options
from baitprey.scores.options import Option, options_of
from baitprey.scores.public import Pending, Public, finished, public

if TYPE_CHECKING:
    import pandas as pd

Arguments = ParamSpec("Arguments")
Kind: TypeAlias = Literal["bait-prey", "pairs"]
Result: TypeAlias = "Table | Pending | pd.DataFrame"

KINDS = {schema.kind: schema for schema in (BAIT_PREY, PAIRS)}

# In order of precedence: of a table with several methods, the first decides the hits.
_PREYS = "partners", "saintexpress", "saint", "comppass", "mist", "fold_changes"
_BUILT_IN = {
    **{name: f"preys.{name}" for name in _PREYS},
    "coenrichment": "pairs.coenrichment",
    **dict.fromkeys(("pe", "hart", "sai", "hgscore"), "pairs.published"),
}


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    title: str
    kind: Kind
    fields: tuple[Field, ...]
    needs: tuple[Need, ...]
    citation: str
    is_slow: bool
    function: Callable[..., Result]

    @cached_property
    def schema(self) -> Schema:
        return KINDS[self.kind].with_fields(self.fields)

    @property
    def score(self) -> str:
        """The column to rank by."""
        return self.schema.all("score")[0].name

    @cached_property
    def options(self) -> dict[str, Option]:
        return options_of(self.function)

    def unmet_need(self, study: Study, options: Options | None = None) -> str | None:
        """Why the method is not made for this study, if it is not."""
        return next(filter(None, (need(study, options or {}) for need in self.needs)), None)

    def check(self, study: Study, options: Options | None = None) -> None:
        require_study(study, self.name)
        if reason := self.unmet_need(study, options):
            others = [m.name for m in methods_of(self.kind) if not m.unmet_need(study)]
            advice = f" Methods that fit it: {', '.join(others)}." if others else ""
            raise BaitpreyError(f"{self.title} {reason}.{advice}")

    def start(self, study: Study, /, **options: Any) -> Table | Pending:
        self.check(study, options)
        for name, value in options.items():
            if value is not None and (option := self.options.get(name)) and option.from_file:
                options[name] = option.from_file.read(value, options)
        result: Any = self.function(study, **options)
        if isinstance(result, Pending):
            result.schema = self.schema
            return result
        return self.described(result)

    def described(self, result: Any) -> Table:
        table = Table.from_frame(result) if hasattr(result, "iloc") else result
        wanted = (*self.schema.required, self.score)
        if not isinstance(table, Table) or not table.columns.keys() >= set(wanted):
            raise BaitpreyError(f"{self.name} must return a table with {', '.join(wanted)}.")
        return table.described_by(self.schema)

    def table(self, study: Study, /, **options: Any) -> Table:
        return finished(self.start(study, **options))


class _Methods(Mapping[str, Method]):
    """Ours load on first use, so that a command pays only for what it runs."""

    def __init__(self) -> None:
        self.homes = {name: f"baitprey.scores.{path}" for name, path in _BUILT_IN.items()}
        self.declared: dict[str, Method] = {}

    def __getitem__(self, name: str) -> Method:
        if name not in self.declared:
            importlib.import_module(self.homes[name])
        return self.declared[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self.homes, **self.declared})

    def __len__(self) -> int:
        return len(self.homes.keys() | self.declared.keys())

    def __repr__(self) -> str:
        return f"<methods: {', '.join(self)}>"

    def add(self, new: Method) -> None:
        if new.function.__module__ != self.homes.get(new.name):
            self._check_guest(new)
        self.declared[new.name] = new

    def _check_guest(self, new: Method) -> None:
        if new.name in self.homes:
            raise BaitpreyError(f"A method is called {new.name} already. Rename the function.")
        # A file does not say whose column it holds, so a name must not point both ways.
        for other in methods_of(new.kind):
            for field in new.fields if other.name != new.name else ():
                known = other.schema.get(field.name)
                if known and {known.better, field.better} == {"high", "low"}:
                    raise BaitpreyError(
                        f"{field.name} is better when {known.better} in {other.name}, and cannot "
                        f"be the reverse in {new.name}. Give the column another name."
                    )


METHODS = _Methods()


def methods_of(kind: str) -> list[Method]:
    return [entry for entry in METHODS.values() if entry.kind == kind]


def find_method(name: str) -> Method:
    for spelling in (name, name.strip().lower().replace("-", "_")):
        if spelling in METHODS:
            return METHODS[spelling]
    raise BaitpreyError(f"No method is called {name!r}. Choose from: {', '.join(METHODS)}.")


def method(
    title: str,
    *fields: Field,
    kind: Kind = "bait-prey",
    needs: Iterable[Need] = (),
    citation: str = "",
    is_slow: bool = False,
) -> Callable[[Callable[Arguments, Result]], Public[Arguments]]:
    """Make a function a method, under its own name, for `score`, reports, plots and commands.

    The function takes a `Study`, and returns a DataFrame with ``Bait`` and ``Prey``, or with
    ``ProteinA`` and ``ProteinB``, and its own columns. Its keyword arguments are its options.

    Args:
        title: Its name in messages and reports.
        fields: Its own columns, of which one has the role ``score``.
        kind: ``bait-prey`` or ``pairs``.
        needs: Functions of the study and the options that say why it does not fit, or None.
        citation: For the methods paragraph.
        is_slow: Leave it out where every method is tried.

    Returns:
        A decorator, which enters the function into `METHODS` and makes it public.

    >>> import baitprey as bp
    >>> @bp.method("Twice", bp.Field("Twice", "Twice the mean count.", "score"))
    ... def twice(study):
    ...     return bp.saintexpress(study).eval("Twice = 2 * AvgSpec")[["Bait", "Prey", "Twice"]]
    >>> list(twice(bp.simulate()))
    ['Bait', 'Prey', 'Twice']
    >>> del bp.METHODS.declared["twice"]
    """
    if kind not in KINDS:
        raise BaitpreyError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    if not isinstance(title, str) or [field.role for field in fields].count("score") != 1:
        raise BaitpreyError(
            "A method needs a title and one column to rank by, as in "
            '@method("Mine", Field("Mine", "What it means.", "score")).'
        )

    def declare(function: Callable[Arguments, Result]) -> Public[Arguments]:
        name, signature = function.__name__, inspect.signature(function)
        own = tuple(replace(field, method=name) for field in fields)
        entry = Method(name, title, kind, own, tuple(needs), citation, is_slow, function)
        METHODS.add(entry)

        @functools.wraps(function)
        def start(*arguments: Arguments.args, **options: Arguments.kwargs) -> Table | Pending:
            given = signature.bind(*arguments, **options).arguments
            return entry.start(given.pop(next(iter(given))), **given)

        return public(start)

    return declare
