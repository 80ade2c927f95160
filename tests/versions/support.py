"""Benchmarks as files, and their versions as a fresh process would find them."""

import importlib
import linecache
import sys
import textwrap
from contextlib import contextmanager

from evopolicygym.trajectory import version_of

SINGLE = '''\
"""A game of one step."""

from pathlib import Path

from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, Step

HERE = Path(__file__).parent
REWARD = 1.0


def reward():
    return REWARD


class Play:
    def reset(self):
        return 0

    def step(self, action):
        return Step(0, reward(), True)

    def close(self):
        pass


class Game:
    spec = BenchmarkSpec("test/Game-v1", "A game.", "any", "any", {}, 5, "return", "maximize")

    def episodes(self, split, *, seed, count):
        return [EpisodeSpec(index) for index in range(count)]

    def make_environment(self, episode):
        return Play()

    def feedback(self, episodes):
        return Feedback(sum(each.total_reward for each in episodes) / len(episodes), None)
'''


def rewarding(body):
    """SINGLE, with another body for reward()."""
    return SINGLE.replace(
        "    return REWARD", textwrap.indent(textwrap.dedent(body).strip(), "    ")
    )


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@contextmanager
def importable(*folders):
    """Modules of the folders can be imported, and are forgotten afterwards."""
    names = [str(each) for each in folders]
    sys.path[:0] = names
    importlib.invalidate_caches()
    wrote, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote
        linecache.clearcache()
        for name in names:
            sys.path.remove(name)
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(tuple(names)):
                del sys.modules[name]


def version(*folders, module="game", **arguments):
    with importable(*folders):
        return version_of(importlib.import_module(module).Game(**arguments))


def installed(name, number, files, *requirements):
    """The files of a wheel, as an installer leaves them."""
    about = f"{name}-{number}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requirements)
    return {
        **files,
        f"{about}/METADATA": f"Name: {name}\nVersion: {number}\n{needs}",
        f"{about}/RECORD": "".join(f"{each},,\n" for each in files),
    }
