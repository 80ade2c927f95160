"""What every member has: little Python, a page, a baseline, a passed check and a picture."""

import inspect
import json
import os
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path

import mujoco
import numpy
import pytest

from evopolicygym import Episode, EvaluationConfig, evaluate
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.authoring.testing import assert_conforms
from evopolicygym.catalog import baseline_program, find_benchmark, load_benchmark

NAMES = list(json.loads(Path(__file__).with_name("vectors.json").read_text()))
SLOW = pytest.mark.skipif(not os.getenv("CORE16_ALL"), reason="set CORE16_ALL=1 to play it")
DRAW = """
import sys
from evopolicygym import Episode
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.catalog import load_benchmark

for name in sys.argv[1:]:
    with Episode(load_benchmark(name), EpisodeSpec(7)) as episode:
        episode.reset()
        picture = episode.draw()
        assert picture, (name, episode.drawing_problem)
        assert len(set(picture.data)) > 3, name
"""
REDRAW = """
from evopolicygym import EvaluationConfig
from evopolicygym.catalog import baseline_program, load_benchmark
from evopolicygym.report import draw_episode, find_episode
from evopolicygym.trajectory import evaluate_recorded

def drawing(name, steps):
    benchmark, config = load_benchmark(name), EvaluationConfig(seed=0, workers=1)
    evaluate_recorded(baseline_program(benchmark), benchmark, name, config=config, replay=False)
    return list(draw_episode(find_episode(name), steps.__contains__))[-1].drawing.to_numpy()

drawing("fetch_push", (0, 1))  # raises if a later observation is not the recorded one
red, _, blue = drawing("half_cheetah", (200,)).astype(int).reshape(-1, 3).T
assert (red - blue > 20).sum() > 200, "only the grey floor is in the picture"
"""


@pytest.mark.parametrize("name", NAMES)
def test_it_is_short_and_has_a_page(name):
    source = Path(inspect.getfile(find_benchmark(name)))
    assert len(source.read_text().splitlines()) <= 30
    page = source.with_name("README.md").read_text()
    rows = page.partition(f"evopolicygym evaluate {name} ")[2].split("\n| ")[2:8]
    heads = ["Actions", "Observations", "Rewards", "Start", "End", "Parameters"]
    assert [row.partition(" |")[0] for row in rows] == heads


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in ("ant", "keycorridor") else SLOW) for name in NAMES],
)
def test_it_conforms(name):
    assert assert_conforms(load_benchmark(name)).unchecked == ()


@pytest.mark.parametrize(
    ("name", "parameters", "episodes", "least"),
    [
        ("bipedal_walker", {}, 1, -30),
        pytest.param("car_racing", {}, 1, 500, marks=SLOW),
        pytest.param("car_racing", {"continuous": False}, 1, 100, marks=SLOW),
        ("reacher", {}, 4, -12),
        ("half_cheetah", {}, 1, 1000),
        ("ant", {}, 1, 900),
        ("pusher", {}, 4, -60),
        ("four_rooms", {}, 6, 0.3),
        ("keycorridor", {"profile": "S3R1"}, 6, 0.1),
        ("obstructed_maze", {"profile": "1Dlh-v0"}, 8, 0.2),
        ("parking", {}, 1, -30),
        ("roundabout", {}, 1, 4),
        ("fetch_push", {}, 4, -40),
        ("fetch_pick_and_place", {}, 2, -30),
    ],
)
def test_the_baseline_makes_a_start(name, parameters, episodes, least):
    benchmark = load_benchmark(name, parameters)
    config = EvaluationConfig(seed=0, episodes=episodes, workers=1)
    result = evaluate(baseline_program(benchmark), benchmark, config=config, replay=False)
    assert [each.detail for each in result.episodes] == [None] * episodes
    assert result.feedback.score > least


def test_each_draws_itself_without_a_display():
    """In a new process, since MuJoCo chooses its way of drawing only once."""
    needs_egl = ("reacher", "half_cheetah", "ant", "pusher", "fetch_push", "fetch_pick_and_place")
    names = [name for name in NAMES if find_library("EGL") or name not in needs_egl]
    variables = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    subprocess.run([sys.executable, "-c", DRAW, *names], env=variables, check=True)


@pytest.mark.skipif(not find_library("EGL"), reason="MuJoCo draws through EGL")
def test_drawing_disturbs_no_replay_and_keeps_a_runner_in_view(tmp_path):
    variables = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    subprocess.run([sys.executable, "-c", REDRAW], env=variables, cwd=tmp_path, check=True)


def all_arrays(simulator):
    """Every array of MuJoCo's model, and the whole state that a step starts from."""
    model = numpy.empty(mujoco.mj_sizeModel(simulator.model), numpy.uint8)
    mujoco.mj_saveModel(simulator.model, None, model)
    whole = mujoco.mjtState.mjSTATE_INTEGRATION
    state = numpy.empty(mujoco.mj_stateSize(simulator.model, whole))
    mujoco.mj_getState(simulator.model, simulator.data, state, whole)
    return model.tobytes(), state.tobytes()


@pytest.mark.parametrize(
    "name", [name for name in NAMES if find_benchmark(name).contract.gymnasium.get("reuse")]
)
def test_a_reused_simulator_is_as_a_new_one(name):
    used, chance = load_benchmark(name), numpy.random.default_rng(0)
    with Episode(used, EpisodeSpec(1)) as first:
        first.reset()
        space = first.environment.env.action_space
        while not first.done:
            first.step(chance.choice([space.low[0], space.high[0]], space.shape))
    with Episode(used, EpisodeSpec(2)) as again, Episode(type(used)(), EpisodeSpec(2)) as new:
        assert again.reset() == new.reset()
        assert again.environment.env is first.environment.env
        simulators = [each.environment.env.unwrapped for each in (again, new)]
        assert all_arrays(simulators[0]) == all_arrays(simulators[1])
