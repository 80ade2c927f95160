"""A Program: an immutable snapshot of the directory that holds a Policy's source."""

from evopolicygym._records import ProgramLimits
from evopolicygym._records.programs import Program

__all__ = ["Program", "ProgramLimits"]
