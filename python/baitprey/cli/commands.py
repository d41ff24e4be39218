"""The ``baitprey`` command, which loads only the subcommand that is asked for."""

from __future__ import annotations

import copy
import importlib
from functools import partial
from typing import Any

import click

from baitprey._core import __version__
from baitprey.cli.process import plain_errors
from baitprey.runtime.guard import keeping_inputs, will_write

COMMANDS = (
    "app",
    "demo",
    "score",
    "contrast",
    "sets",
    "design",
    "report",
    "plot",
    "export",
    "evaluate",
    "complexes",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"baitprey.cli.{cmd_name}").command
        command = copy.copy(command)
        command.callback = partial(_announcing_output, command.callback)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with plain_errors(), keeping_inputs():
            return super().invoke(ctx)


def _announcing_output(callback: Any, /, **arguments: Any) -> Any:
    """With the output known first, an input of that name is refused before any work on it."""
    if output := arguments.get("output"):
        will_write(output)
    return callback(**arguments)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="baitprey")
def baitprey() -> None:
    """Tell which protein interactions in pull-down (AP-MS, BioID) data are real."""
