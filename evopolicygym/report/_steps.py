"""One Episode's steps for the page, within a size. Only the steps that are kept are ever read."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Final, NamedTuple

from evopolicygym._base.json_values import Json
from evopolicygym._base.text import clip
from evopolicygym.policy import PolicyValue
from evopolicygym.report import _limits
from evopolicygym.report._blocks import as_text, pack
from evopolicygym.report._failures import headline
from evopolicygym.report._recorded import Moment, RecordedEpisode
from evopolicygym.report._text import brief, count
from evopolicygym.report._values import Encoder
from evopolicygym.trajectory import Conversation, Event, Message

_PICTURE: Final = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]{1,400000}")
_TAIL_SHARE: Final = 4  # the end shows how an Episode was lost, so it gets a quarter


class PackedSteps(NamedTuple):
    packed: bytes
    text_bytes: int
    is_cut: bool


def pack_steps(episode: RecordedEpisode, about: Mapping[str, Json], room: int) -> PackedSteps:
    """`about` is added to the block. The start and the end are kept, as far as `room` goes."""
    lines = _Lines(episode)
    opening = as_text({**about, **lines.about()})[:-1]
    text_room = _limits.TEXT_BYTES
    while True:
        kept = lines.within(text_room)
        text = f'{opening},"moments":[{",".join(kept)}]}}'
        packed = pack(text)
        if len(packed) <= room or not text_room:
            return PackedSteps(packed, len(text), len(kept) < len(episode.moments))
        text_room = int(min(text_room, len(text)) * 0.9 * room / len(packed)) * (len(kept) > 2)


class _Lines:
    """A line is a Moment's fields, and then the messages and the events that belong to it."""

    def __init__(self, episode: RecordedEpisode) -> None:
        self._episode, self._moments = episode, episode.moments
        self._encoder = Encoder(episode.hidden)
        self._lines: dict[int, str] = {}
        self._events: dict[int, list[Event]] = defaultdict(list)
        self._messages: dict[int, list[tuple[int, Message]]] = defaultdict(list)
        trajectory = episode.trajectory
        self._talk = trajectory.conversation if trajectory else None
        for event in trajectory.events if trajectory else ():
            self._events[event.after_steps].append(event)
        messages = self._talk.messages if self._talk else ()
        turns = accumulate(int(each.role == "assistant") for each in messages)
        for turn, message in zip(turns, messages, strict=True):
            self._messages[min(turn, len(self._moments) - 1)].append((turn, message))

    def about(self) -> dict[str, Json]:
        episode, text = self._episode, self._encoder.text
        judgement = episode.trajectory and episode.trajectory.judgement
        return {
            "note": episode.note,
            "detail": text(episode.outcome.detail or ""),
            "headline": clip(text(headline(episode.outcome.detail or "")), 300),
            "judgement": [text(judgement.judge), judgement.reward] if judgement else None,
            "conversation": self._about_talk(self._talk) if self._talk else None,
        }

    def within(self, room: int) -> list[str]:
        total = len(self._moments)
        tail = self._fill(
            reversed(range(total)[1:][-_limits.STEPS // _TAIL_SHARE :]), room // _TAIL_SHARE
        )
        first = range(min(total, _limits.STEPS + 1) - len(tail))
        return [*self._fill(first, room - sum(map(len, tail))), *reversed(tail)]

    def _fill(self, positions: Iterable[int], room: int) -> list[str]:
        """As many lines as fit, and at least one."""
        kept: list[str] = []
        for position in positions:
            if position not in self._lines:
                self._lines[position] = self._line(self._moments[position])
            room -= len(self._lines[position])
            if room < 0 and kept:
                break
            kept.append(self._lines[position])
        return kept

    def _line(self, moment: Moment) -> str:
        step, value, text = moment.step, self._encoder.value, self._encoder.text
        line: list[Json] = [step, value(moment.observation)]
        if step:
            earned = [value(moment.reward), value(dict(moment.parts))]
            line += [
                value(moment.action),
                *earned,
                moment.error and text(moment.error),
                moment.refusal,
            ]
        if step in self._messages or step in self._events:
            line += [None] * (7 - len(line))
            line.append([self._message(*each) for each in self._messages.get(step, ())])
            line.append([[text(e.source), value(e.content)] for e in self._events.get(step, ())])
        return as_text(line)

    def _about_talk(self, talk: Conversation) -> Json:
        options = talk.options if isinstance(talk.options, dict) else {}
        # A model's sampling seed may follow from the Episode's.
        public = {name: value for name, value in options.items() if name != "seed"}
        written = sum(each.completion_tokens or 0 for each in talk.messages)
        tools = [_at(each, "function", "name") for each in _listed(talk.tools)]
        facts = [
            talk.model,
            *(f"{name} {brief(value, 60)}" for name, value in public.items()),
            f"tools: {', '.join(map(str, tools))}" if tools else "",
            f"{count(written, 'token')} written" if written else "",
        ]
        return [self._encoder.text(each) for each in facts if each]

    def _message(self, turn: int, message: Message) -> Json:
        text = self._encoder.text
        usage = [
            message.prompt_tokens and f"{message.prompt_tokens:,} tokens in",
            message.completion_tokens and f"{message.completion_tokens:,} out",
            message.finish_reason not in (None, "stop", "tool_calls")
            and f"ended by {message.finish_reason}",
            message.turns_left_out and f"{count(message.turns_left_out, 'early turn')} left out",
        ]
        content = message.content
        parts = content if isinstance(content, list) else [content]
        return {
            "role": message.role,
            "step": turn,
            "content": [self._part(each) for each in parts if each not in (None, "")],
            "reasoning": message.reasoning and text(message.reasoning),
            "calls": [[text(c.name), self._arguments(c.arguments)] for c in message.tool_calls],
            "usage": text(" · ".join(str(each) for each in usage if each)),
        }

    def _part(self, part: PolicyValue) -> Json:
        url = _at(part, "image_url", "url")
        if isinstance(url, str):
            return (
                {"url": url} if _PICTURE.fullmatch(url) else "[a picture that is not on this page]"
            )
        said = _at(part, "text") or part
        return self._encoder.text(said if isinstance(said, str) else brief(said, 5_000))

    def _arguments(self, raw: str) -> Json:
        """By name, so that a query or a program reads as it was meant; or else as they were written."""
        try:
            fields = json.loads(raw)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            fields = {"": raw}
        text = self._encoder.text
        return [
            [
                text(name),
                text(each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)),
            ]
            for name, each in fields.items()
        ]


def _listed(value: PolicyValue) -> Sequence[PolicyValue]:
    return value if isinstance(value, list) else ()


def _at(value: PolicyValue, *keys: str) -> PolicyValue:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
