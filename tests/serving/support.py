"""Start `evopolicygym serve`, and talk to it as its clients do."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "evopolicygym", "serve"]


def environment(**variables):
    paths = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    inherited = {key: value for key, value in os.environ.items() if key != "EVOPOLICYGYM_TOKEN"}
    return inherited | {"PYTHONPATH": os.pathsep.join(paths)} | variables


@contextmanager
def served(*words, cwd=None, **variables):
    """Has the `url`, and after the block the `summary`, the `errors` and the `status`."""
    command = [*COMMAND, *map(str, words), "--port", "0", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=cwd, env=environment(**variables), **pipes) as process:
        try:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            server = SimpleNamespace(listening=json.loads(line), pid=process.pid)
            server.url = server.listening["url"]
            yield server
        finally:
            process.terminate()
            output, errors = process.communicate()
        server.summary, server.errors = json.loads(output), errors
        server.status = process.returncode


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Client:
    """OpenEnv's messages. A reply is its `data`."""

    def __init__(self, url, **options):
        from websockets.sync.client import connect

        address = url.replace("http", "ws", 1) + "/ws"
        self._opened = connect(address, proxy=None, open_timeout=60, **options)
        self.socket = self._opened.__enter__()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._opened.__exit__(*exception)

    def tell(self, kind, data):
        self.socket.send(json.dumps({"type": kind, "data": data}))

    def hear(self):
        return json.loads(self.socket.recv(timeout=60))["data"]

    def ask(self, kind, data=None):
        self.tell(kind, data)
        return self.hear()

    def reset(self, **keywords):
        return self.ask("reset", keywords)

    def step(self, action):
        return self.ask("step", {"action": action})


class McpClient:
    """MCP's lines, on two text files. Every line that comes must be JSON."""

    def __init__(self, to_server, from_server):
        self.to_server, self.from_server, self.count = to_server, from_server, 0
        about = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.greeting = self.ask("initialize", protocolVersion="2025-11-25", **about)
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.to_server, flush=True)

    def tell(self, method, /, **params):
        self.count += 1
        self.send({"id": self.count, "method": method, "params": params})

    def hear(self):
        reply = json.loads(self.from_server.readline())
        return reply.get("result", reply)

    def ask(self, method, /, **params):
        self.tell(method, **params)
        return self.hear()

    def call(self, name, /, **arguments):
        result = self.ask("tools/call", name=name, arguments=arguments)
        return SimpleNamespace(
            text=result["content"][0]["text"],
            pictures=result["content"][1:],
            is_error=result.get("isError", False),
            verdict=result.get("_meta", {}).get("evopolicygym/verdict"),
        )


@contextmanager
def served_by_mcp(*words, cwd=None):
    command = [*COMMAND, *map(str, words), "--mcp", "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=cwd, env=environment(), text=True, **pipes) as process:
        try:
            client = McpClient(process.stdin, process.stdout)
            yield client
            rest, client.errors = process.communicate(timeout=60)
        finally:
            process.kill()
        assert not rest
        client.status = process.returncode
