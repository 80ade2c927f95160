"""Stable-Baselines3 trains on the view, and what it learnt earns the same in an evaluation."""

import math
import tomllib
from pathlib import Path

import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO, SAC

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring.gymnasium import BenchmarkEnv, GymnasiumBenchmark
from evopolicygym.catalog import ENTRY_POINT_GROUP, find_benchmark, load_benchmark
from evopolicygym.scaffold import new_benchmark

INCLUDED = [
    name
    for path in sorted(Path(__file__).parents[2].glob("environments/**/pyproject.toml"))
    for name in tomllib.loads(path.read_text())["project"]["entry-points"][ENTRY_POINT_GROUP]
]
SIMULATORS = [name for name in INCLUDED if issubclass(find_benchmark(name), GymnasiumBenchmark)]
SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}

POLICY = """\
from evopolicygym.encoding import EncodedPolicy
from {kind.__module__} import {kind.__name__}
def make_policy(context):
    model = {kind.__name__}.load("model.zip")
    return EncodedPolicy(context, lambda *o, **k: model.predict(*o, **k, deterministic=True)[0], masked={masked})
"""

torch.set_num_threads(1)


def trained(kind, env, **options):
    network = "MultiInputPolicy" if isinstance(env.observation_space, spaces.Dict) else "MlpPolicy"
    model = kind(network, env, **options)
    before = [each.clone() for each in model.policy.parameters()]
    model.learn(64)
    assert not all(map(torch.equal, before, model.policy.parameters()))
    return model


def assert_same_return(model, benchmark, folder, masked=False):
    env, rewards, is_over = BenchmarkEnv(benchmark, "validation"), [], False
    observation, _ = env.reset(seed=5)
    while not is_over:
        masks = {"action_masks": env.action_masks()} if masked else {}
        action, _ = model.predict(observation, deterministic=True, **masks)
        observation, reward, *ending, _ = env.step(action)
        rewards.append(reward)
        is_over = any(ending)

    model.save(folder / "model.zip")
    (folder / "policy.py").write_text(POLICY.format(kind=type(model), masked=masked))
    config = EvaluationConfig(seed=5, episodes=1, episode_timeout_seconds=120)
    result = evaluate(Program.from_directory(folder), benchmark, config=config, replay=False)
    [episode] = result.episodes
    assert result.confinement and episode.failure is None, episode.detail
    assert (episode.steps, episode.reward) == (len(rewards), math.fsum(rewards))


def test_the_simulators_are_found():
    assert {"cartpole", "doorkey", "frozen_lake", "pendulum"} <= set(SIMULATORS)


@pytest.mark.parametrize("name", SIMULATORS)
def test_ppo_trains_and_is_evaluated(name, tmp_path):
    model = trained(PPO, BenchmarkEnv(name), **SMALL)
    assert_same_return(model, load_benchmark(name), tmp_path)


def test_sac_trains_and_is_evaluated(tmp_path):
    model = trained(SAC, BenchmarkEnv("pendulum"), learning_starts=32, buffer_size=64, seed=0)
    assert_same_return(model, load_benchmark("pendulum"), tmp_path)


def test_maskable_ppo_trains_on_a_derived_taxi(tmp_path, monkeypatch):
    made = new_benchmark(tmp_path / "taxi", from_gymnasium="Taxi-v4")
    monkeypatch.syspath_prepend(made.directory / "src")
    benchmark = load_benchmark(made.target)
    model = trained(MaskablePPO, BenchmarkEnv(benchmark), **SMALL)
    (tmp_path / "program").mkdir()
    assert_same_return(model, benchmark, tmp_path / "program", masked=True)
