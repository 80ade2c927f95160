"""d3rlpy loads a Minari export, learns from it, and plays in the recovered environment."""

import subprocess

import d3rlpy
import pytest
from d3rlpy.logging import NoopAdapterFactory

from evopolicygym.trajectory import read_summaries


@pytest.mark.parametrize(
    ("benchmark", "options", "config"),
    [
        ("cartpole", [], d3rlpy.algos.DiscreteBCConfig),
        ("pendulum", ["--flatten"], d3rlpy.algos.BCConfig),
    ],
)
def test_cloning_a_baseline(benchmark, options, config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    record = ["evaluate", benchmark, "--split", "train", "--episodes", "5", "--record", "s.db"]
    export = ["trajectories", "export", "s.db", f"datasets/ours/{benchmark}-v0", *options]
    for command in (record, export):
        subprocess.run(["evopolicygym", *command], check=True)

    buffer, env = d3rlpy.datasets.get_minari(f"ours/{benchmark}-v0")
    steps = [each.steps for each in read_summaries("s.db")]
    assert [episode.size() for episode in buffer.episodes] == steps

    d3rlpy.seed(0)
    learner = config().create()
    quiet = {"logger_adapter": NoopAdapterFactory(), "show_progress": False}
    (_, first), *_, (_, last) = learner.fit(buffer, n_steps=300, n_steps_per_epoch=100, **quiet)
    assert last["loss"] < first["loss"]
    earned = d3rlpy.metrics.evaluate_qlearning_with_environment(learner, env, n_trials=1)
    assert earned > 0 if benchmark == "cartpole" else earned < 0
