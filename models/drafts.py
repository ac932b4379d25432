"""A candidate's draft and every revision of it."""

import time

from peewee import AutoField, FloatField, ForeignKeyField, IntegerField, TextField

from .candidates import Candidate
from .database import Table, json_field, new_id


class Draft(Table):
    id = TextField(primary_key=True, default=new_id)
    candidate = ForeignKeyField(Candidate, on_delete="CASCADE")
    candidate_id: str
    created_at = FloatField(default=time.time)
    name = TextField(default="")  # the skill's name in the latest revision
    installed_path = TextField(default="")  # the skill's folder; empty until accepted
    installed_at = FloatField(null=True)  # the first install

    def latest(self) -> "Revision | None":
        return Revision.select().where(Revision.draft == self.id).order_by(Revision.number.desc()).first()


class Revision(Table):
    id = AutoField()
    draft = ForeignKeyField(Draft, on_delete="CASCADE")
    number = IntegerField()
    at = FloatField(default=time.time)
    text = TextField()  # the whole SKILL.md
    questions = json_field(list)
