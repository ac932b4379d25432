"""Which of Claude Code's user records a person wrote, and their words without what the client added."""

import re

from .base import Record, inside, string, table, tables, texts

SCRIPTED = {"sdk-cli", "mcp", "claude-code-github-action"}
ADDED = ("system-reminder", "system_instruction", "ide_opened_file", "ide_selection", "ide_diagnostics")
MACHINE = re.compile(
    r"<(?:local-command-|bash-|task-notification|teammate-message|agent-|cross-session|user-memory-input|tick>"
    r"|[\w-]{1,40}-hook>|scheduled-task|channel\s|command-)"
    r"|\[Request interrupted|\[SYSTEM NOTIFICATION|\[Image: |Caveat: The messages below|Base directory for this skill:"
    r"|This session is being continued from a previous|Another Claude session sent|\w{1,20} hook feedback:"
    r"|Unknown (?:slash command|skill): |Warmup$|Continue from where you left off\.$"
)
COMMAND = re.compile(r"<command-name>/([^<\s]{1,200})</command-name>")
PLAN_FOOTER = "\n\nIf you need specific details from before exiting plan mode"


def without(text: str, tags: tuple[str, ...]) -> str:
    """Drop the blocks with these tags that start a line. A tag mentioned in a sentence stays."""
    for tag in tags:
        first, *blocks = f"\n{text}".split(f"\n<{tag}>")
        kept = [first]
        for block in blocks:
            _, closed, rest = block.partition(f"</{tag}>")
            kept.append(f"\n{rest.lstrip()}" if closed else f"\n<{tag}>{block}")
        text = "".join(kept).strip()
    return text


def words(content: object) -> str:
    text = "\n".join(texts(content)).strip()
    if not text and any(block.get("type") == "image" for block in tables(content)):
        return "[Image]"
    return without(text, ADDED) if "<" in text else text


def is_headless(record: Record) -> bool:
    """A program sent it. Editors built on the SDK mark what a person typed; the desktop app and IDEs need not."""
    entrypoint = string(record.get("entrypoint"))
    return entrypoint in SCRIPTED or (entrypoint.startswith("sdk") and not is_marked_human(record))


def is_marked_human(record: Record) -> bool:
    return table(record.get("origin")).get("kind") == "human"


def is_typed(record: Record, text: str) -> bool:
    """Whether a user record or a queued command is a request. Without `origin`, its text decides."""
    if record.get("isMeta") or record.get("isCompactSummary") or record.get("isVisibleInTranscriptOnly"):
        return False
    if is_marked_human(record) or record.get("planContent"):  # an approved plan, carried into a fresh session
        return True
    if record.get("origin") or record.get("promptSource") == "system" or not text:
        return False
    if text.startswith("<command-") and COMMAND.search(text):
        # The client's own commands, such as /model, put the name before the message. Skills do not.
        return text.startswith("<command-message>") or "<command-message>" not in text
    return not MACHINE.match(text)


def prompt_and_command(text: str) -> tuple[str, str]:
    if text.startswith("<command-") and (found := COMMAND.search(text)):
        return f"/{found[1]} {inside(text, 'command-args')}".rstrip(), found[1]
    return text.partition(PLAN_FOOTER)[0], ""
