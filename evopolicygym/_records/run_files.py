"""The files in the record of a Run."""

from evopolicygym._records._generated.run_files import *  # noqa: F403
