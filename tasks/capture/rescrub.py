"""Scrubs stored text again when the rules, or the user's own patterns, have changed."""

from peewee import chunked

from ...models import backups
from ...models.candidates import Candidate
from ...models.database import db
from ...models.derived import Embedding
from ...models.history import Project, State, Turn
from ..jobs import Progress
from . import readers
from .scrub import fingerprint, scrub
from .store import changed, write_turn

TURNS_AT_ONCE = 200
TYPED = {"candidate": ("name", "description"), "revision": ("text",)}  # by table, the columns that are not turns


def _rescrub_turns(ids: list[int]) -> None:
    for row in list(Turn.select().where(Turn.id.in_(ids))):
        if (clean := readers.scrubbed_turn(row.exchange())) != row.exchange():
            write_turn(row, clean)
            Embedding.delete().where(Embedding.session == row.session_id).execute()
            changed(row.session_id)
            backups.want_purge()


def _rescrub_column(table: str, column: str) -> None:
    for key, text in db.execute_sql(f"SELECT rowid, {column} FROM {table} WHERE {column} != ''").fetchall():
        if (clean := scrub(text)) != text:
            db.execute_sql(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (clean, key))
            backups.want_purge()


def rescrub(progress: Progress) -> None:
    if State.read("rules") == (rules := fingerprint()):
        return
    from ..fold.notices import announce
    from .optout import drop_quotes

    ids = [key for (key,) in db.execute(Turn.select(Turn.id))]
    for number, batch in enumerate(chunked(ids, TURNS_AT_ONCE)):
        progress("Applying the new scrubbing rules", number * TURNS_AT_ONCE, len(ids))
        with db.atomic():
            _rescrub_turns(batch)
    with db.atomic():
        for table, columns in TYPED.items():
            for column in columns:
                _rescrub_column(table, column)
        for project in list(Project.select()) if State.read("purge") else ():
            drop_quotes(project.id, [each.id for each in Candidate.select(Candidate.id).filter(project=project)])
            announce(project)
        State.write("rules", rules)
