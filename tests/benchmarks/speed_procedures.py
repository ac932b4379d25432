"""A history with as many different procedures as are wanted.

Thrice lists what is repeated, so the corpus gives a few hundred candidates however often it is copied. Here each
procedure is a real prompt's opening, random words of the corpus, and as many of its steps as a real request has.
"""

import random
import re
from datetime import UTC, datetime, timedelta
from itertools import count

RUNS = 3  # of each procedure
REQUESTS = 5  # in a session, as in the corpus
ABREAST = 15  # procedures that are being repeated in the same days


def made_up(corpus):
    """Sessions of one project, in the corpus's format, without end."""
    rng, clock = random.Random(0), datetime(2025, 1, 1, tzinfo=UTC)
    turns = [turn for session in corpus for turn in session["turns"] if len(turn["tools"]) > 1]
    openings = [s["turns"][run["first"]]["prompt"].split()[:4] for s in corpus for run in s["runs"]]
    openings = [words for words in openings if words[0].isalpha()]
    words = sorted({word for turn in turns for word in re.findall(r"\b[a-z]{4,12}\b", turn["reply"])})
    steps = [tool for turn in turns for tool in turn["tools"]]
    numbers = count()

    def procedure():
        subject = rng.sample(words, 10)
        reply = " ".join([*subject, *rng.sample(words, 25)])
        tools = rng.choices(steps, k=len(rng.choice(turns)["tools"]))
        return {"prompt": " ".join([*rng.choice(openings), *subject]), "reply": reply, "tools": tools}

    while True:
        current = [procedure() for _ in range(ABREAST)]
        for _ in range(RUNS):
            rng.shuffle(current)
            for start in range(0, ABREAST, REQUESTS):
                clock += timedelta(hours=12)
                runs = [
                    turn | {"prompt": f"{turn['prompt']} {rng.choice(words)}", "at": str(clock + timedelta(hours=hour))}
                    for hour, turn in enumerate(current[start : start + REQUESTS])
                ]
                yield {"id": f"made-up-{next(numbers)}", "project": "everything", "turns": runs}
