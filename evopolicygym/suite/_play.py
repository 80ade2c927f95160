"""Play a suite: find what is kept, play the rest, and keep each score as it comes."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Final, NamedTuple

import attrs

from codegen.runtime import suggestion
from evopolicygym import __version__
from evopolicygym._base.hashing import Hasher
from evopolicygym._base.text import clip, printable
from evopolicygym._base.tracebacks import describe_error
from evopolicygym._records import EvaluationConfig
from evopolicygym._records.suites import Member, MemberResult, SuiteResults
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import ConfinementError, EvoPolicyGymError, InputError
from evopolicygym.evaluation import resolve_count
from evopolicygym.execution import Execution, ProcessExecution
from evopolicygym.suite._assignment import Assignment, Job, Progress
from evopolicygym.suite._file import Suite, load_suite
from evopolicygym.suite._folder import Slot, check_folder, save_table
from evopolicygym.suite._players import AgentPlayer, Player, Programs
from evopolicygym.suite._table import scored, summed_up
from evopolicygym.trajectory import environment_version

NOT_PLAYED: Final = "not played yet"
"""The `problem` of a MemberResult whose turn has not come."""

_USUAL_EPISODES: Final = 100


class SuiteInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a suite. The same call goes on with it."""

    results: SuiteResults
    """The table as far as it got."""


def play_suite(
    suite: Suite | str | os.PathLike[str],
    players: Player | Sequence[Player] = (),
    *,
    record_to: str | os.PathLike[str] | None = None,
    only: Collection[str] = (),
    split: str | None = None,
    episodes: int | None = None,
    samples: int | None = None,
    seed: int | None = None,
    execution: Execution | None = None,
    workers: int | None = None,
    episode_timeout_seconds: float = 30.0,
    environment_timeout_seconds: float | None = None,
    progress: Progress | None = None,
) -> SuiteResults:
    """Let each player, or else the baselines, play each member. Give the table.

    Each score is kept in the folder `record_to`, and is played again only if something that it
    depends on has changed. For Programs the folder is by default `results_folder(suite)`.
    `only` names the members to play now. `split`, `episodes` and `samples` replace the file's for
    every member, and the remaining keywords are those of EvaluationConfig.

    A member that cannot be played, or that a fault ends, has a `problem` in the table, and the
    others go on. Raises InputError before anything is played if the file or an argument is wrong,
    and SuiteInterrupted on Ctrl-C.
    """
    suite = suite if isinstance(suite, Suite) else load_suite(suite)
    players = [players] if isinstance(players, Player) else list(players) or [Programs.baselines()]
    changes = {"split": split, "episodes": episodes, "samples": samples}
    try:
        config = EvaluationConfig(
            seed=seed,
            workers=workers,
            episode_timeout_seconds=episode_timeout_seconds,
            environment_timeout_seconds=environment_timeout_seconds,
        )
        given = {name: value for name, value in changes.items() if value is not None}
        members = tuple(attrs.evolve(member, **given) for member in suite.members)  # type: ignore[arg-type]
    except ValueError as error:
        raise InputError(str(error)) from None
    suite = attrs.evolve(suite, members=members)
    root = Path(results_folder(suite) if record_to is None else record_to)
    _check(suite, players, only, root, is_named=record_to is not None)
    board = _Board(suite, players, root)
    pending = list(board.survey(config, execution or ProcessExecution.confined()))
    try:
        board.save()
        for each in pending:
            if not only or each.member.name in only:
                board.play(each, progress or (lambda label, total: nullcontext(lambda _: None)))
                board.save()
    except KeyboardInterrupt as interrupt:
        stopped = SuiteInterrupted(*interrupt.args)
        stopped.results = board.table()
        raise stopped from None
    return board.table()


def results_folder(suite: Suite) -> Path:
    """Where Programs' scores are kept by default: `core16-results`, in the current folder."""
    return Path(f"{suite.path.stem}-results")


def _check(
    suite: Suite, players: Sequence[Player], only: Collection[str], root: Path, *, is_named: bool
) -> None:
    names = [member.name for member in suite.members]
    for name in only:
        if name not in names:
            raise InputError(f"{suite.name} has no member {name!r}{suggestion(name, names)}")
    for name, times in Counter(player.name for player in players).items():
        if times > 1:
            raise InputError(f"two players are named {name!r}")
    for player in players:
        if not (is_named or isinstance(player, Programs)):
            # Nothing shows that the weights behind a name are still those of an earlier score.
            raise InputError(f"name a folder for the {player.kind}'s progress, with --record-to")
        programs = player.start_from if isinstance(player, AgentPlayer) else player
        if isinstance(programs, Programs):
            programs.check_apart(root, names)
    check_folder(root)


class _Pending(NamedTuple):
    player: Player
    member: Member
    episodes: int
    slot: Slot
    job: Job


class _Board:
    """The table while it fills."""

    def __init__(self, suite: Suite, players: Sequence[Player], root: Path) -> None:
        self._suite, self._players, self._root = suite, players, root
        self._cells: dict[tuple[str, str], MemberResult] = {}

    def survey(self, config: EvaluationConfig, execution: Execution) -> Iterator[_Pending]:
        """Fill in what is kept and what cannot be played. Programs are captured now."""
        benchmarks = self._suite.load_benchmarks()
        for player in self._players:
            for member in self._suite.members:
                with self._contained(player, member):
                    if isinstance(benchmark := benchmarks[member.name], EvoPolicyGymError):
                        raise benchmark
                    assignment = self._assign(member, benchmark, config, execution)
                    pending = self._pending(player, assignment)
                    kept = pending.slot.kept()
                    self._cells[player.name, member.name] = (
                        scored(member, kept, is_kept=True)
                        if kept
                        else MemberResult(member.name, problem=NOT_PLAYED)
                    )
                    if not kept:
                        yield pending

    def play(self, pending: _Pending, progress: Progress) -> None:
        player, member, episodes, slot, job = pending
        with self._contained(player, member):
            # A command that runs beside this one may have finished it since the survey.
            measured = kept = slot.kept()
            if measured is None:
                with progress(f"{player.name}: {member.name}", episodes) as on_episode:
                    measured = job.play(slot, on_episode)
                slot.keep(measured)
            self._cells[player.name, member.name] = scored(member, measured, is_kept=bool(kept))

    def table(self) -> SuiteResults:
        suite, members = self._suite, self._suite.members
        players = [
            summed_up(p.name, p.kind, members, [self._cells[p.name, m.name] for m in members])
            for p in self._players
        ]
        return SuiteResults(suite.name, suite.description, suite.scale, members, players)

    def save(self) -> None:
        save_table(self._root, self.table())

    def _assign(
        self, member: Member, benchmark: Benchmark, config: EvaluationConfig, execution: Execution
    ) -> Assignment:
        count = resolve_count(benchmark, member.split, member.episodes, default=_USUAL_EPISODES)
        config = attrs.evolve(config, split=member.split, episodes=count, samples=member.samples)
        return Assignment(self._suite, member, benchmark, config, execution)

    def _pending(self, player: Player, given: Assignment) -> _Pending:
        job, config = player.job(given), given.config
        samples = 1 if isinstance(player, AgentPlayer) else config.samples
        key = Hasher("suite-score").sized(__version__).sized(environment_version(given.benchmark))
        key.value([config.split, config.episodes, samples, player.kind, job.identity])
        slot = Slot(self._root, given.member.name, key.digest())
        return _Pending(player, given.member, (config.episodes or 0) * samples, slot, job)

    @contextmanager
    def _contained(self, player: Player, member: Member) -> Iterator[None]:
        """What goes wrong with one member becomes its problem."""
        try:
            yield
        except ConfinementError:  # it would be the same for every member
            raise
        except (EvoPolicyGymError, OSError) as error:
            self._cells[player.name, member.name] = MemberResult(
                member.name, problem=_storable(str(error)), cause=_cause_of(error)
            )


def _cause_of(error: Exception) -> str | None:
    if (cause := error.__cause__) is None or (str(cause) and str(cause) in str(error)):
        return None
    return _storable(str(cause) if isinstance(cause, EvoPolicyGymError) else describe_error(cause))


def _storable(text: str) -> str:
    return printable(clip(text, 1000, "ends"), keep="\n")
