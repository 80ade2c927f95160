"""EnvironmentFactory keeps an Episode's rules inside a protocol that knows of no end and no fault."""

import inspect

import attrs
import pytest
from lookup_submit import LookupSubmitBenchmark, LookupSubmitEnvironment

from evopolicygym.episode import LifecycleError
from evopolicygym.errors import EvaluationError, InputError
from evopolicygym.trainers import EnvironmentFactory
from tests.models.test_dialogue import DRAFT, call
from tests.models.test_sft import Gallery
from tests.tasks.conftest import quiz  # noqa: F401
from tests.trajectory.samples import Showcase


def started(benchmark, **options):
    factory = EnvironmentFactory(benchmark, **options)
    environment = factory()
    return environment, environment.reset(**factory.rows(count=1)[0])


def functions(environment):
    members = inspect.getmembers(type(environment), inspect.isfunction)
    return {name for name, _ in members if not name.startswith("_")}


def test_the_tools_are_the_files_and_nothing_else(quiz):  # noqa: F811
    environment, question = started(quiz()())
    assert functions(environment) == {"reset", "get_reward", "think", "answer"}
    assert environment.answer["function"]["parameters"]["required"] == ["value"]
    assert environment.think() == "Hm."
    assert environment.answer(value=eval(question)).startswith("Done.\nThe Episode is over.")
    with pytest.raises(LifecycleError, match="is over"):
        environment.think()
    assert environment.get_reward() == environment.get_reward() == 1.25


@pytest.mark.parametrize("reward", ["score", "return"])
@pytest.mark.parametrize("thoughts", [0, 2])
def test_an_abandoned_episode_is_a_failure(quiz, reward, thoughts):  # noqa: F811
    environment, _ = started(quiz()(), reward=reward)
    for _ in range(thoughts):
        environment.think()
    assert environment.get_reward() == -2


def test_bad_arguments_are_refused_and_use_up_the_retries(quiz):  # noqa: F811
    environment, _ = started(quiz(retries={"limit": 2, "penalty": 0.5})())
    assert "expected an integer" in environment.answer(value="2")
    assert "is over" not in environment.answer(self=1, value=float("nan"))
    assert "never negative\nThe Episode is over" in environment.answer(value=-1)
    assert environment.get_reward() == -2


def test_a_group_plays_one_episode_and_an_object_is_used_again():
    factory = EnvironmentFactory(LookupSubmitBenchmark(random_value=True), reward="return")
    one, other = factory(), factory()
    values = []
    for row in factory.rows(count=2):
        assert one.reset(**row) == other.reset(**row) == "ready"
        values.append(one.act(action="lookup"))
        assert other.act(action="lookup") == values[-1]
        one.act(action=values[-1].replace("value=", "submit:"))
        assert one.get_reward() == pytest.approx(1.1)
    assert values[0] != values[1]
    with pytest.raises(InputError, match="names no task"):
        one.reset(prompt=[])


def test_a_fault_is_hidden_from_the_model_and_raised_in_the_trainer(monkeypatch):
    closed = []
    monkeypatch.setattr(LookupSubmitEnvironment, "close", lambda self: closed.append(self))
    monkeypatch.setattr(LookupSubmitEnvironment, "step", lambda *_: {}["the secret"])
    factory = EnvironmentFactory(LookupSubmitBenchmark())
    one, other = factory(), factory()
    for each in (one, other):
        each.reset(**factory.rows(count=1)[0])
    assert one.act(action="lookup") == "The Episode is over. Call no more tools."
    with pytest.raises(EvaluationError, match="step"):
        one.get_reward()
    assert len(closed) == 2


def test_a_tool_may_have_a_name_that_trl_reserves():
    class Awkward(Gallery):
        names = ("reset", "do_reset", "get_reward", "_episode", "__class__", "go-on")
        spec = attrs.evolve(Gallery.spec, action_space=DRAFT | {"oneOf": list(map(call, names))})

        def step(self, action):
            taken.append(action["name"])
            return super().step({"name": "look"})

    taken = []
    tools = functions(started(Awkward())[0]) - {"reset", "get_reward"}
    for name in tools:
        tool = getattr(started(Awkward())[0], name)
        assert tool.__name__ == tool["function"]["name"] == name
        tool()
    assert sorted(taken) == sorted(Awkward.names) and {"do_reset", "go-on"} < tools


def test_a_picture_is_an_image():
    text, picture = started(Gallery())[0].look()
    assert (text["text"], picture["image"].size) == ("<picture 1>", (32, 32))


def test_a_lower_score_is_a_higher_reward():
    environment, _ = started(Showcase(1, 2))
    environment.act(action=0)
    assert environment.get_reward() == -1
