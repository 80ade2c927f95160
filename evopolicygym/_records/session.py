"""What an agent and the Host say to each other."""

from evopolicygym._records._generated.session import *  # noqa: F403
