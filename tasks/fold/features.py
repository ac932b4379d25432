"""A turn as numbers: one vector for each view of it, such as what was asked and what was done."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np

from ...models.records import Exchange, Step, Transcript
from .actions import FILE_VERBS, is_substantive, step_actions
from .embed import Vectors
from .prompts import MAX_PROMPT, own_words

WIDTH = 384
VIEWS = ("ask", "reply", "notes", "words", "actions", "opening", "commands", "files")
ASK, REPLY, NOTES, WORDS, ACTIONS, OPENING, COMMANDS, FILES = range(len(VIEWS))
MAX_TEXT, MAX_INPUT, MAX_REPLY = 220, 200, 300
OPENING_STEPS = 4

MASKS = (
    (re.compile(r"https?://\S*?/(issues?|pull|actions|commit|releases)\b[!-~]*"), r"\1 link"),
    (re.compile(r"https?://[!-~]+"), "link"),
    (
        re.compile(r"(?<![\w@~./-])[\w@~./-]*\w\.[a-z]{1,5}\b|(?<![\w@~./-])[\w@~.-]+/[\w.-]+/[\w./-]*", re.ASCII),
        "file",
    ),
    (re.compile(r"(?<![\w-])--[\w-]+", re.ASCII), "flag"),
    (re.compile(r"\b(?=[a-f]*\d)[\da-f]{7,}\b|\bv?\d+(?:\.\d+)*", re.ASCII), "1"),
    (re.compile(r"[`*#|_\"]+|-{2,}"), " "),
)
FOREIGN = re.compile(r"[^\W\x00-\u036f\u1e00-\u1eff]+")  # letters of scripts that the English model cannot read
DENSE_SCRIPTS = "\u2e80"  # from here on (Chinese, Japanese, Korean) a character says about as much as three letters
LATIN_WORD = re.compile(r"[a-zà-ÿ]{2,}")


def texts(session: Transcript) -> list[str]:
    """Every text of this session that needs an embedding."""
    return list(dict.fromkeys(latin for turn in session.turns for text in _prose(turn) if (latin := _latin(text))))


def turn_views(turn: Exchange, embedded: Mapping[str, Vectors]) -> Vectors:
    """A row for each of VIEWS: a unit vector, or zeros where the turn has nothing to show."""
    prose = _prose(turn)
    done = [(step, actions) for step in turn.steps if (actions := actions_of(step))]
    counts = Counter(action for _, actions in done for action in actions)
    opening = {action: 1.0 for _, actions in done[:OPENING_STEPS] for action in actions}
    commands = [step.target[:MAX_INPUT] for step, _ in done if step.tool not in FILE_VERBS]
    return unit(
        np.array(
            [
                *(_meaning(text, embedded) for text in prose),
                _hashed(dict.fromkeys(_words(asked(turn)[: 2 * MAX_TEXT]), 1.0)),
                _hashed({action: _interest(action) * count**0.25 for action, count in counts.items()}),
                _hashed({action: _interest(action) ** 0.5 for action in opening}),
                _hashed(dict.fromkeys(LATIN_WORD.findall(" ".join(commands[: 2 * OPENING_STEPS]).lower()), 1.0)),
                _hashed(dict.fromkeys(files(turn, written=True) or files(turn), 1.0)),
            ]
        )
    )


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None], np.float32(1e-6))


def actions_of(step: Step) -> tuple[str, ...]:
    return step_actions(Step(step.tool, step.target[:MAX_INPUT]))


def asked(turn: Exchange) -> str:
    return own_words(turn.prompt) or " ".join(turn.prompt[:MAX_PROMPT].split())


def files(turn: Exchange, written: bool = False) -> list[str]:
    """The names of the files that a turn touched, each with its folder."""
    steps = [step for step in turn.steps if step.tool in FILE_VERBS and not (written and step.tool == "Read")]
    return list(dict.fromkeys("/".join(step.target.split("/")[-2:]) for step in steps))


def _prose(turn: Exchange) -> tuple[str, str, str]:
    notes = (step.note[:80] or action for step in turn.steps[:20] for action in actions_of(step)[:1])
    return _masked(asked(turn)), _masked(turn.reply[:MAX_REPLY]), _masked("; ".join(dict.fromkeys(notes)))


@lru_cache(maxsize=4096)
def _masked(text: str) -> str:
    """Without what differs between runs of one procedure: file names, links, flags and numbers."""
    text = text[: 2 * MAX_TEXT]
    for pattern, replacement in MASKS:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())[:MAX_TEXT]


def _latin(text: str) -> str:
    if not FOREIGN.search(text):
        return text
    return " ".join(LATIN_WORD.findall(text.lower()))


def _meaning(text: str, embedded: Mapping[str, Vectors]) -> Vectors:
    """The embedding of what the model can read, blended with character n-grams of what it cannot."""
    latin, grams = _latin(text), dict.fromkeys(_grams(text), 1.0)
    vector = embedded[latin] if latin else np.zeros(WIDTH, np.float32)
    return vector * len(latin) ** 0.5 + unit(_hashed(grams)) * len(grams) ** 0.5 if grams else vector


def _grams(text: str) -> Iterable[str]:
    for run in FOREIGN.findall(text.lower()):
        for size in (1, 2) if run[0] >= DENSE_SCRIPTS else (3,):
            yield from (run[start : start + size] for start in range(max(1, len(run) - size + 1)))


def _words(text: str) -> list[str]:
    stems = [word[:5] for word in LATIN_WORD.findall(text.lower())]
    return [*stems, *map(" ".join, pairwise(stems[:12])), *_grams(text)]


@lru_cache(maxsize=4096)
def _interest(action: str) -> float:
    return 1.0 if is_substantive(action) else 0.3


def _hashed(weights: Mapping[str, float]) -> Vectors:
    """Each token goes to two signed places, so that one collision does little harm."""
    codes = np.array([crc32(token.encode(errors="replace")) for token in weights], np.int64)
    places = np.concatenate([codes & 0xFFFF, codes >> 16])
    signed = np.where(places & 1, 1.0, -1.0) * np.array([*weights.values()] * 2)
    return np.bincount((places >> 1) % WIDTH, signed, WIDTH).astype(np.float32)
