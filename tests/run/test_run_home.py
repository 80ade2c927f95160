"""The programs that a coding agent starts work in the surroundings that it gets."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lookup_submit import LookupSubmitBenchmark

from evopolicygym._base.secret import folders
from evopolicygym._sandbox import landlock
from evopolicygym.execution import ProcessExecution
from evopolicygym.run import RunConfig
from evopolicygym.run._briefing import write_instructions
from tests.run.support import Echo, play, scripted


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.mark.parametrize(
    ("shell", "execution"), [("bash", None), ("sh", None), ("bash", ProcessExecution.unsafe())]
)
def test_a_login_shell_keeps_the_session_and_this_python(tmp_path, home, shell, execution):
    body = f"""
    line = "evopolicygym-session status; command -v python"
    tell(subprocess.check_output([{shell!r}, "-lc", line], text=True).splitlines()[-2:])
    """
    _, [(status, python)] = play(tmp_path, body, options={"execution": execution})
    assert '"ok":true' in status
    assert Path(python).parent == Path(sys.executable).parent


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_works_whatever_the_users_home_and_repository_hold(tmp_path, home):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (home / ".config/git").mkdir(parents=True)
    for name in (".gitconfig", ".config/git/ignore"):
        (home / name).write_text("# private\n")
    body = """
    line = "git init -q -b main && git add program && git commit -qm first && git status -s program"
    tell(subprocess.run(line, shell=True).returncode)
    """
    assert play(tmp_path, body)[1] == [0]


def test_it_has_a_home_of_its_own_with_what_it_was_granted_of_the_users(tmp_path, home):
    (home / "notes").mkdir()
    for name in ("notes/shown", "private", ".gitconfig"):
        (home / name).write_text(name)
    body = """
    os.chdir(Path.home())
    Path(".config/tool/state").write_text(Path("notes/shown").read_text())
    tell([attempt(open, ".lock", "w"), attempt(open, "private")])
    """
    granted = ["~/notes", "~/notes/shown", "~/.gitconfig"]
    agent = scripted(tmp_path, body, readable_paths=granted, settings_paths=["~/.config/tool/"])
    assert play(tmp_path, "", options={"agent": agent})[1] == [["allowed", "FileNotFoundError"]]
    assert (home / ".config/tool/state").read_text() == "notes/shown"
    assert (home / ".gitconfig").read_text() == ".gitconfig"
    assert not (home / ".lock").exists()


def test_it_gets_proxies_and_can_read_certificates(tmp_path, monkeypatch):
    names = ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")
    for name in names:
        (tmp_path / name).write_text("certificate")
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv(names[0], os.path.relpath(tmp_path / names[0]))
    monkeypatch.setenv("no_proxy", "localhost")
    body = f"tell([os.environ['no_proxy'], *(open(os.environ[n]).read() for n in {names})])"
    assert play(tmp_path, body)[1] == [["localhost", "certificate", "certificate"]]


def test_it_reads_the_types_but_no_benchmark_and_not_the_users_secret(tmp_path):
    import cartpole

    secret = folders()[0] / "secret"
    hidden = [
        sys.modules[LookupSubmitBenchmark.__module__].__file__,
        cartpole.__file__,
        str(secret),
    ]
    body = f"""
    tell([attempt(open, path) for path in {hidden}])
    tell(subprocess.run(["python", "-c", "import lookup_submit_types"]).returncode)
    """
    agent = scripted(tmp_path, body, readable_paths=[str(secret.parents[2])])
    _, told = play(tmp_path, "", LookupSubmitBenchmark(), options={"agent": agent})
    assert told == [["PermissionError"] * 3, 0]


def test_the_instructions_are_right_about_working_in_parallel(tmp_path):
    body = """
    import multiprocessing
    from concurrent.futures import ThreadPoolExecutor
    tell(attempt(multiprocessing.Pool, 1))
    tell(list(ThreadPoolExecutor().map(lambda c: subprocess.run(c).returncode, ["true", "false"])))
    tell("`multiprocessing` therefore has no pools" in Path("INSTRUCTIONS.md").read_text())
    """
    assert play(tmp_path, body)[1] == ["PermissionError", [0, 1], True]


@pytest.mark.parametrize(
    ("abi", "confined", "is_told"), [(1, True, True), (2, True, False), (1, False, False)]
)
def test_it_is_told_where_renaming_fails(monkeypatch, abi, confined, is_told):
    monkeypatch.setattr(landlock, "abi_version", lambda: abi)
    text = write_instructions(Echo(), RunConfig(), (), confined=confined, resumed=False)
    assert ("cannot be renamed" in text) == is_told
