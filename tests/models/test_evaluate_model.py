"""A model plays through a real HTTP server on loopback, whose replies each test writes."""

import asyncio
import json
import socket
import time
from itertools import count

import pytest
from aiohttp import web
from lookup_submit import LookupSubmitBenchmark

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.catalog import baseline_program, load_named
from evopolicygym.errors import EvaluationError, InputError, ModelServerError
from evopolicygym.models import Model, _server, evaluate_model, evaluate_model_async
from evopolicygym.trajectory import Store, export_trajectories, read_trajectories
from tests.drivers.benchmarks import HandWritten, Variant
from tests.gymnasium_bridge.conftest import base  # noqa: F401
from tests.gymnasium_bridge.test_simulators import MASKED
from tests.models.server import KEY, error, said, serving, solver

LOOKUP = LookupSubmitBenchmark(random_value=True)


@pytest.fixture(autouse=True)
def quick(monkeypatch, tmp_path):
    monkeypatch.setattr(_server, "_FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.chdir(tmp_path)


def episodes(number, **more):
    return EvaluationConfig(split="train", episodes=number, seed=1, **more)


def in_turn(*replies, then=solver):
    waiting = list(replies)
    return lambda request: waiting.pop(0) if waiting else then(request)


def play(reply, benchmark=LOOKUP, **settings):
    """One recorded Episode: the evaluation, the trajectory and the requests."""
    with serving(reply) as server:
        evaluation = evaluate_model(
            server.model(**settings), benchmark, config=episodes(1), store="one.db"
        )
    [trajectory] = read_trajectories("one.db")
    return evaluation, trajectory, server.requests


def test_a_model_that_acts_as_a_program_has_its_result():
    with serving(solver) as server:
        evaluation = evaluate_model(server.model(), LOOKUP, config=episodes(6, samples=2))
    expected = evaluate(
        baseline_program(LOOKUP), LOOKUP, config=episodes(6, samples=2), replay=False
    )
    for name in ("feedback", "episodes", "episode_scores", "episode_tasks", "environment_digest"):
        assert getattr(evaluation.result, name) == getattr(expected, name)
    assert (evaluation.usage.requests, evaluation.usage.prompt_tokens) == (24, 240)
    assert server.headers["Authorization"] == f"Bearer {KEY}"
    assert server.requests[0].keys() == {"model", "messages"}


def test_episodes_overlap_up_to_the_concurrency():
    running, most = 0, 0

    async def reply(request):
        nonlocal running, most
        most = max(most, running := running + 1)
        for _ in range(500):
            await asyncio.sleep(0.01 if most < 5 else 0)
        running -= 1
        return solver(request)

    with serving(reply) as server:
        coroutine = evaluate_model_async(server.model(), LOOKUP, config=episodes(9), concurrency=5)
        assert asyncio.run(coroutine).result.feedback.score == 1
    assert most == 5


def test_the_record_has_what_the_model_saw_and_said():
    logprobs = {"logprobs": {"content": [{"logprob": -0.5}, {"logprob": -1}]}, "token_ids": [7, 8]}
    first = said(
        "<think>Hm.</think> lookup\n",
        reasoning_content="First look.",
        choice=logprobs,
        top={"prompt_token_ids": [1, 2]},
    )
    options = {"temperature": 0.5}
    _, trajectory, requests = play(in_turn(first), system_prompt="Win.", options=options)
    conversation, step = trajectory.conversation, trajectory.transitions[0]
    assert [(each.role, each.content) for each in conversation.messages[:4]] == [
        (each["role"], each["content"]) for each in requests[1]["messages"]
    ]
    assert requests[1]["messages"][0] == {"role": "system", "content": "Win."}
    assert (conversation.model, conversation.options) == ("small", options)
    assert conversation.messages[2].reasoning == "First look."
    assert (step.action, step.token_ids, step.logprobs) == ("lookup", (7, 8), (-0.5, -1))
    assert (step.context_token_ids, requests[0]["temperature"]) == ((1, 2), 0.5)
    assert (trajectory.score, trajectory.split, trajectory.program_name) == (1, "train", "small")
    export_trajectories("one.db", "one.json")
    assert next(read_trajectories("one.json")).conversation == conversation


@pytest.mark.parametrize("logprob", [None, 0.5, "low"])
def test_an_impossible_logprob_is_named_and_costs_no_episode(logprob):
    entries = [{"logprob": -1, "id": 1}, {"logprob": logprob, "id": 2}]
    _, trajectory, _ = play(in_turn(said("lookup", choice={"logprobs": {"content": entries}})))
    assert (trajectory.score, trajectory.transitions[0].logprobs) == (1, None)
    assert "logprobs/1" in (note := trajectory.events[0].content) or "[1].logprob" in note


def test_a_server_that_refuses_to_give_tokens_is_not_asked_again():
    def reply(request):
        unknown = request.keys() & {"return_token_ids"}
        return error(400, f"Unknown parameter: {unknown}") if unknown else solver(request)

    _, trajectory, requests = play(reply)
    assert (trajectory.score, len(requests), requests[-1]["logprobs"]) == (1, 3, True)


def test_only_the_first_of_several_calls_is_carried_out():
    both = said(None, ("select_blind", ""), ("skip_blind", "{}"))
    broken = said(None, ("play_hand", '{"card_indices": [0'))
    _, trajectory, requests = play(in_turn(both, broken), load_named("balatro", []))
    assert len(requests[0]["tools"]) == 21
    result, skipped = requests[1]["messages"][-2:]
    assert (result["tool_call_id"], skipped["tool_call_id"]) == ("c0", "c1")
    assert json.loads(result["content"])["hand"] and "not carried out" in skipped["content"]
    assert trajectory.transitions.column("refusal") == (None, "unparsable")
    assert trajectory.conversation.messages[-2].tool_calls[0].arguments == '{"card_indices": [0'


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (said('{"action": 1}', ending="LENGTH"), "cut off"),
        (said('{"action": 2}'), "expected"),
        (said('{"action": "1"}'), "expected"),
        (said("Push it to the left."), "not JSON"),
        (said(None), "empty"),
        (said(None, ("push", "{}")), "no tool 'push'"),
    ],
)
def test_what_is_no_action_is_the_models_failure_and_can_be_claimed(reply, reason):
    cartpole = load_named("cartpole", [])
    evaluation, trajectory, requests = play(in_turn(reply), cartpole)
    [episode] = evaluation.result.episodes
    assert episode.failure == "invalid_action" and reason in episode.detail
    assert evaluation.result.feedback.score == cartpole.failure_return()
    schema = requests[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["action"]["enum"] == [0, 1]
    with Store("one.db") as store:
        version = evaluation.environment_version
        claim = store.claim("u", environment_version=version, policy_version=0, limit=1)
    assert [each.conversation for each in claim.trajectories] == [trajectory.conversation]


@pytest.mark.parametrize("is_an_error", [True, False])
def test_an_overfull_context_loses_its_oldest_turns(is_an_error):
    turn = count()

    def reply(request):
        if len(request["messages"]) <= 10:
            return said(str(next(turn) % 2))
        too_long = error(400, "This model's maximum context length is 512 tokens.")
        return too_long if is_an_error else said("", ending="length")

    evaluation, trajectory, requests = play(reply, load_named("cartpole", []))
    assert trajectory.failure is None and evaluation.usage.shortened > 0
    assert all(each["messages"][:2] == requests[0]["messages"] for each in requests)
    *_, seen, last, _ = trajectory.conversation.messages
    assert requests[-1]["messages"][-1]["content"] == seen.content and last.turns_left_out > 0


def test_a_context_too_small_for_one_turn_is_no_failure_of_the_model():
    with pytest.raises(ModelServerError, match="do not fit the model's context"):
        play(lambda request: error(400, "the request exceeds the available context size"))


def test_passing_troubles_are_retried():
    async def hang():
        await asyncio.sleep(60)

    troubles = [
        error(429, "Slow down.", **{"Retry-After": "0.01"}),
        error(503, "Loading."),
        web.Response(text="<html>Bad gateway</html>"),
        {"choices": []},
        said("look", ending="abort"),
        {"choices": [{"message": {"Content": "lookup"}}]},
        hang(),
    ]
    evaluation, trajectory, _ = play(in_turn(*troubles), timeout_seconds=1, retries=7)
    assert trajectory.score == 1 and evaluation.usage.retries >= len(troubles)
    assert "message.Content" in trajectory.events[5].content


def test_a_slow_environment_makes_no_other_episodes_request_time_out(monkeypatch):
    class Slow(LookupSubmitBenchmark):
        def create_environment(self, seed, scenario):
            time.sleep(0.4)
            return super().create_environment(seed, scenario)

    monkeypatch.setattr(_server, "_CONNECT_SECONDS", 1)
    with serving(solver) as server:
        model = server.model(timeout_seconds=1, retries=0)
        evaluation = evaluate_model(model, Slow(), config=episodes(4))
    assert (evaluation.result.feedback.score, len(server.requests)) == (1, 8)


def test_what_still_fails_loses_nothing_and_a_second_run_plays_only_that():
    def flaky(request):
        is_doomed = request["messages"][-1]["content"][-1] in "02468"
        return error(500, "Out of memory.") if is_doomed else solver(request)

    with serving(flaky) as server, pytest.raises(ModelServerError, match="Out of mem") as raised:
        evaluate_model(server.model(retries=1), LOOKUP, config=episodes(12), store="s.db")
    done = len(raised.value.episodes)
    assert 0 < done < 12 and [each.score for each in read_trajectories("s.db")] == [1] * done

    with serving(solver) as server:
        again = evaluate_model(server.model(), LOOKUP, config=episodes(12), store="s.db")
        assert (again.resumed, len(server.requests)) == (done, 2 * (12 - done))
        assert again.result == evaluate_model(server.model(), LOOKUP, config=episodes(12)).result
        more = evaluate_model(server.model(), LOOKUP, config=episodes(12, samples=2), store="s.db")
        assert (more.resumed, more.usage.requests) == (12, 24)
        warmer = server.model(options={"temperature": 2})
        assert evaluate_model(warmer, LOOKUP, config=episodes(1), store="s.db").resumed == 0


def test_a_hand_written_benchmark_is_scored_stored_and_resumed():
    with serving(lambda request: said("3")) as server:
        first, second = (
            evaluate_model(server.model(), HandWritten(Variant()), config=episodes(2), store="s.db")
            for _ in range(2)
        )
    assert (first.result.feedback.score, second.resumed, second.result) == (6, 2, first.result)
    assert [each.score for each in read_trajectories("s.db")] == [6, 6]


def test_a_stored_episode_that_plays_differently_is_not_counted(monkeypatch):
    benchmark = HandWritten(Variant())
    play(lambda request: said("3"), benchmark)
    monkeypatch.setattr("tests.drivers.benchmarks.Game.observe", lambda _: {"speed": 1, "angle": 1})
    with pytest.raises(EvaluationError, match="plays differently"):
        play(lambda request: said("3"), benchmark)


def test_the_key_reaches_no_record_and_no_message():
    echoes = in_turn(error(500, f"Bearer {KEY}"), said("lookup", reasoning=KEY))
    _, trajectory, _ = play(echoes)
    assert "0123456789" not in repr(trajectory) and "[key]" in trajectory.events[0].content
    with serving(lambda request: error(401, f"Bad key: {KEY}")) as server:
        with pytest.raises(ModelServerError, match=r"Bad key: \[key\].*OPENAI_API_KEY"):
            evaluate_model(server.model(), LOOKUP, config=episodes(50), concurrency=1)
        assert len(server.requests) == 1 and KEY not in repr(server.model())


def test_a_redirect_is_not_followed():
    with serving(solver) as other:
        moved = web.Response(status=307, headers={"Location": f"{other.url}/chat/completions"})
        with pytest.raises(ModelServerError, match="307"):
            play(in_turn(moved))
    assert not other.requests


def test_a_server_that_is_not_there_is_soon_reported():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = Model("m", f"http://127.0.0.1:{unused.getsockname()[1]}/v1", api_key=KEY)
        with pytest.raises(ModelServerError, match="failed 3 times; cannot connect"):
            evaluate_model(model, LOOKUP, config=episodes(100))


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": "127.0.0.1:1/v1"},
        {"base_url": "http://me:secret@127.0.0.1:1/v1"},
        {"api_key": "secret\nX: 1"},
        {"options": {"api_key": "secret"}},
        {"options": {"n": 2}},
        {"options": {"temperature": float("nan")}},
    ],
)
def test_a_setting_that_cannot_work_is_refused_without_its_secret(settings):
    with pytest.raises(InputError) as raised:
        Model(**{"name": "m", "base_url": "http://127.0.0.1:1/v1", "api_key": KEY} | settings)
    assert "secret" not in str(raised.value)


def test_tools_are_offered_and_a_refusal_is_answered_while_retries_last():
    benchmark = load_named("sql_analyst", [])
    replies = [said("Let me think."), said(None, ("query", '{"sql": 1}'))]
    replies += [said(None, ("list_tables", "")), said(None, ("answer", '{"values": [-1]}'))]
    first, trajectory, requests = play(in_turn(*replies), benchmark)
    assert requests[0]["tools"] == trajectory.tool_contract.tools and len(requests[0]["tools"]) == 4
    told = [(each["messages"][-1]["role"], each["messages"][-1]["content"]) for each in requests]
    assert told[1] == ("user", "The action was refused: the reply calls no tool")
    assert told[2][0] == "tool" and "/arguments/sql" in told[2][1]
    assert trajectory.transitions.column("refusal") == ("unparsable", "illegal", None, None)
    assert trajectory.failure is None and trajectory.score == first.result.feedback.score
    assert play(in_turn(), benchmark)[0].result == first.result


@pytest.mark.parametrize("format", ["tools", "json"])
def test_only_the_actions_that_a_mask_allows_are_offered(base, format):  # noqa: F811
    _, _, requests = play(lambda request: said('"left"'), base(MASKED)(), action_format=format)
    for request, legal in zip(
        requests, [["left", "right"], ["left", "jump", "right"]], strict=False
    ):
        offered = request.get("tools") or request["response_format"]
        assert f'"enum": {json.dumps(legal)}' in json.dumps(offered)
        assert json.dumps(legal).replace(" ", "") in request["messages"][-1]["content"]
    assert len(requests) == 3
