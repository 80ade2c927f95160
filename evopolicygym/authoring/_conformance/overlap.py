"""Whether a task stands in two splits, whatever its seed.

Task files are read in full. Scenarios that a Benchmark draws can only be sampled, and sharing one is
no fault where it is a mere setting and the seed makes the task, or where it is hidden chance that
no Policy could recognise.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from codegen import SchemaError
from codegen.runtime import show
from codegen.tasks import TaskFile
from evopolicygym._base.packing import encode_sorted, extended
from evopolicygym._episode.tasks import has_tasks
from evopolicygym._records import EpisodeSpec
from evopolicygym.authoring._conformance.answers import Answers
from evopolicygym.authoring._conformance.findings import ERRORS, Fault
from evopolicygym.authoring._conformance.leaks import leaves
from evopolicygym.authoring._conformance.planning import Plans
from evopolicygym.authoring._conformance.playthrough import Playthrough, started
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
from evopolicygym.policy import PolicyValue, TensorValue

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

_LABELS = frozenset({"id", "idx", "index", "qid", "question_id", "split", "task_id", "uid", "uuid"})
_FLOAT_TAG = 0xCB  # in MessagePack
_DRAWN = (50, 400)
_MOST_SECONDS_TO_DRAW = 0.2
_SHARE_BY_CHANCE = 0.1
_WHAT = "Tasks in two splits"
_MOST_OPENINGS_COMPARED = 4
_MOST_TWINS_PLAYED = 3
_MOST_ACTIONS_COMPARED = 32


def check_task_files(subject: Subject) -> None:
    benchmark, contract = subject.benchmark, subject.contract
    if not (isinstance(benchmark, SchemaBenchmark) and contract and contract.scenario):
        return
    check = contract.scenario.check
    files = {split: TaskFile(path, check, TensorValue) for split, path in contract.tasks.items()}
    try:
        for split in files:
            benchmark.task_count(split)  # which makes the index that planning will want
        if files:
            _check_files(subject, files)
    except SchemaError as error:
        subject.findings.add(Fault("tasks.invalid", str(error)))


def _check_files(subject: Subject, files: Mapping[str, TaskFile]) -> None:
    import numpy

    hashes = {split: _hashes(subject, file) for split, file in files.items()}
    # A copy under another id is the same task, unless little but the id tells tasks apart.
    is_bare = all(
        10 * len(numpy.unique(each.bare)) >= 9 * len(each.bare) for each in hashes.values()
    )
    keys = {split: each.bare if is_bare else each.whole for split, each in hashes.items()}
    for first, second in combinations(files, 2):
        shared, ours, theirs = numpy.intersect1d(keys[first], keys[second], return_indices=True)
        if len(shared):
            earliest = ours.argmin()
            places = [
                f"{files[split].path.name}:{files[split].line_number(int(indices[earliest]))}"
                for split, indices in ((first, ours), (second, theirs))
            ]
            count = "a task" if len(shared) == 1 else f"{len(shared):,} tasks, the first"
            message = f"the splits {first!r} and {second!r} share {count} at {' and '.join(places)}"
            [task] = files[first].read([int(ours[earliest])])
            subject.findings.add(Fault("planning.overlap", message, "disjoint splits", show(task)))


class _Hashes(NamedTuple):
    whole: NDArray[int64]
    bare: NDArray[int64]
    """Without the keys that only label a task."""


def _hashes(subject: Subject, file: TaskFile) -> _Hashes:
    import numpy

    whole, bare = array("q"), array("q")
    for task in file:
        subject.budget.note_progress()
        whole.append(_hash(task))
        bare.append(whole[-1] if (rest := _unlabelled(task)) is task else _hash(rest))
    return _Hashes(numpy.frombuffer(whole, numpy.int64), numpy.frombuffer(bare, numpy.int64))


def _hash(task: PolicyValue) -> int:
    body = encode_sorted(extended(task))
    return hash(encode_sorted(extended(_whole(task))) if _FLOAT_TAG in body else body)


def _whole(value: PolicyValue) -> PolicyValue:
    """With 12 for 12.0, which is how a data frame saves it."""
    if type(value) is dict:
        return {key: _whole(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_whole, value))
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def _unlabelled(task: PolicyValue) -> PolicyValue:
    if type(task) is not dict or _LABELS.isdisjoint(task):
        return task
    return {key: value for key, value in task.items() if key not in _LABELS} or task


def check_drawn_tasks(subject: Subject, plans: Plans, played: Sequence[Playthrough]) -> None:
    has_scenarios = any(each.scenario is not None for plan in plans.values() for each in plan)
    if has_tasks(subject.benchmark) or not (has_scenarios and played):
        return
    answers = Answers(subject)

    def key(scenario: PolicyValue) -> int:
        return _hash(_unlabelled(scenario) if answers.of(scenario) else scenario)

    drawn = {
        split: {key(each.scenario): each for each in _longer(subject, split, plan)}
        for split, plan in plans.items()
    }
    for first, second in combinations(drawn, 2):
        ours, theirs = drawn[first], drawn[second]
        twins = [(each, theirs[key]) for key, each in ours.items() if key in theirs]
        if not twins or (scenario := twins[0][0].scenario) is None:
            continue
        # Draws from one large range meet now and then, and one scenario for all is a setting.
        is_common = len(twins) > max(1, _SHARE_BY_CHANCE * min(len(ours), len(theirs)))
        is_listed = max(len(ours), len(theirs)) <= _DRAWN[-1] // 2 or is_common
        is_a_question = is_listed and bool(answers.of(scenario))
        if not (is_a_question or is_common) or not _is_recognisable(subject, list(ours.values())):
            continue
        pairs = twins[:_MOST_TWINS_PLAYED]
        if is_a_question or all(_play_alike(subject, pair, played) for pair in pairs):
            message = f"the splits {first!r} and {second!r} share a task, under different seeds"
            fault = Fault("planning.overlap", message, "disjoint splits", show(scenario))
            subject.findings.add(fault)


def _longer(subject: Subject, split: str, plan: Sequence[EpisodeSpec]) -> Sequence[EpisodeSpec]:
    """As long a plan as the Benchmark gives quickly."""
    if subject.has_changed():
        return plan
    for count in _DRAWN:
        subject.budget.note_progress()
        before = monotonic()
        try:
            longer = tuple(subject.benchmark.episodes(split, seed=subject.seed, count=count))
        except ERRORS:  # the split is smaller
            break
        if all(type(each) is EpisodeSpec for each in longer):
            plan = longer
        if monotonic() - before > _MOST_SECONDS_TO_DRAW:
            break
    return plan


def _is_recognisable(subject: Subject, episodes: Sequence[EpisodeSpec]) -> bool:
    """Whether the scenario has prose, or changes the first observation under one seed."""
    first = episodes[0]
    if any(type(value) is str and " " in value for _, value in leaves(first.scenario)):
        return True
    openings: list[PolicyValue] = []
    for episode in episodes[:_MOST_OPENINGS_COMPARED]:
        if subject.budget.affords(_WHAT, environments=1):
            same_seed = EpisodeSpec(first.environment_seed, episode.scenario)
            with suppress(Fault), started(subject, same_seed) as play:
                openings.append(play.initial)
    return any(each != openings[0] for each in openings)


def _play_alike(
    subject: Subject, twins: tuple[EpisodeSpec, EpisodeSpec], played: Sequence[Playthrough]
) -> bool:
    """Whether the seed made no difference to any of the actions that were explored."""

    def answers(episode: EpisodeSpec, actions: Sequence[PolicyValue]) -> Iterator[object]:
        with started(subject, episode) as play:
            yield play.initial
            for action in actions[:_MOST_ACTIONS_COMPARED]:
                if not play.done:
                    yield play.step(action) or play.transitions[-1].step

    with suppress(Fault):
        return all(
            subject.budget.affords(_WHAT, environments=2)
            and list(answers(twins[0], play.actions)) == list(answers(twins[1], play.actions))
            for play in played
        )
    return False
