"""Every field survives every lossless format, and one that is unset leaves no trace."""

import json
from collections.abc import Mapping

import attrs
import pytest

from evopolicygym._base import packing
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory import (
    Event,
    Store,
    ToolContract,
    export_trajectories,
    from_record,
    read_trajectories,
    seal,
    to_record,
)
from evopolicygym.trajectory._fields import from_fields, to_fields
from tests.trajectory.samples import CARRIERS, plain

VALUE = {"$type": "tuple", "items": [1, {"$type": "bytes", "base64": "AP8="}]}
# A new field of the schemas gets a value here.
FULL = plain(
    format_version=2,
    program_name="greedy",
    judgement={"judge": "rubric-v1", "reward": 0.5},
    consumed_by="update",
    verifier_version="verifier",
    tool_contract={"action_space": VALUE, "observation_space": "text", "tools": [{"name": "f"}]},
    initial_state=VALUE,
    transitions=[
        {
            "state_before": VALUE,
            "action": VALUE,
            "observation": VALUE,
            "state_after": VALUE,
            "reward_components": {"task": 1.0, "process": 0.5, "safety": 0.25, "cost": 0.125},
            "action_mask": 1,
            "terminated": True,
            "truncated": False,
            "termination_reason": "success",
            "tool_error": "no such tool",
            "refusal": "illegal",
            "context_token_ids": [1, 2],
            "context_restarts": True,
            "token_ids": [3],
            "logprobs": [-0.5],
            "metrics": VALUE,
            "extra": VALUE,
        }
    ],
    events=[{"after_steps": 1, "source": "system", "content": VALUE}],
    conversation={
        "model": "small",
        "options": {"temperature": 0.5},
        "tools": [{"name": "f"}],
        "messages": [
            {
                "role": "assistant",
                "content": [{"type": "text", "text": "Look."}],
                "reasoning": "Why not?",
                "tool_calls": [{"id": "1", "name": "f", "arguments": "{"}],
                "tool_call_id": "0",
                "finish_reason": "length",
                "prompt_tokens": 2,
                "completion_tokens": 1,
                "turns_left_out": 1,
            }
        ],
    },
    failure="timeout",
    failure_detail="stuck",
    score=0.0,
    benchmark={
        "id": "test/Full-v1",
        "package": "full",
        "version": {"name": "env-v1", "parts": {"horizon": "9"}},
        "parameters": {"size": VALUE},
        "primary_metric": "return",
        "score_direction": "maximize",
    },
    program_digest="program",
    evaluation_id="evaluation",
    split="test",
    episode={"environment_seed": 2**64 - 1, "scenario": VALUE},
    policy_seed=0,
    extra=VALUE,
)


def test_the_full_record_sets_every_field():
    full = seal(from_record(FULL))
    for record in (full, full.transitions[0], full.tool_contract, full.benchmark, *full.events):
        fields = attrs.fields(type(record))
        assert [f.name for f in fields if getattr(record, f.name) == f.default] == []


def test_every_field_survives_the_store_and_json_lines(tmp_path):
    full = seal(from_record(FULL))
    with Store(tmp_path / "s.db", create=True) as store:
        store.add([full])
        (stored,) = store
    export_trajectories([stored], tmp_path / "out.jsonl")

    assert stored == full
    assert list(stored.transitions) == list(full.transitions)
    assert list(read_trajectories(tmp_path / "out.jsonl")) == [full]
    assert to_record(stored) == {**FULL, "digest": full.digest}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == to_record(stored)


def test_a_digest_of_the_released_fields_never_changes():
    released = {name: FULL[name] for name in ("tool_contract", "events", "failure", "extra")}
    assert seal(from_record(plain(**released))).digest == (
        "sha256:5805b5f16defd9ab0e553e22fdb9f4ac61984c2f49921eec3688e88520f86089"
    )


@attrs.frozen
class Grown:
    """A record with the kinds of field that a later version may add."""

    name: str
    weight: float = 1.0
    numbers: tuple[int, ...] = ()
    contract: ToolContract | None = None
    events: tuple[Event, ...] = ()
    parts: Mapping[str, PolicyValue] | None = None


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"weight": 0.0, "numbers": (1, 2)},
        {"contract": ToolContract(CARRIERS), "events": (Event(0, "user", (1,)),)},
        {"parts": {"a": (1,), "b": None}},
    ],
)
def test_a_new_optional_field_is_stored_only_when_it_is_set(fields):
    grown = Grown("x", **{"weight": float("1"), **fields})
    stored = packing.decode(packing.encode(to_fields(grown)))

    assert stored.keys() == {"name", *fields}
    assert from_fields(Grown, stored) == grown
