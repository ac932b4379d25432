"""Finds the runs among a table of turns, at two scales: one request with its follow-ups, and a whole task."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .embed import Vectors
from .fitted import Weights
from .match import KINDS, SAME, SAME_WHOLE, affinity, gather, profiles, whole_affinity, whole_profiles
from .results import Span
from .turns import Rows, Turns

LEAST_START, KNOWN_START = 0.12, 0.25  # the chance that a first turn needs, and how much more if it is of a known kind
MOST_ATTACH = 0.65
GOES_ON = 0.55  # the chance that a run needs of reaching a turn
STRAY = 1.5  # log-odds below a set's typical member
WHOLE_TURNS, WHOLE_STEPS = 8, 80  # a longer task is too much for one skill
TALLIED = ("start", "attach", "corrects", "complains", "recurs", "writes", "known kind", "variety", "length", "first")


@dataclass(slots=True, eq=False)
class Cluster:
    """Runs that seem to be one procedure. Its arrays are means over the runs."""

    runs: list[Span]
    at: list[float]
    sessions: list[str]  # for each run, the first turn of its session
    profile: NDArray[np.float16]
    meaning: NDArray[np.float16]  # of the prompts, with nothing particular to this project taken out
    tallies: Vectors  # TALLIED, of the first turns


def reach(turns: Turns, head: int, stops: Collection[int] = ()) -> Rows:
    """A request and the follow-ups that finish it."""
    end, chance = head + 1, 1.0
    while end < len(turns.ids) and end not in stops and (chance := chance * turns.attach[end]) > GOES_ON:
        end += 1
    return np.arange(head, end)


def requests(turns: Turns) -> list[Rows]:
    """Every request that may be a run. They can overlap."""
    found = (reach(turns, int(head)) for head in np.flatnonzero(turns.start > 0.03))
    return [run for run in found if _is_real_work(turns, run)]


def request_clusters(turns: Turns, weights: Weights) -> list[Cluster]:
    found = requests(turns)
    if not found:
        return []
    heads, rows = np.array([run[0] for run in found]), profiles(turns, found)
    likely = turns.start[heads] > LEAST_START + KNOWN_START * rows[:, KINDS].sum(1)
    chosen = np.flatnonzero(likely & (turns.attach[heads] < MOST_ATTACH) & (turns.signs["carries a plan"][heads] == 0))
    alike = affinity(rows, turns.session[heads], weights)[np.ix_(chosen, chosen)]
    sets = [chosen[_without_strays(alike, members)] for members in gather(alike, SAME)]
    stops = {int(head) for members in sets if len(members) > 2 for head in heads[members]}
    return [
        _cluster(turns, [reach(turns, int(head), stops) for head in heads[members]], rows[members], "request")
        for members in sets
    ]


def task_clusters(turns: Turns) -> list[Cluster]:
    """Of the short tasks that took several prompts, and that neither a skill nor an earlier chat began."""
    found = [
        task
        for task in turns.tasks()
        if 1 < len(task) <= WHOLE_TURNS
        and turns.signs["steps"][task].sum() <= WHOLE_STEPS
        and not (turns.skills[task[0]] or turns.signs["carries a plan"][task[0]])
        and _is_real_work(turns, task)
    ]
    if not found:
        return []
    rows = whole_profiles(turns, found)
    sets = gather(whole_affinity(rows), SAME_WHOLE)
    return [_cluster(turns, [found[each] for each in members], rows[members], "task") for members in sets]


def merged(clusters: Sequence[Cluster]) -> Cluster:
    if len(clusters) == 1:
        return clusters[0]
    sizes = [len(each.runs) for each in clusters]
    return Cluster(
        [run for each in clusters for run in each.runs],
        [at for each in clusters for at in each.at],
        [session for each in clusters for session in each.sessions],
        np.average([each.profile for each in clusters], 0, sizes).astype(np.float16),
        np.average([each.meaning for each in clusters], 0, sizes).astype(np.float16),
        np.average([each.tallies for each in clusters], 0, sizes).astype(np.float32),
    )


def _is_real_work(turns: Turns, run: Rows) -> bool:
    return bool(turns.signs["work"][run].sum() >= 2 or turns.signs["result"][run].any())


def _without_strays(alike: Vectors, members: list[int]) -> Rows:
    if len(members) <= 3:
        return np.array(members)
    inside = alike[np.ix_(members, members)].clip(max=4)
    fit = (inside.sum(1) - inside.diagonal()) / (len(members) - 1)
    return np.array(members)[fit >= min(np.median(fit) - STRAY, 0)]


def _cluster(turns: Turns, runs: Sequence[Rows], rows: Vectors, scale: Literal["task", "request"]) -> Cluster:
    heads = [run[0] for run in runs]
    signs = {**turns.signs, "start": turns.start, "attach": turns.attach}
    return Cluster(
        [Span(tuple(turns.ids[row] for row in run), scale, turns.skills[run[0]]) for run in runs],
        turns.at[heads].tolist(),
        [turns.ids[row] for row in np.searchsorted(turns.session, turns.session[heads])],
        rows.mean(0).astype(np.float16),
        turns.meanings[heads, 1].mean(0).astype(np.float16),
        np.array([signs[name][heads] for name in TALLIED], np.float32).mean(1),
    )
