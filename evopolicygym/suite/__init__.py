"""Play Programs, models or a coding agent over a list of Benchmarks, and sum the scores up."""

from evopolicygym._records.suites import (
    Aggregate,
    Anchors,
    Measurement,
    Member,
    MemberResult,
    PlayerResult,
    SuiteResults,
)
from evopolicygym.suite._file import Suite, load_suite
from evopolicygym.suite._folder import is_suite_folder, read_suite_results
from evopolicygym.suite._play import NOT_PLAYED, SuiteInterrupted, play_suite, results_folder
from evopolicygym.suite._players import AgentPlayer, ModelPlayer, Player, Programs
from evopolicygym.suite._random import random_program

__all__ = [
    "NOT_PLAYED",
    "AgentPlayer",
    "Aggregate",
    "Anchors",
    "Measurement",
    "Member",
    "MemberResult",
    "ModelPlayer",
    "Player",
    "PlayerResult",
    "Programs",
    "Suite",
    "SuiteInterrupted",
    "SuiteResults",
    "is_suite_folder",
    "load_suite",
    "play_suite",
    "random_program",
    "read_suite_results",
    "results_folder",
]
