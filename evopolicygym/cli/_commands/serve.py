"""Serve a Benchmark to OpenEnv's clients, or to an MCP client.

By default it speaks OpenEnv's protocol at /ws, on a loopback port, until Ctrl-C.
On any other address it needs a token, which it reads from EVOPOLICYGYM_TOKEN.
With --mcp it serves one Episode on standard input and output, and what the
command itself has to say goes to standard error.
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
from typing import TYPE_CHECKING, Any

from evopolicygym._base.text import printable
from evopolicygym.cli import _options
from evopolicygym.errors import InputError

if TYPE_CHECKING:
    from evopolicygym.serving import Served

EXAMPLES = """
evopolicygym serve cartpole
evopolicygym serve sql_analyst --port 8001 --record rollouts.sqlite
evopolicygym serve sql_analyst --mcp --split test --episode 3
"""

_LIMITS = {
    "connections": "connections",
    "message_size": "message_bytes",
    "idle_timeout": "idle_seconds",
    "workers": "workers",
}
_OF_OPENENV = ("host", "port", "allow_host", *_LIMITS)


def configure(parser: argparse.ArgumentParser) -> None:
    _options.add_benchmark(parser)
    add = parser.add_argument
    add("--split", type=_options.text, default="train", help="the one to serve (default: train)")
    add(
        "--seed",
        type=_options.seed,
        help="makes the Episodes repeatable (default: a client that gives no seed cannot guess them)",
    )
    add(
        "--environment-timeout",
        type=_options.seconds,
        metavar="SECONDS",
        help="the time for one call into the Benchmark (default: 30)",
    )
    _options.add_json(parser)

    add = parser.add_argument_group("OpenEnv").add_argument
    add("--port", type=_options.natural, metavar="P", help="0 is any free one (default: 8000)")
    add("--host", type=_options.text, metavar="ADDRESS", help="default: 127.0.0.1")
    add(
        "--allow-host",
        action="append",
        type=_options.text,
        metavar="NAME",
        help="another name under which clients reach the server (repeatable)",
    )
    add("--connections", type=_options.count, metavar="N", help="open at once (default: 2048)")
    add("--message-size", type=_options.size, metavar="SIZE", help="from a client (default: 16M)")
    add(
        "--idle-timeout",
        type=_options.seconds,
        metavar="SECONDS",
        help="the time between a client's messages (default: 900)",
    )
    add(
        "--workers",
        type=_options.count,
        metavar="N",
        help="up to this many clients have a process each (default: 32)",
    )

    add = parser.add_argument_group("MCP").add_argument
    add("--mcp", action="store_true", help="serve one Episode on standard input and output")
    add(
        "--episode",
        type=_options.natural,
        metavar="I",
        help="that Episode of `evaluate` with this split and seed, from 0 (default: any)",
    )

    add = parser.add_argument_group("trajectories").add_argument
    add(
        "--record",
        type=_options.text,
        metavar="STORE",
        help="add each Episode to this store, which is made if it is missing",
    )
    add(
        "--policy-version",
        type=_options.natural,
        metavar="N",
        help="the version that the recorded trajectories carry (default: 0)",
    )


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.cli._errors import describe

    if arguments.policy_version is not None and not arguments.record:
        raise InputError("--policy-version has no effect without --record STORE")
    if arguments.episode is not None and not arguments.mcp:
        raise InputError("--episode needs --mcp; OpenEnv's clients choose with reset(index=I)")
    for name in _OF_OPENENV if arguments.mcp else ():
        if getattr(arguments, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} does not go with --mcp")

    def on_fault(error: BaseException) -> None:
        text = describe(error, full="traceback" in arguments)
        print(printable(text, keep="\n"), file=sys.stderr, flush=True)

    options = _given(
        split=arguments.split,
        seed=arguments.seed,
        store=arguments.record,
        policy_version=arguments.policy_version,
        environment_timeout_seconds=arguments.environment_timeout,
        on_fault=on_fault,
    )
    if arguments.mcp:
        from evopolicygym.serving import serve_mcp

        served = serve_mcp(_options.benchmark(arguments), episode=arguments.episode, **options)
    else:
        served = _serve_openenv(arguments, options)
    if arguments.json:
        _options.print_json(served)
    else:
        print(_summary(served))
    return 1 if served.faults else 0


def _serve_openenv(arguments: argparse.Namespace, options: dict[str, Any]) -> Served:
    from evopolicygym.serving import TOKEN_VARIABLE, Limits, Server

    limits = Limits(**_given(**{name: getattr(arguments, key) for key, name in _LIMITS.items()}))
    options |= _given(host=arguments.host, port=arguments.port, allowed_hosts=arguments.allow_host)
    token = os.environ.pop(TOKEN_VARIABLE, None) or None  # a simulator has no use for it
    benchmark = _options.benchmark(arguments)
    with _options.stdout_to_stderr():
        server = Server(benchmark, token=token, limits=limits, **options)
        name = benchmark.spec.id
    signal.signal(
        signal.SIGTERM, lambda *_: server.stop()
    )  # it may come as soon as the address is out
    if arguments.json:
        from evopolicygym._records.commands_generated.serve import Listening

        _options.print_json(Listening(server.url, name, arguments.split))
    else:
        what = printable(f"the {arguments.split} split of {name}")
        print(f"Serving {what} at {server.url} (Ctrl-C stops it).")
    with _options.stdout_to_stderr():
        return server.run()


def _given(**values: object) -> dict[str, Any]:
    """So that the defaults are those of the functions."""
    return {name: value for name, value in values.items() if value is not None}


def _summary(served: Served) -> str:
    text = f"Served {served.episodes:,} Episode{'s' * (served.episodes != 1)}"
    text += f", of which {served.failures:,} failed." if served.failures else "."
    if served.score is not None:
        text += f" The {'mean ' * (served.episodes > 1)}score is {served.score:g}."
    if served.faults:
        text += (
            f" There {'was 1 fault' if served.faults == 1 else f'were {served.faults:,} faults'}."
        )
    return text
