"""The ``baitprey`` command, which loads only the subcommand that is asked for."""

from __future__ import annotations

import copy
import importlib
from functools import partial
from pathlib import Path
from typing import Any

import click

from baitprey._core import __version__
from baitprey.cli import plain_errors
from baitprey.io.text.files import refuse_inputs

COMMANDS = ("demo", "score", "design", "report", "plot", "export", "evaluate", "complexes")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"baitprey.cli.{cmd_name}").command
        command = copy.copy(command)
        command.callback = partial(_keeping_inputs, command.callback)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with plain_errors():
            return super().invoke(ctx)


def _keeping_inputs(callback: Any, /, **arguments: Any) -> Any:
    """Refuse an output that is one of the command's other files, or part of an input folder."""
    given = (value for name, value in arguments.items() if name != "output")
    values = (v for value in given for v in (value if isinstance(value, tuple) else [value]))
    paths = [value for value in values if isinstance(value, Path)]
    paths += [path / f"{name}.dat" for path in paths for name in ("inter", "prey", "bait")]
    refuse_inputs(arguments.get("output") or "-", paths)
    return callback(**arguments)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="baitprey")
def baitprey() -> None:
    """Tell which protein interactions in pull-down (AP-MS, BioID) data are real."""
