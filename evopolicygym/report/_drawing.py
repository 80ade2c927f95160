"""An Episode's pictures, made by playing its actions again."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from evopolicygym.errors import BenchmarkError, BenchmarkLookupError, EvaluationError, InputError
from evopolicygym.report._recorded import RecordedEpisode, Stage
from evopolicygym.trajectory import replay

if TYPE_CHECKING:
    from evopolicygym.episode import Drawing


class CannotDraw(InputError):
    """There are no pictures that can be trusted. The message says why, and has no seed."""


class NeverDraws(CannotDraw):
    """The same would go for every Episode of that environment version."""


class Frame(NamedTuple):
    """One of the Environment's drawings."""

    step: int
    """That of the Moment which it shows."""
    drawing: Drawing


def draw_episode(
    episode: RecordedEpisode, wanted: Callable[[int], bool] = lambda step: True
) -> Iterator[Frame]:
    """The Environment's own picture or text, of each step that is `wanted` when it is reached.

    The whole Episode is replayed and compared with its record before the first Frame is given, and
    each observation is compared again while drawing. Raises CannotDraw if anything differs, if the
    Benchmark is not installed, or if it draws nothing.
    """
    if not episode.is_whole:
        raise CannotDraw(episode.note or "not all of its steps were kept")
    try:
        stage = episode.stage()
        _check(episode, stage)
        yield from _play(episode, stage, wanted)
    except CannotDraw:
        raise
    except BenchmarkLookupError as error:
        raise NeverDraws(str(error)) from error
    except (InputError, BenchmarkError) as error:
        raise CannotDraw(episode.hidden.text(str(error))) from error
    except EvaluationError as error:  # its message may be private
        raise CannotDraw(f"the Benchmark failed in {error.call or 'the replay'}") from error


def _check(episode: RecordedEpisode, stage: Stage) -> None:
    from evopolicygym.episode import Episode

    with Episode(stage.benchmark, stage.spec) as play:
        play.open()
        if not hasattr(play.environment, "render"):
            raise NeverDraws("its Environment has no render()")
    if episode.trajectory is None:
        for _ in _play(episode, stage, lambda step: False):
            pass
    elif difference := replay(episode.trajectory, stage.benchmark):
        raise _differs(difference.field.partition("/")[0], (difference.step_index or 0) + 1)


def _play(episode: RecordedEpisode, stage: Stage, wanted: Callable[[int], bool]) -> Iterator[Frame]:
    from evopolicygym.episode import Episode, Refusal

    with Episode(stage.benchmark, stage.spec) as play:
        # Nothing is scored here, so a wrapped simulator needs no twin to draw from.
        getattr(play.open(), "draw_in_place", bool)()
        seen = play.reset()
        is_asked = is_drawn = False
        for moment in episode.moments:
            if moment.step and not moment.refusal:
                step = None if play.done else play.step(moment.action)
                if step is None or isinstance(step, Refusal):
                    raise _differs("action", moment.step)
                seen = step.observation
                # A trajectory's rewards have been compared by `replay`, which knows of judges.
                if not (episode.trajectory or math.isclose(step.reward, moment.reward or 0.0)):
                    raise _differs("reward", moment.step)
            if seen != moment.observation and (moment.step or moment.observation is not None):
                raise _differs("observation", moment.step)
            if wanted(moment.step):
                is_asked, drawing = True, play.draw()
                if play.drawing_problem:
                    raise CannotDraw(
                        episode.hidden.text(f"render() failed: {play.drawing_problem}")
                    )
                if drawing is not None:
                    is_drawn = True
                    is_text = isinstance(drawing, str)
                    yield Frame(
                        moment.step, episode.hidden.text(str(drawing)) if is_text else drawing
                    )
    if is_asked and not is_drawn:
        raise NeverDraws("its Environment draws nothing")


def _differs(field: str, step: int) -> CannotDraw:
    place = "at the start" if field == "initial_state" or not step else f"at step {step}"
    what = field.replace("_", " ")
    return CannotDraw(f"the replay no longer matches the record: {place}, it differs in the {what}")
