"""Find the chosen command, run it, and turn what it raises into a message and an exit status."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from evopolicygym import __version__
from evopolicygym.cli import _commands, _options
from evopolicygym.errors import EvoPolicyGymError, InputError

_EXAMPLES = """\
evopolicygym list
evopolicygym evaluate cartpole --episodes 20
evopolicygym evaluate --help"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `evopolicygym` command, and give its exit status.

    It is 0 when done, 1 if a check failed or a fault occurred, and 2 for bad usage or input.
    """
    if argv is None:
        _spare_the_collector()
        # NumPy's idle threads would otherwise spin for 0.1 s after its import, on the other cores.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # 2**20 cycles
        if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not cost a result in any locale
            sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parse(words)
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        status: int = arguments.command_module.run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt as interrupt:
        print("evopolicygym: interrupted", file=sys.stderr)
        return 128 + (signal.SIGTERM if signal.SIGTERM in interrupt.args else signal.SIGINT)
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (EvoPolicyGymError, OSError) as error:
        from evopolicygym.cli._errors import describe

        print(describe(error, full="traceback" in arguments), file=sys.stderr)
        bad_paths = (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError)
        return 2 if isinstance(error, (InputError, *bad_paths)) else 1
    finally:
        signal.signal(signal.SIGTERM, previous)


def _spare_the_collector() -> None:
    """Collecting while libraries load, and again at exit, is a fifth of a short command's time."""

    def after_loading(phase: str, info: object) -> None:
        gc.set_threshold(20_000)
        gc.callbacks.remove(after_loading)

    gc.set_threshold(100_000)
    gc.callbacks.append(after_loading)
    atexit.register(gc.freeze)


def _terminate(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)  # the same orderly stop as for Ctrl-C


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="evopolicygym",
        description="Write a benchmark as a schema; check it, evaluate Policies, keep trajectories.",
        epilog=_options.format_examples(_EXAMPLES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = _command_names()
    is_chosen = bool(words) and words[0] in names
    for name in words[:1] if is_chosen else names:
        module = import_module(f"{_commands.__name__}.{name}")
        command = _options.add_subcommand(choices, name, module.__doc__ or "", module.EXAMPLES)
        command.set_defaults(command_module=module)
        module.configure(command)
    if is_chosen and command._subparsers is None:
        # Plain parsing would lose the last word of `evaluate cartpole --json my_policy`.
        return command.parse_intermixed_args(words[1:])
    return parser.parse_args(words or ["--help"])


def _command_names() -> list[str]:
    # pkgutil.iter_modules would import `inspect`, which takes longer than all the rest of this.
    stems = (name.removesuffix(".py") for name in os.listdir(_commands.__path__[0]))
    return sorted(stem for stem in stems if stem.isidentifier() and not stem.startswith("_"))
