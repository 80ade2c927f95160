"""An Episode as a series of scenes: a drawing of each chosen step, and what led to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final, NamedTuple

from evopolicygym._base.text import printable
from evopolicygym.errors import InputError
from evopolicygym.report._drawing import draw_episode
from evopolicygym.report._recorded import Moment, RecordedEpisode
from evopolicygym.report._text import brief, number

if TYPE_CHECKING:
    from evopolicygym.episode import Drawing

_MOST_OF_AN_ACTION: Final = 400
_MOST_OF_AN_OBSERVATION: Final = 2000


class Scene(NamedTuple):
    caption: str
    """In ASCII: the step, its reward and the return so far."""
    moment: Moment
    drawing: Drawing | None


class Cut(NamedTuple):
    """The steps that are shown. The last always is, so that the ending is never skipped."""

    first: int
    last: int
    every: int

    @classmethod
    def of(cls, episode: RecordedEpisode, first: int, last: int | None, every: int) -> Cut:
        if not episode.moments:
            raise InputError(f"there is nothing to show: {episode.note or 'no step was kept'}")
        end = episode.moments[-1].step
        if every < 1 or first < 0 or (last is not None and last < first):
            raise InputError("the steps must rise from 0 or more, by 1 or more")
        if first > end:
            raise InputError(f"this Episode has the steps 0 to {end}, and no step {first}")
        return cls(first, end if last is None else min(last, end), every)

    def shows(self, step: int) -> bool:
        return step == self.last or step in range(self.first, self.last, self.every)

    @property
    def frames(self) -> int:
        return len(range(self.first, self.last, self.every)) + 1


def recorded_scenes(episode: RecordedEpisode, cut: Cut) -> Iterator[Scene]:
    """Scenes without drawings, which need no Benchmark."""
    end, total, is_whole = episode.moments[-1].step, 0.0, episode.is_whole
    for moment in episode.moments:
        total += moment.reward or 0.0
        if cut.shows(moment.step):
            caption = f"step {moment.step} of {end}"
            if moment.reward is not None:
                caption += f"   reward {number(moment.reward)}"
                caption += f"   return {number(total)}" * is_whole
            yield Scene(caption.replace("\N{MINUS SIGN}", "-"), moment, None)
        if moment.step >= cut.last:
            return


def drawn_scenes(episode: RecordedEpisode, cut: Cut) -> Iterator[Scene]:
    """Raises CannotDraw, as `draw_episode` does."""
    scenes = recorded_scenes(episode, cut)
    for step, drawing in draw_episode(episode, cut.shows):
        yield next(each for each in scenes if each.moment.step == step)._replace(drawing=drawing)
        if step == cut.last:
            return


def as_text(episode: RecordedEpisode, scene: Scene) -> str:
    """With no character that steers a terminal. The observation stands in for a missing drawing."""
    moment, hidden = scene.moment, episode.hidden
    lines = [f"--- {scene.caption} ---"]
    if moment.step:
        action = brief(hidden.value(moment.action), _MOST_OF_AN_ACTION)
        lines.append(f"{'refused' if moment.refusal else 'action'}: {printable(action)}")
    if moment.error:
        lines.append(f"error: {printable(brief(hidden.text(moment.error), _MOST_OF_AN_ACTION))}")
    body = scene.drawing
    if not isinstance(body, str):
        body = f"observation: {brief(hidden.value(moment.observation), _MOST_OF_AN_OBSERVATION)}"
    lines.append(printable(body.replace("\r\n", "\n").expandtabs(4).rstrip(), keep="\n"))
    return "\n".join(lines)


def heading(episode: RecordedEpisode) -> str:
    return printable(f"Episode {episode.outcome.number} ({episode.hidden.text(episode.label)})")


def ending(episode: RecordedEpisode) -> str:
    outcome = episode.outcome
    score = "" if outcome.score is None else f" It counts for {number(outcome.score)}."
    text = f"Ending: {outcome.ending}.{score}".replace("\N{MINUS SIGN}", "-")
    detail = f"\n{outcome.detail.rstrip()}" if outcome.failure and outcome.detail else ""
    return printable(episode.hidden.text(text + detail), keep="\n")
