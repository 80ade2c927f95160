"""Runs by name: the Python functions behind `evopolicygym run`."""

import subprocess
import sys

import pytest

from evopolicygym.errors import InputError
from evopolicygym.run import RunConfig, named
from tests.evaluation.support import with_tests_importable
from tests.run.support import play, program, script

ECHO = "tests.run.support:Echo"


def test_a_run_is_assessed_from_its_folder_alone_with_the_commands_defaults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    script(tmp_path / "agent.py", "submit(5); submit(2)")
    stored = named.start(
        named.Recipe(ECHO, "python -S agent.py", param=["direction=minimize"]),
        "run",
        program=program(tmp_path / "initial"),
        config=RunConfig(max_submissions=2),
        held_out=named.HeldOut(assessment_episodes=0),
    )
    own = stored.config.validation
    assert (own.episodes_per_candidate, own.max_candidates, stored.config.assessment) == (
        20,
        2,
        None,
    )
    assert named.resume("run") == stored
    with pytest.raises(InputError, match="cannot leave out the validation"):
        named.assess("run", held_out=named.HeldOut(validation_episodes=0))

    assessed = named.assess("run", held_out=named.HeldOut(assessment_episodes=2))
    assert (assessed.selected_submission_id, assessed.assessment.score) == ("submission-000002", 2)
    assert named.assess("run") == assessed
    with pytest.raises(InputError, match="already assessed"):
        named.assess("run", held_out=named.HeldOut(assessment_episodes=5))


@pytest.mark.parametrize(("argument", "is_hidden"), [("--seed=987_654", True), ("other", False)])
def test_a_host_script_hides_a_seed_on_its_command_line(tmp_path, argument, is_hidden):
    host = tmp_path / "host.py"
    host.write_text(
        "from pathlib import Path\nfrom tests.run.support import play\n"
        "play(Path.cwd(), 'pass', seed=987654)\n"
        "print(Path('/proc/self/cmdline').read_text())\n"
    )
    command = [sys.executable, host, argument]
    line = subprocess.check_output(command, cwd=tmp_path, env=with_tests_importable(), text=True)
    assert (argument not in line) == is_hidden


def test_notes_that_are_no_recipe_are_named(tmp_path):
    play(tmp_path, "submit(1)", options={"notes": {"options": {"agent": 5}}})
    with pytest.raises(InputError, match=r"start\.json has no Recipe at /notes/options: /agent"):
        named.assess(tmp_path / "run")


@pytest.mark.parametrize("field", ["param", "agent_env", "agent_read", "agent_settings"])
def test_one_word_is_not_taken_letter_by_letter(field):
    with pytest.raises(ValueError, match="not the one str"):
        named.Recipe("cartpole", **{field: "word"})
