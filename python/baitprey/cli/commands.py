"""The ``baitprey`` command, which loads only the subcommand that is asked for."""

import importlib
from typing import Any, cast

import click

from baitprey._core import __version__
from baitprey.cli.process import plain_errors
from baitprey.runtime.guard import keeping_inputs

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
        return cast(click.Command, importlib.import_module(f"baitprey.cli.{cmd_name}").command)

    def invoke(self, ctx: click.Context) -> Any:
        with plain_errors(), keeping_inputs():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="baitprey")
def baitprey() -> None:
    """Tell which protein interactions in pull-down (AP-MS, BioID) data are real."""
