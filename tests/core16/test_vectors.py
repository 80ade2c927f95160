"""The sixteen give, bit for bit, what EvoPolicyGym 0.3's own packages gave.

vectors.json was recorded with those packages, on the validation split with the seed 0.
"""

import hashlib
import json
import math
import os
from itertools import count
from pathlib import Path

import pytest

from codegen.runtime import to_tagged
from evopolicygym import Episode, EvaluationConfig, Program, evaluate
from evopolicygym.catalog import load_benchmark
from evopolicygym.policy import TensorValue

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text())
RANGES = {
    "acrobot": 3,
    "mountain_car_continuous": (-1, 1),
    "bipedal_walker": [(-1, 1)] * 4,
    "car_racing": [(-1, 1), (0, 1), (0, 1)],
    "reacher": [(-1, 1)] * 2,
    "half_cheetah": [(-1, 1)] * 6,
    "ant": [(-1, 1)] * 8,
    "pusher": [(-0.1, 0.1)] * 7,  # 0.3's package raises on larger torques
    **dict.fromkeys(["doorkey", "keycorridor", "four_rooms", "obstructed_maze"], 7),
    "parking": [(-1, 1)] * 2,
    "roundabout": 5,
    **dict.fromkeys(["fetch_push", "fetch_pick_and_place"], [(-1, 1)] * 4),
}
STAIRS = """\
def stairs(ranges, step, component=0):
    if isinstance(ranges, list):
        return [stairs(each, step, index) for index, each in enumerate(ranges)]
    level = (3 * (step // 2) + 5 * component + 2) % 11
    if isinstance(ranges, int):
        return level % ranges
    return ranges[0] + (ranges[1] - ranges[0]) * (level / 10)
"""
POLICY = """
class Stairs:
    step = -1

    def act(self, observation):
        self.step += 1
        return stairs({ranges}, self.step)


def make_policy(context):
    return Stairs()
"""
exec(STAIRS, namespace := {})

# One Episode of CarRacing takes ten seconds, so its others are played only on request.
SLOW = pytest.mark.skipif(not os.getenv("CORE16_ALL"), reason="set CORE16_ALL=1 to play it")
EPISODES = [
    pytest.param(name, index, marks=[SLOW] if name == "car_racing" and index else [])
    for name in VECTORS
    for index in range(3)
]


def member(name):
    return load_benchmark(name, {"size": 16} if name == "doorkey" else {})


def digest(values):
    texts = (json.dumps(each, separators=(",", ":"), sort_keys=True) for each in values)
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def played(name, index, actions):
    benchmark = member(name)
    with Episode(benchmark, benchmark.episodes("validation", seed=0, count=3)[index]) as episode:
        observations, rewards = [episode.reset()], []
        while not episode.done:
            step = episode.step(next(actions))
            observations.append(step.observation)
            rewards.append(step.reward)
    return {
        "steps": len(rewards),
        "return": math.fsum(rewards),
        "terminated": step.terminated,
        "truncated": step.truncated,
        "rewards_sha256": digest([rewards]),
        "observations_sha256": digest(map(published, observations)),
    }


def published(observation):
    """A large tensor was recorded as its hash."""
    tagged = to_tagged(observation)
    if isinstance(observation, TensorValue) and len(observation.data) > 1024:
        del tagged["base64"]
        tagged["sha256"] = hashlib.sha256(observation.data).hexdigest()
    return tagged


@pytest.mark.parametrize("name", VECTORS)
def test_the_id_horizon_seeds_and_failure_return(name):
    benchmark, wanted = member(name), VECTORS[name]
    spec, plan = benchmark.spec, benchmark.episodes("validation", seed=0, count=3)
    assert (spec.id, spec.max_episode_steps) == (wanted["id"], wanted["max_episode_steps"])
    assert (spec.primary_metric, spec.score_direction) == ("mean_return", "maximize")
    assert [each.environment_seed for each in plan] == wanted["episode_seeds"]
    with Episode(benchmark, plan[0]) as episode:
        episode.reset()
        episode.step("no action")
        assert episode.score() == wanted["failure_score"]


def test_an_intersection_leaves_the_roundabouts_traffic_alone():
    other = load_benchmark("roundabout", {"profile": "intersection"})
    with Episode(other, other.episodes("train", seed=0, count=1)[0]) as episode:
        episode.reset()
    actions = (namespace["stairs"](RANGES["roundabout"], step) for step in count())
    assert played("roundabout", 2, actions) == VECTORS["roundabout"]["episodes"][2]


@pytest.mark.parametrize(("name", "index"), EPISODES)
def test_every_observation_and_reward(name, index):
    actions = (namespace["stairs"](RANGES[name], step) for step in count())
    assert played(name, index, actions) == VECTORS[name]["episodes"][index]


@pytest.mark.parametrize("name", [name for name in VECTORS if "replays" in VECTORS[name]])
def test_a_solver_earns_the_same(name):
    for index, replay in enumerate(VECTORS[name]["replays"]):
        actions = replay["actions"]
        assert played(name, index, map(int, actions)) | {"actions": actions} == replay


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in ("ant", "bipedal_walker", "reacher") else [SLOW])
        for name in VECTORS
    ],
)
def test_a_confined_policy_gets_the_same_score(name, tmp_path):
    (tmp_path / "policy.py").write_text(STAIRS + POLICY.format(ranges=RANGES[name]))
    config = EvaluationConfig(split="validation", seed=0, episodes=3)
    result = evaluate(Program.from_directory(tmp_path), member(name), config=config, replay=False)
    assert [each.steps for each in result.episodes] == [
        each["steps"] for each in VECTORS[name]["episodes"]
    ]
    assert result.feedback.score == VECTORS[name]["score"]
