"""A tool call, under Claude Code's names for tools and arguments, as a step."""

from ....models.records import Step
from .base import Record, string, tables

FILES = ("file_path", "notebook_path")
TARGETS = ("command", *FILES, "url", "pattern", "query", "skill", "path", "subagent_type")
WRITTEN = ("content", "new_string", "new_source", "plan", "prompt")
PLAIN = {"Bash", "Read", "Glob", "TodoWrite"}  # their other arguments say nothing about the procedure


def step_of(tool: str, given: Record, cwd: str) -> Step:
    if tool == "SlashCommand" or (tool == "Skill" and "skill" not in given):
        name, _, args = string(given.get("command")).removeprefix("/").partition(" ")
        return Step("Skill", name, detail=args)
    if tool.startswith("mcp__") and tool.endswith("__run_skill") and string(given.get("name")):  # `thrice mcp`
        return Step("Skill", given["name"].removeprefix("/"), detail=string(given.get("arguments")))
    if tool == "MultiEdit":
        tool, given = "Edit", next(iter(tables(given.get("edits"))), {}) | given
    key = next((key for key in TARGETS if string(given.get(key))), "")
    target = given[key] if key else ""
    if key in FILES or key == "path":
        target = target.removeprefix(f"{cwd}\\" if "\\" in cwd else f"{cwd}/") if cwd else target
    return Step(tool, target, string(given.get("description")), "" if tool in PLAIN else _detail(tool, given, key))


def _detail(tool: str, given: Record, target: str) -> str:
    if not tool.startswith("mcp__"):
        for key in WRITTEN:
            if isinstance(given.get(key), str):
                return given[key]
    return "\n".join(f"{key}: {value}" for key, value in given.items() if key not in (target, "description"))
