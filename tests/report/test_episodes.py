"""Choosing an Episode, and drawing it by replay."""

import random
import shutil
import tracemalloc

import attrs
import pytest

from evopolicygym.catalog import load_benchmark
from evopolicygym.episode import Episode
from evopolicygym.errors import InputError
from evopolicygym.report import CannotDraw, _limits, draw_episode, find_episode, write_report
from evopolicygym.trajectory import BenchmarkIdentity, rollout_actions
from tests.report import support
from tests.report.support import blocks_of, crash, store_of, trajectory

ACTIONS = [0, 1, 1, 0, 1]


@pytest.fixture
def store(tmp_path):
    rewards = {"ab1": 5, "ab2": 9, "0": 1, "c": 7}
    named = [trajectory(reward, trajectory_id=name) for name, reward in rewards.items()]
    return store_of(tmp_path / "store", [*named, crash("E", trajectory_id="x", policy_version=1)])


@pytest.mark.parametrize(
    ("which", "name"),
    {
        "worst": "x",
        "median": "ab1",
        "best": "ab2",
        1: "ab2",
        "3": "c",
        "0": "0",
        0: "ab1",
        "#0": "ab1",
    }.items(),
)
def test_an_episode_is_found_by_rank_index_or_id(store, which, name):
    assert find_episode(store, which).outcome.name == name


def test_a_choice_can_be_narrowed_and_an_index_stays_the_same(store):
    assert find_episode(store, "worst", policy_version=0).outcome.name == "0"
    assert find_episode(store, 4, policy_version=1).outcome.name == "x"
    store_of(store, [trajectory(trajectory_id="long-name", environment_version="maze@2")])
    assert find_episode(store, "lo").outcome.number == 5
    for which, message in {
        "ab": "2 ids start with 'ab': ab1, ab2",
        6: "or that index",
        "best": "2 environment versions",
    }.items():
        with pytest.raises(InputError, match=message):
            find_episode(store, which)


def test_the_worst_follows_the_direction_of_the_score(tmp_path):
    lower = BenchmarkIdentity("maze", "maze", {}, "cost", "minimize")
    store = store_of(tmp_path / "store", [trajectory(n, benchmark=lower) for n in (2, 8, 1)])
    assert [find_episode(store, rank).outcome.score for rank in ("worst", "best")] == [8, 1]


@pytest.fixture(scope="module")
def played():
    benchmark = load_benchmark("cartpole")
    [spec] = benchmark.episodes("train", seed=0, count=1)
    return benchmark, spec, rollout_actions(benchmark, spec, ACTIONS, policy_version=0)


def test_the_pictures_are_the_environments_own(tmp_path, played):
    benchmark, spec, recorded = played
    with Episode(benchmark, spec) as episode:
        episode.reset()
        expected = [episode.draw(), *(episode.step(each) and episode.draw() for each in ACTIONS)]
    found = find_episode(store_of(tmp_path / "store", [recorded]), 0)
    assert list(draw_episode(found)) == list(enumerate(expected))
    assert list(draw_episode(found, lambda step: step == 4)) == [(4, expected[4])]


@pytest.mark.parametrize("field", ["observation", "reward_components"])
def test_no_picture_is_given_of_a_replay_that_differs_even_at_its_end(tmp_path, played, field):
    *steps, last = played[2].transitions
    other = {
        "observation": [0.0] * 4,
        "reward_components": attrs.evolve(last.reward_components, task=2.0),
    }
    edited = attrs.evolve(
        played[2], transitions=[*steps, attrs.evolve(last, **{field: other[field]})], digest=None
    )
    store = store_of(tmp_path / "store", [edited])
    with pytest.raises(CannotDraw, match="no longer matches the record: at step 5"):
        next(draw_episode(find_episode(store, 0)))
    write_report(store, tmp_path / "out.html")
    blocks = blocks_of(tmp_path / "out.html")
    assert "film-0" not in blocks
    assert "no longer matches" in blocks["episode-0"]["whyNoFilm"]


def test_a_benchmark_that_is_not_installed_is_named_as_the_reason(store):
    with pytest.raises(CannotDraw, match="no installed Benchmark"):
        next(draw_episode(find_episode(store, "best")))


def test_any_episode_of_a_run_has_all_its_steps_and_pictures(recorded_run):
    traced = find_episode(recorded_run.path, "submission-000002/3")
    held_out = find_episode(recorded_run.path, "best", split="test")
    assert held_out.outcome.score == max(recorded_run.assessment.episode_scores)
    assert (traced.note, "played it again" in held_out.note) == (None, True)
    for each in (traced, held_out):
        last = each.outcome.steps
        assert sum(moment.reward for moment in each.moments[1:]) == each.outcome.reward
        assert [frame.step for frame in draw_episode(each, last.__eq__)] == [last]


def test_a_run_that_plays_otherwise_now_is_not_shown(tmp_path, recorded_run):
    shutil.copytree(recorded_run.path, tmp_path / "run")
    record = next((tmp_path / "run").rglob("assessment/*.json"))
    steps = recorded_run.assessment.episode_results[0].steps
    record.write_text(record.read_text().replace(f'"steps": {steps}', '"steps": 499'))
    episode = find_episode(tmp_path / "run", "submission-000003/assessment/0")
    assert (len(episode.moments), "played it in another way" in episode.note) == (0, True)


def test_a_runs_store_has_the_steps(tmp_path):
    script = support.AGENT.partition('submit("return 0")')[0]
    run = support.record_run(tmp_path / "run", script, trajectories=tmp_path / "store")
    (run.path / "submissions/submission-000001/scores.json").unlink()
    episode = find_episode(run.path, "worst")
    assert (episode.trajectory.failure, episode.outcome.score, episode.note) == (
        "exception",
        0,
        None,
    )


def test_a_long_episode_is_never_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(_limits, "TEXT_BYTES", 2**20)
    text = random.Random(0).randbytes(20_000).hex()
    seen = [f"{step}{text}" for step in range(1500)]  # 60 MB
    store = store_of(tmp_path / "store", [trajectory(observations=seen)])
    tracemalloc.start()
    write_report(store, tmp_path / "out.html")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
    assert find_episode(store, 0).moments[700].observation == seen[700]
    assert blocks_of(tmp_path / "out.html")["episode-0"]["moments"][-1][:2] == [1499, seen[-1]]
