"""One Episode as an MCP server on standard input and output.

MCP has no reset, reward or ending, so the server keeps all three. The Episode starts when the
client first looks or acts, since many clients start a server only to list its tools. It is played
in the calling thread, where a signal can stop a hang, and the SDK runs in another.
"""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TextIO

from evopolicygym import __version__
from evopolicygym._base.extras import require_extra
from evopolicygym._dialogue import Shown, Tool, Unreadable, json_text
from evopolicygym._records import EpisodeSpec
from evopolicygym._records.commands_generated.serve import Served
from evopolicygym._sandbox.forking import flush_output
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError
from evopolicygym.serving._deck import TRAIN
from evopolicygym.serving._limits import ENVIRONMENT_SECONDS
from evopolicygym.serving._session import STUCK_SECONDS, Faulted, Offer, Session, Tally, Verdict

if TYPE_CHECKING:
    from mcp.server import Server

_PROMPT: Final = "task"
_VERDICT_KEY: Final = "evopolicygym/verdict"
_NOTHING: Final = {"type": "object", "properties": {}, "additionalProperties": False}


def serve_mcp(
    benchmark: Benchmark,
    *,
    split: str = TRAIN,
    seed: int | None = None,
    episode: int | None = None,
    store: str | os.PathLike[str] | None = None,
    policy_version: int = 0,
    environment_timeout_seconds: float | None = ENVIRONMENT_SECONDS,
    on_fault: Callable[[EvaluationError], object] | None = None,
    streams: tuple[TextIO, TextIO] | None = None,
) -> Served:
    """Serve one Episode to one MCP client, until that client goes.

    With `episode` or `seed`, it is that Episode of an evaluation with that seed, by default the
    first. With neither it is drawn at random, so a restart is no second try. `streams` are what is
    read and written. Without them the client has standard input and output for good, and whatever
    this process prints from then on goes to standard error. The rest is as for a Server.

    If the client goes while the Benchmark is stuck in native code, the process exits with status 1.
    """
    incoming, outgoing = streams or _claim_standard_streams()
    require_extra("serving by MCP", "mcp")
    offer = Offer(
        benchmark=benchmark,
        split=split,
        seed=seed,
        store=store,
        policy_version=policy_version,
        timeout_seconds=environment_timeout_seconds,
    )
    is_chosen = seed is not None or episode is not None
    spec = offer.deck.indexed(episode or 0) if is_chosen else offer.deck.single()
    offer.create_store()
    tally = Tally(on_fault)
    game = _Game(offer, spec, Session(offer, tally.add))
    desk = _Desk(game.session)
    try:
        desk.work(partial(_converse, _server(game, desk), incoming, outgoing))
    except KeyboardInterrupt:  # which is how many clients end a server
        game.session.drop() if desk.is_busy else game.session.leave()
    else:
        game.session.leave()
    finally:
        game.session.drop()
        offer.close()
    return tally.served


def _claim_standard_streams() -> tuple[TextIO, TextIO]:
    """The SDK would give them back at the end, when what a Benchmark has buffered is yet to come."""
    incoming = open(os.dup(0), encoding="utf-8", errors="replace")  # noqa: SIM115
    outgoing = open(os.dup(1), "w", encoding="utf-8", newline="\n")  # noqa: SIM115
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return incoming, outgoing


class _Answer(NamedTuple):
    shown: Shown
    is_error: bool = False
    verdict: Verdict | None = None


class _Game:
    """What each call does. `look` and `call` raise Faulted."""

    def __init__(self, offer: Offer, spec: EpisodeSpec, session: Session) -> None:
        self.spec, self.session = offer.spec, session
        self._dialogue = dialogue = offer.dialogue
        self._unplayed: EpisodeSpec | None = spec
        self._verdict: Verdict | None = None
        self._names, name = {tool.name for tool in dialogue.tools}, "observe"
        while name in self._names:
            name += "_task"
        about = "Read the task and the latest observation. Call this first. It is no action."
        self.observe = Tool(name, about, _NOTHING, {})
        self.tools = (self.observe, *dialogue.tools)
        self.task = f"{dialogue.prompt(offer.spec, 'tools')} There is one try, and no reset."

    def look(self) -> _Answer:
        self._begin()
        shown = self._shown()
        text = f"{self.task}\n\nThe observation:\n{shown.text}"
        return _Answer(shown._replace(text=text), verdict=self._verdict)

    def call(self, name: str, arguments: dict[str, Any]) -> _Answer:
        if name == self.observe.name:
            return self.look()
        if name not in self._names:  # it is no try at an action, so it costs nothing
            known = ", ".join(tool.name for tool in self.tools)
            return _Answer(Shown(f"There is no such tool. The tools are {known}."), True)
        self._begin()
        if self._verdict:
            text = "The Episode is over, and cannot be played again."
            return _Answer(Shown(text), True, self._verdict)
        try:
            action = self._dialogue.action_of(name, arguments)
        except Unreadable as error:
            turn = self.session.act(f"{name}({json_text(arguments)})", str(error))
        else:
            turn = self.session.act(action)
        self._verdict = turn.verdict
        return _Answer(self._shown(turn.refusal), bool(turn.refusal), turn.verdict)

    def _begin(self) -> None:
        if spec := self._unplayed:
            self._unplayed = None
            self.session.begin(lambda: spec)

    def _shown(self, refusal: str | None = None) -> Shown:
        session = self.session
        if refusal:
            shown = Shown.refusal(refusal)
        else:
            shown = self._dialogue.show(session.observation, session.legal_actions())
        if not (verdict := self._verdict):
            return shown
        score = "" if verdict.score is None else f" Its score is {verdict.score!r}."
        return shown._replace(text=f"{shown.text}\n\nThe Episode is over.{score}")


class _Desk:
    """Does in one thread, in order, what an event loop in another asks of it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._jobs: SimpleQueue[tuple[Callable[[], _Answer], Future[_Answer]] | None]
        self._jobs = SimpleQueue()
        self._fault: _Answer | None = None
        self.is_busy = False

    def work(self, converse: Callable[[], Any]) -> None:
        """Until the coroutine that `converse` gives has ended."""
        ended: Future[None] = Future()

        def run() -> None:
            try:
                ended.set_result(asyncio.run(self._attend(converse)))
            except BaseException as error:
                ended.set_exception(error)
            self._jobs.put(None)

        threading.Thread(target=run, name="evopolicygym-mcp", daemon=True).start()
        while job := self._jobs.get():
            self.is_busy = True
            try:
                job[1].set_result(self._fault or job[0]())
            except Faulted as fault:
                job[1].set_result(self._failed(fault))
            self.is_busy = False
        ended.result()

    async def ask(self, job: Callable[[], _Answer]) -> _Answer:
        """A call that the client cancels is played all the same, so that none is half done."""
        if self._fault:
            return self._fault
        done: Future[_Answer] = Future()
        done.set_running_or_notify_cancel()
        self._jobs.put((job, done))
        waiting, was_stuck = asyncio.wrap_future(done), False
        while not (await asyncio.wait([waiting], timeout=STUCK_SECONDS))[0]:
            if was_stuck and self._session.is_stuck and not self._fault:
                self._failed(self._session.give_up())
            if self._fault:
                return self._fault
            was_stuck = self._session.is_stuck
        return waiting.result()

    async def _attend(self, converse: Callable[[], Any]) -> None:
        await converse()
        await self.ask(lambda: _Answer(Shown("")))  # what was asked before has been done, or hangs
        if self._fault and self._session.closer:
            self._session.closer.join(2 * STUCK_SECONDS)
            if self.is_busy:
                flush_output()
                os._exit(1)

    def _failed(self, fault: Faulted) -> _Answer:
        self._fault = self._fault or _Answer(Shown(f"The server has a fault: {fault}"), True)
        return self._fault


def _server(game: _Game, desk: _Desk) -> Server[Any]:
    from mcp import types
    from mcp.server import Server
    from mcp.shared.exceptions import MCPError

    def content(shown: Shown) -> list[types.ContentBlock]:
        pictures = [types.ImageContent(data=data, mime_type=kind) for kind, data in shown.pictures]
        return [types.TextContent(text=shown.text), *pictures]

    async def list_tools(context: object, request: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
            for tool in game.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        answer = await desk.ask(partial(game.call, call.name, call.arguments or {}))
        result = types.CallToolResult(content=content(answer.shown), is_error=answer.is_error)
        if answer.verdict:
            result.meta = {_VERDICT_KEY: answer.verdict._asdict()}
        return result

    async def list_prompts(context: object, request: object) -> types.ListPromptsResult:
        about = "The task, and the latest observation."
        return types.ListPromptsResult(prompts=[types.Prompt(name=_PROMPT, description=about)])

    async def get_prompt(
        context: object, request: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if request.name != _PROMPT:
            raise MCPError(types.INVALID_PARAMS, f"the only prompt is {_PROMPT!r}")
        parts = content((await desk.ask(game.look)).shown)
        messages = [types.PromptMessage(role="user", content=part) for part in parts]
        return types.GetPromptResult(messages=messages)

    return Server(
        "evopolicygym",
        version=__version__,
        title=game.spec.id,
        instructions=f"{game.task} Call `{game.observe.name}` for the first observation.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


async def _converse(server: Server[Any], incoming: TextIO, outgoing: TextIO) -> None:
    from anyio import wrap_file
    from mcp.server.stdio import stdio_server

    try:
        async with stdio_server(wrap_file(incoming), wrap_file(outgoing)) as (read, write):
            await server.run(read, write, server.create_initialization_options())
    except* BrokenPipeError:  # the client has gone
        pass
