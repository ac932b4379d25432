"""A title for a procedure, without a language model: the phrase that best stands for what its runs asked for."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ...models.records import Exchange
from ..fold.prompts import is_confirmation, own_words

LONGEST = 72  # columns; a Chinese or Japanese character takes two
MOST_SENTENCES = 6  # of one prompt
MOST_PROMPTS = 3  # of one run

WIDE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WIDE_CHARACTER = re.compile(f"[{WIDE}]")
TOKEN = re.compile(rf"(?=([{WIDE}]{{2}}))|([^\W\d_{WIDE}]{{2,}})")
SENTENCE_END = re.compile(r"(?<=[^\s\d][.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=\d\d[.!?])\s+|(?<=[。！？])|\.{2,}\s*")
CLAUSE_END = re.compile(r"[,;:]\s+|[，；：、]|\s[-–—]+>?\s")
LEAD_IN = re.compile(
    r"^(?:[\s,.:;!#>*•，、。-]+|\d{1,2}[.)]\s"
    r"|(?:ok(?:ay)?|yes|yeah|yep|sure|great|good(?=[,.!])|nice(?=[,.!])|cool|perfect|thanks|alright|hey|hi|so|and|also"
    r"|but|now|then|next(?=,)|first(?=,)|just|please|pls|let'?s|let us|go ahead(?: and)?|time to|help me(?: to)?|plan:"
    r"|(?:can|could|would|will) (?:you|we|u)|(?:i|we)(?:'d like| would like| want| need)(?: you)? to|i wanna"
    r"|(?:i think )?(?:we|you) should)(?![\w'-])"
    r"|[请請](?!求)|[帮幫](?:我|忙)|麻[烦煩]你?|好的|然[后後]|[现現]在|先(?=[帮幫])|では|じゃあ|それでは|次に)+",
    re.IGNORECASE,
)
LEAD_OUT = re.compile(
    r"(?:[\s,.:;!\\，。！：、]|\b(?:please|pls|thanks|for me|now)\b|ください|下さい|(?:を?お願い)(?:します)?|[吧啊]|[谢謝]{2})+$",
    re.IGNORECASE,
)
URL = re.compile(r"https?://(?:www\.)?([^\s/]+)\S*")
PATH = re.compile(r"(?<![\w/])[@~.]*/?(?:[\w.@-]+/){2,}([\w.@-]+)/?|@(?:[\w.-]+/)+([\w.-]+)", re.ASCII)
VERSION = re.compile(r" ?(?<![\w.-])v?\d+(?:\.\d+)+(?:-[\w.]+)?", re.ASCII)
NUMBER = re.compile(r"(?<![\w.])\d+(?![\w.])", re.ASCII)
COMMON = re.compile(
    "an|the|to|of|in|on|at|for|with|from|by|as|and|or|but|if|so|is|are|was|be|been|it|its|this|that|these|those|there"
    "|here|we|our|you|your|me|my|us|do|does|did|can|could|should|would|will|have|has|had|not|no|any|all|some|also|then"
    "|now|just|please|let|lets|ok|okay|yes|again|too|what|how|why|when|which|them|they|up|out|about|one|ve|ll|re|don"
)


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    words: frozenset[str]
    prior: float  # how likely its place in the run is to hold the request


def keywords(text: str) -> frozenset[str]:
    """The starts of the words that carry meaning, and each pair of Chinese, Japanese or Korean characters."""
    found = TOKEN.findall(text.lower())
    return frozenset(pair or word.removesuffix("s")[:5] for pair, word in found if pair or not COMMON.fullmatch(word))


def _width(text: str) -> int:
    return len(text) + len(WIDE_CHARACTER.findall(text))


def shorten(text: str) -> str:
    if _width(text) <= LONGEST:
        return text
    text = text[: LONGEST - 1]
    while _width(text) >= LONGEST:
        text = text[:-1]
    whole = text.rpartition(" ")[0]
    return (whole if len(whole) > len(text) * 0.7 else text).rstrip(" ,;:，、") + "…"


def _trimmed(text: str) -> str:
    return LEAD_OUT.sub("", LEAD_IN.sub("", text.replace("’", "'"))[: 4 * LONGEST])


def _sentences(prompt: str) -> list[str]:
    lines = (own_words(line) for line in re.split(r"\n\s*\n|\n(?=#)", prompt[:2000])) if "```" not in prompt else ()
    text = own_words(prompt)
    paragraphs = [line for line in lines if line and line in text] or [text]
    plain = (PATH.sub(r"\1\2", URL.sub(r"\1", each)).replace("**", "").replace("`", "") for each in paragraphs)
    return [sentence for each in plain for sentence in SENTENCE_END.split(each) if sentence][:MOST_SENTENCES]


def _phrases(turns: list[Exchange]) -> Iterator[Phrase]:
    """Each sentence of a run's first requests, and each of their clauses."""
    requests = [turn.prompt for turn in turns[: 2 * MOST_PROMPTS] if not is_confirmation(turn.prompt)]
    for number, prompt in enumerate(requests[:MOST_PROMPTS]):
        place = 0
        for sentence in _sentences(prompt):
            parts = [sentence, *clauses] if len(clauses := CLAUSE_END.split(sentence)) > 1 else [sentence]
            for part in parts:
                text = _trimmed(part)
                if (words := keywords(text)) and not is_confirmation(text):
                    if text.endswith("?") and re.search(r"(?i)\b(?:can|could|would|will) (?:you|we|u)\b", part):
                        text = _trimmed(text.rstrip("?"))
                    yield Phrase(text, words, 0.7**number * 0.93**place * (1 if part is sentence else 0.85))
            place += bool(keywords(_trimmed(sentence)))


def _general(text: str, runs: list[list[Phrase]]) -> str:
    """Without the versions and numbers that belong to only some of the runs."""

    def usual(match: re.Match[str]) -> bool:
        return 2 * sum(any(match[0].strip() in phrase.text for phrase in run) for run in runs) > len(runs)

    text = VERSION.sub(lambda match: match[0] if usual(match) else "", text)
    return NUMBER.sub(lambda match: match[0] if usual(match) else "N", text).strip()


def _best(runs: list[list[Phrase]], done: frozenset[str]) -> Phrase:
    """The phrase with most of the words that the other runs use too, and fewest of its own."""
    counts = Counter(word for run in runs for word in {word for phrase in run for word in phrase.words})
    others = max(1, len(runs) - 1)

    def merit(phrase: Phrase) -> float:
        shared = sum((counts[word] - 1) / others + 0.15 * (word in done) for word in phrase.words)
        size = len(phrase.words) / (2 if WIDE_CHARACTER.search(phrase.text) else 1)
        full = min(size, 3) / 3  # a word or two say little, unless they are what every run said
        fits = 1 if _width(phrase.text) <= LONGEST else 0.8
        return (shared / (len(phrase.words) + 3) ** 0.8 + 0.1 * full) * phrase.prior * fits

    return max((phrase for run in reversed(runs) for phrase in run), key=merit)


def _from_work(runs: list[list[Exchange]], actions: list[str]) -> str:
    """For runs that only said "yes" or pasted something."""
    if actions:
        return shorten(", ".join(actions[-4:]))
    replies = (_trimmed(sentence) for turn in runs[-1] for sentence in _sentences(turn.reply))
    return shorten(next((text for text in replies if len(keywords(text)) > 1), "Untitled procedure"))


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if re.match(r"[^\W\d_]+(?:[ ,']|$)", text) and text.split()[0].islower() else text


def title(runs: list[list[Exchange]], actions: list[str]) -> str:
    """Runs come oldest first; `actions` are their shared steps."""
    command, times = Counter(turns[0].command for turns in runs).most_common(1)[0]
    if command and 2 * times > len(runs):
        return shorten(f"/{command}")
    asked = [phrases for turns in runs if (phrases := list(_phrases(turns)))]
    if not asked:
        return _from_work(runs, actions)
    return _capitalised(shorten(_general(_best(asked, keywords(" ".join(actions))).text, asked)))


def description_title(text: str) -> str:
    """The first sentence of a dictated procedure."""
    sentences = (_trimmed(sentence) for line in text.splitlines()[:20] for sentence in _sentences(line))
    return _capitalised(shorten(next(filter(None, sentences), " ".join(text.split()))))
