"""A Program: an immutable snapshot of the directory that holds a Policy's source."""

from evopolicygym._records import ProgramLimits
from evopolicygym._records.programs import Program
from evopolicygym._records.programs import assemble as _assemble

__all__ = ["Program", "ProgramLimits", "_assemble"]
