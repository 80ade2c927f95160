"""The replay in default Feedback, and saving Artifacts."""

import io
import os
import subprocess
import sys
import time

import numpy
import pytest
from cartpole import CartPoleBenchmark, baseline_program
from PIL import Image

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring import Step, TraceLimits, check_benchmark
from evopolicygym.execution import ProcessExecution


def files(result):
    return {each.name: each.content for each in result.feedback.artifacts}


@pytest.fixture
def play(base, tmp_path):
    """Evaluates a counter that is drawn by `render`, and scores 20 unless drawing changes that."""
    (tmp_path / "program").mkdir()
    (tmp_path / "program/policy.py").write_text(
        "class P:\n    def act(self, o): return 1\ndef make_policy(context): return P()\n"
    )

    def evaluated(render, limits=None, **options):
        class Counter:
            count = 0

            def reset(self):
                return 0

            def step(self, action):
                self.count += action
                return Step(0, action, False)

            def close(self):
                pass

        Counter.render = render

        class Maze(base("")):
            trace_limits = limits or TraceLimits()

            def create_environment(self, seed, scenario):
                return Counter()

        config = EvaluationConfig(episodes=2, environment_timeout_seconds=1)
        program = Program.from_directory(tmp_path / "program")
        result = evaluate(program, Maze(), config=config, **options)
        assert result.feedback.score == 20
        return files(result)

    return evaluated


def test_pictures_become_a_small_animation_and_a_sheet(play):
    def render(self):
        return numpy.full((700, 1000, 3), 10 * self.count, numpy.uint8)

    made = play(render, TraceLimits(frames=5))
    assert list(made) == ["trace.jsonl", "replay.gif", "replay.png"]
    animation, shades = Image.open(io.BytesIO(made["replay.gif"])), []
    for frame in range(animation.n_frames):
        animation.seek(frame)
        shades.append(animation.convert("RGB").getpixel((100, 100))[0])
    assert shades == pytest.approx([0, 50, 100, 150, 200], abs=4)  # a GIF has 256 colours
    assert animation.width <= 320


def test_text_becomes_a_text_file(play):
    made = play(lambda self: "#" * self.count, TraceLimits(frames=2))
    assert made["replay.txt"] == b"--- step 0 ---\n\n--- step 20 ---\n" + b"#" * 20 + b"\n"


def leak(self):
    raise OSError("no font in /home/me/fonts for 12345678901234")


@pytest.mark.parametrize(
    ("render", "words"),
    [
        (leak, b"OSError: no font in ... for ..."),
        (lambda self: os._exit(3), b"the renderer crashed"),
        (lambda self: time.sleep(60), b"took over 1 seconds"),
        (lambda self: numpy.zeros((2, 2)), b"not float64 (2, 2)"),
        (lambda self: None, b"drew nothing"),
    ],
)
def test_without_a_working_renderer_the_score_stands_and_the_cause_is_given(play, render, words):
    made = play(render)
    assert list(made) == ["trace.jsonl", "replay-missing.txt"]
    assert words in made["replay-missing.txt"]


@pytest.mark.parametrize("off", [{"replay": False}, {"limits": TraceLimits(frames=0)}])
def test_nothing_is_drawn_unless_it_is_wanted(play, off):
    assert list(play(lambda self: "#", **off)) == ["trace.jsonl"]


def test_the_command_saves_what_any_way_of_running_gives(tmp_path):
    command = [sys.executable, "-m", "evopolicygym", "evaluate", "cartpole", "--seed", "3"]
    subprocess.run([*command, "--artifacts", tmp_path / "a/b"], check=True)
    saved = {path.name: path.read_bytes() for path in (tmp_path / "a/b").iterdir()}

    spawned = ProcessExecution.unsafe(start_method="spawn")
    config = EvaluationConfig(seed=3, workers=1)
    result = evaluate(baseline_program(), CartPoleBenchmark(), config=config, execution=spawned)
    assert saved == files(result) and "replay.gif" in saved

    done = subprocess.run(
        [*command, "--artifacts", tmp_path / "a/b/replay.gif/c"], capture_output=True
    )
    assert done.returncode == 2 and b"is not a directory" in done.stderr


@pytest.mark.parametrize("cost", [0, 1, None])
def test_the_checker_finds_a_renderer_that_changes_its_episode_or_fails(base, cost):
    class Counter:
        reward = 0

        def reset(self):
            return 0

        def step(self, action):
            return Step(0, self.reward, False)

        def render(self):
            self.reward -= cost
            return "#"

        def close(self):
            pass

    class Maze(base("")):
        def create_environment(self, seed, scenario):
            return Counter()

    report = check_benchmark(Maze())
    assert [issue.code for issue in report.issues] == ["environment.drawing"] * (cost == 1)
    assert ("render() failed with TypeError" in str(report.unchecked)) == (cost is None)
