"""Real numeric libraries: preloaded for a Policy, and in use in the caller."""

import subprocess
import sys

import pytest

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.catalog import load_benchmark

POLICY = """\
import sys
assert {library!r} in sys.modules, "it was not preloaded"
{source}
class Policy:
    def act(self, observation):
        return int(lean(numpy.array(observation, "float32")))
def make_policy(context):
    return Policy()
"""
SOURCES = {
    "jax": "import jax, numpy\nlean = jax.jit(lambda o: o[2] + o[3] > 0)",
    "numba": "import numba, numpy\nlean = numba.njit(lambda o: o[2] + o[3] > 0)",
    "torch": """
import numpy, os, tempfile, torch
assert tempfile.gettempdir() == os.environ["TMPDIR"]
torch.optim.Adam(torch.nn.Linear(1, 1).parameters())
def lean(o): return torch.from_numpy(o)[2:].sum() > 0
""",
    "stable_baselines3": """
import numpy
from stable_baselines3 import PPO
PPO("MlpPolicy", "CartPole-v1")
def lean(o): return o[2] + o[3] > 0
""",
}
BUSY = """
from cartpole import CartPoleBenchmark
from evopolicygym import evaluate, EvaluationConfig
from evopolicygym.catalog import baseline_program
import os, {library}

def work():
    {work}

class Busy(CartPoleBenchmark):
    def create_environment(self, seed, scenario):
        assert os.getpid() != caller
        work()
        return super().create_environment(seed, scenario)

caller = os.getpid()
work()
config = EvaluationConfig(episodes=4, environment_timeout_seconds=20)
print(len(evaluate(baseline_program(Busy()), Busy(), config=config).episodes))
"""


def scores(folder, library, source):
    (folder / "policy.py").write_text(POLICY.format(library=library, source=source))
    config = EvaluationConfig(episodes=3, workers=1, seed=0)
    program = Program.from_directory(folder)
    result = evaluate(program, load_benchmark("cartpole"), config=config, replay=False)
    assert [each.detail for each in result.episodes] == [None] * 3
    return result.episode_scores


@pytest.mark.parametrize("library", SOURCES)
def test_a_policy_finds_its_library_imported_and_working(tmp_path, library):
    plain = scores(tmp_path, "numpy", "import numpy\ndef lean(o): return o[2] + o[3] > 0")
    assert scores(tmp_path, library, SOURCES[library]) == plain


@pytest.mark.parametrize(
    ("library", "work"),
    [
        ("torch", "torch.set_num_threads(2); torch.ones(10**7).exp().sum()"),
        ("jax", "jax.numpy.ones(9).sum().block_until_ready()"),
    ],
)
def test_default_workers_play_after_the_caller_has_used_the_library(tmp_path, library, work):
    (tmp_path / "script.py").write_text(BUSY.format(library=library, work=work))
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "4\n"
