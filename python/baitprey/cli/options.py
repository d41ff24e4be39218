"""Makes command-line flags of the methods' own keyword arguments."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from baitprey.errors import BaitpreyError, import_extra
from baitprey.io import read
from baitprey.methods import METHODS, Method
from baitprey.study import Study


class _StudyFile(click.ParamType):
    name = "input"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> Study:
        return read(value)


TYPES: dict[str, Any] = {
    "bool": bool,
    "int": int,
    "float": float,
    "str": str,
    "Study": _StudyFile(),
}
SHORT_FLAGS = {"top_controls": ["-L"], "best_replicates": ["-R"]}
CONNECT_SECONDS = 10


def method_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add every method's flags to a command, which gets those that were given as `options`."""
    flags = _flags()

    @functools.wraps(command)
    def with_options(**arguments: Any) -> Any:
        source = click.get_current_context().get_parameter_source
        values = {name: arguments.pop(name) for name in flags}
        given = {n: value for n, value in values.items() if source(n) != ParameterSource.DEFAULT}
        return command(options=given, **arguments)

    return functools.reduce(
        lambda result, flag: flag(result), reversed(flags.values()), with_options
    )


def _flags() -> dict[str, Callable[..., Any]]:
    takers: dict[str, list[Method]] = {}
    for method in METHODS.values():
        for name in method.options:
            takers.setdefault(name, []).append(method)
    flags = {name: _flag(name, methods) for name, methods in takers.items()}
    return {name: flag for name, flag in flags.items() if flag is not None}


def _flag(name: str, methods: list[Method]) -> Callable[..., Any] | None:
    flag = "--" + name.replace("_", "-")
    if name == "prior":
        help_ = "A file of known interactions or complexes; may be repeated. [saintexpress]"
        return click.option(flag, multiple=True, type=Path, metavar="FILE", help=help_)
    parameter = methods[0].options[name]
    allowed = str(parameter.annotation).split(" | ")
    kind = next((TYPES[name] for name in allowed if name in TYPES), None)
    if kind is None:
        return None
    help_ = next(filter(None, (_description(method, name) for method in methods)), "")
    default = "" if parameter.default in (None, False) else f"; default: {parameter.default}"
    help_ += f" [{', '.join(method.name for method in methods)}{default}]"
    if kind is bool:
        switch = f"{flag}/--no-{flag[2:]}" if parameter.default else flag
        return click.option(switch, name, is_flag=True, help=help_)
    return click.option(flag, *SHORT_FLAGS.get(name, []), name, type=kind, help=help_)


def _description(method: Method, option: str) -> str:
    """The option's entry under ``Args:`` in the method's docstring."""
    entry = re.search(
        rf"^    {option}:(.*(?:\n        .*)*)", inspect.getdoc(method.function) or "", re.M
    )
    return " ".join(entry[1].split()) if entry else ""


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
