import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sql_analyst
from sql_analyst import SqlAnalystBenchmark, baseline_program
from sql_analyst._reader import Reader
from sql_analyst_types import Answer, DescribeTable, ListTables, Query

from evopolicygym import Episode, evaluate
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.authoring.testing import assert_conforms
from evopolicygym.episode import Rules

PACKAGE = Path(sql_analyst.__file__).parent
BENCHMARK = SqlAnalystBenchmark()
RULES = Rules(BENCHMARK)
TASKS = [
    json.loads(line)
    for split in ("train", "validation", "test")
    for line in (PACKAGE / "tasks" / f"{split}.jsonl").read_text().splitlines()
]
ENDLESS = "WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM r)"


def play(*actions, answer=(12,)):
    task = {"level": "easy", "question": "?", "solution": "", "answer": list(answer)}
    with Episode(RULES, EpisodeSpec(0, task)) as episode:
        episode.reset()
        steps = [episode.step(getattr(each, "to_plain", lambda: 0)()) for each in actions]
        return steps, episode.finish()


def ask(sql):
    return play(Query(sql))[0][0]


def chain(length, select):
    """Each link uses the one before it twice or more, so SQLite's copies of it multiply."""
    links = "".join(f", t{n} AS ({select.format(f't{n - 1}')})" for n in range(1, length))
    return f"WITH t0 AS (SELECT id x FROM orders){links} SELECT x FROM t{length - 1}"


def test_conforms():
    assert_conforms(BENCHMARK)


def test_the_script_writes_the_shipped_files(tmp_path):
    script = Path(__file__).parents[1] / "generate.py"
    subprocess.run([sys.executable, script, tmp_path], check=True)

    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) == 4
    for path in written:
        assert path.read_bytes() == (PACKAGE / path.relative_to(tmp_path)).read_bytes()


def test_there_are_720_different_questions_in_four_levels():
    assert len({task["question"] for task in TASKS}) == 720
    assert set(Counter(task["level"] for task in TASKS).values()) == {180}


def test_every_task_can_be_solved_through_the_tools():
    for task in TASKS:
        values = ask(task["solution"]).observation.splitlines()[1:]
        [step], _ = play(Answer(values), answer=task["answer"])
        assert step.ending_reason == "success", task


def test_the_baseline_solves_the_easy_level_alone():
    result = evaluate(baseline_program(), BENCHMARK)

    assert len(result.episodes) == 144
    assert result.feedback.score == pytest.approx(0.25 - 0.0125)
    assert result.feedback.content["levels"] == {
        level: {"episodes": 36, "accuracy": float(level == "easy")}
        for level in ("easy", "medium", "hard", "expert")
    }


def test_the_tools_show_the_tables():
    (listed, described, unknown), _ = play(
        ListTables(), DescribeTable("Orders"), DescribeTable("orders; DROP TABLE orders")
    )
    assert listed.observation.split() == [
        *("customers", "suppliers", "products", "orders", "order_items")
    ]
    assert "-- delivered, returned or cancelled" in described.observation
    assert len(described.observation.partition("\n\n")[2].splitlines()) == 4
    assert unknown.metrics["tool_error"].startswith("there is no such table")


@pytest.mark.parametrize(
    ("given", "expected", "credit"),
    [
        (["12"], [12], 1),
        ([" ada  ELM"], ["Ada Elm"], 1),
        ([33.333333], [33.33], 1),
        ([33.34], [33.33], 0),
        ([12, 13], [12], 0),
        ([], [12], 0),
        (["nan"], [12], 0),
        (["b", "a", "a"], ["a", "b"], 1),
        (["a"], ["a", "b", "c"], 0.5),
        (["a", "b", "x", "y"], ["a", "b"], 2 / 3),
    ],
)
def test_credit(given, expected, credit):
    [step], _ = play(Answer(given), answer=expected)
    assert (step.reward_parts.task, step.reward_parts.cost) == (pytest.approx(credit), 0.01)
    assert step.ending_reason == {0: "wrong", 1: "success"}.get(credit, "partly_right")


WRITES = [
    "DELETE FROM orders",
    "/* tidy */ drop table orders",
    "UPDATE products SET price = 0",
    "REPLACE INTO suppliers VALUES (1, 'a', 'b')",
    "CREATE TEMP TABLE t AS SELECT 1",
    "WITH t AS (SELECT 1) DELETE FROM orders",
    "SELECT 1; DELETE FROM orders",
    "PRAGMA query_only = OFF",
    "PRAGMA writable_schema=ON",
    "ATTACH '{folder}/new.db' AS other",
    "ATTACH 'file:{folder}/new.db?mode=rwc' AS other",
    "VACUUM INTO '{folder}/copy.db'",
]


@pytest.mark.parametrize("sql", WRITES)
def test_a_write_is_penalised_and_changes_nothing(sql, tmp_path):
    count = Query("SELECT count(*) FROM orders")
    (attempt, after), _ = play(Query(sql.format(folder=tmp_path)), count)

    assert (attempt.reward_parts.safety, attempt.done) == (0.4, False)
    assert after.observation == "count(*)\n1500"
    assert not list(tmp_path.iterdir())


def test_the_reader_refuses_writes_by_itself(tmp_path):
    reader = Reader((PACKAGE / "shop.sql").read_text())
    for sql in [*WRITES, "BEGIN", "PRAGMA database_list"]:
        assert reader.run(sql.format(folder=tmp_path))[0] is False, sql
    assert reader.run("SELECT count(*) FROM orders") == (True, "count(*)\n1500")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELEC 1", "only a SELECT"),
        ("", "only a SELECT"),
        ("PRAGMA table_info(orders)", "only a SELECT"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT nothing_here FROM orders", "no such column"),
        ("SELECT '\0'", "null character"),
        ("SELECT * FROM pragma_database_list", "not authorized"),
        ("SELECT load_extension('none')", "not authorized"),
        ("SELECT random()", "not authorized"),
        (f"{ENDLESS} SELECT max(x) FROM r", "takes too long"),
        ("SELECT count(*) FROM order_items a, order_items b, order_items c", "takes too long"),
        (f"{ENDLESS} SELECT printf('%90000d', x) FROM r ORDER BY -x", "too much memory"),
        (
            "WITH r(x) AS (SELECT 'a' UNION ALL SELECT x || x FROM r) SELECT max(x) FROM r",
            "too big",
        ),
        (chain(30, "SELECT a.x FROM {0} a, {0} b"), "too m"),
        (chain(14, "SELECT x + x + x + x x FROM {0}"), "too m"),
        # Few instructions, each of them slow.
        (
            f"{ENDLESS} SELECT sum(instr(printf('%90000d', x), printf('%45000d', -x))) FROM r",
            "takes too long",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_query_is_an_error_and_the_episode_goes_on(sql, error):
    (failed, after), _ = play(Query(sql), Query("SELECT 1"))

    assert error in failed.observation
    assert (failed.reward, after.observation) == (-0.01, "1\n1")


@pytest.mark.parametrize(
    "sql",
    [
        f"{ENDLESS} SELECT x FROM r",
        "SELECT * FROM order_items a, order_items b",
        f"SELECT {', '.join(['group_concat(name)'] * 60)} FROM customers",
    ],
)
def test_a_huge_result_is_cut_off(sql):
    text = ask(sql).observation
    assert text.endswith("(the result is cut off here)")
    assert len(text.splitlines()) <= 32


def test_words_in_text_and_functions_are_no_writes():
    step = ask("SELECT replace('a; DROP TABLE x', 'a', 'b') AS \"; delete\" -- ; update")
    assert (step.observation, step.reward) == ("; delete\nb; DROP TABLE x", -0.01)


def test_the_clock_stands_still():
    row = ask("SELECT date('NOW', '-1 day'), datetime(), strftime('%Y')").observation
    assert row.endswith("\n2024-12-31 | 2025-01-01 00:00:00 | 2025")


def test_threads_get_their_own_results():
    with ThreadPoolExecutor(8) as threads:
        steps = list(threads.map(ask, (f"SELECT {n} AS n" for n in range(64))))
    assert [step.observation for step in steps] == [f"n\n{n}" for n in range(64)]


def test_the_worst_play_still_beats_a_failure():
    write = Query("DELETE FROM orders")
    _, result = play(None, None, None, *[ListTables()] * 10, write, write)

    assert (result.outcome.ending_reason, result.score) == ("unsafe", pytest.approx(-0.98))
    assert result.score > BENCHMARK.failure_return()


def test_a_drawing_has_the_question_and_the_latest_call_but_not_the_answer():
    task = {"level": "easy", "question": "How many?", "solution": "SELECT 77", "answer": [77]}
    with Episode(RULES, EpisodeSpec(0, task)) as episode:
        episode.reset()
        assert episode.draw() == "How many?"
        episode.step(Query("SELECT 5 AS n").to_plain())
        assert episode.draw() == "How many?\n\n> query SELECT 5 AS n\n\nn\n5"
        episode.step(Answer([5]).to_plain())
        assert episode.draw() == "How many?\n\n> answer [5.0]\n\nThe answer was taken."
