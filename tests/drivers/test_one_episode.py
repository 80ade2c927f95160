"""The same Benchmarks and Policies through every driver give one record and one verdict."""

import attrs
import numpy
import pytest

from evopolicygym.authoring import BenchmarkFixture, check_benchmark
from evopolicygym.authoring._conformance import checker
from evopolicygym.authoring.sampling import Sampler
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import TensorValue
from tests.drivers.benchmarks import EPISODE, HORIZON, HandWritten, Variant, generate, schema_built
from tests.drivers.drivers import DRIVERS, Played

BUILDERS = {"hand-written": HandWritten, "schema-built": schema_built}


@attrs.frozen
class Fault:
    """A fault of the Benchmark: the call and the rule of its error, and its code in `check`."""

    call: str
    rule: str
    code: str


@attrs.frozen
class Case:
    expected: Played | Fault
    variant: Variant = attrs.Factory(Variant)
    policy: str = "1"
    """An expression in `observation`."""
    is_in_the_space: bool = True
    builders: tuple[str, ...] = tuple(BUILDERS)

    @property
    def patience(self):
        """The seconds that a call into the Benchmark may take."""
        return 0.2 if getattr(self.expected, "rule", None) == "hang" else 60.0


def dials(actions, ending, rewards=None):
    observations = [{"angle": step, "speed": 5} for step in range(len(actions) + 1)]
    return Played(observations, actions, list(map(float, rewards or actions)), ending)


def faulty(fault, call, rule, code="environment.replay"):
    return Case(Fault(call, rule, code), Variant(fault=fault))


def second_action(action, ending, **options):
    return Case(dials([1], ending), policy=f"{action} if observation['angle'] else 1", **options)


FORCE = TensorValue.from_numpy(numpy.float32([0.5, 2]))
CASES = {
    "correct": Case(dials([1, 1], "terminated")),
    "keys read by position": Case(
        dials([0, 1], "terminated"), policy="next(iter(observation.values()))"
    ),
    "an observation changed by the Policy": Case(
        dials([5, 5], "terminated"), policy="observation.pop('speed')"
    ),
    "256x256 list": Case(
        Played([[[step] * 256] * 256 for step in range(2)], [1], [1.0], "terminated"),
        Variant("grid", ends_at=1),
    ),
    "NumPy for a tensor behind an anchor": Case(
        dials([FORCE] * 2, "terminated", [1, 1]), Variant("anchor"), "numpy.array([0.5, 2])"
    ),
    "illegal action": second_action(9, "invalid_action"),
    "action outside the space": second_action("'1'", "invalid_action", is_in_the_space=False),
    "action that is no PolicyValue": second_action("{1}", "protocol_error", is_in_the_space=False),
    # The horizon is part of a benchmark file's Environment. One written by hand must keep it itself.
    "horizon kept": Case(
        dials([1] * HORIZON, "truncated"), Variant(ends_at=99), builders=("schema-built",)
    ),
    "horizon overrun": Case(
        Fault("step()", "horizon", "environment.horizon"),
        Variant(ends_at=99),
        builders=("hand-written",),
    ),
    "reset raises": faulty("reset raises", "reset()", "exception"),
    "step raises": faulty("step raises", "step()", "exception"),
    "step exits": faulty("step exits", "step()", "exception"),
    "close raises": faulty("close raises", "close()", "exception", "environment.close"),
    "no Step": faulty("no Step", "step()", "step_type"),
    "observation outside the space": faulty(
        "outside the space", "step()", "observation_space", "observation.space"
    ),
    "observation over the limit": Case(
        Fault("reset()", "limit", "environment.replay"), Variant("text", fault="too large")
    ),
    "reset hangs": faulty("reset hangs", "reset()", "hang", "benchmark.hang"),
    "step spins": faulty("step spins", "step()", "hang", "benchmark.hang"),
}


@pytest.fixture(scope="module", autouse=True)
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield


def games(takes=lambda case: True):
    return [
        (name, builder) for name, case in CASES.items() if takes(case) for builder in case.builders
    ]


@pytest.mark.parametrize(
    ("driver", "name", "builder"),
    [(driver, *game) for driver, (_, takes) in DRIVERS.items() for game in games(takes)],
)
def test_one_record_and_one_verdict(driver, name, builder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (play, _), case = DRIVERS[driver], CASES[name]
    benchmark = BUILDERS[builder](case.variant)
    if isinstance(case.expected, Played):
        played = play(benchmark, case)
        assert played == case.expected
        assert repr(played) == repr(case.expected), "the types or the order of keys differ"
    else:
        with pytest.raises(EvaluationError) as raised:
            play(benchmark, case)
        assert (raised.value.call, raised.value.rule) == (case.expected.call, case.expected.rule)


@pytest.mark.parametrize(("name", "builder"), games(lambda case: case.is_in_the_space))
def test_check_gives_the_same_verdict(name, builder, monkeypatch):
    case = CASES[name]
    monkeypatch.setattr(checker, "_HUNG_SECONDS", case.patience)
    if isinstance(case.expected, Played):
        _, actions, rewards, ending = case.expected
        refused = [9] if ending == "invalid_action" else []
        fixture, codes = BenchmarkFixture(EPISODE, actions + refused, rewards, ending), set()
    else:
        fixture = BenchmarkFixture(EPISODE, [1] * min(case.variant.ends_at, HORIZON))
        codes = {case.expected.code}
    report = check_benchmark(BUILDERS[builder](case.variant), fixtures=[fixture], seconds=1e-9)
    assert {issue.code for issue in report.issues} == codes


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_tensor_behind_an_anchor_is_sampled(builder):
    action = Sampler(BUILDERS[builder](Variant("anchor")).spec.action_space, seed=0).sample()
    assert (action.dtype, action.shape) == ("float32", (2,))
