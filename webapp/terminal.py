"""What commands share: options, error messages, tables and progress. Users' text is printed as text."""

import json
import re
import shutil
import signal
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
NARROWEST = 16

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
apply_option = click.option("--apply", is_flag=True, help="Do it. Without this, only show what would happen.")
project_option = click.option(
    "--project", metavar="NAME|DIR", help="A project, or `all`. Default: the current folder's, else all."
)


class Command(click.Command):
    """Prints an error that the user can act on as a message, not a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        for number in (signal.SIGTERM, signal.SIGHUP):  # as Ctrl-C, so that a running agent is ended too
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            from ..models.faults import explain

            if known := explain(error):
                raise click.ClickException(visible(str(known))) from error
            raise


def command(name: str | None = None) -> Callable[[Callable[..., Any]], Command]:
    return click.command(name, cls=Command)


def visible(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot drive the terminal."""
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "", err: bool = False, **style: Any) -> None:
    click.secho(visible(text), err=err, **style)


def print_json(value: Any) -> None:
    """Print plain data or dataclasses."""
    from dataclasses import asdict, is_dataclass

    def plain(other: Any) -> Any:
        return asdict(other) if is_dataclass(other) and not isinstance(other, type) else str(other)

    text = json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None, default=plain)
    click.echo(CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_diff(diff: str) -> None:
    for line in diff.splitlines():
        say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def dry_run() -> None:
    say("\nNothing was done. Add --apply to go ahead.", fg="yellow")


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _fitted(text: str, width: int) -> str:
    if _width(text) > width:
        text = text[: width - 1]
        while _width(text) >= width:
            text = text[:-1]
        text += "…"
    return text + " " * (width - _width(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One line for each row. On a terminal, the widest columns are cut to fit."""
    lines = [list(header), *([visible(" ".join(str(cell).split())) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
    while sys.stdout.isatty() and sum(widths) > room and max(widths) > NARROWEST:
        widths[widths.index(max(widths))] -= 1
    for number, line in enumerate(lines):
        click.secho("  ".join(map(_fitted, line, widths)).rstrip(), bold=number == 0)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A job watcher that draws a bar on a terminal's stderr, and elsewhere prints each stage once."""
    live, last = sys.stderr.isatty(), ""

    def draw(message: str, done: int, total: int) -> None:
        nonlocal last
        if live:
            filled = 24 * done // total if total else 0
            bar = f" [{'#' * filled:-<24}] {done}/{total}" if total else ""
            line = _fitted(visible(message) + bar, shutil.get_terminal_size().columns - 1)
            if line != last:
                click.echo(f"\r{line}\r", err=True, nl=False)
            last = line
        elif message != last:
            say(last := message, err=True)

    try:
        yield draw
    finally:
        if live and last:
            click.echo(f"\r{' ' * len(last)}\r", err=True, nl=False)
