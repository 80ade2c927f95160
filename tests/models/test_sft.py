"""The `sft` export is the conversation, and teaches only what the policy produced and got right."""

import json

import attrs
import pyarrow.parquet
import pytest

from evopolicygym import EvaluationConfig
from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, Step
from evopolicygym.catalog import load_named
from evopolicygym.errors import InputError
from evopolicygym.models import evaluate_model
from evopolicygym.policy import TensorValue
from evopolicygym.trajectory import export_trajectories, read_trajectories, rollout_actions, seal
from tests.models.server import said, serving
from tests.models.test_dialogue import DRAFT, call
from tests.trajectory.samples import played
from tests.trajectory.test_other_producers import atif


class Gallery:
    """Looking shows a picture, and answering 4 succeeds."""

    actions = DRAFT | {"oneOf": [call("look"), call("answer", value={"type": "integer"})]}
    spec = BenchmarkSpec("tests/Gallery-v1", "Count.", "Text.", actions, {}, 3, "score", "maximize")

    def episodes(self, split, *, seed, count):
        return [EpisodeSpec(number) for number in range(count)]

    def make_environment(self, episode):
        return self

    def reset(self):
        return "How many?"

    def step(self, action):
        if action["name"] == "look":
            return Step(TensorValue("uint8", (32, 32, 3), bytes(3072)), 0.0, False)
        is_right = action["arguments"]["value"] == 4
        return Step("Done.", float(is_right), True, ending_reason="success" if is_right else "off")

    def close(self):
        pass

    def feedback(self, records):
        return Feedback(sum(each.total_reward for each in records) / len(records), None)


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store():
    """A success, a wrong answer, and a call that cannot be read."""
    replies = [
        said(None, ("look", "{}"), reasoning="Look first."),
        *(said(None, ("answer", text)) for text in ('{"value": 4}', '{"value": 5}', "{")),
    ]
    with serving(lambda request: replies.pop(0)) as server:
        config = EvaluationConfig(split="train", episodes=3)
        evaluate_model(server.model(), Gallery(), config=config, store="s.db")
    return server.requests


def export(source, **choices):
    done = export_trajectories(source, "out.sft.jsonl", **choices)
    with open("out.sft.jsonl") as file:
        return [json.loads(line) for line in file], done.skipped


def test_it_is_the_conversation_of_the_successes(store):
    [row], skipped = export("s.db")
    assert skipped == {"not_successful": 2} and row["tools"] == store[0]["tools"]
    *context, answer = row["messages"]
    assert [each["content"] for each in context] == [m["content"] for m in store[1]["messages"]]
    assert [each["role"] for each in context] == ["system", "user", "assistant", "tool", "user"]
    assert context[2]["reasoning_content"] == "Look first."
    assert context[4]["content"][1]["type"] == "image_url"
    assert answer["tool_calls"][0]["function"] == {"name": "answer", "arguments": {"value": 4}}


def test_a_least_score_or_everything_chooses_otherwise(store):
    assert export("s.db", min_score=0.5)[1] == {"below_min_score": 2}
    assert export("s.db", min_score=0)[1] == {"no_accepted_action": 1}
    rows, skipped = export("s.db", everything=True)
    assert not skipped and rows[2]["messages"][-1]["tool_calls"][0]["function"]["arguments"] == "{"
    with pytest.raises(InputError, match="for sft"):
        export_trajectories("s.db", "out.jsonl", min_score=1)


def test_parquet_has_the_same_rows(store):
    export_trajectories("s.db", "out.sft.parquet")
    [row], [expected] = pyarrow.parquet.read_table("out.sft.parquet").to_pylist(), export("s.db")[0]
    assert [m["role"] for m in row["messages"]] == [m["role"] for m in expected["messages"]]
    assert json.loads(row["messages"][-1]["tool_calls"][0]["function"]["arguments"]) == {"value": 4}
    parameters = expected["tools"][1]["function"]["parameters"]
    assert json.loads(row["tools"][1]["function"]["parameters"]) == parameters
    assert row["messages"][4]["content"].endswith("<image>")
    assert row["images"][0]["bytes"].startswith(b"\x89PNG")


def test_a_refused_turn_is_no_target(store):
    success, _, broken = read_trajectories("s.db")
    said_before, said_after = success.conversation.messages[:2], success.conversation.messages[2:]
    messages = [*said_before, *broken.conversation.messages[2:], *said_after]
    refused = attrs.evolve(broken.transitions[0], terminated=False, termination_reason=None)
    retried = attrs.evolve(
        success,
        transitions=[refused, *success.transitions],
        conversation=attrs.evolve(success.conversation, messages=messages),
    )
    assert export([seal(retried)])[0] == export([success])[0]


def test_without_a_success_beside_it_a_rate_shows_a_failure():
    with pytest.raises(InputError, match=r"1 not_successful.*--all"):
        export([played(["lookup"] * 4)])


def test_a_programs_actions_become_calls():
    actions = [{"kind": "skip_blind"}, {"kind": "select_blind"}]
    trajectory = rollout_actions(
        load_named("balatro", []), EpisodeSpec(0), actions, policy_version=0
    )
    [row], _ = export([trajectory], everything=True)
    assert len(row["tools"]) == 21 and row["tools"] == trajectory.tool_contract.tools
    assert [each["role"] for each in row["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert row["messages"][1]["tool_calls"][0]["function"]["name"] == "skip_blind"


def test_copied_context_is_no_target(tmp_path):
    document = atif(is_copied_context=True, message="Copied.")
    document["steps"].append({"step_id": 3, "source": "agent", "message": "Mine."})
    (tmp_path / "a.json").write_text(json.dumps(document))
    [row], _ = export("a.json")
    assert [m["content"] for m in row["messages"] if m["role"] == "assistant"] == ["Mine."]
    assert "Copied." in row["messages"][1]["content"]
