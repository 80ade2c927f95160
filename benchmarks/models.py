"""Time a model's evaluation against a mock server on loopback, beside Inspect AI on the same task.

    python benchmarks/models.py [--peer PYTHON] [--only overlap|turns]

PYTHON has inspect-ai and openai installed. The task is lookup_submit, in Episodes of ten turns.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, process_time

from aiohttp import web
from msgspec import json as quick_json

from evopolicygym import EvaluationConfig
from evopolicygym.catalog import load_named
from evopolicygym.models import Model, evaluate_model

TURNS = 10
PARAMETERS = [f"max_steps={TURNS}", "random_value=true"]
KEY = "made-up"

_PEER = """
import sys, time
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import match
from inspect_ai.solver import solver

url, logs, prompt = sys.argv[1:4]
episodes, at_once = map(int, sys.argv[4:])

@solver
def play():
    async def solve(state, generate):
        while (await generate(state)).output.completion == "lookup":
            state.messages.append(ChatMessageUser(content=f"value={state.target.text}"))
        return state
    return solve

def timed(count):
    start = [ChatMessageSystem(content=prompt), ChatMessageUser(content="ready")]
    samples = [Sample(input=start, target=str(1000 + n)) for n in range(count)]
    task = Task(dataset=samples, solver=play(), scorer=match())
    model = get_model("openai-api/mock/mock", base_url=url, api_key="made-up", memoize=False)
    began = time.perf_counter(), time.process_time()
    [log] = eval(task, model=model, max_connections=at_once, display="none", log_dir=logs)
    assert log.results.scores[0].metrics["accuracy"].value == 1, log.error
    return time.perf_counter() - began[0], time.process_time() - began[1]

timed(1)
print(*timed(episodes))
"""


async def _serve(latency: float) -> None:
    async def complete(request: web.Request) -> web.Response:
        messages = quick_json.decode(await request.read())["messages"]
        is_last = len(messages) == 2 * TURNS
        text = messages[-1]["content"].replace("value=", "submit:") if is_last else "lookup"
        message = {"role": "assistant", "content": text}
        reply = {
            **{"id": "1", "object": "chat.completion", "created": 0, "model": "mock"},
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 102},
        }
        if latency:
            await asyncio.sleep(latency)
        return web.Response(body=quick_json.encode(reply), content_type="application/json")

    application = web.Application()
    application.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.Event().wait()


@contextmanager
def _mock(latency: float) -> Iterator[str]:
    command = [sys.executable, __file__, "--serve", str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def _ours(url: str, episodes: int, at_once: int, store: Path | None) -> tuple[float, float]:
    benchmark, model = load_named("lookup_submit", PARAMETERS), Model("mock", url, api_key=KEY)
    config = EvaluationConfig(episodes=episodes, seed=0)
    began = perf_counter(), process_time()
    done = evaluate_model(model, benchmark, config=config, concurrency=at_once, store=store)
    assert (done.result.feedback.score, done.usage.requests) == (1, episodes * TURNS)
    return perf_counter() - began[0], process_time() - began[1]


def _command(url: str, episodes: int, at_once: int, store: Path) -> float:
    words = [f"--episodes={episodes}", f"--concurrency={at_once}", f"--record={store}", "--seed=0"]
    words += ["--model=mock", f"--base-url={url}", "--json", *(f"--param={p}" for p in PARAMETERS)]
    command = [sys.executable, "-m", "evopolicygym", "evaluate", "lookup_submit", *words]
    began = perf_counter()
    printed = subprocess.check_output(command, env=os.environ | {"OPENAI_API_KEY": KEY})
    assert json.loads(printed)["usage"]["requests"] == episodes * TURNS
    return perf_counter() - began


def _inspect(python: str, url: str, episodes: int, at_once: int, logs: Path) -> tuple[float, float]:
    prompt = load_named("lookup_submit", PARAMETERS).spec.description
    command = [python, "-c", _PEER, url, str(logs), prompt, str(episodes), str(at_once)]
    seconds, cpu = subprocess.check_output(command, env=os.environ | {"MOCK_API_KEY": KEY}).split()
    return float(seconds), float(cpu)


def overlap(folder: Path) -> None:
    episodes, at_once, latency = 1024, 256, 0.2
    perfect = episodes / at_once * TURNS * latency
    with _mock(latency) as url:
        rows = {
            "`evaluate_model`, into a store": _ours(url, episodes, at_once, folder / "a.db")[0],
            "The whole command, with `--record`": _command(url, episodes, at_once, folder / "b.db"),
        }
    print(f"\n| {episodes:,} Episodes, {at_once} at once, 200 ms a reply | Seconds | Overlap |")
    print("|---|---|---|")
    for name, seconds in {"Perfect": perfect, **rows}.items():
        print(f"| {name} | {seconds:.2f} | {perfect / seconds:.0%} |")


def turns(folder: Path, peer: str | None) -> None:
    at_once, rows = 16, {}
    with _mock(0) as url:
        _ours(url, 1, 1, folder / "warm.db")
        if peer:
            rows["Inspect AI", 100] = _inspect(peer, url, 100, at_once, folder)
        for episodes in (100, 1000):
            rows["Into a store", episodes] = _ours(
                url, episodes, at_once, folder / f"{episodes}.db"
            )
        rows["With no store", 1000] = _ours(url, 1000, at_once, None)
    print("\n| No latency, 16 at once | Episodes | Turns a second | Ratio | CPU a turn |")
    print("|---|---|---|---|---|")
    first = None
    for (name, episodes), (seconds, cpu) in rows.items():
        rate = episodes * TURNS / seconds
        first = first or rate
        cost = f"{1000 * cpu / episodes / TURNS:.2f} ms"
        print(f"| {name} | {episodes:,} | {rate:,.0f} | {rate / first:.3g} | {cost} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--only", choices=("overlap", "turns"))
    parser.add_argument("--serve", type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve is not None:
        return asyncio.run(_serve(arguments.serve))
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "overlap":
            turns(Path(folder), arguments.peer)
        if arguments.only != "turns":
            overlap(Path(folder))


if __name__ == "__main__":
    main()
