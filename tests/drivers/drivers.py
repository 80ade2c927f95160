"""Every way to play an Episode. To add one, write a function under `@driver()`.

A driver plays the Case's Policy on the Benchmark, and gives a Played or lets EvaluationError pass.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import attrs
import numpy

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.authoring import Step
from evopolicygym.authoring.gymnasium import BenchmarkEnv
from evopolicygym.episode import Episode, Rules
from evopolicygym.models import evaluate_model
from evopolicygym.policy import TensorValue
from evopolicygym.serving import Server, serve_mcp
from evopolicygym.trainers import EnvironmentFactory, Rollouts
from evopolicygym.trajectory import Recorder, Sample, Store, Transcript, replay, rollout
from tests.drivers.benchmarks import EPISODE, FAILURE_RETURN, HORIZON, HandWritten
from tests.evaluation.support import program
from tests.models.server import said, serving
from tests.serving.support import Client, McpClient
from tests.trainers.stand_ins import Trainer

DRIVERS = {}


class Played(NamedTuple):
    """An Episode's record, and its verdict."""

    observations: list
    actions: list
    rewards: list
    ending: str
    """`terminated`, `truncated`, or the Policy's failure."""


def driver(takes=lambda case: True):
    """`takes` leaves out the Cases that cannot be put to this driver."""

    def register(function):
        DRIVERS[function.__name__] = function, takes
        return function

    return register


def policy_of(case):
    return eval(f"lambda observation: {case.policy}", {"numpy": numpy})


def from_record(record):
    steps = [each.step for each in record.transitions]
    return Played(
        [record.initial_observation, *(step.observation for step in steps)],
        [each.action for each in record.transitions],
        [step.reward for step in steps],
        record.policy_failure or ("terminated" if steps[-1].terminated else "truncated"),
    )


def from_trajectory(trajectory):
    steps = trajectory.transitions
    column = (steps[:-1] if steps and steps[-1].refusal else steps).column
    if steps and steps[-1].refusal:
        assert sum(steps.rewards) == FAILURE_RETURN
    return Played(
        [trajectory.initial_state, *column("observation")],
        list(column("action")),
        list(column("task")),
        trajectory.failure or ("terminated" if column("terminated")[-1] else "truncated"),
    )


def stepped(benchmark, case, **options):
    act = policy_of(case)
    with Episode(Rules(benchmark, timeout_seconds=case.patience), EPISODE, **options) as episode:
        observation = episode.reset()
        while not episode.done:
            if isinstance(step := episode.step(act(observation)), Step):
                observation = step.observation
        return episode.finish()


def evaluated(benchmark, case, workers, on_record):
    policy = program(f"return {case.policy}", "import numpy" * ("numpy" in case.policy))
    config = EvaluationConfig(
        episodes=workers, workers=workers, environment_timeout_seconds=case.patience
    )
    evaluate(policy, benchmark, config=config, on_record=on_record)


def rolled_out(benchmark, case):
    act = policy_of(case)
    return rollout(
        benchmark,
        EPISODE,
        lambda observation: Sample(act(observation)),
        policy_version=0,
        environment_timeout_seconds=case.patience,
    )


@driver()
def bare_episode(benchmark, case):
    return from_record(stepped(benchmark, case, keep_record=True).record)


@driver()
def episode_into_a_store(benchmark, case):
    with Store("store.db", create=True) as store:
        stepped(benchmark, case, sinks=[Transcript(benchmark, policy_version=0, store=store)])
        [trajectory] = store
    return from_trajectory(trajectory)


@driver()
def evaluate_into_a_store(benchmark, case):
    with Store("store.db", create=True) as store:
        with Recorder(store, benchmark) as recorder:
            evaluated(benchmark, case, 1, recorder.on_record)
        [trajectory] = store
    return from_trajectory(trajectory)


@driver()
def evaluate_with_two_workers(benchmark, case):
    records = []
    evaluated(benchmark, case, 2, records.append)
    first, second = map(from_record, records)
    assert first == second
    return second


@driver()
def rolling_out(benchmark, case):
    return from_trajectory(rolled_out(benchmark, case))


@driver()
def replaying(benchmark, case):
    """A faulty Benchmark is given the trajectory of one that lacks the fault."""
    mended = HandWritten(attrs.evolve(case.variant, fault=None, ends_at=HORIZON))
    trajectory = rolled_out(benchmark if isinstance(case.expected, Played) else mended, case)
    assert replay(trajectory, benchmark, environment_timeout_seconds=case.patience) is None
    return from_trajectory(trajectory)


@driver(takes=lambda case: "{1}" not in case.policy)
def a_model_on_a_server(benchmark, case):
    """JSON has no set. The model's JSON for an array is the array's list."""
    act = policy_of(case)

    def reply(request):
        action = act(json.loads(request["messages"][-1]["content"]))
        return said(json.dumps({"action": action}, default=numpy.ndarray.tolist))

    config = EvaluationConfig(environment_timeout_seconds=case.patience)
    with serving(reply) as server:
        evaluate_model(server.model(), benchmark, config=config, store="store.db")
    with Store("store.db") as store:
        [trajectory] = store
    return from_trajectory(trajectory)


@driver(takes=lambda case: "{1}" not in case.policy)
def trl_rollouts(benchmark, case):
    act = policy_of(case)

    def reply(messages):
        return json.dumps({"action": act(json.loads(messages[-1]))}, default=numpy.ndarray.tolist)

    with Store("store.db", create=True) as store:
        rollouts = Rollouts(benchmark, store, environment_timeout_seconds=case.patience)
        rollouts([rollouts.rows(count=1)[0]["prompt"]], Trainer(reply))
        [trajectory] = store
    return from_trajectory(trajectory)


@driver(takes=lambda case: "{1}" not in case.policy)
def trl_environment(benchmark, case):
    act, transcript = policy_of(case), Transcript(benchmark, policy_version=0)
    factory = EnvironmentFactory(
        benchmark, sinks=lambda split: [transcript], environment_timeout_seconds=case.patience
    )
    environment = factory()
    told = environment.reset(**factory.rows(count=1)[0])
    while "The Episode is over" not in told:
        action = json.dumps(act(json.loads(told)), default=numpy.ndarray.tolist)
        told = environment.act(action=json.loads(action))
    assert environment.get_reward() == transcript.trajectory.score
    return from_trajectory(transcript.trajectory)


@driver(takes=lambda case: case.is_in_the_space)
def gymnasium_view(benchmark, case):
    """Gymnasium has no form for an action outside the space."""
    env, act = BenchmarkEnv(benchmark, environment_timeout_seconds=case.patience), policy_of(case)
    observation, _ = env.reset(seed=0)
    observations, actions, rewards = [env.decode_observation(observation)], [], []
    while True:
        action = act(env.decode_observation(observation))
        if isinstance(action, numpy.ndarray):
            given, action = (
                action.astype("float32"),
                TensorValue.from_numpy(action.astype("float32")),
            )
        else:
            given = env.encode_action(action)
        observation, reward, terminated, truncated, info = env.step(given)
        if info["termination_reason"] == "invalid_action":
            assert sum(rewards) + reward == FAILURE_RETURN
            return Played(observations, actions, rewards, "invalid_action")
        observations.append(env.decode_observation(observation))
        actions.append(action)
        rewards.append(reward)
        if terminated or truncated:
            assert info["termination_reason"] == ("timeout" if truncated else None)
            ending = "terminated" if terminated else "truncated"
            return Played(observations, actions, rewards, ending)


def as_json(action):
    return action.tolist() if isinstance(action, numpy.ndarray) else action


def from_server(faults):
    if faults:
        raise faults[0]
    with Store("store.db") as store:
        [trajectory] = store
    return from_trajectory(trajectory)


@driver(takes=lambda case: "{1}" not in case.policy)
def an_openenv_client(benchmark, case):
    act, faults = policy_of(case), []
    options = {"environment_timeout_seconds": case.patience, "on_fault": faults.append}
    server = Server(benchmark, port=0, store="store.db", **options)
    with server, Client(server.url) as client:
        result = client.reset()
        while result.get("done") is False:
            observation = result["observation"]
            result = client.step(as_json(act(observation.get("observation", observation))))
    return from_server(faults)


@driver(takes=lambda case: "{1}" not in case.policy)
def an_mcp_client(benchmark, case):
    act, faults = policy_of(case), []
    (incoming, to_server), (from_it, outgoing) = os.pipe(), os.pipe()

    def play():
        with open(to_server, "w") as writing, open(from_it) as reading:
            client = McpClient(writing, reading)
            told = client.call("observe")
            while not (told.is_error or told.verdict):
                observation = json.loads(told.text.rpartition("\n")[2])
                told = client.call("act", action=as_json(act(observation)))

    options = {"environment_timeout_seconds": case.patience, "on_fault": faults.append}
    with ThreadPoolExecutor() as pool, open(incoming) as reading, open(outgoing, "w") as writing:
        playing = pool.submit(play)
        serve_mcp(benchmark, store="store.db", streams=(reading, writing), **options)
    playing.result()
    return from_server(faults)
