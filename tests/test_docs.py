"""The manual against the code. `python tests/test_docs.py` rewrites docs/reference.md."""

import re
from dataclasses import fields
from pathlib import Path

import click
import pytest

from thrice.models.settings import Settings
from thrice.webapp.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OPENING = """# Reference

Made from the code by `python tests/test_docs.py`.

## Settings

Put a setting in `config.toml` in the data folder, or in a variable: `ready_runs` is `THRICE_READY_RUNS`. The variable
wins. Prefer the file, since hooks and desktop apps do not see your shell's variables. In a variable, a list has one
item on each line.

| Setting | Default | Meaning |
|---|---|---|
{settings}

These are variables only:

| Variable | Meaning |
|---|---|
| `THRICE_HOME` | The data folder. Default: `~/.thrice`. |
| `THRICE_OFF` | `1` keeps a session that starts with it out of Thrice. It needs the hooks. |
| `CLAUDE_CONFIG_DIR`, `CODEX_HOME`, `GEMINI_CLI_HOME` | Where each agent keeps its history, as the agent reads them. |
| `HF_HOME` | Where the embedding model is cached. Default: `~/.cache/huggingface`. |

## Commands

Every command also runs as `flask --app thrice.webapp COMMAND`.
"""


def shown(default):
    return f"`{str(default).lower()}`" if default not in ("", ()) else ""


def reference():
    rows = [f"| `{each.name}` | {shown(each.default)} | {each.metadata['about']} |" for each in fields(Settings)]
    parts = [OPENING.format(settings="\n".join(rows))]
    for name, command in sorted(main.commands.items()):
        context = click.Context(command, info_name=f"thrice {name}", terminal_width=110, help_option_names=[])
        parts.append(f"### {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(parts)


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == reference(), "run: python tests/test_docs.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    text = page.read_text()
    for name, rest in re.findall(r"(?:^|`|\$ |/)thrice ([a-z][a-z-]+)([^`#|&\n]*)", text, re.MULTILINE):
        assert name in main.commands
        options = {option for each in main.commands[name].params for option in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z][a-z-]+", rest)) <= {*options, "--help"}, f"thrice {name}{rest}"
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists()


if __name__ == "__main__":
    (ROOT / "docs/reference.md").write_text(reference())
