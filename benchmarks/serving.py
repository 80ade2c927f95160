"""Time `evopolicygym serve` beside OpenEnv's stock server, and weigh it under many Episodes.

    python benchmarks/serving.py [--peer PYTHON] [--only speed|capacity]

PYTHON has openenv installed, as interop/openenv/.venv/bin/python does after `make interop-openenv`.
Its generic client plays every server, in turns, in one process. The game is a counter with
Episodes of 100 steps. All traffic stays on loopback. Memory is read from /proc.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

from websockets.asyncio.client import ClientConnection, connect

_FILES = {
    "counter/benchmark.yaml": """
id: benchmarks/Counter-v1
name: Counter
description: Count.
max_episode_steps: 100
primary_metric: mean_return
score_direction: maximize
failure_return: 0
observation_space:
  type: object
  properties: {count: {type: integer, minimum: 0}}
  required: [count]
  additionalProperties: false
action_space: {type: integer, minimum: 0, maximum: 9}
""",
    "pyproject.toml": """
[[tool.codegen.benchmarks]]
source = "counter/benchmark.yaml"
public = "counter_types/__init__.py"
private = "counter/_generated.py"
""",
    "counter/__init__.py": """
from counter._generated import CounterBase
from counter_types import Observation
from evopolicygym.authoring import Step

class Count:
    def reset(self):
        self.count = 0
        return Observation(count=0)

    def step(self, action):
        self.count += action
        return Step(Observation(count=self.count), 1.0, self.count >= 100 or action == 0)

    def close(self):
        pass

class Counter(CounterBase):
    def create_environment(self, seed, scenario):
        return Count()
""",
}

_STOCK = """
import socket, sys, uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_app

class Add(Action):
    action: int

class Seen(Observation):
    count: int

class Count(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = State()

    def reset(self, seed=None, episode_id=None):
        self.count = 0
        return Seen(count=0)

    def step(self, action, timeout_s=None):
        self.count += action.action
        return Seen(count=self.count, reward=1.0, done=self.count >= 100)

class AsyncCount(Count):
    async def step_async(self, action, timeout_s=None):
        return self.step(action)

app = create_app(globals()[sys.argv[1]], Add, Seen, max_concurrent_envs=64)
uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([socket.socket(fileno=int(sys.argv[2]))])
"""

_CLIENT = """
import asyncio, json, sys, time
from openenv import GenericEnvClient

async def play(env, episodes):
    for _ in range(episodes):
        result = await env.reset()
        while not result.done:
            result = await env.step({"action": 1})
        assert result.observation["count"] == 100

async def rate(url, clients):
    envs = [GenericEnvClient(base_url=url, connect_timeout_s=120) for _ in range(clients)]
    for env in envs:
        await env.connect()
    await asyncio.gather(*(play(env, 1) for env in envs))
    start = time.perf_counter()
    await asyncio.gather(*(play(env, 16 // clients) for env in envs))
    seconds = time.perf_counter() - start
    for env in envs:
        await env.close()
    return 1600 / seconds

for _ in range(int(sys.argv[1])):
    for clients in (1, 16):
        print(json.dumps([clients, [asyncio.run(rate(url, clients)) for url in sys.argv[2:]]]))
"""

_QUIET = {"GRADIO_ANALYTICS_ENABLED": "False", "ENABLE_WEB_INTERFACE": "false"}
_QUIET |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1", "NO_PROXY": "127.0.0.1"}
_OPEN, _EPISODES = 1000, 100_000


@contextmanager
def ours(folder: Path) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "evopolicygym", "serve", "counter:Counter", "--port", "0"]
    with subprocess.Popen([*command, "--json"], cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield json.loads(process.stdout.readline())["url"], process.pid
        finally:
            process.terminate()
            assert json.loads(process.communicate()[0])["faults"] == 0


@contextmanager
def stock(peer: str, kind: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [peer, "-c", _STOCK, kind, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.terminate()


def speed(folder: Path, peer: str, rounds: int) -> None:
    with ExitStack() as servers:
        urls = [servers.enter_context(stock(peer, kind)) for kind in ("Count", "AsyncCount")]
        urls.insert(0, servers.enter_context(ours(folder))[0])
        output = subprocess.check_output([peer, "-c", _CLIENT, str(rounds), *urls])
    rows = [json.loads(line) for line in output.splitlines()]
    for clients in (1, 16):
        rates = zip(*(each for count, each in rows if count == clients), strict=True)
        own, plain, asynchronous = map(median, rates)
        print(
            f"{clients:2} at once: {own:,.0f} steps a second; stock {plain:,.0f} ({own / plain:.1f}x);"
            f" stock with step_async {asynchronous:,.0f} ({own / asynchronous:.1f}x)"
        )


def megabytes(pid: int) -> float:
    """Of a process and its children, with each shared page counted once."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    share = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]
    return int(share) / 1000 + sum(megabytes(int(child)) for child in children)


async def capacity(url: str, pid: int) -> None:
    async def ask(client: ClientConnection, kind: str, **data: int) -> bool:
        await client.send(json.dumps({"type": kind, "data": data}))
        return bool(json.loads(await client.recv())["data"]["done"])

    async def opened() -> ClientConnection:
        client = await connect(url.replace("http", "ws") + "/ws", proxy=None, open_timeout=60)
        assert not await ask(client, "reset")
        return client

    async def play(client: ClientConnection, episodes: int, reconnects: bool) -> ClientConnection:
        for _ in range(episodes):
            assert await ask(client, "step", action=0) and not await ask(client, "reset")
        if reconnects:
            await client.close()
        return await opened() if reconnects else client

    print(f"idle: {megabytes(pid):.0f} MB")
    start = perf_counter()
    clients = await asyncio.gather(*(opened() for _ in range(_OPEN)))
    print(f"{_OPEN:,} open Episodes, in {perf_counter() - start:.1f} s: {megabytes(pid):.0f} MB")
    for fifth in range(1, 6):
        plays = (play(each, _EPISODES // _OPEN // 5, at % 2 > 0) for at, each in enumerate(clients))
        clients = await asyncio.gather(*plays)
        print(f"after {fifth * _EPISODES // 5:,} Episodes: {megabytes(pid):.0f} MB")
    await asyncio.gather(*(client.close() for client in clients))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="interop/openenv/.venv/bin/python", metavar="PYTHON")
    parser.add_argument("--only", choices=("speed", "capacity"))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ |= _QUIET
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "counter").mkdir()
        for path, text in _FILES.items():
            (folder / path).write_text(text)
        subprocess.run(
            [sys.executable, "-m", "codegen"], cwd=folder, check=True, capture_output=True
        )
        if arguments.only != "capacity":
            speed(folder, arguments.peer, arguments.rounds)
        if arguments.only != "speed":
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (2 * _OPEN, hard))
            with ours(folder) as server:
                asyncio.run(capacity(*server))


if __name__ == "__main__":
    main()
