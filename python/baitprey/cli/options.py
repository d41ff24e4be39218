"""Makes command-line flags of the public functions' own keyword arguments."""

import ast
import functools
import os
import typing
from collections import abc
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from baitprey.cli.inputs import OPTIONS, Command, StudyInput
from baitprey.model import Study
from baitprey.runtime.guard import will_write
from baitprey.scores.methods import METHODS
from baitprey.scores.options import Option, options_of

SHORT_FLAGS = {"top_controls": ["-L"], "best_replicates": ["-R"]}
_COLLECTIONS = (list, tuple, abc.Sequence, abc.Iterable, abc.Collection)
_PYTHON_ONLY = (abc.Callable, Executor)
_OWN = "option_"
"""Keeps these apart from a command's own of the same name, as SAINT's min_fold from the cutoff."""


class Sectioned(click.Command):
    """Lists its options under headings: its own, those for reading, and each method's."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], "Reading INPUT": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                usual = "Reading INPUT" if parameter.name in OPTIONS else "Options"
                sections.setdefault(getattr(parameter, "section", "") or usual, []).append(row)
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


class _Flag(click.Option):
    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


def function_options(function: Command, skip: Iterable[str] = ()) -> Callable[[Command], Command]:
    """Add a function's flags to a command, which gets those that were given as `options`."""
    options = options_of(function)
    return _with_flags({"": {name: options[name] for name in options if name not in skip}})


def method_options(*kinds: str, hidden: bool = False) -> Callable[[Command], Command]:
    """The flags of all methods of these kinds."""
    return _with_flags({m.name: m.options for m in METHODS.values() if m.kind in kinds}, hidden)


def _with_flags(owners: Mapping[str, Mapping[str, Option]], hidden: bool = False) -> Command:
    takers: dict[str, dict[str, Option]] = {}
    for owner, options in owners.items():
        for name, option in options.items():
            if not any((typing.get_origin(t) or t) in _PYTHON_ONLY for t in option.types):
                takers.setdefault(name, {})[owner] = option
    studies = [name for name, own in takers.items() if any(Study in o.types for o in own.values())]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            values = {name: arguments.pop(_OWN + name) for name in takers}
            given = {n: v for n, v in values.items() if source(_OWN + n) != ParameterSource.DEFAULT}
            for name in given.keys() & studies:
                given[name] = StudyInput.of(arguments).read_beside(given[name])
            return command(options=given, **arguments)

        decorated: Command = with_options
        for own in reversed(takers.values()):
            decorated = _flag(own, hidden)(decorated)
        return decorated

    return decorate


def _flag(takers: Mapping[str, Option], hidden: bool) -> Callable[[Command], Command]:
    option = next(iter(takers.values()))
    flag = "--" + option.name.replace("_", "-")
    help_ = next(filter(None, (other.help for other in takers.values())), "")
    owners = ", ".join(takers)
    settings: dict[str, Any] = {"cls": _Flag, "section": owners and f"With {owners}"}
    settings |= {"help": help_, "hidden": hidden}
    if option.types == (bool,) and option.default is True:
        settings |= {"flag_value": False, "help": f"Turn off: {help_}"}
        return click.option(f"--no-{flag[2:]}", _OWN + option.name, is_flag=True, **settings)
    if option.types == (bool,):
        switch = flag if option.default is False else f"{flag}/--no-{flag[2:]}"
        return click.option(switch, _OWN + option.name, is_flag=True, **settings)
    if isinstance(option.default, int | float | str):
        settings["help"] = f"{help_} [default: {option.default}]"
    names = flag, *SHORT_FLAGS.get(option.name, []), _OWN + option.name
    return click.option(*names, **settings, **_parsing(option))


def _parsing(option: Option) -> dict[str, Any]:
    """How click reads the first alternative of the hint that it can."""
    if option.from_file and option.from_file.repeatable:
        return {"type": Path, "multiple": True, "metavar": "FILE"}
    hints = (float,) if {int, float} <= set(option.types) else option.types
    return next(filter(None, map(_parsing_of, hints)), {"type": _literal, "metavar": "VALUE"})


def _parsing_of(hint: Any) -> dict[str, Any] | None:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (bool, int, float, str):
        return {"type": origin}
    if origin is typing.Literal:
        return {"type": click.Choice(inner)}
    if origin in (Path, os.PathLike, Study):
        return {"type": Path, "metavar": "INPUT" if origin is Study else "FILE"}
    if origin in _COLLECTIONS and inner and (each := _parsing_of(inner[0])):
        return each | {"multiple": True}
    return None


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text


def output_option(help_: str, required: bool = True, **more: Any) -> Callable[[Command], Command]:
    """With the output known first, an input of that name is refused before any work on it."""

    def announced(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        if path:
            will_write(path)
        return path

    more |= {"help": help_, "required": required, "callback": announced}
    return click.option("-o", "--output", type=Path, metavar="FILE", **more)


def table_option(default: str) -> Callable[[Command], Command]:
    formats = ".tsv, .csv, .gz, .xlsx or .parquet, or - for standard output"
    return output_option(f"Where to write: {formats}. [default: {default}]", required=False)
