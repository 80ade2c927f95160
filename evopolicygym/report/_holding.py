"""Put Episodes on the page, the most telling first, until its room is used up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from evopolicygym._base.json_values import Json
from evopolicygym.report import _limits
from evopolicygym.report._blocks import Blocks
from evopolicygym.report._drawing import CannotDraw, NeverDraws
from evopolicygym.report._film import Film
from evopolicygym.report._names import describe_spaces
from evopolicygym.report._outcomes import Chosen, Setting
from evopolicygym.report._recorded import RecordedEpisode
from evopolicygym.report._sources import Source
from evopolicygym.report._steps import pack_steps

_SHARES: Final = 4  # an Episode may take a quarter of what is left, or more if fewer are to come
_PICTURE_SHARES: Final = 12
_LEAST_BYTES: Final = 4_000
_LEAST_PICTURES: Final = 8
_NO_ROOM: Final = "the page had no room left for them"
_TOO_LONG: Final = "an Episode of this length is replayed only on request"


class Holder:
    def __init__(self, source: Source, blocks: Blocks, *, replay: bool) -> None:
        self.held: dict[int, str] = {}
        """The id of each Episode that the page has, by its index."""
        self.stepless: set[int] = set()
        """Those of them that have an outcome, but no steps."""
        self._source, self._blocks, self._replays = source, blocks, replay
        self._step_bytes, self._picture_bytes = _limits.STEP_BYTES, _limits.PICTURE_BYTES
        self._pictures: float = _limits.PICTURES
        self._plays = _limits.PLAYED_AGAIN if replay else 0
        self._spaces: list[object] = []
        self._undrawn: dict[Setting, str] = {}

    def hold_requested(self, chosen: Chosen) -> None:
        episode = self._source.episode(chosen, insist=self._replays)
        about = self._about(episode)
        room = _limits.REQUESTED_BYTES
        about |= self._film(chosen, episode, room, _limits.REQUESTED_PICTURES, pays=False)
        self._keep(episode, pack_steps(episode, about, room).packed)

    def hold_featured(self, episodes: Sequence[Chosen]) -> None:
        episodes = [each for each in episodes if each.outcome.number not in self.held]
        for at, chosen in enumerate(episodes):
            shares = min(len(episodes) - at, _SHARES)
            if self._step_bytes // shares < _LEAST_BYTES:
                return
            episode = self._source.episode(chosen)
            # To play a timeout again would take as long again.
            if self._plays and not episode.is_whole and chosen.outcome.failure != "timeout":
                self._plays -= 1
                episode = self._source.episode(chosen, insist=True)
            about = self._about(episode)
            # The next few get as many pictures as this one, or all of theirs.
            wants = [each.outcome.steps + 1 for each in episodes[at : at + _PICTURE_SHARES]]
            pictures = _limits.share(wants, int(self._pictures))[0]
            room = int(self._picture_bytes * max(1 / shares, pictures / max(self._pictures, 1)))
            about |= self._film(chosen, episode, min(room, self._picture_bytes), pictures)
            packed = pack_steps(episode, about, self._step_bytes // shares).packed
            if len(packed) <= self._step_bytes:
                self._step_bytes -= self._keep(episode, packed)
            else:
                self._blocks.pop(f"film-{chosen.outcome.number}", None)

    def hold_spare(self, episodes: Sequence[Chosen]) -> None:
        """Whole or not at all. The first that does not fit is the last to be read."""
        text_room = _limits.SPARE_TEXT_BYTES
        for chosen in episodes:
            outcome = chosen.outcome
            if len(self.held) >= _limits.HELD_EPISODES or min(text_room, self._step_bytes) <= 0:
                return
            if outcome.number in self.held or outcome.steps > _limits.STEPS:
                continue
            if not (outcome.failure or self._source.has_steps(outcome)):
                continue
            episode = self._source.episode(chosen)
            about = self._about(episode)
            pictures = self._pictures if outcome.steps < self._pictures else 0
            about |= self._film(chosen, episode, self._picture_bytes // _SHARES, pictures)
            steps = pack_steps(episode, about, self._step_bytes)
            if steps.is_cut or len(steps.packed) > self._step_bytes:
                self._blocks.pop(f"film-{outcome.number}", None)
                return
            text_room -= steps.text_bytes
            self._step_bytes -= self._keep(episode, steps.packed)

    def _keep(self, episode: RecordedEpisode, packed: bytes) -> int:
        number = episode.outcome.number
        self.held[number] = episode.hidden.text(episode.outcome.name)
        if not episode.moments:
            self.stepless.add(number)
        return self._blocks.add(f"episode-{number}", packed)

    def _about(self, episode: RecordedEpisode) -> dict[str, Json]:
        spaces = episode.contract.observation_space, episode.contract.action_space
        if spaces not in self._spaces:
            name = f"spaces-{len(self._spaces)}"
            self._step_bytes -= self._blocks.add(name, describe_spaces(*spaces))
            self._spaces.append(spaces)
        return {"spaces": self._spaces.index(spaces)}

    def _film(
        self,
        chosen: Chosen,
        episode: RecordedEpisode,
        room: int,
        pictures: float,
        pays: bool = True,
    ) -> dict[str, Json]:
        why = self._draw(chosen, episode, room, pictures, pays)
        return {"whyNoFilm": why, "hasMorePictures": why in (_NO_ROOM, _TOO_LONG)}

    def _draw(
        self,
        chosen: Chosen,
        episode: RecordedEpisode,
        room: int,
        pictures: float,
        pays: bool = True,
    ) -> str | None:
        """Why there are no pictures, if there are none and the Episode's note does not say."""
        if not episode.is_whole or chosen.setting in self._undrawn:
            return self._undrawn.get(chosen.setting)
        if not self._replays:
            return "the page was written with --no-replay"
        if room < _LEAST_BYTES or pictures < min(len(episode.moments), _LEAST_PICTURES):
            return _NO_ROOM
        if pays and episode.outcome.steps > _limits.STEPS:
            return _TOO_LONG
        try:
            film = Film(episode, room, pictures)
        except NeverDraws as problem:
            return self._undrawn.setdefault(chosen.setting, str(problem))
        except CannotDraw as problem:
            self._pictures -= pays * (episode.outcome.steps * 0.1 + 1)  # or all would be replayed
            return str(problem)
        name = f"film-{episode.outcome.number}"
        size = self._blocks.add(name, film.as_json())
        if pays and size > self._picture_bytes:
            del self._blocks[name]
            self._picture_bytes = 0
            return _NO_ROOM
        if pays:
            self._picture_bytes -= size
            self._pictures -= film.pictures
        return None
