"""What a library costs an Episode: python benchmarks/libraries.py [LIBRARY...]

Each Policy uses its library to choose its actions, in short CartPole Episodes. The figure is the
CPU of all processes, from the difference between two evaluations. The peer is the same Policy in a
new interpreter. Needs the CartPole distribution; a library that is not installed is left out.
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

FEW, MANY = 1, 21
POLICY = """\
import numpy
{source}

class Policy:
    def act(self, observation):
        return int(choose(numpy.array(observation, "float32")))

def make_policy(context):
    return Policy()
"""
SOURCES = {
    "stable_baselines3": "from stable_baselines3 import PPO\n"
    "model = PPO.load('model.zip')\n"
    "def choose(o): return model.predict(o, deterministic=True)[0]",
    "jax": "import jax\nchoose = jax.jit(lambda o: o[2] < 0)",
    "numba": "import numba\nchoose = numba.njit(lambda o: o[2] < 0)",
}
TRAINING = (
    "from stable_baselines3 import PPO; PPO('MlpPolicy', 'CartPole-v1', seed=0).save('model')"
)


def python(folder: str, *words: str) -> tuple[float, bytes]:
    """The CPU-seconds of a command and all that it starts, and its output."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([sys.executable, *words], cwd=folder)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output


def evaluate(folder: str, episodes: int) -> float:
    options = ("--json", "--seed=0", "--workers=1", f"--episodes={episodes}")
    seconds, output = python(folder, "-m", "evopolicygym", "evaluate", "cartpole", ".", *options)
    assert all(each["status"] == "completed" for each in json.loads(output)["episodes"]), output
    return seconds


if __name__ == "__main__":
    print("| CPU-seconds | An Episode | A new interpreter | Ratio |\n|---|---|---|---|")
    for library in filter(find_spec, sys.argv[1:] or SOURCES):
        with tempfile.TemporaryDirectory() as program:
            Path(program, "policy.py").write_text(POLICY.format(source=SOURCES[library]))
            if library == "stable_baselines3":
                python(program, "-c", TRAINING)
            peer = python(program, "-c", "import policy; policy.Policy().act([0] * 4)")[0]
            ours = (evaluate(program, MANY) - evaluate(program, FEW)) / (MANY - FEW)
        print(f"| `{library}` | {ours:.3f} | {peer:.2f} | {ours / peer:.3f} |", flush=True)
