"""Stores a transcript's turns exactly once, however often and in whatever order its copies are read."""

from dataclasses import dataclass

from peewee import chunked

from ...models.database import BATCH, db
from ...models.history import Project, Session, SkillUse, Source, Tombstone, Turn, packed, touch
from ...models.records import Exchange, Transcript


@dataclass
class Stored:
    new: int = 0
    changed: bool = False
    shared: bool = False  # some of its turns belong to another session


def _tombstones(kind: str, keys: list[str]) -> set[str]:
    batches = (Tombstone.select().where((Tombstone.kind == kind) & Tombstone.key.in_(b)) for b in chunked(keys, BATCH))
    return {row.key for batch in batches for row in batch}


def bury(kind: str, keys: list[str]) -> None:
    for batch in chunked(keys, BATCH):
        Tombstone.insert_many([{"kind": kind, "key": key} for key in batch]).on_conflict_ignore().execute()


def _rows(ids: list[str]) -> dict[str, Turn]:
    batches = (Turn.select(Turn, Session).join(Session).where(Turn.uuid.in_(batch)) for batch in chunked(ids, BATCH))
    return {row.uuid: row for batch in batches for row in batch}


def keep_out(transcript: Transcript) -> None:
    """Make sure that no copy brings in the turns of an opted-out session. What was stored before stays."""
    ids = [turn.id for turn in transcript.turns] + transcript.retracted
    with db.atomic():
        known = _rows(ids)
        bury("turn", [each for each in ids if each not in known])


def changed(session_id: str) -> None:
    """Record that a session's turns changed. A session with none left is removed."""
    if session := Session.get_or_none(Session.id == session_id):
        version = touch(session.project_id)
        if Turn.select().where(Turn.session == session_id).exists():
            Session.update(version=version).where(Session.id == session_id).execute()
        else:
            session.delete_instance()


def write_turn(row: Turn, turn: Exchange) -> None:
    """Save a turn's content, with its search entry and skill uses."""
    if row.id:
        db.execute_sql("DELETE FROM turn_search WHERE rowid = ?", (row.id,))
        SkillUse.delete().where(SkillUse.turn == row.id).execute()
    row.uuid, row.at, row.prompt, row.reply = turn.id, turn.at, turn.prompt, turn.reply
    row.command, row.interrupted = turn.command, turn.interrupted
    row.steps, row.asides = [packed(step) for step in turn.steps], [packed(aside) for aside in turn.asides]
    row.save()
    said = "\n".join([turn.prompt, *(aside.text for aside in turn.asides)])
    work = "\n".join(dict.fromkeys(step.target or step.tool for step in turn.steps))
    entry = (row.id, said, turn.reply, work)
    db.execute_sql("INSERT INTO turn_search (rowid, prompt, reply, work) VALUES (?, ?, ?, ?)", entry)
    chosen = {step.target for step in turn.steps if step.tool == "Skill" and not (step.failed or step.rejected)}
    for name in sorted((chosen | {turn.command}) - {""}):
        SkillUse.create(turn=row.id, name=name, typed=name == turn.command)


def _adds_to(turn: Exchange, old: Exchange, own: bool) -> bool:
    """Whether this reading should replace the stored one. A copy that lost its subagent files must not."""
    if own:
        return turn != old and len(turn.steps) >= len(old.steps)
    return (len(turn.steps), bool(turn.reply)) > (len(old.steps), bool(old.reply))


def _retract(transcript: Transcript) -> bool:
    own = [row.id for row in _rows(transcript.retracted).values() if row.session_id == transcript.id]
    for batch in chunked(own, BATCH):
        Turn.delete().where(Turn.id.in_(batch)).execute()
    if own:  # a fork may still hold these turns, so it is read again
        Source.delete().where(Source.shared).execute()
    return bool(own)


def store(transcript: Transcript, project: Project) -> Stored:
    """Upsert a scrubbed transcript. A turn that two sessions share belongs to the one that started first."""
    result, touched = Stored(), set()
    with db.atomic():
        buried = _tombstones("turn", [turn.id for turn in transcript.turns])
        turns = list({turn.id: turn for turn in transcript.turns if turn.id not in buried}.values())
        if _retract(transcript):
            touched.add(transcript.id)
        rows, follows = _rows([turn.id for turn in turns]), ""
        session = Session.get_or_none(Session.id == transcript.id)
        for position, turn in enumerate(turns):
            row = rows.get(turn.id)
            own = row is None or row.session_id == transcript.id or turns[0].at < row.session.started_at
            if own and session is None:
                session = Session.create(
                    id=transcript.id,
                    project=project,
                    agent=transcript.agent,
                    cwd=transcript.cwd,
                    started_at=turns[0].at,
                    cleared=transcript.cleared,
                    follows=follows,
                    version=0,
                )
            if not own:
                result.shared, follows = True, turn.id
            if row is None:
                write_turn(Turn(session=transcript.id, position=position), turn)
                result.new += 1
                touched.add(transcript.id)
                continue
            if own and (row.session_id, row.position) != (transcript.id, position):
                touched |= {row.session_id, transcript.id}
                Turn.update(session=transcript.id, position=position).where(Turn.id == row.id).execute()
            if _adds_to(turn, row.exchange(), own):
                write_turn(row, turn)
                touched.add(row.session_id)
        for session_id in touched:
            changed(session_id)
    result.changed = bool(touched)
    return result
