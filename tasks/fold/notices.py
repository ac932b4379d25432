"""The line that the next SessionStart hook shows in a project. It is written ahead, since the hook must be quick."""

import json

from ...models.candidates import Candidate, section
from ...models.disk import data_path, write_whole
from ...models.history import Project, ProjectPath, State
from ..capture.projects import worktrees


def announce(project: Project) -> None:
    """Bring the line up to date: it names the ready candidates that no line has shown yet."""
    path, key = data_path("notices", f"{project.id}.json"), f"announced {project.id}"
    try:
        unshown = set(json.loads(path.read_bytes())["ids"])
    except FileNotFoundError:
        unshown = set()
    announced = set(State.read(key, []))
    offered = (Candidate.project == project.id) & (Candidate.origin == "detected") & (section() == "ready")
    ready = Candidate.select(Candidate.id, Candidate.name, Candidate.title).where(offered)
    new = [each for each in ready.order_by(Candidate.score.desc()) if each.id not in announced - unshown]
    if not new:
        path.unlink(missing_ok=True)
        return
    title = "".join(character for character in new[0].label if character.isprintable())
    what = f"“{title}” is" if len(new) == 1 else f"“{title}” and {len(new) - 1} more are"
    paths = [row.path for row in ProjectPath.select().where(ProjectPath.project == project.id)]
    notice = {
        "line": f"Thrice: {what} ready to become a skill. Run `thrice` or /thrice-review.",
        "paths": paths + [str(folder) for folder in (worktrees(project.folder) if project.folder else ())],
        "ids": [each.id for each in new],
    }
    write_whole(path, json.dumps(notice))
    State.write(key, sorted(announced.union(notice["ids"])))
