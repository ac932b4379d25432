"""Writes a detection to the database, changing only the rows that differ."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from peewee import chunked

from ...models.candidates import Alias, Candidate, Pin, Run
from ...models.database import BATCH, Table, db
from ...models.derived import Task
from ...models.drafts import Draft
from ...models.history import Project, Session, Tombstone, Turn
from ..review.describe import refresh
from .reconcile import Anchor, Placement, Similarity, Turns, reconcile
from .results import Detection, Span


def _delete(table: type[Table], ids: Any) -> None:
    for batch in chunked(ids, BATCH):
        table.delete().where(table.id.in_(batch)).execute()


def _present(turns: Turns, at: Mapping[str, float]) -> Turns:
    """Without the turns that were forgotten or rewound since they were read."""
    return tuple(turn for turn in turns if turn in at)


def _save_tasks(project: Project, tasks: list[Turns], at: Mapping[str, float]) -> None:
    rows = db.execute(Task.select(Task.id, Task.turns).where(Task.project == project.id))
    old = {tuple(json.loads(turns)): key for key, turns in rows}
    new = [turns for task in tasks if (turns := _present(task, at)) and old.pop(turns, None) is None]
    _delete(Task, old.values())
    for batch in chunked(new, BATCH // 2):
        Task.insert_many([{"project": project.id, "turns": turns} for turns in batch]).execute()


def _stored_runs(project: Project) -> dict[str, dict[Span, int]]:
    query = Run.select(Run.id, Run.candidate, Run.turns, Run.scale, Run.covered_by).join(Candidate)
    runs: dict[str, dict[Span, int]] = defaultdict(dict)
    for key, candidate, turns, scale, covered_by in db.execute(query.where(Candidate.project == project.id)):
        runs[candidate][Span(tuple(json.loads(turns)), scale, covered_by)] = key
    return runs


def _anchors(project: Project, runs: Mapping[str, Mapping[Span, int]]) -> tuple[list[Anchor], set[str]]:
    """The pins, and the candidates that a person has touched. One of those without pins keeps the runs it has."""
    anchors = []
    for pin in Pin.select().join(Candidate).where(Candidate.project == project.id).order_by(Pin.id):
        run = next((span for span in runs.get(pin.candidate_id, ()) if span.turns[0] == pin.turns[0]), None)
        span = replace(run or Span((), "manual" if pin.exact else "request"), turns=tuple(pin.turns))
        anchors.append(Anchor(pin.candidate_id, span, pin.exact))
    marked = (Candidate.status != "open") | (Candidate.origin != "detected") | (Candidate.name != "")
    marked |= Candidate.id.in_(Draft.select(Draft.candidate))
    decided = {
        key for (key,) in db.execute(Candidate.select(Candidate.id).where(marked & (Candidate.project == project)))
    }
    pinned = {anchor.candidate for anchor in anchors}
    anchors += [Anchor(key, span) for key in sorted(decided - pinned) for span in runs.get(key, ())]
    return anchors, decided | pinned


def _detected(placement: Placement) -> dict[str, Any]:
    """The columns that come from the detector."""
    if not placement.groups:
        return {}
    main = max(placement.groups, key=lambda group: len(group.runs))
    offer = any(group.offer for group in placement.groups)
    return {"offer": offer, "confidence": round(float(main.confidence), 2), "vector": main.vector.tobytes()}


def _save_runs(key: str, wanted: list[Span], old: Mapping[Span, int], at: Mapping[str, float]) -> bool:
    gone = old.keys() - wanted
    _delete(Run, [old[span] for span in gone])
    new = [
        (key, json.dumps(s.turns), s.scale, s.covered_by, at[s.turns[0]]) for s in dict.fromkeys(wanted) if s not in old
    ]
    insert = "INSERT INTO run (candidate_id, turns, scale, covered_by, started_at) VALUES (?, ?, ?, ?, ?)"
    db.cursor().executemany(insert, new)
    return bool(gone or new)


def save(project: Project, detection: Detection, similarity: Similarity, everything: bool = False) -> None:
    """One transaction, so a decision made meanwhile is respected. `everything` describes unchanged candidates too."""
    with db.atomic():
        stored = Turn.select(Turn.uuid, Turn.at, Session.version).join(Session).where(Session.project == project.id)
        turns = db.execute(stored).fetchall()
        at = {uuid: when for uuid, when, _ in turns}
        edited = {uuid for uuid, _, version in turns if everything or version > project.folded}
        _save_tasks(project, detection.tasks, at)

        runs = _stored_runs(project)
        anchors, decided = _anchors(project, runs)
        anchors = [replace(a, span=replace(a.span, turns=t)) for a in anchors if (t := _present(a.span.turns, at))]
        for group in (groups := [replace(group) for group in detection.groups]):
            group.runs = [
                s if t == s.turns else replace(s, turns=t) for s in group.runs if (t := _present(s.turns, at))
            ]
        known = Candidate.select(Candidate.id, Candidate.offer, Candidate.confidence).where(
            Candidate.project == project
        )
        marks = {key: (bool(offer), confidence) for key, offer, confidence in db.execute(known)}
        previous = {key: list(runs[key]) for key in marks if key not in decided}
        placements, heirs = reconcile(groups, anchors, previous, at, similarity)

        expired = {row.key for row in Tombstone.select().where(Tombstone.kind == "expired")}
        placements = [p for p in placements if p.id in decided or any(s.turns[0] not in expired for s in p.runs)]
        placements += [Placement(key) for key in decided - {placement.id for placement in placements}]
        stale = []
        for placement in placements:
            columns, is_new = _detected(placement), placement.id is None
            key = placement.id = placement.id or Candidate.create(project=project, **columns).id
            if _save_runs(key, placement.runs, runs[key], at) or any(
                t in edited for s in placement.runs for t in s.turns
            ):
                stale.append(key)
            if (
                columns
                and not is_new
                and (stale[-1:] == [key] or marks[key] != (columns["offer"], columns["confidence"]))
            ):
                Candidate.update(**columns).where(Candidate.id == key).execute()
        kept = {placement.id for placement in placements}
        for key, heir in heirs.items():
            if heir.id in kept:
                Alias.update(candidate=heir.id).where(Alias.candidate == key).execute()
                Alias.replace(id=key, candidate=heir.id).execute()
        _delete(Candidate, marks.keys() - kept)
        refresh(stale)
