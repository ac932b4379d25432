"""Find the tasks and repeated procedures of one project."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from ...models.records import Transcript
from .embed import Vectors
from .features import ACTIONS, ASK, COMMANDS, NOTES, REPLY, texts, turn_views, unit
from .prompts import is_confirmation
from .results import Detection, Group, Span
from .signs import skill_used, work

__all__ = ["Detector", "texts"]


class Detector:
    def __init__(self) -> None:
        self._sessions: dict[str, tuple[float, list[str], list[Span]]] = {}
        self._vectors: dict[str, Vectors] = {}

    def update(
        self,
        changed: Iterable[tuple[Transcript, Mapping[str, Vectors]]],
        removed: Collection[str] = (),
        verdicts: Mapping[str, bool] = {},
    ) -> Detection:
        from scipy.cluster.hierarchy import fcluster, linkage

        for name in removed:
            self._sessions.pop(name, None)
        for session, embedded in changed:
            requests = []
            for turn in session.turns:
                views = turn_views(turn, embedded)[[ASK, REPLY, NOTES, ACTIONS, COMMANDS]]
                self._vectors[turn.id] = unit(views.ravel())
                if requests and is_confirmation(turn.prompt):
                    requests[-1].append(turn)
                else:
                    requests.append([turn])
            spans = [
                Span(tuple(turn.id for turn in turns), "request", skill_used(turns[0]))
                for turns in requests
                if sum(len(work(turn)) for turn in turns) >= 2
            ]
            self._sessions[session.id] = (
                session.turns[0].at if session.turns else 0,
                [t.id for t in session.turns],
                spans,
            )
        sessions = sorted(self._sessions.values(), key=lambda each: each[:2])
        spans = [span for _, _, found in sessions for span in found]
        groups = []
        if spans:
            vectors = np.array([self._vectors[span.turns[0]] for span in spans])
            labels = fcluster(linkage(vectors, "average", "cosine"), 0.45, "distance") if len(spans) > 1 else np.ones(1)
            for label in np.unique(labels):
                rows = np.flatnonzero(labels == label)
                groups.append(Group([spans[row] for row in rows], True, 0.5, unit(vectors[rows, :384].sum(0))))
        return Detection([tuple(ids) for _, ids, _ in sessions if ids], groups)

    def similarity(self, a: Sequence[str], b: Sequence[str]) -> float:
        sides = [[self._vectors[turn] for turn in side if turn in self._vectors] for side in (a, b)]
        return float(unit(np.sum(sides[0], 0)) @ unit(np.sum(sides[1], 0))) if all(sides) else 0.0
