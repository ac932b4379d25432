"""Plain facts about each turn and its neighbours, which tell a new task or request from a follow-up."""

import re
from collections.abc import Sequence
from math import log1p

import numpy as np

from ...models.records import Exchange
from .actions import is_substantive
from .embed import Vectors
from .features import ACTIONS, ASK, FILES, MAX_REPLY, NOTES, REPLY, WORDS, actions_of, asked, files, unit
from .prompts import AGREEING, MAX_PROMPT, is_confirmation, is_correction

CUES = {
    "refers_back": r"\b(it|them|those|these|that|this|both|again|still|instead|too|same)\b|还是|還是|这个|這個|まだ|それ|もう",
    "adds": r"^\W*(and|also|but|so|then|what about|how about)\b|\balso\b|^(那|再|也|可是|但是|然后|然後|あと|でも)",
    "moves_on": r"^\W*(\w+\W+){0,2}(now|next)\b|接下来|接下來|现在|次は|次に",
    "switches": r"something else|\b(different|another|new|next|separate) (topic|task|thing|job|one|question|feature)\b"
    r"|\bunrelated\b|\bmoving on\b|\bone more\b|另外|[换換][个個]|別件|ところで",
    "asks": r"[?？]|^\W*(why|what|how|is|are|does|did|do we|should)\b",
    "requests": r"\b(can|could) (you|we)\b|\blet'?s\b|\bplease\b|\bi (want|need|'?d like)\b|[帮幫]我|ください|お願い",
    "complains": r"\b(error|fail\w*|broken?|bug|wrong|crash\w*|not work\w*)\b|错误|錯誤|报错|問題|问题|エラー|バグ",
    "numbered": r"^\W*\d[.:)-]|\b(option|fix|do) #?\d\b",
    "points": r"https?://|#\d|\b\d{3,}\b",
}
PATTERNS = [re.compile(pattern) for pattern in CUES.values()]
FILE_NAME = re.compile(r"(?<![\w-])[\w-]{2,}\.[a-z]{1,5}\b", re.ASCII)
LONG_WORD = re.compile(r"[a-z]{4,}|[^\W\x00-\u036f]{2}")
RECENT = 4  # turns that count as what was just being worked on


def work(turn: Exchange) -> list[str]:
    """The turn's substantive actions."""
    return [action for step in turn.steps for action in actions_of(step) if is_substantive(action)]


def skill_used(turn: Exchange) -> str:
    """The skill that a turn went through from its start, rather than called on the way."""
    if turn.command:
        return turn.command
    for index, step in enumerate(turn.steps):
        if step.tool == "Skill":
            return step.target
        if index >= 2 and any(map(is_substantive, actions_of(step))):
            break
    return ""


def session_signs(turns: Sequence[Exchange], views: Vectors) -> Vectors:
    """A row for each turn: its own signs, those of the turn before, and how the two sides of it compare."""
    own = np.array([_own(turn) for turn in turns], np.float32)
    before = np.vstack([np.zeros_like(own[:1]), own[:-1]])
    return np.hstack([own, before, _novelty(turns), _likeness(views)], dtype=np.float32)


def _own(turn: Exchange) -> list[float]:
    text, done = asked(turn).lower().replace("’", "'"), work(turn)
    opening = AGREEING.match(text)
    return [
        log1p(len(text.encode()[:600])) / 2,
        len(text) < 0.7 * len(turn.prompt[:MAX_PROMPT]),
        len(turn.prompt) > 1000,
        is_confirmation(turn.prompt),
        bool(opening and opening[0].startswith(("y", "go", "sure", "好", "はい"))),
        is_correction(turn.prompt),
        bool(turn.command),
        bool(skill_used(turn)),
        log1p(len(turn.steps)) / 2,
        not turn.steps,
        not done,
        log1p(len(set(done))) / 2,
        log1p(len(files(turn, written=True))) / 2,
        bool(turn.steps) and turn.steps[0].tool in ("Edit", "Write"),
        bool(turn.steps) and turn.steps[0].tool in ("Read", "Grep", "Glob", "Task", "Agent"),
        any(action.startswith(("git commit", "git push", "gh pr create")) for action in done),
        any(step.tool == "ExitPlanMode" for step in turn.steps[-2:]),
        not turn.reply,
        bool(re.search("[?？]", turn.reply[:MAX_REPLY])),
        *(bool(pattern.search(text[:160])) for pattern in PATTERNS),
    ]


def _novelty(turns: Sequence[Exchange]) -> list[list[float]]:
    """How much of each turn's wording and files the turns just before it did not have."""
    prompts = [asked(turn)[:400].lower() for turn in turns]
    words = [{word[:5] for word in LONG_WORD.findall(prompt)} for prompt in prompts]
    heard = [
        own | {word[:5] for word in LONG_WORD.findall(turn.reply[:MAX_REPLY].lower())}
        for own, turn in zip(words, turns, strict=True)
    ]
    named = [set(FILE_NAME.findall(prompt)) for prompt in prompts]
    touched = [{path.rpartition("/")[2].lower() for path in files(turn)} for turn in turns]
    rows = []
    for index, turn in enumerate(turns):
        recent = slice(max(0, index - RECENT), index)
        known, seen = set().union(*heard[recent]), set().union(*touched[recent], *named[recent])
        ahead = set().union(*touched[index : index + 2])
        rows.append(
            [
                index == 0,
                index == 1,
                index == len(turns) - 1,
                log1p(min(max(turn.at - turns[index - 1].at, 0), 86400) / 600) if index else 0,
                log1p(len(words[index] - known)) / 2,
                len(words[index] & known) / (len(words[index]) + 1),
                bool(named[index] - seen),
                bool(named[index] & seen),
                len(touched[index] - seen) / (len(touched[index]) + 0.5),
                len(touched[index] & seen) / (len(touched[index]) + 0.5),
                bool(ahead and seen and not ahead & seen),
                bool(turns[index - 1].command) and index > 0 and turn.command == turns[index - 1].command,
            ]
        )
    return rows


def _likeness(views: Vectors) -> Vectors:
    topics = unit(views[:, ASK] + views[:, REPLY] + 0.5 * views[:, NOTES])
    rows = np.zeros((len(views), 11), np.float32)
    for index in range(1, len(views)):
        here, last, recent = views[index], views[index - 1], slice(max(0, index - RECENT), index)
        rows[index] = [
            *(here[view] @ last[view] for view in (ASK, REPLY, NOTES, WORDS, ACTIONS, FILES)),
            here[ASK] @ last[REPLY],
            (topics[recent] @ here[ASK]).max(),
            (topics[recent] @ topics[index]).max(),
            unit(topics[recent].sum(0)) @ unit(topics[index : index + 3].sum(0)),
            (topics[recent] @ topics[index + 1 : index + 3].T).max(initial=0.3),
        ]
    return 3 * rows
