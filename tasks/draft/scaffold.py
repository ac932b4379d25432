"""A draft's parts from its runs alone, with no model."""

import re
from collections import Counter
from typing import Any

from ...models.records import Exchange, Step
from ..fold.actions import step_actions
from ..fold.prompts import is_confirmation, own_words
from ..review.procedure import Failure, SharedStep, summarise
from .checks import brief
from .compose import span
from .evidence import cut
from .sources import INPUT, VALUE

ARGUMENT = re.compile(r"""(?:[^\s"']|"[^"]*"|'[^']*'|["'])+""")
SENTENCE_END = re.compile(r"(?<=[.;!?])\s+|\n+|,? (?:and )?then ")
MARK = re.compile(r"^\s*(?:[-*]\s|\d+[.)](?:\s|$))")
FILLER = {"a", "an", "the", "please", "can", "you", "let", "s", "lets", "i", "we", "to", "for", "and", "of", "it"}
LONGEST_COMMAND = 600
VERBS = {"Edit": "Edit", "Write": "Write", "Read": "Read", "WebFetch": "Fetch", "WebSearch": "Search the web for"}


def _masked(text: str) -> str:
    return VALUE.sub(lambda match: f"<{match.lastgroup}>", text)


def _input(word: str, before: str) -> str:
    """An argument that varies, as an <input> named after its kind or its option."""
    option, equals, _ = word.partition("=")
    if equals and re.fullmatch(r"[\w-]+", option):
        return f"{option}=<{option.strip('-').lower()}>"
    if word[0] in "\"'":
        return f'"<{before.strip("-") if before.startswith("--") else "text"}>"'
    if before.startswith("--") and len(before) > 2 and "=" not in before:
        return f"<{before.strip('-')}>"
    return "<path>" if re.search(r"\.\w+$", word) else "<name>"


def _template(example: str, others: list[str]) -> str:
    """A command or path with what most other runs had differently as inputs."""
    if len(others) < 2:
        return example
    exact = Counter(word for other in others for word in set(ARGUMENT.findall(other)))
    alike = Counter(word for other in others for word in set(ARGUMENT.findall(_masked(other))))
    lengths = Counter(len(ARGUMENT.findall(other)) for other in others)
    before, same_shape = "", lengths[len(ARGUMENT.findall(example))] > 1

    def replace(match: re.Match[str]) -> str:
        nonlocal before
        word, previous, before = match[0], before, match[0]
        if exact[word] > 1 and 2 * exact[word] >= len(others):
            return word
        if alike[_masked(word)] > exact[word]:
            return _masked(word)
        starts_command = previous in ("", "&&", "||", "|", ";") and " " in example
        fixed = starts_command or not re.search(r"\w", word) or (word.startswith("-") and "=" not in word)
        return word if fixed or not (same_shape or word[0] in "\"'") else _input(word, previous)

    return ARGUMENT.sub(replace, example)


def _step(shared: SharedStep, runs: list[list[Step]]) -> dict[str, str]:
    own = ([step.target for step in run if not step.failed and shared.action in step_actions(step)] for run in runs)
    others = [shared.example if shared.example in targets else targets[0] for targets in own if targets]
    lines = shared.example.split("\n")
    if shared.tool == "Bash" and (len(shared.example) > LONGEST_COMMAND or "<<" in lines[0]) and len(lines) > 1:
        return {"do": f"Run {span(shared.action)} with text written for this run.", "command": "", "check": ""}
    target = _template(shared.example, others)
    if shared.tool == "Bash":
        action = _masked(shared.note).rstrip(".") or f"Run {span(shared.action)}"
        return {"do": f"{action}.", "command": target, "check": "It exits with status 0."}
    if shared.tool not in VERBS:
        return {"do": f"Use the {span(shared.tool)} tool.", "command": "", "check": ""}
    what = (
        span(target)
        if target == shared.example
        else f"the {span(shared.action.partition(' ')[2] or target)} files concerned"
    )
    return {"do": f"{VERBS[shared.tool]} {what}.", "command": "", "check": ""}


def _failure(failure: Failure) -> str:
    error = brief(_masked(cut(failure.error, 160)), 170)
    fix = ", then ".join(span(brief(_masked(each), 120)) for each in failure.fix[-3:])
    return f'{span(brief(_masked(failure.command)))} failed with "{error}". What worked: {fix}.'


def _name(title: str) -> str:
    words = [word for word in re.findall(r"[^\W\d_]+", INPUT.sub("", title).lower()) if word not in FILLER]
    return "-".join(words[:4])


def scaffold_parts(title: str, description: str, runs: list[list[Exchange]]) -> dict[str, Any]:
    """Parts shaped as the draft schema says: the shared steps, or else the description's sentences."""
    found = summarise(runs)
    flat = [[step for turn in turns for step in turn.steps if not step.rejected] for turns in runs]
    first: dict[str, SharedStep] = {}
    for shared in found.steps:
        first.setdefault(shared.example, shared)
    steps = [_step(shared, flat) for shared in first.values()]
    asked = (own_words(turns[0].prompt) for turns in reversed(runs) if not is_confirmation(turns[0].prompt))
    requests = list(dict.fromkeys(_masked(text) for text in asked if text))
    if not steps:
        told = description or max(requests, key=len, default=title)
        sentences = (MARK.sub("", part).strip() for part in SENTENCE_END.split(told))
        steps = [{"do": part[0].upper() + part[1:], "command": "", "check": ""} for part in sentences if part]
    inputs = dict.fromkeys(name for step in steps for name in INPUT.findall(step["command"]))
    phrases = ", ".join(f'"{brief(text, 70)}"' for text in sorted(requests, key=len)[:3])
    title = _masked(title).rstrip(".")
    use = f"Use when the user says something like {phrases}." if phrases else "Use when the user asks for this."
    return {
        "name": _name(title),
        "description": f"{title[:1].upper()}{title[1:]}. {use}",
        "inputs": [f"{name}: differs from run to run." for name in inputs],
        "requirements": [f"{span(program)} is available." for program in found.programs]
        + [f"The MCP tool {span(tool)} is connected." for tool in found.mcp_tools],
        "steps": [*steps, {"do": "Tell the user what was done, and anything that failed.", "command": "", "check": ""}],
        "failures": [_failure(failure) for failure in found.failures if failure.fix][:4],
        "rules": [f'The user once corrected this work: "{brief(text, 240)}"' for text in found.corrections[:5]],
    }
