"""Short phrases in people's own words, for a description to quote."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from .header import terms

LONGEST = 5  # words
SHORT = 8  # words that carry meaning, in a request
ARTICLES = frozenset({"the", "a", "an", "my", "our", "this", "these", "it", "all"})
PREPOSITIONS = frozenset({"of", "to", "for", "in", "on", "with", "from", "into", "against", "about", "as", "by"})
PARTICLES = frozenset({"up", "out", "off", "down"})
PLAIN = re.compile(r"[^\W\d_][^\W_]{0,24}(?:[-_][^\W\d_]{1,20}){0,3}")
# What belongs to one request alone, and must not reach a file that may be shared.
PARTICULAR = re.compile(r"\[REDACTED[^\]]*\]|\S*[/\\@=]\S*|\S*\w\.[a-z]\S*", re.IGNORECASE)
NUMBER = re.compile(r"\S*\d(?:\S*\d|(?<=\s\d)|(?<=#\d))\w*")
BREAK = re.compile(r"[^\w\s'’-]|\s-+\s")


@lru_cache(maxsize=10_000)
def phrases(request: str) -> tuple[str, ...]:
    """ "Can you roll back the deploy to 1.4?" has "roll back the deploy"."""
    text = NUMBER.sub(" ", PARTICULAR.sub(",", " ".join(word for word in request.split() if len(word) <= 200)))
    found = []
    for clause in BREAK.split(text):
        for usable, run in groupby(clause.split(), _usable):
            found += _cut(list(run)) if usable else []
    return tuple(dict.fromkeys(found))


def _usable(word: str) -> bool:
    return bool(PLAIN.fullmatch(word) and (terms(word) or word.lower() in ARTICLES | PREPOSITIONS | PARTICLES))


def _cut(run: list[str]) -> Iterator[str]:
    """A run that is too long is cut at its last preposition or article, and not in the middle of a name."""
    while run and not terms(run[0]):
        run = run[1:]
    while run and not terms(run[-1]) and run[-1].lower() not in PARTICLES | {"it"}:
        run = run[:-1]
    if len(run) > LONGEST:
        joints = [[at for at, word in enumerate(run) if word.lower() in kind] for kind in (PREPOSITIONS, ARTICLES)]
        if places := joints[0] or joints[1]:
            at = min(places, key=lambda place: abs(place - len(run) / 2))
            yield from _cut(run[:at])
            yield from _cut(run[at + 1 :])
    elif run:
        yield " ".join(
            [run[0].lower() if run[0].istitle() and not any(map(str.istitle, run[1:2])) else run[0], *run[1:]]
        )


def telling(wanted: Sequence[str], known: Sequence[str], worth: Callable[[str], float], limit: int) -> list[str]:
    """The phrases of `wanted` that say most about all the `known` requests, each with words that the others lack.

    A phrase qualifies if its new words recur, or if it is the gist of a short request. The rest are one request's
    details, which would clutter a description and match nothing again.
    """
    uses = Counter(term for request in known for term in set(terms(request)))
    options: dict[str, dict[str, float]] = {}
    for request in wanted:
        for place, phrase in enumerate(phrases(request)):
            new = {term: uses[term] * value for term in terms(phrase) if (value := worth(term)) > 0}
            gist = place == 0 and len(terms(request)) <= min(SHORT, 3 * len(terms(phrase)))
            recurs = len(terms(phrase)) > 1 and 2 * sum(uses[term] > 1 for term in new) >= len(new)
            if new and (gist or recurs):
                options[phrase] = new
    chosen: list[str] = []
    while options and len(chosen) < limit:
        chosen.append(best := max(options, key=lambda each: sum(options[each].values()) / len(terms(each)) ** 0.5))
        left = {
            phrase: {t: value for t, value in new.items() if t not in terms(best)} for phrase, new in options.items()
        }
        options = {phrase: new for phrase, new in left.items() if 2 * len(new) > len(options[phrase])}
    return chosen


def listed(items: Sequence[str]) -> str:
    quotes = [f'"{item}"' for item in items]
    return " or ".join(filter(None, [", ".join(quotes[:-1]), quotes[-1]]))
