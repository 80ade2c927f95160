"""Minari lists, loads and describes an export, and recovers an environment with its spaces."""

import copy
import subprocess
import sys

import attrs
import minari
import numpy
import pytest
from cartpole import CartPoleBenchmark
from minari.cli import app
from minari.namespace import list_local_namespaces
from typer.testing import CliRunner

from evopolicygym.authoring.gymnasium import BenchmarkEnv
from evopolicygym.catalog import load_benchmark
from evopolicygym.errors import BenchmarkLookupError, InputError
from evopolicygym.trajectory import export_trajectories, rollout_actions
from tests.tasks.conftest import quiz  # noqa: F401
from tests.trajectory.samples import CARRIERS, Showcase, played


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


def dataset_of(root, *trajectories, **options):
    export_trajectories(trajectories, root / "some-v0", **options)
    return minari.load_dataset("some-v0")


def plays_as_recorded(dataset, env, spec):
    assert env.observation_space == dataset.observation_space
    assert env.action_space == dataset.action_space
    [episode], seen = dataset, [env.reset(options={"episode": spec})[0]]
    for action, reward in zip(episode.actions, episode.rewards, strict=True):
        observation, earned, *_ = env.step(action)
        assert earned == reward and observation in env.observation_space
        seen.append(observation)
    numpy.testing.assert_equal(list(episode.observations), seen)


@pytest.mark.parametrize("name", ["a-v0", "Look_up-2-v13", "team/a-v0", "lab/team/größe-v1"])
def test_every_name_is_listed_loaded_and_shown(root, name):
    assert export_trajectories([played()], root / name).format == "minari"
    assert list(minari.list_local_datasets()) == [name]
    assert minari.load_dataset(name).spec.dataset_id == name
    assert len(list_local_namespaces()) == name.count("/")
    for command in (["list", "local"], ["show", name]):
        result = CliRunner().invoke(app, command)
        assert result.exit_code == 0 and name.split("/")[-1] in result.output


@pytest.mark.parametrize("name", ["a.minari", "a", "a.b-v0", "x/a-v0", "data/a-v0", "a b/c-v0"])
def test_a_name_that_would_break_the_list_is_refused_inside_minaris_folder(root, name):
    with pytest.raises(InputError, match=r"name it like \w+-v0"):
        export_trajectories([played()], root / name, "minari")
    assert minari.list_local_datasets() == {} and not any(root.iterdir())
    export_trajectories([played()], root.parent / name, "minari")
    assert minari.MinariDataset(root.parent / name / "data").spec.version == 0


@pytest.mark.parametrize(
    ("name", "parameters", "actions"),
    [
        ("cartpole", {}, [0, 1, 1]),
        ("pendulum", {}, [0.5, -2.0]),
        ("frozen_lake", {}, [0]),
        ("lookup_submit", {"random_value": True, "max_steps": 7}, ["lookup", "é"]),
        ("sql_analyst", {}, [{"name": "list_tables", "arguments": {}}, {"name": "?"}]),
    ],
)
def test_the_recovered_environment_plays_the_dataset_again(root, name, parameters, actions):
    benchmark = load_benchmark(name, parameters)
    [spec] = benchmark.episodes("train", seed=3, count=1)
    dataset = dataset_of(
        root,
        rollout_actions(benchmark, spec, actions, policy_version=0),
        flatten=name in ("pendulum", "frozen_lake"),
    )
    env = dataset.recover_environment()
    assert env.unwrapped.benchmark.spec == benchmark.spec
    assert env.spec.max_episode_steps >= benchmark.spec.max_episode_steps
    plays_as_recorded(dataset, copy.deepcopy(env), spec)


def test_a_dataset_has_the_spaces_of_the_view(root):
    benchmark = CartPoleBenchmark()
    [spec] = benchmark.episodes("train", seed=0, count=1)
    dataset = dataset_of(root, rollout_actions(benchmark, spec, [0], policy_version=0))
    view = BenchmarkEnv(benchmark)
    assert dataset.observation_space == view.observation_space
    assert dataset.action_space == view.action_space


@pytest.mark.parametrize("observations", [(1.5, 2.5), ([True, False], [False, True]), CARRIERS[1:]])
def test_a_benchmark_in_prose_is_recovered_when_it_is_given(root, observations):
    benchmark = Showcase(*observations)
    sample = benchmark.sample()
    identity = attrs.evolve(sample.benchmark, package="nowhere")
    dataset = dataset_of(root, attrs.evolve(sample, benchmark=identity, digest=None))
    with pytest.raises(BenchmarkLookupError, match=r"recover_environment\(benchmark="):
        dataset.recover_environment()
    plays_as_recorded(dataset, dataset.recover_environment(benchmark=benchmark), sample.episode)


def test_a_benchmark_that_is_not_installed_is_found_by_another_process(root, quiz):  # noqa: F811
    benchmark = quiz()()
    [spec] = benchmark.episodes("train", seed=0, count=1)
    think = {"name": "think", "arguments": {}}
    dataset_of(root, rollout_actions(benchmark, spec, [think], policy_version=0))
    code = "import minari; print(minari.load_dataset('some-v0').recover_environment().reset()[0])"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert printed.stdout.endswith("+ 1\n"), printed.stderr


def test_only_numbers_are_flattened(root):
    with pytest.raises(InputError, match="not all numbers"):
        dataset_of(root, played(), flatten=True)
    with pytest.raises(InputError, match="for minari"):
        export_trajectories([played()], root / "a.jsonl", flatten=True)


def test_another_version_is_warned_of(root):
    dataset = dataset_of(root, played())
    with pytest.warns(UserWarning, match="the dataset is of"):
        dataset.recover_environment(benchmark=load_benchmark("lookup_submit", {"max_steps": 9}))


def test_a_long_episode_is_written_in_pieces(root):
    observations = [{"text": f"{n}" * 10**6, "at": [n, 0.5]} for n in range(10, 22)]
    long = Showcase(*observations).sample()
    assert long.transitions.is_paged
    dataset = dataset_of(root, long, attrs.evolve(long, trajectory_id="other", digest=None))
    assert (dataset.total_episodes, dataset.total_steps) == (2, 22)
    assert [each["total_steps"] for each in dataset.storage.get_episode_metadata([0, 1])] == [
        11
    ] * 2
    assert dataset[1].observations["text"] == [each["text"] for each in observations]
    assert dataset[1].observations["at"][:, 0].tolist() == list(range(10, 22))
    assert dataset[1].terminations.tolist() == [False] * 10 + [True]
