"""Errors whose message is written for the user. Commands print them and pages show them."""


class ThriceError(Exception):
    """Something the user can act on. The message names the cause and the fix."""


class NotFoundError(ThriceError):
    """No row has this id, prefix or name."""


class OutdatedError(ThriceError):
    """A newer Thrice has upgraded the database."""


class CancelledError(ThriceError):
    """The user stopped a job."""
