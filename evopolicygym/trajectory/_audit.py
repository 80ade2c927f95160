"""The rules over a whole source, one trajectory at a time.

A file's records are judged as they stand, so that damaged evidence gets its reason code. One that
the rules accept must also be a valid record, or InputError gives its line.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, SupportsFloat

from evopolicygym.errors import InputError
from evopolicygym.trajectory._admission import Assessment, assess_agentic_update, version_names
from evopolicygym.trajectory._credit import ActionReturn, compute_action_returns, finite, share
from evopolicygym.trajectory._evidence import field, is_unrewarded
from evopolicygym.trajectory._records import FORMAT_VERSION, typed
from evopolicygym.trajectory._replay import Difference, Replayer
from evopolicygym.trajectory._selection import OTHER_SPLIT, TRAIN
from evopolicygym.trajectory._sources import StrPath, open_source

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark


def read_returns(
    source: StrPath, gamma: SupportsFloat = 1.0, bootstrap_value: SupportsFloat = 0.0
) -> Iterator[tuple[str, list[ActionReturn]]]:
    """Each trajectory's id and returns, which are none if it failed or has no rewards yet."""
    settings = share("gamma", gamma), finite("the bootstrap value", bootstrap_value)
    with open_source(source) as records:
        for each in map(typed, records):
            rows = [] if is_unrewarded(each) else compute_action_returns(each, *settings)
            yield each.trajectory_id, rows


def read_assessments(
    source: StrPath,
    environment_version: str | Iterable[str],
    policy_version: int,
    max_policy_lag: int = 0,
    *,
    split: str = TRAIN,
) -> Iterator[tuple[str, Assessment]]:
    """Each trajectory's id, with what `assess_agentic_update` says of it."""
    environment_version = version_names(environment_version)
    with open_source(source) as records:
        for each in records:
            try:
                each, fault = typed(each), None
            except InputError as error:
                fault = error
                is_known = field(each, "format_version") in (None, *range(1, FORMAT_VERSION + 1))
                if not (is_known and isinstance(field(each, "trajectory_id"), str)):
                    raise
            verdict = assess_agentic_update(
                each, environment_version, policy_version, max_policy_lag, split=split
            )
            if fault and verdict["reason"] in ("ok", OTHER_SPLIT):
                raise fault
            yield field(each, "trajectory_id"), verdict


def read_replays(
    source: StrPath,
    benchmark: Benchmark | None = None,
    *,
    environment_timeout_seconds: float | None = 60.0,
) -> Iterator[tuple[str, Difference | None]]:
    """Each trajectory's id, with what `replay` says of it."""
    replayer = Replayer(benchmark, environment_timeout_seconds=environment_timeout_seconds)
    with open_source(source) as records:
        for each in map(typed, records):
            yield each.trajectory_id, replayer.replay(each)
