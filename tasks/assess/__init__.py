"""Will a skill get picked? `assess` is the way in for Python callers."""

from .options import Options
from .report import Report
from .run import assess

__all__ = ["Options", "Report", "assess"]
