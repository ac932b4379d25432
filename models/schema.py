"""Brings a database file up to this version's schema."""

import importlib
import pkgutil
import sqlite3
from contextlib import closing
from pathlib import Path

from peewee import sort_models

from .database import Table
from .disk import locked

SEARCH = """
CREATE VIRTUAL TABLE turn_search USING fts5(prompt, reply, work, tokenize='trigram');
CREATE TRIGGER turn_unindex AFTER DELETE ON turn BEGIN DELETE FROM turn_search WHERE rowid = old.id; END;
"""


def upgrade(path: Path) -> None:
    with locked("schema"), closing(sqlite3.connect(path)) as connection:
        if connection.execute("PRAGMA user_version").fetchone()[0]:
            return
        for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
            importlib.import_module(f"{__package__}.{module.name}")
        connection.execute("PRAGMA journal_mode=wal")
        for table in sort_models(Table.__subclasses__()):
            for statement in [table._schema._create_table(False), *table._schema._create_indexes(False)]:
                connection.execute(statement.query()[0])
        connection.executescript(SEARCH + "PRAGMA user_version=1;")
