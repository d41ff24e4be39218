"""A public function's options, from its type hints and its docstring. Files are read here."""

import inspect
import os
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, TypeAlias

from baitprey.runtime import whole_number


@dataclass(frozen=True)
class FromFile:
    """Marks an option that may name a file, which is read before the score starts."""

    read: Callable[[Any, Mapping[str, Any]], Any]
    """Takes what was given for it, and all options."""
    repeatable: bool = False


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    """`inspect.Parameter.empty` if it has none."""
    types: tuple[Any, ...]
    """The alternatives that its hint allows, besides None."""
    help: str
    from_file: FromFile | None


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The parameters after the first that can be given by name."""
    _, *parameters = inspect.signature(function).parameters.values()
    namespace = getattr(inspect.unwrap(function), "__globals__", {})
    docstring = inspect.getdoc(function) or ""
    return {
        parameter.name: _option(parameter, namespace, docstring)
        for parameter in parameters
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    }


def _option(parameter: inspect.Parameter, namespace: dict[str, Any], docstring: str) -> Option:
    hint = type(parameter.default)
    if parameter.annotation is not parameter.empty:
        # One by one, as a hint may make sense to type checkers alone.
        holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
        try:
            hint = typing.get_type_hints(holder, namespace, include_extras=True)["hint"]
        except (NameError, TypeError):
            hint = object
    parts = list(_alternatives(hint))
    from_file = next((part for part in parts if isinstance(part, FromFile)), None)
    types = tuple(part for part in parts if part is not type(None) and part is not from_file)
    entry = re.search(rf"^    {parameter.name}:(.*(?:\n        .*)*)", docstring, re.M)
    help_ = " ".join(entry[1].split()) if entry else ""
    return Option(parameter.name, parameter.default, types, help_, from_file)


def _alternatives(hint: Any) -> Iterable[Any]:
    if typing.get_origin(hint) in (typing.Union, UnionType, Annotated):
        return [part for inner in typing.get_args(hint) for part in _alternatives(inner)]
    return [hint]


def _read_priors(given: Any, options: Mapping[str, Any]) -> Any:
    from baitprey.io import read_groups

    if (limit := options.get("max_group_size")) is not None:
        limit = whole_number("max_group_size", limit, least=2)
    sources = given if isinstance(given, list | tuple) else [given]
    return [read_groups(source, max_size=limit) for source in sources]


def _read_exclusions(given: Any, _: Mapping[str, Any]) -> Any:
    from baitprey.io.known.priors import read_exclusions

    return read_exclusions(given)


Priors: TypeAlias = Annotated[Any, FromFile(_read_priors, repeatable=True)]
"""Whatever `read_groups` takes, or a list of such. The score gets a list of `Groups`."""
Exclusions: TypeAlias = Annotated[
    str | os.PathLike[str] | Mapping[str, Iterable[str]] | None, FromFile(_read_exclusions)
]
"""The score gets a mapping from baits to lists of baits."""
