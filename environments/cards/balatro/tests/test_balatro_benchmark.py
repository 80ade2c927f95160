"""The contract, the content and the two Programs."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from balatro import BalatroBenchmark, BalatroConfig, baseline_program
from balatro.content import CONTENT, load

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.errors import BenchmarkError

ROOT = Path(__file__).parents[1]
PLANNER = ROOT / "programs" / "planner"


def run(program, episodes):
    config = EvaluationConfig(split="test", episodes=episodes, workers=1)
    return evaluate(program, BalatroBenchmark(), config=config).feedback


def program_of(folder, body):
    source = f"class P:\n    def act(self, o):\n        return {body}\n"
    (folder / "policy.py").write_text(f"{source}def make_policy(context):\n    return P()\n")
    return Program.from_directory(folder)


def test_the_check_command_passes():
    command = [sys.executable, "-m", "evopolicygym", "check", "balatro", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (report["passed"], report["issues"]) == (True, [])


def test_the_constructor_takes_the_one_deck_and_stake():
    spec = BalatroBenchmark(BalatroConfig(deck="b_red", stake=1)).spec
    assert spec == BalatroBenchmark().spec
    assert set(spec.environment_parameters) == {
        "deck",
        "stake",
        "content_profile",
        "engine_revision",
    }
    for wrong in ({"deck": "b_blue"}, {"stake": 2}, {"stake": True}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            BalatroConfig(**wrong)
    with pytest.raises(TypeError, match="config must be"):
        BalatroBenchmark({"stake": 1})


def test_importing_the_package_reads_no_content():
    source = "import balatro, sys; balatro.BalatroBenchmark().spec; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    assert "balatro._generated" in modules
    assert "balatro.content" not in modules


def test_the_planner_far_outplays_the_baseline():
    baseline, planner = run(baseline_program(), 12), run(Program.from_directory(PLANNER), 12)
    wins, blinds = planner.content["wins"], planner.content["mean_blinds_cleared"]

    assert baseline.content["policy_failures"] == planner.content["policy_failures"] == 0
    assert "discard" not in baseline.content["actions"]
    assert blinds >= 2 * baseline.content["mean_blinds_cleared"] > 2
    assert wins > 0
    assert planner.score == pytest.approx(blinds + 1000 * wins / 12)
    spent, earned = planner.content["mean_money_spent"], planner.content["mean_money_earned"]
    assert planner.content["mean_final_money"] == pytest.approx(4 + earned - spent)


def test_a_policy_that_fails_at_once_scores_0(tmp_path):
    feedback = run(program_of(tmp_path, "{'kind': 'cash_out'}"), 2)
    assert (feedback.score, feedback.content["policy_failures"]) == (0, 2)
    assert (feedback.content["mean_ante"], feedback.content["mean_final_money"]) == (1, 4)


def test_dawdling_is_truncated_and_the_replay_keeps_both_ends(tmp_path):
    feedback = run(
        program_of(tmp_path, "{'kind': 'sort_hand_by_suit' if o['hand'] else 'select_blind'}"), 1
    )
    replay, drawn = feedback.artifacts
    assert drawn.name == "replay.txt"
    assert b"--- step 2048 ---" in drawn.content
    lines = [json.loads(line) for line in replay.content.splitlines()]

    assert (feedback.content["truncated"], replay.name) == (1, "replay.jsonl")
    steps = [line["step_index"] for line in lines if line["type"] == "transition"]
    assert steps == [*range(192), *range(2048 - 64, 2048)]


def test_names_are_unique_and_a_second_tier_follows_a_first():
    groups = ["bosses", "jokers", "planets", "tarots", "vouchers", "packs", "tags"]
    names = [entry.name for group in groups for entry in getattr(CONTENT, group)]
    assert len(set(names)) == len(names)
    assert [len(getattr(CONTENT, group)) for group in groups] == [23, 67, 12, 20, 14, 12, 6]
    for first, second in zip(CONTENT.vouchers[::2], CONTENT.vouchers[1::2], strict=True):
        assert (first.after, second.after) == (None, first.name)


def test_every_joker_has_text_of_its_own_and_amounts_that_floats_hold_exactly(table):
    rules = set()
    for joker in CONTENT.jokers:
        (card,) = table(jokers=joker.name).do("select_blind")["jokers"]
        rules.add(card["rule"])
        for effect in card["ability"]["effects"]:
            assert effect.get("amount", 0) * 32 % 1 == effect.get("step", 0) * 32 % 1 == 0
    assert len(rules) == len(CONTENT.jokers)


def test_rule_text(table):
    game = table(jokers="Busker Weaver:holo", consumables="Kiln", boss="Gale")
    game.hold("KS:lucky:foil")
    seen = game.do("sort_hand_by_rank")
    assert [card["rule"] for card in seen["jokers"] + seen["consumables"] + seen["hand"]] == [
        "Each scored Jack, Queen or King gives $1 (1 chance in 2).",
        "x1.75 mult when the hand contains Flush. Holo: +10 mult.",
        "Give 1 chosen card the glass enhancement: x2 mult when scored; "
        "breaks after scoring (1 chance in 4).",
        "+10 chips and +20 mult (1 chance in 5) and $20 (1 chance in 15) and +50 chips when scored.",
    ]
    assert seen["blind"]["rule"].endswith("After each hand, 2 held cards are discarded at random.")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("price = 2", "price = 9", "jokers.toml: .*/jokers/0/price.* 6"),
        ('stat = "mult"', 'stat = "luck"', "jokers.toml: .*/jokers/0/effects/0/stat"),
        ("price = 2", "price 2", "jokers.toml: .*line 4"),
        ("jokers = [", "tags = [", "jokers.toml: 'tags' is already given in blinds.toml"),
    ],
)
def test_wrong_content_is_refused_with_its_place(tmp_path, old, new, message):
    folder = shutil.copytree(ROOT / "src/balatro/content", tmp_path / "content")
    jokers = folder / "jokers.toml"
    jokers.write_text(jokers.read_text().replace(old, new, 1))
    with pytest.raises(BenchmarkError, match=message):
        load(folder)


def test_the_readme_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1], {})
    assert "towards 300" in capsys.readouterr().out
