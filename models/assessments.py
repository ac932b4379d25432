"""Every assessment of a skill, so that the next can say what changed."""

import time

from peewee import AutoField, FloatField, ForeignKeyField, TextField

from .candidates import Candidate
from .database import Table, json_field
from .history import Project


class Assessment(Table):
    id = AutoField()
    subject = TextField(index=True)  # a draft's id, a skill's folder, or its address on GitHub
    name = TextField()
    folder = TextField(default="")  # as it was named, links and all; empty for a draft or a remote skill
    project = ForeignKeyField(Project, null=True, on_delete="CASCADE")
    candidate = ForeignKeyField(Candidate, null=True, on_delete="CASCADE")  # a draft's
    at = FloatField(default=time.time)
    figures = json_field(dict)  # counts and digests; no request's text
    report = json_field(dict)  # scrubbed; emptied when a newer one replaces it
