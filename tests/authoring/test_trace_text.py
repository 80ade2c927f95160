"""A trace's lines are ASCII, and give back the very values that were seen."""

import json

import pytest

from evopolicygym.authoring import EpisodeRecord, EpisodeSpec, Step, Transition, trace_artifact


@pytest.mark.parametrize(
    "seen",
    [[1e-7, 5e-324, -0.0, 1e22, 0.1 + 0.2, 2**64 - 1], "a\u2028b\x85\x1cé😀", {"é": "\ud800"}],
    ids=["numbers", "line breaks", "surrogate"],
)
def test_a_value_comes_back(seen):
    record = EpisodeRecord(EpisodeSpec(0), 0, seen, [Transition(seen, Step(seen, 1e-7, True))])
    text = trace_artifact([record]).content.decode("ascii")
    _, turn, end = map(json.loads, text.splitlines())
    assert {repr(each) for each in (turn["observation"], turn["action"], end["observation"])} == {
        repr(seen)
    }
