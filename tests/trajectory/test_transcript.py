"""A Transcript, for a caller that owns the loop."""

import attrs
import pytest
from lookup_submit import LookupSubmitBenchmark

from evopolicygym.authoring import EpisodeSpec
from evopolicygym.episode import Episode
from evopolicygym.errors import InputError
from evopolicygym.trajectory import Sample, Store, Transcript, replay, rollout

BENCHMARK = LookupSubmitBenchmark()
SAMPLES = [
    Sample("lookup", token_ids=[2], logprobs=[-0.5], prompt_token_ids=[1], events=["retry"]),
    Sample("submit:4", token_ids=[4], logprobs=[-1.0], prompt_token_ids=[1, 2, 3]),
]


def play(transcript, samples, **options):
    with Episode(BENCHMARK, EpisodeSpec(0), sinks=[transcript], **options) as episode:
        episode.reset()
        for sample in samples:
            transcript.note(sample)
            episode.step(sample.action)
        episode.finish()
    return transcript.trajectory


def test_it_stores_what_rollout_gives(tmp_path):
    with Store(tmp_path / "store.db", create=True) as store:
        made = play(Transcript(BENCHMARK, policy_version=2, split="train", store=store), SAMPLES)
        assert list(store) == [made]
    samples = iter(SAMPLES)
    rolled = rollout(BENCHMARK, EpisodeSpec(0), lambda _: next(samples), policy_version=2)

    assert (made.split, made.score) == ("train", 1)
    assert made.transitions.column("context_token_ids") == ((1,), (3,))
    same = {name: getattr(rolled, name) for name in ("trajectory_id", "digest", "split")}
    assert attrs.evolve(made, **same) == rolled


def test_a_forgiven_turn_is_a_transition_that_no_replay_forgives():
    refused = Sample(7, token_ids=[8], prompt_token_ids=[1, 2, 3])
    retried = attrs.evolve(SAMPLES[1], prompt_token_ids=[1, 2, 3, 8, 9])
    transcript = Transcript(BENCHMARK, policy_version=0)
    made = play(transcript, [SAMPLES[0], refused, retried], forgiving=True)

    assert made.transitions.column("context_token_ids") == ((1,), (3,), (9,))
    assert made.transitions.column("refusal") == (None, "illegal", None)
    assert replay(made).step_index == 1


def test_an_abandoned_episode_is_a_failure():
    made = play(Transcript(BENCHMARK, policy_version=0), SAMPLES[:1])
    assert (made.failure, made.reward_status) == ("protocol_error", "policy_failed")


def test_it_takes_one_finished_episode_with_an_action():
    transcript = Transcript(BENCHMARK, policy_version=0)
    with pytest.raises(InputError, match="finish"):
        _ = transcript.trajectory
    play(transcript, SAMPLES)
    with pytest.raises(InputError, match="one Episode"):
        play(transcript, SAMPLES)
    with pytest.raises(InputError, match="at least one action"):
        rollout(BENCHMARK, EpisodeSpec(0), lambda _: None, policy_version=0)
