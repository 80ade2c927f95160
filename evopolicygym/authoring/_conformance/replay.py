"""Replaying fixed actions: expectations, determinism, and shorter ways to the same fault."""

from __future__ import annotations

from collections.abc import Iterator
from math import isclose

from codegen.runtime import show
from evopolicygym._records import BenchmarkFixture
from evopolicygym.authoring._conformance.findings import Fault
from evopolicygym.authoring._conformance.playthrough import History, Playthrough, started
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.policy import PolicyValue

_SHRINKING_REPLAYS = 60
_STEP_FIELDS = (
    "observation",
    "reward",
    "terminated",
    "truncated",
    "metrics",
    "reward_parts",
    "ending_reason",
)


def check_fixtures(subject: Subject) -> list[Playthrough]:
    """Replay each fixture twice, whatever that costs, and give the sound playthroughs."""
    sound = []
    for index, fixture in enumerate(subject.fixtures):
        try:
            first = replay(subject, fixture)
            confirm(first, fixture)
        except Fault as fault:
            subject.findings.add(fault, index)
        else:
            sound.append(first)
    return sound


def replay(subject: Subject, fixture: BenchmarkFixture) -> Playthrough:
    """Play `fixture` in a new Environment. Raises Fault unless it goes as the fixture says."""
    ends_refused = fixture.ending == "invalid_action"
    with started(subject, fixture.episode, probing=ends_refused) as play:
        for index, action in enumerate(fixture.actions[:-1] if ends_refused else fixture.actions):
            _require_running(play, action)
            play.require_accepted(action)
            if fixture.rewards is not None:
                _require_reward(play, fixture.rewards[: index + 1])
        if ends_refused:
            _require_running(play, fixture.actions[-1])
            require_refusal(play, fixture.actions[-1])
        elif fixture.ending is not None and not _ends_as(play, fixture.ending):
            message = f"the Episode should be {fixture.ending} after the last action"
            fault = Fault("fixture.ending", message, fixture.ending, play.ending)
            raise play.place(fault, ending=fixture.ending)
    return play


def _ends_as(play: Playthrough, ending: str) -> bool:
    # A Step may be both terminated and truncated.
    return play.transitions[-1].step.truncated if ending == "truncated" else play.ending == ending


def _require_running(play: Playthrough, action: PolicyValue) -> None:
    if play.done:
        message = f"an action follows the end: the Episode was {play.ending} before it"
        raise play.place(Fault("environment.replay", message, "running", play.ending), action)


def _require_reward(play: Playthrough, rewards: tuple[float, ...]) -> None:
    expected, found = rewards[-1], play.transitions[-1].step.reward
    if not isclose(expected, found, rel_tol=1e-6, abs_tol=1e-9):
        message = f"the reward is {found}, where the fixture states {expected}"
        fixture = BenchmarkFixture(play.episode, play.actions, rewards)
        raise Fault(
            "fixture.reward", message, str(expected), str(found), None, len(rewards), fixture
        )


def require_refusal(play: Playthrough, action: PolicyValue) -> None:
    """Raise Fault unless the Environment answers `action` with InvalidAction."""
    fixture = BenchmarkFixture(play.episode, [*play.actions, action], ending="invalid_action")
    try:
        if play.step(action):
            return
    except Fault as crash:
        found, cause = crash.message, crash.cause
        code, verb = "action.crash", f"crashed on the illegal action {show(action)}: {found}"
    else:
        found, cause = "a Step", None
        code, verb = "action.accepted", f"accepted the illegal action {show(action)}"
    message = f"the Environment {verb}"
    raise Fault(code, message, "InvalidAction", found, cause, len(fixture.actions), fixture)


def confirm(first: Playthrough, fixture: BenchmarkFixture) -> None:
    """Raise Fault unless a second, new Environment answers `fixture` as the first did."""
    try:
        second = replay(first.subject, fixture)
    except Fault as fault:
        fault.code = "environment.nondeterministic"
        fault.message = f"only in the second of two replays, {fault.message}"
        raise
    if first.authors_environment is second.authors_environment:
        message = "make_environment() gave the same object twice; each Episode needs a new one"
        raise Fault("environment.reused", message, fixture=BenchmarkFixture(first.episode, ()))
    require_same(first, second, "environment.nondeterministic", "between two replays")


def require_same(expected: History, found: History, code: str, where: str) -> None:
    """Raise Fault at the first difference, as far as both went."""
    for step, field, ours, theirs in _pairs(expected, found):
        if ours != theirs:
            place, ours, theirs = _first_difference(field, ours, theirs)
            fixture = BenchmarkFixture(expected.episode, expected.actions[:step])
            message = f"{place} differs {where}"
            raise Fault(code, message, show(ours), show(theirs), None, step, fixture)


def _pairs(first: History, second: History) -> Iterator[tuple[int, str, object, object]]:
    yield 0, "observation", first.initial, second.initial
    for step, (ours, theirs) in enumerate(zip(first.transitions, second.transitions, strict=False)):
        if ours.step != theirs.step:
            for field in _STEP_FIELDS:
                yield step + 1, field, getattr(ours.step, field), getattr(theirs.step, field)


def _first_difference(place: str, ours: object, theirs: object) -> tuple[str, object, object]:
    if isinstance(ours, list | tuple) and isinstance(theirs, list | tuple):
        left, right = dict(enumerate(ours)), dict(enumerate(theirs))
    elif isinstance(ours, dict) and isinstance(theirs, dict):
        left, right = ours, theirs
    else:
        return place, ours, theirs
    for key in left if left.keys() == right.keys() else ():
        if left[key] != right[key]:
            return _first_difference(f"{place}/{key}", left[key], right[key])
    return place, ours, theirs


def shrink(subject: Subject, fault: Fault) -> Fault:
    """The same fault with as few actions as a bounded search finds, by dropping runs of them."""
    if fault.fixture is None or fault.code == "environment.horizon":
        return fault
    episode, actions = fault.fixture.episode, fault.fixture.actions
    size, start = len(actions) // 2, 0
    for _ in range(_SHRINKING_REPLAYS):
        if start >= len(actions):
            size, start = size // 2, 0
        if not size or not subject.budget.has_spare(environments=1):
            break
        try:
            replay(subject, BenchmarkFixture(episode, actions[:start] + actions[start + size :]))
        except Fault as other:
            if other.fixture and (other.code, type(other.cause)) == (fault.code, type(fault.cause)):
                fault, actions = other, other.fixture.actions
                continue
        start += size
    return fault
