"""Plays a plan's Episodes with a model, many at once, on one event loop.

What the model says, or fails to say, is its own doing and goes to the Episode. What its server
does is nobody's result: the Episode stays unplayed, and there is no score until it has been played.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Final

from evopolicygym._dialogue import CUT_OFF
from evopolicygym._records import EpisodeSummary
from evopolicygym._records.trajectories import Message, Trajectory
from evopolicygym.episode import Episode, LifecycleError, Rules
from evopolicygym.errors import EvaluationError, ModelServerError
from evopolicygym.evaluation import Finished, PlannedEpisode, Scorecard
from evopolicygym.models._chat import Script, ServerChat
from evopolicygym.models._keeping import Keeper
from evopolicygym.models._model import Usage
from evopolicygym.models._replies import Tokens, read_message, read_tokens
from evopolicygym.models._server import Overfull, Server, Unavailable
from evopolicygym.trajectory import Sample

_COMMIT_SECONDS: Final = 0.05
_MOST_LOST_IN_A_ROW: Final = 3


class Driver:
    def __init__(
        self,
        script: Script,
        rules: Rules,
        plan: Sequence[PlannedEpisode],
        scorecard: Scorecard,
        keeper: Keeper | None,
        usage: Usage,
        on_summary: Callable[[EpisodeSummary], object] | None,
    ) -> None:
        self._script, self._rules, self._plan = script, rules, plan
        self._scorecard, self._keeper, self._on_summary = scorecard, keeper, on_summary
        self._usage = usage
        self.resumed: set[int] = set()
        """The indices of the Episodes that came from the store."""
        self._error: ModelServerError | None = None
        self._is_giving_up = False
        self._lost_in_a_row = 0

    async def run(self, concurrency: int) -> None:
        """Give every Episode to the Scorecard, or raise EvaluationError."""
        for index, trajectory in self._keeper.stored(self._plan) if self._keeper else ():
            self._replay(index, trajectory)
            await asyncio.sleep(0)  # where Ctrl-C takes effect
        missing = (each for each in enumerate(self._plan) if each[0] not in self.resumed)
        count = min(concurrency, len(self._plan) - len(self.resumed))
        server = Server(self._script.model, self._usage, wants_tokens=bool(self._keeper))
        try:
            async with server, asyncio.TaskGroup() as group:
                workers = [group.create_task(self._work(server, missing)) for _ in range(count)]
                while self._keeper and workers:
                    workers = list((await asyncio.wait(workers, timeout=_COMMIT_SECONDS))[1])
                    self._keeper.commit()
        except BaseExceptionGroup as errors:
            first = errors.exceptions[0]
            raise first from first.__cause__
        if self._error:
            raise self._error

    async def _work(self, server: Server, missing: Iterator[tuple[int, PlannedEpisode]]) -> None:
        while not self._is_giving_up and (entry := next(missing, None)):
            try:
                await self._play(server, *entry)
                self._lost_in_a_row = 0
            except ModelServerError as error:
                # Episodes under way have been paid for, so they go on whatever happens here.
                self._lost_in_a_row += 1
                self._error = self._error or ModelServerError(f"Episode {entry[0]}: {error}")
                is_down = self._lost_in_a_row >= _MOST_LOST_IN_A_ROW
                self._is_giving_up |= is_down or not isinstance(error, Unavailable)

    async def _play(self, server: Server, index: int, planned: PlannedEpisode) -> None:
        spec, policy_seed = planned
        trace = self._rules.trace(index)
        transcript = self._keeper.transcript(policy_seed) if self._keeper else None
        sinks = filter(None, (trace, transcript))
        with Episode(self._rules, spec, policy_seed=policy_seed, sinks=sinks) as episode:
            chat = ServerChat(self._script, episode)
            while not episode.done:
                events: list[str] = []
                reply, tokens = await self._ask(server, chat, events)
                action, problem = chat.read(reply)
                if transcript:
                    transcript.note(_sample(action, tokens, events))
                chat.play(reply, action, problem)
            if transcript:
                transcript.describe(conversation=chat.conversation)
            finished = Finished.of(episode, trace)
        if self._keeper and transcript:
            self._keeper.keep(index, transcript.trajectory)
        self._add(index, finished)

    async def _ask(
        self, server: Server, chat: ServerChat, events: list[str]
    ) -> tuple[Message, Tokens]:
        def read(body: bytes) -> tuple[Message, Tokens]:
            reply = read_message(body, chat.turns, chat.turns_left_out)
            return reply, read_tokens(body) if self._keeper else Tokens()

        usage = self._usage
        while True:
            try:
                reply, tokens = await server.complete(chat.request(), read, events)
            except Overfull as error:
                if not chat.shorten():
                    raise Unavailable(
                        "the prompt and one turn do not fit the model's context; give the server "
                        f"a larger one, or lower max_tokens ({error})"
                    ) from None
            else:
                usage.requests += 1
                usage.prompt_tokens += reply.prompt_tokens or 0
                usage.completion_tokens += reply.completion_tokens or 0
                if not (self._may_have_filled_the_context(reply) and chat.shorten()):
                    usage.cut_off += reply.finish_reason == CUT_OFF
                    return reply, tokens
            usage.shortened += 1
            events.append(f"the context was full, so {chat.turns_left_out} turns are left out")

    def _may_have_filled_the_context(self, reply: Message) -> bool:
        """A server reports that as it does a reply that reached `max_tokens`."""
        if reply.finish_reason != CUT_OFF:
            return False
        options = self._script.model.options
        limit = options.get("max_completion_tokens") or options.get("max_tokens")
        return not isinstance(limit, int) or (reply.completion_tokens or limit) < limit

    def _replay(self, index: int, stored: Trajectory) -> None:
        """Feedback needs more of an Episode than its score, so play the stored replies again."""
        assert stored.conversation
        spec, policy_seed = self._plan[index]
        trace, messages = self._rules.trace(index), stored.conversation.messages
        sinks = filter(None, [trace])
        with Episode(self._rules, spec, policy_seed=policy_seed, sinks=sinks) as episode:
            chat = ServerChat(self._script, episode)
            with suppress(LifecycleError):  # it ended early, which the comparison shows
                for reply in messages:
                    if reply.role == "assistant":
                        chat.play(reply, *chat.read(reply))
            if not episode.done or chat.conversation.messages != messages:
                raise EvaluationError(
                    f"the stored trajectory {stored.trajectory_id} plays differently now, so the "
                    "Benchmark is not deterministic (`check` shows where); use a new store"
                )
            finished = Finished.of(episode, trace)
        self.resumed.add(index)
        self._add(index, finished)

    def _add(self, index: int, finished: Finished) -> None:
        summary = self._scorecard.add(index, finished)
        if self._on_summary:
            self._on_summary(summary)


def _sample(action: object, tokens: Tokens, events: list[str]) -> Sample:
    return Sample(
        action,
        token_ids=tokens.token_ids,
        logprobs=tokens.logprobs,
        prompt_token_ids=tokens.prompt_token_ids,
        events=[*events, *filter(None, [tokens.problem])],
    )
