"""What a description says: its sentences, what it claims, and what it rules out or hands to another skill."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

LISTED = 1536  # Claude Code cuts a description here
MAX_REQUEST = 2000  # characters of a request that are read
COMMON = frozenset(
    """a about above after again against all also am an and any anything are as ask asked asking asks at be because
    been before being below between both but by can cannot could did do does doing don't down during e.g each either
    else etc even ever every few for from further get gets give go going got had has have having he help her here him
    his how however i i'd i'll i'm i've if in instead into is it it's its itself just know let let's like ll make many
    may me mention mentions might more most much must my need needs no nor not now of off ok okay on once one only onto
    or other our ours out over own per please re really s same say says shall she should skill skills so some someone
    something still such sure t than thank thanks that that's the their them then there these they thing things this
    those though through to too under until up upon us use used user users uses using ve very via want wants was way we
    well were what what's when whenever where whether which while who why will with within without would yes yet you
    your""".split()  # noqa: SIM905
)
UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"  # Chinese and Japanese: each character counts as a word
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+(?:'[a-z]+)?")
SENTENCE_END = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?:(?<=[.!?])|(?<=[.!?][\"”)]))\s+(?=[^\sa-z])|(?<=[。！？])\s*|\n\s*\n"
)
DENIAL = re.compile(
    r"(?:^|(?<=[,(—–-] )|(?<=\()|(?<=\bbut )|(?<=\bis ))not (?:for|when|to be used)\b"
    r"|\b(?:do not|don['’]t|never|should not) (?:be )?(?:use|invoke|trigger|activate|load|apply)\w*(?: this skill| it)?"
    r"|^(?:it |this skill )?(?:does not|doesn['’]t)\b|^skip (?:this skill |it )?(?:for|when|if)\b",
    re.IGNORECASE,
)
WHEN = re.compile(
    r"\b(?:when(?:ever)?|triggers?|if (?:the user|you|someone|asked)|use (?:it |this |this skill )?"
    r"(?:for|to|after|before|during|while|on|at|in))\b",
    re.IGNORECASE,
)
REFERRAL = re.compile(
    r"\b(?:use|see|prefer|try|go to|defer to|distinct from|unlike)\s+(?:the\s+)?[`/]*(?:[\w-]+:)?(?P<name>[\w-]+)`?"
    r"(?P<after>\s+(?:skill|instead)\b|\s*(?:[.,)]|$))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    """All that an agent knows of a skill when it chooses."""

    name: str
    description: str
    when_to_use: str = ""

    @property
    def listed(self) -> str:
        return f"{self.description}\n\n{self.when_to_use}".strip()[:LISTED]


@dataclass(frozen=True)
class Handoff:
    topic: str
    target: str = ""  # the skill that should have it; empty if the description only rules it out


@dataclass(frozen=True)
class Meaning:
    claims: tuple[str, ...]
    handoffs: tuple[Handoff, ...]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    import snowballstemmer  # it loads every language, which a page has no use for

    return snowballstemmer.stemmer("english").stemWord(word)  # a stemmer has state, so threads cannot share one


def words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).lower().replace("’", "'"))


@lru_cache(maxsize=20_000)
def terms(text: str) -> tuple[str, ...]:
    """The stems of the words that carry meaning, in order."""
    return tuple(stem(word) for word in words(text) if word not in COMMON and not word.isdigit())


def sentences(description: str) -> list[str]:
    return [" ".join(part.split()) for part in SENTENCE_END.split(description) if part.strip()]


def meaning(description: str, others: Collection[str]) -> Meaning:
    """Sort a description's clauses. `others` are the names that it can hand requests to."""
    claims: list[str] = []
    handoffs: list[Handoff] = []
    for sentence in sentences(description):
        kept, denied = [], False
        for clause in re.split(r";\s+", sentence):
            denial, referral = DENIAL.search(clause), _referral(clause, others)
            if not (denial or referral or denied):
                kept.append(clause)
                continue
            start = denial.start() if denial and not (referral and referral.start() < denial.start()) else 0
            kept.append(clause[:start])
            topic = (clause[start : referral.start()] + clause[referral.end() :]) if referral else clause[start:]
            topic = DENIAL.sub("", topic).strip(" ,.:—–-()")
            target = referral["name"] if referral else ""
            if terms(topic):
                handoffs.append(Handoff(topic, target))
            elif target and handoffs and not handoffs[-1].target:  # "Not for X; use Y."
                handoffs[-1] = Handoff(handoffs[-1].topic, target)
            denied = bool(denial) and ":" in topic  # a list of exclusions follows
        if terms(claim := "; ".join(filter(None, kept))):
            claims.append(claim)
    return Meaning(tuple(claims), tuple(handoffs))


def names_a_skill(sentence: str, others: Collection[str]) -> bool:
    compound = any("-" in word and word in others for word in re.findall(r"[\w-]+", sentence))
    return compound or bool(_referral(sentence, others))


def _referral(clause: str, others: Collection[str]) -> re.Match[str] | None:
    """Where a clause names another skill. A plain word counts only where it cannot be part of a longer phrase."""
    for match in REFERRAL.finditer(clause):
        name, after = match["name"], (match["after"] or "").strip().lower()
        known, compound = name in others, "-" in name.strip("-")
        contrast = match[0].lower().startswith("distinct")
        if (known and (compound or match["after"] is not None)) or (
            compound and (after in ("skill", "instead") or contrast)
        ):
            return match
    return None
