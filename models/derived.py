"""What a fold computes besides candidates. All of it can be thrown away."""

from peewee import BlobField, CompositeKey, ForeignKeyField, TextField

from .database import Table, json_field
from .history import Project, Session


class Task(Table):
    project = ForeignKeyField(Project, on_delete="CASCADE")
    turns = json_field(list)  # turn uuids, in order; they can come from more than one session


class Embedding(Table):
    model = TextField()
    digest = BlobField()  # of the text
    vector = BlobField()
    session = ForeignKeyField(Session, on_delete="CASCADE")  # the first that needed it, so that forgetting removes it

    class Meta:
        primary_key = CompositeKey("model", "digest")
