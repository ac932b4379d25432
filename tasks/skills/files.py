"""Reading and writing SKILL.md, and finding the skills that an agent would load."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ...models.settings import claude_home

MAX_BYTES = 1_000_000
FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)


@dataclass
class Skill:
    name: str  # the folder's name, which is what the agent lists
    description: str
    body: str
    text: str  # the whole file
    header: dict[str, Any] = field(default_factory=dict)
    problem: str = ""  # why the file or its frontmatter could not be read
    folder: Path | None = None
    scope: str = ""  # project or user, for an installed skill


def parse_skill(text: str, name: str = "") -> Skill:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    match = FRONTMATTER.match(text)
    if not match:
        return Skill(name, "", text, text, problem="It does not start with frontmatter between two --- lines.")
    body = text[match.end() :]
    try:
        header = yaml.safe_load(match[1])
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        return Skill(name, "", body, text, problem=f"Its frontmatter is not valid YAML: {' '.join(str(error).split())}")
    if not isinstance(header, dict):
        return Skill(name, "", body, text, problem="Its frontmatter is not a list of `key: value` lines.")
    description = header.get("description")
    return Skill(
        name or str(header.get("name", "")), description if isinstance(description, str) else "", body, text, header
    )


def read_skill(folder: Path, scope: str = "") -> Skill:
    """The skill in a folder. One that cannot be read comes back with its `problem`."""
    path = folder / "SKILL.md"
    try:
        if path.stat().st_size > MAX_BYTES:
            skill = Skill(folder.name, "", "", "", problem="SKILL.md is larger than 1 MB.")
        else:
            skill = parse_skill(path.read_text(encoding="utf-8"), folder.name)
    except (OSError, UnicodeDecodeError) as error:
        skill = Skill(folder.name, "", "", "", problem=f"SKILL.md cannot be read as UTF-8 text: {error}")
    skill.folder, skill.scope = folder, scope
    return skill


def skills_in(folder: Path, scope: str = "") -> list[Skill]:
    return [read_skill(path.parent, scope) for path in sorted(folder.glob("*/SKILL.md"))]


def skills_folder(project: Path | None, agent: str = "claude") -> Path:
    """Where `agent` loads a project's skills from, or the user's if `project` is None."""
    if agent == "claude":
        return project / ".claude" / "skills" if project else claude_home() / "skills"
    return (project or Path.home()) / ".agents" / "skills"


def installed_skills(project: Path | None) -> list[Skill]:
    """The user's skills, then the project's: the first of a name shadows the rest."""
    places = [(None, "user"), *([(project, "project")] if project else [])]
    folders = {skills_folder(root, agent): scope for root, scope in reversed(places) for agent in ("codex", "claude")}
    return [skill for folder, scope in reversed(folders.items()) for skill in skills_in(folder, scope)]


def render_skill(header: dict[str, Any], body: str) -> str:
    """A SKILL.md whose header YAML reads back unchanged."""
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True, width=10**6)}---\n\n{body.strip()}\n"
