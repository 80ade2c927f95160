"""A field that is misspelt, null or impossible is read rightly, or refused by name and place."""

import json

import pytest

from evopolicygym.errors import InputError
from evopolicygym.trajectory import from_record, read_trajectories
from tests.trajectory.samples import plain


def atif(**step):
    steps = [{"step_id": 1, "source": "user", "message": "Go."}]
    steps.append({"step_id": 2, "source": "agent", "message": "Done."} | step)
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "a", "version": "1"}, "steps": steps}


def read(tmp_path, *documents):
    path = tmp_path / "session.json"
    path.write_text("\n".join(json.dumps(each, indent=2) for each in documents))
    return list(read_trajectories(path))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"source": "Agent"}, "/steps/1/source"),
        ({"toolCalls": []}, "/steps/1/toolCalls: .*'tool_calls'"),
        ({"Is_Copied_Context": True}, "/steps/1/Is_Copied_Context: .*'is_copied_context'"),
        ({"is_copied_context": "false"}, "/steps/1/is_copied_context"),
        ({"metrics": {"log_probs": [-1]}}, "/steps/1/metrics/log_probs: .*'logprobs'"),
        ({"metrics": {"logprobs": [-1, None]}}, "/steps/1/metrics/logprobs/1"),
        ({"metrics": {"logprobs": [-1, 0.5]}}, "/steps/1/metrics/logprobs/1: .*at most 0"),
        ({"metrics": {"prompt_token_ids": [2**32]}}, "/steps/1/metrics/prompt_token_ids/0"),
        ({"observation": {"results": [{"contnet": "4"}]}}, "/steps/1/observation/results/0/contn"),
    ],
)
def test_a_fault_in_atif_is_named_with_no_wrong_line(tmp_path, step, message):
    with pytest.raises(InputError, match=rf"session\.json: (not valid ATIF: )?{message}"):
        read(tmp_path, atif(**step))


def test_one_of_several_indented_documents_is_named_by_its_lines(tmp_path):
    with pytest.raises(InputError, match=r"session\.json, lines 20 to 38: .*/steps/1/source"):
        read(tmp_path, atif(), atif(source="robot"))


def test_nulls_and_a_producers_own_keys_are_read(tmp_path):
    nulls = dict.fromkeys(["tool_calls", "observation", "reasoning_content", "is_copied_context"])
    [trajectory] = read(tmp_path, atif(**nulls, metrics={"logprobs": None, "seconds": 2}, mood=1))
    assert len(trajectory.transitions) == 1


def test_only_a_density_has_a_logarithm_above_zero():
    record = plain()
    step = record["transitions"][0]
    step |= {"token_ids": None, "logprobs": [0.5]}
    assert from_record(record).transitions[0].logprobs == (0.5,)
    step |= {"token_ids": [1, 2], "logprobs": [1e-7, 0.5]}
    with pytest.raises(InputError, match=r"/transitions/0.*logprobs/1: .*at most 0"):
        from_record(record)


@pytest.mark.parametrize("state", ["Completed", "completed ", "complete"])
def test_a_state_that_is_nearly_ours_is_refused(state):
    with pytest.raises(InputError, match=r"/reward_status: .*'completed'"):
        from_record(plain(reward_status=state))
