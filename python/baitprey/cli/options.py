"""Makes command-line flags of the public functions' own keyword arguments."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from baitprey import io
from baitprey.cli.inputs import Command
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.scores.methods import METHODS


def _study(path: str) -> Any:
    return io.read(path)


TYPES: dict[str, Any] = {
    "bool": bool,
    "int": int,
    "float": float,
    "str": str,
    "Study": _study,
}
SHORT_FLAGS = {"top_controls": ["-L"], "best_replicates": ["-R"]}
CONNECT_SECONDS = 10


def function_options(functions: Mapping[str, Command]) -> Callable[[Command], Command]:
    """Add the functions' flags to a command, which gets those that were given as `options`."""
    takers: dict[str, dict[str, Command]] = {}
    defaults: dict[str, inspect.Parameter] = {}
    for title, function in functions.items():
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind == parameter.KEYWORD_ONLY:
                takers.setdefault(name, {})[title] = function
                defaults.setdefault(name, parameter)
    made = {n: _flag(defaults[n], takers[n], credit=len(functions) > 1) for n in takers}
    flags = {name: flag for name, flag in made.items() if flag is not None}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            values = {name: arguments.pop(name) for name in flags}
            given = {n: v for n, v in values.items() if source(n) != ParameterSource.DEFAULT}
            return command(options=given, **arguments)

        decorated: Command = with_options
        for flag in reversed(flags.values()):
            decorated = flag(decorated)
        return decorated

    return decorate


def method_options(*kinds: str) -> Callable[[Command], Command]:
    """The flags of all methods of these kinds."""
    return function_options({m.name: m.function for m in METHODS.values() if m.kind in kinds})


def _flag(parameter: inspect.Parameter, takers: dict[str, Command], credit: bool) -> Command | None:
    """None for an option that only Python can give, such as a function."""
    name = parameter.name
    flag = "--" + name.replace("_", "-")
    help_ = next(filter(None, (_description(function, name) for function in takers.values())), "")
    remarks = [", ".join(takers)] if credit else []
    if parameter.default is not None and not isinstance(parameter.default, bool):
        remarks.append(f"default: {parameter.default}")
    remark = f" [{'; '.join(remarks)}]" if remarks else ""
    if name == "prior":
        help_ = "A file of known interactions or complexes. Repeatable."
        return click.option(flag, multiple=True, type=Path, metavar="FILE", help=help_ + remark)
    allowed = str(parameter.annotation).split(" | ")
    kind = next((TYPES[name] for name in allowed if name in TYPES), None)
    if kind is None:
        return None
    if kind is bool:
        switch = f"{flag}/--no-{flag[2:]}" if parameter.default else flag
        return click.option(switch, name, is_flag=True, help=help_ + remark)
    names = flag, *SHORT_FLAGS.get(name, []), name
    metavar = "INPUT" if kind is _study else None
    return click.option(*names, type=kind, metavar=metavar, help=help_ + remark)


def _description(function: Command, option: str) -> str:
    """The option's entry under ``Args:`` in the function's docstring."""
    entry = re.search(rf"^    {option}:(.*(?:\n        .*)*)", inspect.getdoc(function) or "", re.M)
    return " ".join(entry[1].split()) if entry else ""


def table_option(default: str) -> Callable[[Command], Command]:
    formats = ".tsv, .csv, .gz, .xlsx or .parquet, or - for standard output"
    help_ = f"Where to write: {formats}. [default: {default}]"
    return click.option("-o", "--output", type=Path, metavar="FILE", help=help_)


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler that the user named."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BaitpreyError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client
