"""The `thrice` command. The app factory adds the same commands to `flask`."""

import importlib
import pkgutil

import click

from . import commands
from .terminal import Command


def all_commands() -> list[click.Command]:
    modules = (
        importlib.import_module(f"{commands.__name__}.{m.name}") for m in pkgutil.iter_modules(commands.__path__)
    )
    return [value for module in modules for value in vars(module).values() if isinstance(value, Command)]


@click.group(
    commands=all_commands(), invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="thrice")
@click.pass_context
def main(context: click.Context) -> None:
    """Find the procedures you repeat with your coding agent, and turn them into skills.

    With no command: import your history, serve the review page and open it.
    """
    if context.invoked_subcommand is None:
        start = main.commands["web"]
        with start.make_context("thrice", ["--import"], context) as inner:
            start.invoke(inner)
