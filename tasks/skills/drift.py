"""Where practice has moved away from a skill: corrections after it ran, and steps that it lacks."""

import re
from dataclasses import dataclass, replace

from ...models.records import Exchange
from ...models.skills import SkillMark
from ..review.procedure import EVERYWHERE, SharedStep, corrections, summarise
from .usage import RECENT, Trail, read_run


@dataclass(frozen=True)
class Drift:
    corrections: list[str]  # newest first
    steps: list[SharedStep]
    runs: list[list[Exchange]]  # the evidence: what happened since the last update, oldest first

    def __bool__(self) -> bool:
        return bool(self.corrections or self.steps)

    @property
    def until(self) -> float:
        return max((turn.at for run in self.runs for turn in run), default=0.0)


def lacks(text: str, step: SharedStep) -> bool:
    """Whether a skill says nothing of a step. One that never names the program may describe the step in words."""
    text, words = text.lower(), step.action.lower().split()
    if step.tool.startswith("mcp__"):
        return words[-1] not in text and words[-1].replace("_", " ") not in text
    if words[0] in ("edit", "write"):  # only a file with a name of its own, such as CHANGELOG.md
        return len(words) == 2 and "*" not in words[1] and (words[1].rpartition(".")[0] or words[1]) not in text
    if step.tool != "Bash" or EVERYWHERE.fullmatch(words[0]):
        return False
    if re.search(rf"\b{re.escape(words[0])}\b", text) and not words[-1].count("."):
        return not any(all(word in line for word in words) for line in text.splitlines())
    return words[-1] not in text


def _from_loading(turns: list[Exchange], trail: Trail) -> list[Exchange]:
    """The part of a run that the skill is responsible for."""
    used = {use.turn for use in trail.uses}
    start = next(number for number, turn in enumerate(turns) if turn.id in used)
    first = turns[start]
    loaded = (n for n, step in enumerate(first.steps) if step.tool == "Skill" and step.target in trail.names)
    skip = next(loaded, 0)
    asides = [replace(aside, after=aside.after - skip) for aside in first.asides if aside.after >= skip]
    return [replace(first, steps=first.steps[skip:], asides=asides), *turns[start + 1 :]]


def drift(trail: Trail, with_skill: list[list[Exchange]]) -> Drift:
    answered = max([trail.mark.dismissed_until, *(edit.answers_until for edit in trail.edits)])
    used = [_from_loading(run, trail) for run in with_skill if run[-1].at > answered]
    said = [text for run in reversed(used) for text in corrections(run)]
    by_hand = [read_run(span.turns, trail.names) for span in trail.missed()[-RECENT:] if span.at > answered]
    runs = sorted(used + by_hand, key=lambda run: run[0].at)[-RECENT:]
    shared = summarise(runs).steps if len(runs) > 1 else []
    return Drift(list(dict.fromkeys(said)), [step for step in shared if lacks(trail.skill.text, step)], runs)


def dismiss(trail: Trail, found: Drift) -> None:
    """Stop offering an update for this evidence. Later runs can raise it again."""
    if found.runs:
        SkillMark.put(trail.skill.folder, dismissed_until=found.until)
