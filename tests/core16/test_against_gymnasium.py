"""Other seeds, actions and parameters give what a plain Gymnasium loop gives, bit for bit."""

import random

import gymnasium
import numpy
import pytest

from evopolicygym import Episode
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.catalog import load_benchmark
from evopolicygym.errors import BenchmarkLookupError
from evopolicygym.policy import TensorValue

pytestmark = pytest.mark.filterwarnings("ignore:.*is out of date")

ANT = {
    "frame_skip": 3,
    "forward_reward_weight": 2.5,
    "ctrl_cost_weight": 0.25,
    "contact_cost_weight": 0.01,
    "healthy_reward": 3.0,
    "main_body": 7,
    "terminate_when_unhealthy": False,
    "healthy_z_range": [0.3, 0.7],
    "contact_force_range": [-4.0, 2.0],
    "reset_noise_scale": 0.5,
    "exclude_current_positions_from_observation": False,
}
CHEETAH = {
    "frame_skip": 1,
    "forward_reward_weight": 0.0,
    "ctrl_cost_weight": 2.0,
    "reset_noise_scale": 1.0,
    "exclude_current_positions_from_observation": False,
}
REACHER = {"frame_skip": 7, "reward_dist_weight": 3.0, "reward_control_weight": 0.5}
PUSHER = {"frame_skip": 2, "reward_near_weight": 2.0, "reward_control_weight": 1.5}
RACING = {"continuous": False, "lap_complete_percent": 0.5, "domain_randomize": True}

# A member, its simulator, the arguments that both take, the failure return, and the steps to play.
PASSED_ON = [
    ("acrobot", "Acrobot-v1", {}, -500, 500),
    ("mountain_car_continuous", "MountainCarContinuous-v0", {}, -100, 999),
    ("bipedal_walker", "BipedalWalker-v3", {}, -1000, 150),
    ("bipedal_walker", "BipedalWalker-v3", {"hardcore": True}, -1000, 150),
    ("car_racing", "CarRacing-v3", {}, -1000, 5),
    ("car_racing", "CarRacing-v3", RACING, -1000, 5),
    ("reacher", "Reacher-v5", {}, -1000, 50),
    ("reacher", "Reacher-v5", REACHER, -3000, 50),
    ("half_cheetah", "HalfCheetah-v5", {}, -1000, 100),
    ("half_cheetah", "HalfCheetah-v5", CHEETAH, -12_000, 100),
    ("ant", "Ant-v5", {}, -4000, 100),
    ("ant", "Ant-v5", ANT, -12_480, 100),
    ("ant", "Ant-v5", {"include_cfrc_ext_in_observation": False}, -4000, 100),
    ("pusher", "Pusher-v5", {}, -1000, 100),
    ("pusher", "Pusher-v5", PUSHER, -4500, 100),
]
MAZES = "1Dl-v0 1Dlh-v0 1Dlhb-v0 2Dl-v0 2Dlh-v0 2Dlhb-v0 2Dlhb-v1 1Q-v0 1Q-v1 2Q-v0 2Q-v1 Full-v0 Full-v1"
GRIDS = [
    *(("doorkey", {"size": n}, f"DoorKey-{n}x{n}-v0", {}) for n in (5, 6, 8, 16)),
    ("doorkey", {"profile": "16x16"}, "DoorKey-16x16-v0", {}),
    *(
        ("keycorridor", {"profile": each}, f"KeyCorridor{each}-v0", {})
        for each in ("S3R1", "S3R2", "S3R3", "S4R3", "S5R3", "S6R3")
    ),
    *(("obstructed_maze", {"profile": m}, f"ObstructedMaze-{m}", {}) for m in MAZES.split()),
    ("four_rooms", {}, "FourRooms-v0", {"max_steps": 256}),
]
ROADS = "parking-v0 roundabout-v1 highway-v0 merge-v1 intersection-v2 exit-v1 two-way-v0 u-turn-v1 racetrack-v1 lane-keeping-v0"
ARMS = {"push": "Push", "pick-and-place": "PickAndPlace", "reach": "Reach", "slide": "Slide"}


def numbers(value, schema, root):
    """The leaves of an observation, in the order that the spec lists them."""
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    if isinstance(value, dict):
        parts = schema["properties"].items()
        return [leaf for key, part in parts for leaf in numbers(value[key], part, root)]
    return value if isinstance(value, list) else [value]


def assert_same(ours, theirs, schema):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in ours:
            assert_same(ours[key], theirs[key], {})
    elif isinstance(ours, TensorValue):
        assert (ours.dtype, ours.shape) == (theirs.dtype.name, theirs.shape)
        assert ours.data == theirs.tobytes()
    elif isinstance(theirs, numpy.ndarray):
        assert numbers(ours, schema, schema) == theirs.tolist()
    else:
        assert ours == theirs


def draw(name, space, chance):
    """An action for us, and the same as 0.3 hands it to the simulator."""
    if isinstance(space, gymnasium.spaces.Discrete):
        return (action := chance.randrange(space.n)), action
    bounds = zip(space.low.tolist(), space.high.tolist(), strict=True)
    action = [chance.choice([low, high, chance.uniform(low, high)]) for low, high in bounds]
    if name == "mountain_car_continuous":
        return action[0], tuple(action)
    return action, list(action) if name == "bipedal_walker" else numpy.array(action, "float32")


def assert_plays_alike(name, benchmark, simulator, options, steps, episodes=2):
    """More than one Episode, since the later ones may reuse what the first has prepared."""
    chance, schema = random.Random(f"{simulator}{options}"), benchmark.spec.observation_space
    for _ in range(episodes):
        seed = chance.getrandbits(64)
        with (
            gymnasium.make(simulator, disable_env_checker=True, **options) as env,
            Episode(benchmark, EpisodeSpec(seed)) as episode,
        ):
            assert_same(episode.reset(), env.reset(seed=seed)[0], schema)
            while not episode.done and episode.steps < steps:
                ours, theirs = draw(name, env.action_space, chance)
                step = episode.step(ours)
                observation, reward, terminated, truncated, _ = env.step(theirs)
                assert_same(step.observation, observation, schema)
                assert (step.reward, step.terminated) == (float(reward), terminated)
                assert step.truncated == (truncated and not terminated)
    return env.unwrapped


@pytest.mark.parametrize(("name", "simulator", "options", "failure", "steps"), PASSED_ON)
def test_gymnasiums_own(name, simulator, options, failure, steps):
    benchmark = load_benchmark(name, options)
    assert_plays_alike(name, benchmark, simulator, options, steps)
    assert benchmark.spec.max_episode_steps == gymnasium.spec(simulator).max_episode_steps
    assert benchmark.failure_return() == pytest.approx(failure, rel=1e-15)


@pytest.mark.parametrize(("name", "parameters", "simulator", "options"), GRIDS)
def test_minigrid(name, parameters, simulator, options):
    benchmark = load_benchmark(name, parameters)
    grid = assert_plays_alike(name, benchmark, f"minigrid:MiniGrid-{simulator}", options, 20)
    published = benchmark.spec.environment_parameters
    assert benchmark.spec.max_episode_steps == published["time_limit"] == grid.max_steps
    if name == "keycorridor":
        keys = ("room_size", "num_rows", "grid_width", "grid_height")
        sizes = (grid.room_size, grid.num_rows, grid.width, grid.height)
        assert tuple(published[key] for key in keys) == sizes


@pytest.mark.parametrize("simulator", ROADS.split())
def test_highway_env(simulator, monkeypatch):
    from highway_env.vehicle.behavior import IDMVehicle

    for name in ("DISTANCE_WANTED", "COMFORT_ACC_MAX", "COMFORT_ACC_MIN"):
        monkeypatch.setattr(IDMVehicle, name, getattr(IDMVehicle, name))  # the bare loop sets them
    benchmark = load_benchmark("roundabout", {"profile": simulator.rpartition("-")[0]})
    assert_plays_alike("roundabout", benchmark, f"highway_env:{simulator}", {}, 2, episodes=1)
    assert benchmark.spec.id == f"highway-env/{simulator}/mean-return-v1"
    assert benchmark.failure_return() == -benchmark.spec.max_episode_steps


@pytest.mark.parametrize(("profile", "task"), ARMS.items())
def test_fetch(profile, task):
    benchmark = load_benchmark("fetch_push", {"profile": f"fetch-{profile}"})
    assert_plays_alike("fetch_push", benchmark, f"gymnasium_robotics:Fetch{task}-v4", {}, 50)
    assert benchmark.spec.id == f"gymnasium-robotics/Fetch{task}-v4/mean-return-v1"


def test_the_main_body_is_named():
    published = load_benchmark("ant", {"main_body": 7}).spec.environment_parameters
    assert published["main_body_name"] == "front_right_ankle"


@pytest.mark.parametrize(
    ("name", "parameters", "cause"),
    [
        ("ant", {"main_body": 14}, "main_body"),
        ("ant", {"healthy_z_range": [1.0, 0.2]}, "least value first"),
        ("reacher", {"frame_skip": 0}, "frame_skip"),
        ("pusher", {"reward_dist_weight": -1}, "reward_dist_weight"),
        ("car_racing", {"lap_complete_percent": 0}, "lap_complete_percent"),
        ("doorkey", {"profile": "7x7"}, "profile must be one of"),
        ("doorkey", {"profile": "5x5", "size": 6}, "agree"),
        ("roundabout", {"profile": "motorway"}, "profile"),
    ],
)
def test_a_bad_parameter_is_refused(name, parameters, cause):
    with pytest.raises(BenchmarkLookupError, match=cause):
        load_benchmark(name, parameters)
