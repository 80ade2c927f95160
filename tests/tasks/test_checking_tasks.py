"""What `check` finds in a set of tasks, and what it leaves alone."""

import pytest

from evopolicygym.authoring import check_benchmark, mean


def issues(kind):
    return {issue.code: issue for issue in check_benchmark(kind()).issues}


def scenario(**properties):
    question = {"question": {"type": "string"}}
    return {"type": "object", "properties": question | properties, "required": ["question"]}


@pytest.mark.parametrize("size", [1, 20])
def test_a_score_by_category_passes_whatever_the_size_of_a_split(quiz, size):
    class ByKind(quiz({"validation": quiz.sums(0, size)})):
        def feedback_content(self, outcomes, score):
            kinds = sorted({each.scenario.kind for each in outcomes})
            return {k: mean(o.reward for o in outcomes if o.scenario.kind == k) for k in kinds}

    assert not issues(ByKind)


def test_one_shared_task_among_many_is_found_under_another_id(quiz):
    train = [task | {"id": n} for n, task in enumerate(quiz.sums(1000, 500))]
    copy = dict(reversed((train[321] | {"id": 999, "answer": 1322.0}).items()))
    found = issues(quiz({"train": train, "test": [*quiz.sums(0, 5), copy]}))

    assert list(found) == ["planning.overlap"]
    assert found["planning.overlap"].message.endswith("at train.jsonl:322 and test.jsonl:6")


def test_tasks_that_only_an_id_tells_apart_are_different(quiz):
    def tasks(first):
        return [{"id": first + n, "question": "?", "answer": 0} for n in range(5)]

    assert not issues(quiz({"train": tasks(0), "validation": tasks(10), "test": tasks(20)}))


def test_a_bad_line_that_no_plan_meets_is_found(quiz):
    kind = quiz({"test": quiz.sums(1000, 500)})
    with (quiz.package / "tasks" / "test.jsonl").open("a") as file:
        file.write('{"question": "?"}\n')
    assert "test.jsonl:501: " in issues(kind)["tasks.invalid"].message


def drawn(quiz, draw, schema):
    class Drawn(quiz(tasks=None, scenario=schema)):
        def draw_scenario(self, split, seed):
            return draw(("train", "validation", "test").index(split), seed)

        def opening(self, seed, task):
            return getattr(task, "question", f"puzzle {task}")

        def truth(self, seed, task):
            return 1

    return Drawn


def test_hand_drawn_tasks_are_compared_whatever_their_seeds(quiz):
    def question(number):
        return {"question": f"{number} + 1", "answer": number + 1}

    schema, integers = scenario(answer={"type": "integer"}), {"type": "integer"}
    for draw, space, is_shared in [
        (lambda split, seed: question(seed % 3), schema, True),
        (lambda split, seed: question(49 * split + seed % 50), schema, True),
        (lambda split, seed: question(50 * split + seed % 50), schema, False),
        (lambda split, seed: seed % 3, integers, True),
        (lambda split, seed: seed % 10_000, integers, False),
    ]:
        assert list(issues(drawn(quiz, draw, space))) == ["planning.overlap"] * is_shared


def test_a_setting_may_be_shared_where_the_seed_makes_the_task(quiz):
    class Levels(drawn(quiz, lambda split, seed: seed % 3, {"type": "integer"})):
        def opening(self, seed, task):
            return f"maze {seed % 1000} at level {task}"

    assert not issues(Levels)


def test_hidden_chance_may_be_shared(quiz):
    assert not issues(
        showing(drawn(quiz, lambda split, seed: seed % 3, {"type": "integer"}), lambda task: "?")
    )


def test_a_small_hand_planned_split_is_accepted(quiz):
    class Small(drawn(quiz, lambda split, seed: split, {"type": "integer"})):
        def episodes(self, split, *, seed, count):
            if count > 3:
                raise ValueError("there are three")
            return super().episodes(split, seed=seed, count=count)

    assert not issues(Small)


def showing(kind, opening):
    return type("Showing", (kind,), {"opening": lambda self, seed, task: opening(task)})


def test_an_answer_in_the_first_observation_is_found(quiz):
    leaky = showing(quiz(), lambda task: f"{task.question} (hint: {task.answer})")
    assert list(issues(leaky)) == ["observation.answer_leak"]

    baked = [
        task | {"question": f"{task['question']} = {task['answer']}"} for task in quiz.sums(0, 60)
    ]
    files = {"train": baked[:20], "validation": baked[20:40], "test": baked[40:]}
    assert list(issues(quiz(files))) == ["observation.answer_leak"]
    assert not issues(
        quiz(files, scenario=scenario(answer={"type": "integer", "writeOnly": False}))
    )


def test_write_only_names_an_answer(quiz):
    schema = scenario(answer={"type": "integer"}, kind={"type": "string", "writeOnly": True})
    assert list(issues(showing(quiz(scenario=schema), lambda task: task.kind))) == [
        "observation.answer_leak"
    ]


def test_choices_give_no_answer_away(quiz):
    tasks = [task | {"choices": [7, task["answer"]]} for task in quiz.sums(10, 60)]
    kind = quiz({"train": tasks[:20], "validation": tasks[20:40], "test": tasks[40:]})
    assert not issues(showing(kind, lambda task: f"{task.question}: one of {task.choices}"))


def test_a_small_answer_in_feedback_is_found(quiz):
    class Telling(quiz()):
        def feedback_content(self, outcomes, score):
            return {"expected": [each.scenario.answer for each in outcomes[:8]]}

    assert list(issues(Telling)) == ["feedback.scenario_leak"]


def test_penalties_that_make_it_pay_to_give_up_are_found(quiz):
    assert not issues(quiz(retries={"limit": 2, "penalty": 1}))
    found = issues(quiz(retries={"limit": 3, "penalty": 1}))
    assert list(found) == ["scoring.failure_rewarded"]
    assert "3 refused actions" in found["scoring.failure_rewarded"].message
