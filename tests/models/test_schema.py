import importlib
import pkgutil
import sqlite3

from thrice import models
from thrice.models.database import Table, db


def shape(connection):
    """Each table's columns, links and indexes, in no particular order."""
    names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'turn_search%'"
    names += " AND name != 'sqlite_sequence'"
    parts = (
        'SELECT name, type, "notnull", pk FROM pragma_table_info(?)',
        'SELECT "from", "table", "to", on_delete FROM pragma_foreign_key_list(?)',
        """SELECT i."unique", group_concat(c.name)
        FROM pragma_index_list(?) i, pragma_index_info(i.name) c GROUP BY i.name""",
    )
    return {
        name: [sorted(connection.execute(part, (name,))) for part in parts]
        for (name,) in connection.execute(names).fetchall()
    }


def test_the_migrations_build_what_the_table_classes_describe():
    for module in pkgutil.iter_modules(models.__path__):
        importlib.import_module(f"thrice.models.{module.name}")
    described = sqlite3.connect(":memory:")
    for table in Table.__subclasses__():
        for statement in [table._schema._create_table(), *table._schema._create_indexes()]:
            described.execute(statement.query()[0])
    assert shape(db.connection()) == shape(described)
    described.close()
