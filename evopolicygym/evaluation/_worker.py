"""A worker process: runs the Benchmark's Environments, with a template of its own."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from multiprocessing.connection import Connection
from typing import NoReturn

from evopolicygym._base.watchdog import Pulse
from evopolicygym._episode.faults import Fault
from evopolicygym._records import columns
from evopolicygym._sandbox.forking import Unreproducible, detach, flush_output, require_state
from evopolicygym.errors import EvaluationError
from evopolicygym.evaluation._runner import Batch, EpisodeRunner, Settings
from evopolicygym.program import Program


def pickled_results(
    runner: EpisodeRunner,
    program: Program,
    batch: Batch,
    send: Callable[[bytes], object] | None = None,
) -> Generator[bytes, None, None]:
    """A Finished for each Episode, up to a Fault. `send` is as for `columns.dumps`."""
    try:
        with closing(runner.run(program, batch)) as episodes:
            yield from map(partial(columns.dumps, send=send), episodes)
    except Exception as error:
        yield pickle.dumps(Fault.of(error))


def unkept(error: OSError) -> Fault:
    """In place of a result that the Host could not receive."""
    message = f"the Host cannot keep a long Episode in its temporary folder: {error.strerror}"
    return Fault.of(EvaluationError(message))


def serve(channel: int, lifeline: int, pulse: int, settings: Settings | None = None) -> NoReturn:
    """Run each batch that the Host sends. A spawned worker is sent its settings first."""
    try:
        detach(lifeline)
        Pulse(pulse).adopt()
        connection = Connection(channel)
        if settings is None:
            try:
                settings, state = pickle.loads(connection.recv_bytes())
                require_state(state)
            except Exception as error:
                fault = Unreproducible("a new process cannot load the Benchmark; use workers=1")
                fault.__cause__ = error
                connection.recv_bytes()
                connection.send(Fault.of(fault))
                raise
        with closing(EpisodeRunner(settings, expendable=True)) as runner:
            while message := connection.recv_bytes():
                sent, batch, runner.placement.home = pickle.loads(message)
                if sent:  # the Host sends a Program once
                    program = sent()
                results = pickled_results(runner, program, batch, connection.send_bytes)
                with closing(results):
                    for result in results:
                        connection.send_bytes(result)
                flush_output()
    finally:
        flush_output()
        os._exit(0)  # a forked worker must not run the Host's clean-up
