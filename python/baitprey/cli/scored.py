"""What the commands that show scores share: their options, and an INPUT of either kind."""

import functools
import inspect
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from baitprey.cli.inputs import Command, StudyInput, study_input
from baitprey.cli.options import method_options
from baitprey.cli.process import say
from baitprey.model import Study, Table
from baitprey.runtime import BaitpreyError
from baitprey.scores.methods import methods_of
from baitprey.scores.options import Option
from baitprey.scores.results import load
from baitprey.scores.scoring import Scoring

_USUAL: dict[str, dict[str, Any]] = {
    "score": {"metavar": "COLUMN[:high|:low]"},
    **{name: {"type": Path, "metavar": "FILE"} for name in ("pairs", "complexes")},
    **{name: {"type": Path, "metavar": "FILE", "multiple": True} for name in ("known", "sets")},
}


def flags(options: Mapping[str, Option], skip: Iterable[str], **special: Any) -> Command:
    """Add a flag for each option, with `special` settings. Only those given are passed on."""
    wanted = [option for name, option in options.items() if name not in skip]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_given(**arguments: Any) -> Any:
            idle = {option.name for option in wanted if arguments[option.name] in (None, ())}
            return command(**{name: arguments[name] for name in arguments.keys() - idle})

        for option in reversed(wanted):
            own: dict[str, Any] = {"flag": option.name, "help": option.help}
            own["type"] = next((kind for kind in (float, int) if kind in option.types), str)
            own |= (_USUAL | special).get(option.name, {})
            own["help"] += " Repeatable." * ("multiple" in own)
            own["help"] += f" [default: {option.default}]" * isinstance(option.default, int | str)
            own["required"] = option.default is inspect.Parameter.empty
            click.option("--" + own.pop("flag").replace("_", "-"), option.name, **own)(with_given)
        return with_given

    return decorate


def scored_input(command: Command, hidden: bool = True) -> Command:
    """Add how to score INPUT, INPUT itself, and the methods' options, which may be `hidden`."""
    names = ", ".join(method.name for method in methods_of("bait-prey"))
    help_ = f"How to score a study: {names}, as in baitprey score. [default: partners]"
    command = study_input(method_options("bait-prey", hidden=hidden)(command))
    return click.option("-m", "--method", metavar="NAME", help=help_)(command)


def read_study(source: StudyInput) -> Study:
    if source.is_results():
        raise BaitpreyError(
            f"{source.path} holds scores, but this needs the runs that they came from. Give the "
            "table of proteins × runs, or the folder with inter.dat, prey.dat and bait.dat."
        )
    return source.read()


def read_scores(
    source: StudyInput, method: str | None, options: dict[str, Any], needs_runs: bool = False
) -> tuple[Table, Study | None]:
    """INPUT's scores, and the study that they were computed from if it is one."""
    if needs_runs or not source.is_results():
        study = read_study(source)
        table = Scoring.of(study, method, **options).table(study)
        say(*table.notes)
        return table, study
    if method is not None or options:
        flag = "method" if method is not None else next(iter(options)).replace("_", "-")
        raise BaitpreyError(
            f"{source.path} is scored already, so --{flag} does not apply. "
            "--score chooses among its columns."
        )
    return load(source.path), None
