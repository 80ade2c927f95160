"""The records of Runs and their agents."""

from evopolicygym._records._generated.agent import *  # noqa: F403
from evopolicygym._records._generated.run_config import *  # noqa: F403
from evopolicygym._records._generated.run_results import *  # noqa: F403
from evopolicygym._records._run_rules import as_words as as_words
