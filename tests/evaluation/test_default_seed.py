"""With no seed given, Episodes are the user's own: the same each time, and unknown to a Policy."""

import json
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym._base.secret import folders
from evopolicygym.catalog import baseline_program, load_named
from evopolicygym.cli import main
from evopolicygym.comparison import compare
from evopolicygym.errors import InputError, ProgramSourceError
from evopolicygym.evaluation import plan_episodes, resolve_seed
from evopolicygym.trajectory import evaluate_recorded
from tests.evaluation.support import Echo, answer, failure, program, program_of, source


@pytest.fixture
def new_user(tmp_path, monkeypatch):
    """The folder that will hold the secret."""
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / "home/.local/state/evopolicygym/seed"


def own_seed():
    return resolve_seed(Echo(), "validation")


def test_the_secret_is_drawn_once_and_only_its_owner_can_read_it(new_user):
    assert resolve_seed(Echo(), "validation", 0) == 0
    assert not new_user.exists()
    first = own_seed()
    assert own_seed() == first
    assert stat.S_IMODE(new_user.stat().st_mode) == 0o700
    assert stat.S_IMODE((new_user / "secret").stat().st_mode) == 0o600
    (new_user / "secret").unlink()
    assert own_seed() != first


def test_first_uses_at_once_agree(new_user):
    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(lambda _: own_seed(), range(16)))) == 1
    assert [path.name for path in new_user.parent.iterdir()] == ["seed"]


def test_each_split_and_benchmark_has_a_seed_of_its_own():
    benchmarks = Echo(), load_named("cartpole", [])
    assert len({resolve_seed(each, split) for each in benchmarks for split in ("a", "b")}) == 4
    assert resolve_seed(Echo(steps=2), "validation") == own_seed()


def test_without_a_home_the_secret_is_kept_in_the_temporary_folder(new_user, tmp_path):
    (tmp_path / "home").touch()
    assert own_seed() == own_seed()
    assert (folders()[1] / "secret").is_file()


def test_a_secret_that_another_user_left_there_is_not_used(new_user, tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.setattr("os.geteuid", lambda: 54321)
    with pytest.raises(InputError, match=r"belongs to another user.*give a seed"):
        own_seed()


def test_a_damaged_secret_is_named_and_not_replaced(new_user):
    own_seed()
    (new_user / "secret").write_bytes(b"")
    with pytest.raises(InputError, match=r"seed/secret is damaged"):
        own_seed()


def test_a_policy_cannot_read_the_secret():
    read = f"return open({str(folders()[0] / 'secret')!r}).read()"
    assert "PermissionError" in failure(read).detail


@pytest.mark.parametrize("workers", [1, 2])
def test_a_policy_finds_a_small_seed_from_its_own_but_not_the_default(workers):
    guess = """
        from hashlib import sha256
        for seed in range(1000):
            parts = b"evopolicygym/policy-seed/v1\\0" + seed.to_bytes(8, "big") + bytes(8)
            if int.from_bytes(sha256(parts).digest()[:8], "big") == self.context.policy_seed:
                return seed
        return "unknown"
    """
    assert answer(guess, seed=7, workers=workers) == 7
    assert answer(guess, workers=workers) == "unknown"


def test_a_program_that_was_told_the_default_seed_is_refused(tmp_path):
    told = program_of({"policy.py": source("return 0"), "log.txt": f"Seed {own_seed()}"})
    for play in (
        lambda: evaluate(told, Echo()),
        lambda: compare({"a": program(), "b": told}, Echo()),
        lambda: evaluate_recorded(told, Echo(), tmp_path / "store.sqlite"),
    ):
        with pytest.raises(ProgramSourceError, match=r"'log\.txt' has the seed"):
            play()


def test_the_printed_seed_repeats_the_result_for_another_user(capsys, monkeypatch, tmp_path):
    def evaluated(*options):
        assert main(["evaluate", "pendulum", "--episodes", "2", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    first, benchmark = evaluated(), load_named("pendulum", [])
    config = EvaluationConfig(episodes=2)
    result = evaluate(baseline_program(benchmark), benchmark, config=config)
    assert result.feedback.score == first["score"]
    assert plan_episodes(benchmark, "validation", count=2) == plan_episodes(
        benchmark, "validation", seed=first["seed"], count=2
    )
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert evaluated()["score"] != first["score"]
    assert evaluated("--seed", str(first["seed"])) == first
