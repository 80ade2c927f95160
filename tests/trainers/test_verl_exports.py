"""What verl's classes need of the exports. interop/verl has the classes themselves."""

import pyarrow.parquet

from evopolicygym.policy import TensorValue
from evopolicygym.trajectory import (
    Sample,
    export_trajectories,
    rollout,
    rollout_actions,
    training_rows,
)
from evopolicygym.trajectory._formats import chat_parquet
from tests.models.test_sft import Gallery
from tests.trajectory.samples import Showcase, played


def row_of(benchmark):
    [spec] = benchmark.episodes("train", seed=0, count=1)
    sample = Sample(0, token_ids=[2], prompt_token_ids=[1])
    return training_rows([rollout(benchmark, spec, lambda _: sample, policy_version=0)], "verl")[0]


def test_a_row_has_the_opening_messages_and_nothing_private():
    row = row_of(Showcase({"at": 1}, 2))
    assert row["prompt"] == [{"role": "user", "content": '{"at":1}'}]
    assert (row["images"], row["metrics"]) == ([], {}) and "hidden-goal" not in str(row)
    row = row_of(Showcase(TensorValue("uint8", (32, 32, 3), bytes(3072)), 2))
    assert row["prompt"][0]["content"].endswith("<image>")
    assert row["images"][0]["image"].startswith("data:image/png;base64,")


def test_parquet_has_only_the_fields_that_some_row_uses(tmp_path, monkeypatch):
    monkeypatch.setattr(chat_parquet, "_GROUP_BYTES", 1)
    out = tmp_path / "out.sft.parquet"
    export_trajectories([played()], out)
    [row] = pyarrow.parquet.read_table(out).to_pylist()
    assert (list(row), list(row["messages"][0])) == (
        ["trajectory_id", "messages"],
        ["role", "content"],
    )

    [spec] = Gallery().episodes("train", seed=0, count=1)
    actions = [{"name": "look", "arguments": {}}, {"name": "answer", "arguments": {"value": 4}}]
    export_trajectories(
        [played(), rollout_actions(Gallery(), spec, actions, policy_version=0)], out
    )
    plain, rich = pyarrow.parquet.read_table(out).to_pylist()
    assert (plain["images"], len(rich["images"]), len(rich["tools"])) == ([], 1, 2)
    assert rich["messages"][1]["tool_calls"][0]["function"]["name"] == "look"
