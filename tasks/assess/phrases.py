"""Short phrases in people's own words, for a description to quote."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from .header import terms

LONGEST = 5  # words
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


def telling(
    wanted: Sequence[str], also: Sequence[str], unwanted: Counter[str], rarity: Callable[[str], float], limit: int
) -> list[str]:
    """Phrases from `wanted` whose words those requests use, or `also` those, and `unwanted` ones do not.

    Each adds words that the ones before it lack, and a request that has had its phrase counts for less.
    """
    shares = dict.fromkeys(also, 0.5) | dict.fromkeys(wanted, 1.0)
    options = list(dict.fromkeys(phrase for request in wanted for phrase in phrases(request)))
    chosen, said = [], set()
    while options and len(chosen) < limit:
        uses: dict[str, float] = {}
        for request, share in shares.items():
            for term in set(terms(request)) - said:
                uses[term] = uses.get(term, 0) + share
        worth = {
            phrase: sum(uses.get(term, 0) * rarity(term) / (1 + unwanted[term]) for term in sorted(set(terms(phrase))))
            / len(terms(phrase)) ** 0.5
            for phrase in options
        }
        best = max(options, key=worth.__getitem__)
        if worth[best] < 0.4:
            break
        chosen.append(best)
        said.update(terms(best))
        shares |= {request: share / 2 for request, share in shares.items() if best in phrases(request)}
    return chosen


def listed(items: Sequence[str]) -> str:
    quotes = [f'"{item}"' for item in items]
    return " or ".join(filter(None, [", ".join(quotes[:-1]), quotes[-1]]))
