"""Task files, from their bytes to an evaluation's plan and score."""

import json
import tracemalloc
from collections import Counter

import attrs
import pytest

from codegen import SchemaError
from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.authoring import mean
from evopolicygym.authoring.gymnasium import BenchmarkEnv
from evopolicygym.cli import main
from evopolicygym.comparison import compare
from evopolicygym.errors import PlanningError
from evopolicygym.evaluation import plan_episodes, task_numbers
from evopolicygym.trajectory import Store, evaluate_recorded
from tests.evaluation.support import program, source

GOOD = b'{"question": "1 + 1", "answer": 2}\n'
OTHER = '{"question": "é \u2028 2 + 1", "answer": 3}\n'.encode()
EVEN_ONLY = """
    number = int(observation.split()[0])
    return {"name": "answer", "arguments": {"value": 0 if number % 2 else number + 1}}
"""
NEVER = 'return {"name": "answer", "arguments": {"value": 0}}'


def questions(episodes):
    return [episode.scenario["question"] for episode in episodes]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + b'\n{"question": "a", "answer": "2"}', ":3: /answer: expected an integer"),
        (b'{"question": "a", "anser": 2}', ":1: /anser: expected a known property"),
        (GOOD + b'{"question": "a", "answer": 2', ":2: is not JSON: Expecting ',' delimiter"),
        (b'{"question": "a", "answer": 1, "answer": 2}', ":1: the key 'answer' is given twice"),
        (b'{"question": "a", "answer": NaN}', ":1: NaN is not a JSON number"),
        (b'{"question": "\\ud800", "answer": 1}', ":1: has text with a lone surrogate"),
        (GOOD + '{"question": "é", "answer": 1}'.encode("latin-1"), ":2: is not UTF-8"),
        (GOOD.decode().encode("utf-16"), ": is not UTF-8"),
        (b"[\n" + GOOD + b"]\n", ":1: starts a value that goes on below"),
        (b"[" + GOOD.strip() + b"]", ":1: is one JSON array"),
        (b"[" * 100 + b"]" * 100, ":1: is nested more than 64"),
        (b"[" * 100_000, ":1: is nested more than 64"),
        ((GOOD * 2).replace(b"\n", b"\r"), ":1: ends its lines with CR alone"),
        (b"\n\n", ": has no tasks"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_a_bad_line_is_reported_with_its_file_number_and_field(quiz, content, message):
    with pytest.raises(SchemaError) as raised:
        quiz.write({"test": content})
    [problem] = raised.value.problems
    assert str(problem).startswith(f"{quiz.name}/tasks/test.jsonl{message}")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scenario": None}, "/tasks: needs a `scenario` schema"),
        ({"splits": ["train"]}, "/splits: the splits are the keys of `tasks`"),
        ({"tasks": {"train": "train.jsonl"}}, "/tasks/train: there is no file 'train.jsonl'"),
        ({"tasks": {"train": "../outside.jsonl"}}, "outside.jsonl: would not ship"),
    ],
)
def test_mistakes_in_naming_the_files(quiz, tmp_path, keys, message):
    (tmp_path / "outside.jsonl").write_bytes(GOOD)
    with pytest.raises(SchemaError, match=message):
        quiz.write(**keys)


def test_tasks_are_kept_out_of_a_programs_folder(quiz):
    from codegen import write_project

    quiz.write()
    (quiz.package / "tasks" / "policy.py").touch()
    with pytest.raises(SchemaError, match="is in a Program's folder"):
        write_project(quiz.root / "pyproject.toml")


def test_a_file_as_people_save_it_has_the_same_tasks(quiz):
    saved = b"\xef\xbb\xbf" + (b"\n" + GOOD + b"  \n" + OTHER).replace(b"\n", b"\r\n").rstrip()
    clean, other = (quiz({"test": each})() for each in (GOOD + OTHER, saved))

    assert other.task_count("test") == 2
    assert other.episodes("test", seed=3, count=4) == clean.episodes("test", seed=3, count=4)


def test_a_file_that_was_edited_later_is_read_anew_and_checked(quiz, capsys):
    benchmark, path = quiz()(), quiz.package / "tasks" / "validation.jsonl"
    long = plan_episodes(benchmark, "validation", seed=0, count=5000)
    path.write_bytes(GOOD + b'{"question": 1, "answer": 2}\n')

    assert benchmark.task_count("validation") == 2
    with pytest.raises(PlanningError) as raised:
        long[0]
    assert "was changed while its tasks were in use" in str(raised.value.__cause__)
    (quiz.root / "player").mkdir()
    (quiz.root / "player" / "policy.py").write_text(source(NEVER))
    assert main(["evaluate", f"{quiz.name}:Quiz", "player"]) == 2
    assert "validation.jsonl:2: /question: expected a string" in capsys.readouterr().err


def test_a_plan_is_a_sample_without_replacement_and_then_repeats(quiz):
    benchmark = quiz()()
    whole = benchmark.episodes("test", seed=1, count=20)

    assert len(set(questions(whole))) == 20
    for count in range(1, 20):
        assert benchmark.episodes("test", seed=1, count=count) == whole[:count]
    assert benchmark.episodes("test", seed=1, count=45) == whole * 2 + whole[:5]
    assert questions(benchmark.episodes("test", seed=2, count=20)) != questions(whole)
    firsts = Counter(questions(benchmark.episodes("test", seed=n, count=1))[0] for n in range(1000))
    assert len(firsts) == 20 and max(firsts.values()) < 85


def test_samples_repeat_an_episode_with_other_seeds_for_the_policy(quiz):
    benchmark = quiz()()
    plan = plan_episodes(benchmark, "test", seed=1, count=2, samples=3)

    assert task_numbers(benchmark, plan) == (0, 0, 0, 1, 1, 1)
    assert plan[0].episode == plan[2].episode
    assert len({each.policy_seed for each in plan}) == 6
    assert task_numbers(benchmark, plan_episodes(benchmark, "test")) == ()


def test_a_long_plan_holds_no_tasks(quiz):
    count = 6000
    tasks = [{"question": f"{n} {'x' * 1000}", "answer": n} for n in range(count)]
    benchmark = quiz({"test": tasks})()
    benchmark.episodes("train", seed=0, count=1)  # for its imports
    tracemalloc.start()
    plan = plan_episodes(benchmark, "test", seed=0, samples=2)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    assert held < 50 * count
    assert [each.episode.scenario["answer"] for each in plan[::2]] == [
        each.scenario["answer"] for each in benchmark.episodes("test", seed=0, count=count)
    ]
    assert plan[:6] == plan_episodes(benchmark, "test", seed=0, count=3, samples=2)
    assert plan[-1] == plan[-3:][2] == plan[::-1][0]


@pytest.mark.parametrize("workers", [1, 2])
def test_each_task_is_played_once_and_the_hooks_see_it(quiz, workers):
    class ByKind(quiz()):
        def episode_score(self, outcome):
            return outcome.reward * outcome.scenario.answer

        def feedback_content(self, outcomes, score):
            kinds = {each.scenario.kind for each in outcomes}
            return {k: mean(o.reward for o in outcomes if o.scenario.kind == k) for k in kinds}

    result = evaluate(program(EVEN_ONLY), ByKind(), config=EvaluationConfig(workers=workers))

    assert sorted(result.episode_scores) == [0] * 10 + list(range(201, 221, 2))
    assert result.feedback.content == {"even": 1, "odd": 0}


def test_repeats_make_no_score_surer(quiz, capsys):
    quiz()
    (quiz.root / "player").mkdir()
    (quiz.root / "player" / "policy.py").write_text(source(EVEN_ONLY))

    def printed(*options):
        assert main(["evaluate", f"{quiz.name}:Quiz", "player", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    once, *repeated = printed(), printed("--samples", "3"), printed("--episodes", "60")
    assert len(once["episodes"]) == 20
    for each in repeated:
        assert len(each["episodes"]) == 60
        assert each["interval"] == pytest.approx(once["interval"])


def test_a_comparison_is_over_tasks(quiz):
    benchmark, programs = quiz()(), {"never": program(NEVER), "even": program(EVEN_ONLY)}
    [once] = compare(programs, benchmark).differences
    [twice] = compare(programs, benchmark, config=EvaluationConfig(samples=2)).differences

    assert (once.wins, once.ties, once.verdict) == (10, 10, "better")
    assert (twice.wins, twice.ties) == (10, 10)
    assert twice.interval == pytest.approx(once.interval)


def test_a_task_has_one_id_whatever_the_seed(quiz):
    benchmark, config = quiz()(), EvaluationConfig(split="train", seed=1)
    for each in (config, attrs.evolve(config, seed=2)):
        evaluate_recorded(program(NEVER), benchmark, "store.db", config=each)
    with Store("store.db") as store:
        assert Counter(Counter(each.task_id for each in store).values()) == {2: 20}


def test_the_gymnasium_view_goes_through_the_split(quiz):
    env = BenchmarkEnv(quiz()())
    seen = [env.reset(seed=None if index else 5)[0] for index in range(40)]
    assert set(Counter(map(env.decode_observation, seen)).values()) == {2}


def test_a_policy_cannot_read_the_tasks(quiz):
    benchmark, path = quiz()(), quiz.package / "tasks" / "validation.jsonl"
    reader = program(f"open({str(path)!r}).read()")
    [episode] = evaluate(reader, benchmark, config=EvaluationConfig(episodes=1)).episodes
    assert "PermissionError" in episode.detail
