"""Tools, retries and refused turns, through every driver."""

import json

import attrs
import pytest

from codegen import SchemaError
from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.authoring.gymnasium import BenchmarkEnv
from evopolicygym.trajectory import (
    Sample,
    Store,
    compute_action_returns,
    environment_version,
    evaluate_recorded,
    export_trajectories,
    from_record,
    read_trajectories,
    replay,
    rollout,
    to_record,
)
from tests.evaluation.support import program, program_of

RETRIES = {"limit": 2, "penalty": 0.125}
THINK = {"name": "think", "arguments": {}}
UNKNOWN = {"name": "thunk", "arguments": {}}
ONE = EvaluationConfig(split="train", episodes=1, seed=0)


def answer(value):
    return {"name": "answer", "arguments": {"value": value}}


def scripted(*actions):
    top = f"script = iter({list(actions)!r})"
    return program("return next(script)", top)


def rolled_out(benchmark, *samples, **options):
    [episode] = benchmark.episodes("train", seed=0, count=1)
    script = (each if isinstance(each, Sample) else Sample(each) for each in samples)
    return rollout(benchmark, episode, lambda _: next(script, None), policy_version=0, **options)


def test_a_tool_is_one_class_whose_fields_are_its_arguments(quiz):
    benchmark, types = quiz()(), quiz.module

    assert types.Action == types.Think | types.Answer
    assert (types.Think().to_plain(), types.Answer(4).to_plain()) == (THINK, answer(4))
    assert types.ACTION.structure(answer(4)) == types.Answer(value=4)
    with pytest.raises(ValueError, match="value: expected an integer"):
        types.Answer("4")
    think, said = rolled_out(benchmark, answer(0)).tool_contract.tools
    assert (think["function"]["name"], said["function"]["description"]) == ("think", "Say the sum.")
    assert said["function"]["parameters"]["required"] == ["value"]


def test_a_lone_tool_may_have_an_argument_called_name(quiz):
    name = {"type": "string", "maxLength": 9}
    greet = {"description": "Greet.", "parameters": {"properties": {"name": name}}}
    quiz(tools={"say-hello": greet})
    call = {"name": "say-hello", "arguments": {"name": "Bo"}}

    assert quiz.module.ACTION.structure(call) == quiz.module.SayHello("Bo")
    assert quiz.module.SayHello("Bo").to_plain() == call


def parameters(schema):
    return {"tools": {"find": {"description": "Find.", "parameters": schema}}}


@pytest.mark.parametrize(
    ("keys", "place", "cause"),
    [
        ({"action_space": {"enum": [0]}}, "/tools", "remove `action_space`"),
        ({"tools": None}, "", "action_space"),
        ({"tools": {"find": {}}}, "/tools/find", "description"),
        ({"tools": {"find it": {"description": "a"}}}, "/tools", "find it"),
        (
            parameters({"properties": {"text": {"type": "string"}}}),
            "/tools/find/parameters/properties/text",
            "maxLength",
        ),
        (parameters({"requird": []}), "/tools/find/parameters/requird", "required"),
        (parameters({"type": "integer"}), "/tools/find/parameters", "one object"),
        ({"retries": {"limit": 1, "penalty": -1}}, "/retries/penalty", "0"),
    ],
)
def test_a_mistake_is_placed_where_it_was_written(quiz, keys, place, cause):
    with pytest.raises(SchemaError) as raised:
        quiz.write(**keys)
    [problem] = raised.value.problems
    assert problem.pointer.startswith(place) and cause in problem.cause, problem


@pytest.mark.parametrize(
    ("actions", "rewards", "score"),
    [
        ([answer(-1), THINK, answer(-2), answer(0)], [-0.125, 0.25, -0.125, 0], 0),
        ([answer(-1), THINK, THINK, THINK], [-0.125, 0.25, 0.25, 0.25], 0.625),
        ([THINK, answer(-1), answer(-1), answer(-1)], [0.25, -0.125, -0.125, -2], -2),
    ],
    ids=["recovers", "a retry is no step", "one too many"],
)
def test_every_driver_agrees_on_retries(quiz, actions, rewards, score):
    benchmark = quiz(retries=RETRIES)()
    trajectory = rolled_out(benchmark, *actions)
    assert (list(trajectory.transitions.rewards), trajectory.score) == (rewards, score)
    assert replay(trajectory, benchmark) is None

    env = BenchmarkEnv(benchmark)
    env.reset(seed=0)
    steps = [env.step(env.encode_action(action)) for action in actions]
    assert [step[1] for step in steps] == rewards
    assert [step[2] or step[3] for step in steps] == [False, False, False, True]

    config = attrs.evolve(ONE, episodes=2, workers=2)
    result = evaluate_recorded(scripted(*actions), benchmark, "store.db", config=config).result
    assert result.feedback.score == score
    with Store("store.db") as store:
        recorded = next(iter(store))
    # The last refusal of a Program is its failure, and no transition.
    assert recorded.transitions == trajectory.transitions[: 3 if recorded.failure else 4]
    assert (recorded.score, replay(recorded, benchmark)) == (score, None)


def test_a_benchmarks_own_feedback_counts_the_penalties(quiz):
    class Own(quiz(retries=RETRIES)):
        def feedback(self, episodes):
            return super().feedback(episodes)

    assert evaluate(scripted(UNKNOWN, answer(0)), Own(), config=ONE).feedback.score == -0.125
    assert sum(rolled_out(Own(), UNKNOWN, UNKNOWN, UNKNOWN).transitions.rewards) == -2


def test_a_penalty_never_improves_a_score_that_is_minimised(quiz):
    benchmark = quiz(retries=RETRIES, score_direction="minimize", failure_return=9)()
    assert rolled_out(benchmark, UNKNOWN, answer(0)).score == 0.125


def test_a_confined_program_is_told_the_reason(quiz):
    benchmark = quiz(retries=RETRIES)()
    policy = f"""
from {quiz.name}_types import Answer, typed

class Learner:
    reason = ""

    def on_refusal(self, reason):
        self.reason = reason

    def act(self, observation):
        return Answer(int(observation.split()[0]) + 1 if "negative" in self.reason else -1)

def make_policy(context):
    assert context.metadata["retries"] == {RETRIES!r}
    return typed(Learner())
"""
    feedback = evaluate(program_of({"policy.py": policy}), benchmark, config=ONE).feedback

    assert (feedback.score, feedback.content["retries"]) == (0.875, 1)
    first = json.loads(feedback.artifacts[0].content.splitlines()[1])
    assert first["refused"][0].endswith("at step 0: an answer is never negative")


def test_a_refused_turn_keeps_its_text_and_tokens_and_is_claimed(quiz):
    benchmark, reasons = quiz(retries={"limit": 1, "penalty": 0.5})(), []
    trajectory = rolled_out(
        benchmark,
        Sample(UNKNOWN, prompt_token_ids=[1], token_ids=[2], logprobs=[-0.1]),
        Sample("{\ud800", unparsable="no JSON", prompt_token_ids=[1, 2, 3], token_ids=[4]),
        on_refusal=reasons.append,
    )
    column = trajectory.transitions.column

    assert reasons == ["/name: expected one of 'think', 'answer', found 'thunk'"]
    assert column("action") == (UNKNOWN, "{\\ud800")
    assert column("refusal") == ("illegal", "unparsable")
    assert column("tool_error") == (reasons[0], "no JSON")
    assert (column("context_token_ids"), column("token_ids")) == (((1,), (3,)), ((2,), (4,)))
    assert column("termination_reason") == (None, "invalid_action")
    assert compute_action_returns(trajectory)[0]["return"] == -2
    assert replay(trajectory, benchmark) is None
    assert from_record(to_record(trajectory)) == trajectory
    with Store("store.db", create=True) as store:
        store.add([trajectory])
        version = environment_version(benchmark)
        claim = store.claim("update", environment_version=version, policy_version=0, limit=1)
    assert [each.trajectory_id for each in claim.trajectories] == [trajectory.trajectory_id]
    for name in ("trl", "verl", "parquet", "atif"):
        assert export_trajectories([trajectory], name, format=name).written == 1
    assert next(iter(read_trajectories("atif"))).transitions == trajectory.transitions


def test_a_crash_after_a_retry_is_still_no_reward(quiz):
    benchmark = quiz(retries=RETRIES)()
    evaluate_recorded(scripted(UNKNOWN), benchmark, "store.db", config=ONE)
    with Store("store.db") as store:
        [crashed] = store
        version = environment_version(benchmark)
        assert not store.claim(
            "update", environment_version=version, policy_version=0, limit=1
        ).trajectories
    assert (crashed.failure, len(crashed.transitions)) == ("exception", 1)


def test_replay_notices_a_refusal_that_is_none(quiz):
    class Lenient(quiz(retries=RETRIES)):
        def create_environment(self, seed, scenario):
            environment = super().create_environment(seed, scenario)
            step = environment.step
            environment.step = lambda action: step(quiz.module.Think())
            return environment

    difference = replay(rolled_out(quiz.module.Quiz(), answer(-1), answer(0)), Lenient())
    assert (difference.step_index, difference.field) == (0, "refusal")
