"""A file that names its simulator: flat vectors, `info`, masks and drawing."""

import gymnasium
import numpy
import pytest
from gymnasium import spaces

from evopolicygym import Episode
from evopolicygym.authoring import EpisodeSpec, InvalidAction, Step, check_benchmark
from evopolicygym.authoring.gymnasium import BenchmarkEnv, GymnasiumEnvironment
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import TensorValue


class Echo(gymnasium.Env):
    """Shows `state`, and keeps the action. Drawing it changes its rewards."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(self, state=(0,), actions=0, render_mode=None, **options):
        self.state, self.options, self.render_mode = numpy.float64(state), options, render_mode
        self.observation_space = spaces.Box(-numpy.inf, numpy.inf, self.state.shape, numpy.float64)
        self.action_space = spaces.Box(-1, 1, (actions,)) if actions else spaces.Discrete(3)

    def info(self):
        mask = numpy.int8([1, self.steps % 2, 1])
        return {"action_mask": mask, "is_success": numpy.bool_(self.steps == 3), "gap": numpy.inf}

    def reset(self, *, seed=None, options=None):
        self.steps, self.reward = 0, 1
        return self.state, self.info()

    def step(self, action):
        self.steps, self.action = self.steps + 1, action
        return self.state, self.reward, self.steps == 3, False, self.info()

    def render(self):
        self.reward = -5
        return numpy.full((2, 2, 3), self.steps, numpy.uint8)


gymnasium.register("bridge/Echo-v0", Echo)

FIELDS = """
observation_space:
  type: object
  properties:
    x: {$when: whole, type: number}
    angle: {type: number}
    contact: {type: boolean}
    gear: {enum: [low, high]}
    count: {type: integer}
    lidar: {type: array, items: {type: number}, minItems: 2, maxItems: 2}
    body:
      type: object
      properties: {z: {type: number}, a: {type: number}}
      required: [z, a]
      additionalProperties: false
  required: [x, angle, contact, gear, count, lidar, body]
  additionalProperties: false
parameters:
  properties:
    whole: {type: boolean, default: false}
    state: {type: array, items: {type: number}, default: [0.1, 1, 1, 4, 5, 6, 7, 8]}
gymnasium: {id: bridge/Echo-v0, parameters: [state], options: {verbose: {$formula: whole}}}
"""
NAMED = {
    **{"angle": 0.1, "contact": True, "gear": "high", "count": 4},
    **{"lidar": [5.0, 6.0], "body": {"a": 8.0, "z": 7.0}},
}


def started(benchmark):
    episode = Episode(benchmark, EpisodeSpec(0))
    return episode, episode.reset()


def test_a_flat_vector_fills_the_fields_in_order(base):
    kind = base(FIELDS)
    episode, seen = started(kind())
    assert repr(seen) == repr(dict(sorted(NAMED.items())))
    assert episode.step(0).observation == NAMED

    episode, seen = started(kind(whole=True, state=[9, 0.1, 1, 1, 4, 5, 6, 7, 8]))
    assert seen == NAMED | {"x": 9}
    assert episode.environment.env.unwrapped.options == {"verbose": True}


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ([0, 1], "the file has 8 numbers here, but the simulator has 2"),
        ([0, 0.5, 1, 4, 5, 6, 7, 8], "/contact"),
        ([0, 1, 2, 4, 5, 6, 7, 8], "/gear"),
        ([0, 1, 1, 4.5, 5, 6, 7, 8], "/count"),
    ],
)
def test_a_vector_that_does_not_fit_is_never_rounded(base, state, words):
    with pytest.raises(EvaluationError) as fault:
        started(base(FIELDS)(state=state))
    assert words in str(fault.value.__cause__)


@pytest.mark.parametrize("part", ["state", "reward"])
def test_a_number_that_is_not_finite_is_the_benchmarks_fault(base, part):
    episode, _ = started(base(FIELDS)())
    simulator = episode.environment.env.unwrapped
    setattr(simulator, part, numpy.nan if part == "reward" else [numpy.nan, *simulator.state[1:]])
    with pytest.raises(EvaluationError):
        episode.step(0)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("", numpy.float32([0.1, 1])),
        (", action: float64", numpy.float64([0.1, 1])),
        (", action: list", [0.1, 1.0]),
        (", action: tuple", (0.1, 1.0)),
    ],
)
def test_named_actions_reach_the_simulator_in_the_form_asked_for(base, form, expected):
    kind = base(f"""
        gymnasium: {{id: bridge/Echo-v0, options: {{actions: 2}}{form}}}
        action_space:
          type: object
          properties: {{steer: {{type: number}}, gas: {{type: number}}}}
          required: [steer, gas]
          additionalProperties: false
    """)
    episode, _ = started(kind())
    episode.step({"gas": 1, "steer": 0.1})
    assert repr(episode.environment.env.unwrapped.action) == repr(expected)


MASKED = """
gymnasium:
  id: bridge/Echo-v0
  info: {action_mask: observation, is_success: metrics, gap: metrics}
  refuse_masked: true
observation_space:
  type: object
  properties:
    state: {type: number}
    action_mask: {type: array, items: {type: boolean}, minItems: 3, maxItems: 3}
  required: [state, action_mask]
  additionalProperties: false
action_space: {enum: [left, jump, right]}
action_mask: action_mask
"""


def test_info_reaches_the_observation_the_metrics_and_the_ending(base):
    benchmark = base(MASKED)()
    episode, seen = started(benchmark)
    assert seen == {"state": 0, "action_mask": [True, False, True]}
    assert episode.legal_actions() == ["left", "right"]
    assert episode.step("right").metrics == {"is_success": False, "gap": None}
    assert episode.environment.env.unwrapped.action == 2
    assert episode.legal_actions() == ["left", "jump", "right"]
    episode.step("jump")
    assert episode.step("left").ending_reason == "success"

    assert "rules it out" in started(benchmark)[0].step("jump").reason
    assert check_benchmark(benchmark).passed


def test_the_view_has_the_mask(base):
    env = BenchmarkEnv(base(MASKED)())
    _, info = env.reset(seed=0)
    assert env.action_masks().tolist() == [True, False, True]
    assert env.action_space.sample(info["action_mask"]) != 1
    assert env.step(0)[4]["action_mask"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(("mask", "words"), [([1, 1, 1], "was refused"), ([0, 0, 0], "no action")])
def test_the_checker_holds_an_environment_to_its_mask(base, mask, words):
    class NoJumping:
        def reset(self):
            return {"state": 0, "action_mask": list(map(bool, mask))}

        def step(self, action):
            if action == "jump":
                raise InvalidAction("too low")
            return Step(self.reset(), 0, False)

        def close(self):
            pass

    class Maze(base(MASKED)):
        def create_environment(self, seed, scenario):
            return NoJumping()

    [issue] = check_benchmark(Maze()).issues
    assert issue.code == "action.mask" and words in issue.message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("action_mask: action_mask", "action_mask: action_mas", "did you mean 'action_mask'"),
        ("left, jump, right", "left, right", "exactly 2 flags"),
        ("{enum: [left, jump, right]}", "{type: number}", "needs an action_space that is an"),
        ("action_mask: action_mask", "", "/gymnasium/refuse_masked: the file has no"),
        ("gap: metrics", "gap: observation", "/gymnasium/info/gap: 'gap' must be a required"),
        ("refuse_masked: true", "parameters: [speed]", "there is no parameter 'speed'"),
    ],
)
def test_a_mistake_is_named(mistakes, old, new, words):
    assert words in mistakes(MASKED.replace(old, new))


def test_a_conversion_that_asks_for_info_gets_it():
    environment = GymnasiumEnvironment(
        "bridge/Echo-v0",
        0,
        observe=lambda state, info: info["action_mask"].tolist(),
        ending=lambda seen, info: "won" if info["is_success"] else "lost",
        metrics=lambda info: bool(info["is_success"]),
    )
    assert environment.reset() == [1, 0, 1]
    *_, last = (environment.step(0) for _ in range(3))
    assert last == Step([1, 1, 1], 1, True, metrics=True, ending_reason="won")


def test_drawing_never_changes_an_episode(base):
    episode, _ = started(base("gymnasium: {id: bridge/Echo-v0}")())
    assert episode.legal_actions() is None
    for steps in range(3):
        assert episode.draw() == TensorValue("uint8", (2, 2, 3), bytes([steps] * 12))
        episode.step(0)
    assert episode.draw().data[0] == 3 and episode.score() == 3


def test_the_view_renders_to_the_last_step(base):
    env = BenchmarkEnv(base("gymnasium: {id: bridge/Echo-v0}")(), render_mode="rgb_array")
    env.reset(seed=0)
    assert [(env.step(0), env.render()[0, 0, 0])[1] for _ in range(3)] == [1, 2, 3]
