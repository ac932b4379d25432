"""Pending and finished work. Huey loses a job when it is killed, so the truth is this row."""

import time

from peewee import AutoField, BooleanField, FloatField, ForeignKeyField, IntegerField, TextField

from .database import Table, json_field
from .history import Project


class Job(Table):
    id = AutoField()  # never reused: the migration says AUTOINCREMENT
    kind = TextField()
    subject = TextField()  # what it works on, such as a draft's id; one job at a time for each kind and subject
    project = ForeignKeyField(Project, null=True, on_delete="CASCADE")
    args = json_field(dict)
    state = TextField(default="pending", index=True)  # pending, running, done, failed or cancelled
    stop = BooleanField(default=False)  # the person pressed Cancel
    child = json_field(dict)  # the process group that it started, to end if the job's own process is killed
    message = TextField(default="")  # progress, or why it failed
    done = IntegerField(default=0)
    total = IntegerField(default=0)
    log = TextField(default="")
    result = json_field(dict)
    created_at = FloatField(default=time.time)
    finished_at = FloatField(null=True)

    class Meta:
        indexes = ((("kind", "subject"), False),)

    @property
    def active(self) -> bool:
        return self.state in ("pending", "running")
