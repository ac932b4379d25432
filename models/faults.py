"""Turns failures of the disk and the database into messages that name the fix."""

import errno
import sqlite3

from peewee import PeeweeException

from .errors import ThriceError
from .settings import data_home


def explain(error: BaseException) -> ThriceError | None:
    """The error as the user should read it, or None if it is a bug."""
    if isinstance(error, ThriceError):
        return error
    if isinstance(error, PeeweeException) and error.__context__:
        return explain(error.__context__)
    home = data_home()
    full = "The disk is full. Free some space and try again: nothing was lost."
    if isinstance(error, sqlite3.Error):
        unwritable = f"Thrice cannot write to {home}. Fix its permissions, or set THRICE_HOME to another folder."
        damaged = f"The database in {home} is damaged. `thrice restore` replaces it with the latest backup."
        message = {
            sqlite3.SQLITE_FULL: full,
            sqlite3.SQLITE_IOERR: f"The disk that holds {home} failed or is full ({error}). Nothing was lost.",
            sqlite3.SQLITE_READONLY: unwritable,
            sqlite3.SQLITE_CANTOPEN: unwritable,
            sqlite3.SQLITE_CORRUPT: damaged,
            sqlite3.SQLITE_NOTADB: damaged,
            sqlite3.SQLITE_BUSY: f"Another program has kept the database in {home} locked. Try again when it is done.",
        }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        return ThriceError(message) if message else None
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return ThriceError(full)
    if isinstance(error, UnicodeEncodeError):
        near = error.object[max(error.start - 60, 0) : error.end + 20]
        return ThriceError(f"{near!a} is not valid {error.encoding}. Use a UTF-8 locale, and names in UTF-8.")
    if isinstance(error, OSError) and error.filename:
        return ThriceError(f"Thrice cannot use {error.filename}: {error.strerror}.")
    return None
