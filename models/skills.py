"""What Thrice records about installed skills. The skills themselves are files."""

import time

from peewee import FloatField, ForeignKeyField, TextField

from .database import Table, json_field, new_id
from .history import Project
from .wording import diff


class SkillEdit(Table):
    """One change to a SKILL.md. Its texts hold numbered placeholders where the file holds secrets."""

    id = TextField(primary_key=True, default=new_id)
    project = ForeignKeyField(Project, null=True, on_delete="CASCADE")
    folder = TextField(index=True)  # where the skill is now
    state = TextField(default="pending")  # pending, applied, discarded or undone
    at = FloatField(default=time.time)
    reason = TextField()
    answers_until = FloatField(default=0.0)  # for an update from runs: the time of the last turn that it saw
    notes = json_field(list)  # what the checks found in the agent's text
    cost = TextField(default="")
    old_name = TextField()
    new_name = TextField()
    before = TextField()
    after = TextField()
    before_digest = TextField()  # of the real file
    after_digest = TextField()

    @property
    def diff(self) -> str:
        return diff(self.before, self.after, f"{self.old_name}/SKILL.md", f"{self.new_name}/SKILL.md")


class SkillMark(Table):
    folder = TextField(primary_key=True)  # where the skill is now
    listed_at = FloatField(default=0.0)  # when it last came back into the agent's listing
    dismissed_until = FloatField(default=0.0)  # the person wants no update from the runs up to this time

    @classmethod
    def put(cls, folder: object, **values: float) -> None:
        cls.insert(folder=str(folder), **values).on_conflict(conflict_target=[cls.folder], update=values).execute()
