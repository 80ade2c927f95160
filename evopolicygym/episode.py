"""One Episode, stepped by its caller. Every way of playing a Benchmark is a loop around this."""

from evopolicygym._episode.drawing import Drawing
from evopolicygym._episode.episode import Episode
from evopolicygym._episode.faults import LifecycleError
from evopolicygym._episode.results import EpisodeResult, Outcome, Refusal
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.sinks import Sink

__all__ = [
    "Drawing",
    "Episode",
    "EpisodeResult",
    "LifecycleError",
    "Outcome",
    "Refusal",
    "Rules",
    "Sink",
]
