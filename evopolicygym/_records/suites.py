"""The records of a suite's results."""

from evopolicygym._records._generated.suite_results import *  # noqa: F403
