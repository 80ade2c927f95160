"""A Benchmark is edited between the commands of a trainer."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import lookup_submit
import pytest
from lookup_submit import LookupSubmitBenchmark

from evopolicygym.cli import main
from evopolicygym.errors import InputError
from evopolicygym.trajectory import (
    Store,
    environment_version,
    read_summaries,
    read_trajectories,
    rollout_actions,
    version_difference,
    version_of,
)
from tests.versions.support import SINGLE, importable, installed, write

RELEASED = Path(__file__).parents[1] / "released" / "data"
POLICY = """\
class Policy:
    def act(self, observation):
        return 0

def make_policy(context):
    return Policy()
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs with the installed Benchmark `game` loaded anew, as in a process of its own."""
    monkeypatch.chdir(tmp_path)
    entry = {"game-1.dist-info/entry_points.txt": "[evopolicygym.benchmarks]\ngame = game:Game\n"}
    write(tmp_path / "site", installed("game", "1", {"game.py": SINGLE}) | entry)
    write(tmp_path, {"steady/policy.py": POLICY})

    def command(words, status=0):
        with importable(tmp_path / "site"):
            assert main(words.split()) == status, capfd.readouterr()
        return "".join(capfd.readouterr())

    return command


def edit(old, new):
    Path("site/game.py").write_text(Path("site/game.py").read_text().replace(old, new))


def record(command):
    command("evaluate game steady --split train --episodes 3 --record a.db")
    return list(read_summaries("a.db"))[-1].environment_version


def claim(command, *versions, update="u"):
    named = " ".join(f"--environment-version {each}" for each in versions)
    return command(
        f"trajectories claim a.db --update-id {update} --limit 9 --policy-version 0 {named}"
    )


def test_an_edited_reward_is_kept_apart_and_named(command):
    old = record(command)
    edit("REWARD = 1.0", "REWARD = 2.0")
    edit("{}, 5,", "{}, 7,")
    new, what = record(command), "the horizon (5, then 7) and game.py"
    trajectories = list(read_trajectories("a.db"))
    assert [each.task_id for each in trajectories[:3]] == [
        each.task_id for each in trajectories[3:]
    ]
    assert trajectories[0].verifier_version != trajectories[3].verifier_version
    assert trajectories[0].program_name == "steady"

    printed = claim(command, new)
    assert "claimed 3 trajectories" in printed and f"{old} differs in {what}." in printed
    assert f"{new} differs from {old} in {what}." in command("report a.db -o a.html")
    assert what in Path("a.html").read_text()
    sections = json.loads(command("report a.db -o a.html --json"))["sections"]
    assert [each["groups"][0]["mean_return"] for each in sections] == [1, 2]
    assert (sections[1]["compared_with"], sections[1]["difference"]) == (old, what)
    command("evaluate game steady --split train --episodes 3 --record b.db")
    edit("REWARD = 2.0", "REWARD = 4.0")
    command("evaluate game steady --split train --episodes 3 --record c.db")
    assert "differ in game.py" in command("compare b.db c.db", 2)
    assert "differ in game.py" in command("trajectories stage --baseline b.db --candidate c.db", 2)
    printed = command("trajectories replay a.db", 1)
    assert what in printed and "0 of its 3 trajectories still match" in printed
    assert "--environment-version" not in printed


def test_a_refactoring_strands_nothing(command):
    old = record(command)
    edit("REWARD", "PRIZE")
    new = record(command)
    printed = command("trajectories replay a.db")
    assert f"--environment-version {old} --environment-version {new}" in printed
    first = json.loads(command("trajectories replay a.db --json").splitlines()[0])
    assert (first["environment_version"], first["installed_version"]) == (old, new)
    assert (first["matches"], first["version_difference"]) == (True, "game.py")
    both = f"--environment-version {old} --environment-version {new} --policy-version 0"
    assert "6 of 6" in command(f"trajectories admit a.db {both}")
    assert "claimed 6 trajectories" in claim(command, old, new)


def test_a_claim_names_what_differs_from_a_version_that_the_store_lacks(command):
    old = record(command)
    edit("REWARD = 1.0", "REWARD = 3.0")
    program = "import game, evopolicygym.trajectory as t; print(t.environment_version(game.Game()))"
    new = subprocess.check_output([sys.executable, "-B", "-c", program], cwd="site", text=True)
    assert f"{old} differs in game.py." in claim(command, new.strip())


def test_a_file_counts_by_its_meaning_and_its_generated_code_does_not(tmp_path):
    from codegen._cli import main as generate

    source = Path(lookup_submit.__file__).parents[2]
    project = shutil.copytree(source, tmp_path / "project")
    file = project / "src/lookup_submit/benchmark.yaml"
    program = (
        "import json, lookup_submit as b, evopolicygym.trajectory as t;"
        "print(json.dumps(dict(t.version_of(b.LookupSubmitBenchmark()).parts)))"
    )

    def difference(text):
        file.write_text(text)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(project)
            assert generate([]) == 0
        with (project / "src/lookup_submit/_generated.py").open("a") as generated:
            generated.write("\nFROM_ANOTHER_GENERATOR = 1\n")
        found = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=project / "src")
        here = version_of(LookupSubmitBenchmark())
        return version_difference(here, attrs.evolve(here, parts=json.loads(found)))

    text = file.read_text()
    assert "failure_return: 0\n" in text and "description: " in text
    assert difference("# Why.\n" + text.replace("description: The", "description: Now the")) == ""
    changed = text.replace(
        "failure_return: 0\n", "failure_return: -1\nretries: {limit: 1, penalty: 1}\n"
    )
    assert (
        difference(changed)
        == "the failure return (0, then -1), the metadata (added) and the retries (added)"
    )


def test_a_replay_notices_another_score():
    from evopolicygym.trajectory import replay

    class Stricter(LookupSubmitBenchmark):
        def episode_score(self, outcome):
            return outcome.reward

    [episode] = Stricter().episodes("train", seed=0, count=1)
    played = rollout_actions(
        LookupSubmitBenchmark(), episode, ["lookup", "submit:4"], policy_version=0
    )
    assert replay(played) is None
    assert replay(played, Stricter()).field == "score"


def test_format_1_is_claimed_by_its_own_name_and_never_mixed_in(tmp_path):
    benchmark = LookupSubmitBenchmark(random_value=True)
    new = environment_version(benchmark)
    old = new.rpartition(".")[0]
    [episode] = benchmark.episodes("train", seed=0, count=1)
    with Store(shutil.copy(RELEASED / "store.db", tmp_path)) as store:
        unasked = store.claim("a", environment_version=new, policy_version=3, limit=9)
        assert not unasked.trajectories and old in unasked.other_versions
        store.add(
            [fresh := rollout_actions(benchmark, episode, ["submit:wrong"], policy_version=3)]
        )
        assert fresh.task_id in {each.task_id for each in store if each.environment_version == old}
        options = {"policy_version": 3, "limit": 9}
        first = store.claim("a", environment_version=new, **options)
        assert [each.trajectory_id for each in first.trajectories] == [fresh.trajectory_id]
        assert first.other_versions[old] == "parts that were not recorded"
        assert len(store.claim("b", environment_version=old, **options).trajectories) == 3
        with pytest.raises(InputError, match="environment version"):
            store.claim("c", environment_version=[], **options)


def test_a_run_is_not_resumed_on_a_changed_benchmark(command):
    from evopolicygym.run import read_run

    write(Path(), {"start.py": START})
    done = subprocess.run(
        [sys.executable, "-B", "start.py"], env=os.environ | {"PYTHONPATH": "site"}
    )
    assert done.returncode == 9 and read_run("run").terminal_reason is None
    edit("REWARD = 1.0", "REWARD = 2.0")
    assert "has changed since this Run began, in game.py;" in command(
        "run --resume run --agent tuner", 2
    )
    edit("REWARD = 2.0", "REWARD = 1.0  # as it was")
    command("run --resume run --agent tuner", 1)  # it is started, but knows only CartPole
    assert [each.name for each in read_run("run").events()].count("run_resumed") == 1


START = """
import os, game
from evopolicygym import Program, run
from evopolicygym.agents.tuner import TUNER

class Crash:
    def on_event(self, event):
        os._exit(9)

config = run.RunConfig(episode_budget=2, seed=1)
program = Program.from_directory("steady")
run.start(program, game.Game(), agent=TUNER, record_to="run", config=config, observer=Crash())
"""
