"""Makes command-line flags of the public functions' own keyword arguments."""

import ast
import functools
import inspect
import os
import typing
from collections import abc
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from baitprey import io
from baitprey.cli.inputs import OPTIONS, Command, study_input
from baitprey.model import Study
from baitprey.runtime.guard import will_write
from baitprey.scores.methods import METHODS, methods_of
from baitprey.scores.options import Option

SHORT_FLAGS = {"top_controls": ["-L"], "best_replicates": ["-R"]}
# The special flags of all commands that show scores.
USUAL: dict[str, Any] = {
    "score": {"metavar": "COLUMN[:high|:low]"},
    **{name: {"type": Path, "metavar": "FILE"} for name in ("pairs", "complexes")},
    **{name: {"type": Path, "metavar": "FILE", "multiple": True} for name in ("known", "sets")},
}
_COLLECTIONS = (list, tuple, abc.Sequence, abc.Iterable, abc.Collection)
_PYTHON_ONLY = (abc.Callable, Executor)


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


def flags(
    options: Mapping[str, Option], skip: Iterable[str] = (), into: str = "choices", **special: Any
) -> Command:
    """Add a function's flags, some with `special` settings. Those given are gathered `into` one."""
    return _with_flags({"": {n: options[n] for n in options if n not in skip}}, into, special)


def method_options(*kinds: str, hidden: bool = False) -> Command:
    """The flags of all methods of these kinds, which a command gets as `options`."""
    owners = {method.name: method.options for method in METHODS.values() if method.kind in kinds}
    return _with_flags(owners, "options", {}, hidden)


def scored_input(command: Command, hidden: bool = True) -> Command:
    """Add how to score INPUT, INPUT itself, and the methods' options, which may be `hidden`."""
    names = ", ".join(method.name for method in methods_of("bait-prey"))
    help_ = f"How to score a study: {names}, as in baitprey score. [default: partners]"
    command = study_input(method_options("bait-prey", hidden=hidden)(command))
    return click.option("-m", "--method", metavar="NAME", help=help_)(command)


def _with_flags(
    owners: Mapping[str, Mapping[str, Option]], into: str, special: Any, hidden: bool = False
) -> Command:
    """Their names start with `into`, which keeps SAINT's min_fold apart from the cutoff."""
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
            values = {name: arguments.pop(into + name) for name in takers}
            given = {n: v for n, v in values.items() if source(into + n) != ParameterSource.DEFAULT}
            for name in given.keys() & studies:
                given[name] = arguments["source"].read_beside(given[name])
            return command(**{into: given}, **arguments)

        for name, own in reversed(takers.items()):
            _flag(into + name, own, hidden, **special.get(name, {}))(with_options)
        return with_options

    return decorate


def _flag(name: str, takers: Mapping[str, Option], hidden: bool, **special: Any) -> Command:
    option = next(iter(takers.values()))
    flag = "--" + special.pop("flag", option.name).replace("_", "-")
    help_ = next(filter(None, (other.help for other in takers.values())), "")
    owners = ", ".join(takers)
    settings: dict[str, Any] = {"cls": _Flag, "section": owners and f"With {owners}"}
    settings |= {"help": help_ + " Repeatable." * ("multiple" in special), "hidden": hidden}
    settings["required"] = not owners and option.default is inspect.Parameter.empty
    if option.types == (bool,) and option.default is True:
        settings |= {"flag_value": False, "help": f"Turn off: {help_}"}
        return click.option(f"--no-{flag[2:]}", name, is_flag=True, **settings)
    if option.types == (bool,):
        switch = flag if option.default is False else f"{flag}/--no-{flag[2:]}"
        return click.option(switch, name, is_flag=True, **settings)
    if isinstance(option.default, int | float | str):
        settings["help"] = f"{help_} [default: {option.default}]"
    settings |= special or _parsing(option)
    return click.option(flag, *SHORT_FLAGS.get(option.name, []), name, **settings)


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


def output_option(help_: str, check: Callable[[Path], object] = will_write, **more: Any) -> Command:
    """With the output known first, an input of that name is refused before any work on it."""

    def announced(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        if path:
            check(path)
        return path

    more |= {"help": help_, "required": "default" not in more, "callback": announced}
    return click.option("-o", "--output", type=Path, metavar="FILE", **more)


def table_option(default: str | None, shown: str = "") -> Command:
    formats = ".tsv, .csv, .gz, .xlsx or .parquet, or - for standard output"
    help_ = f"Where to write: {formats}. [default: {default or shown}]"
    return output_option(help_, io.check_output, default=default)
