"""Any library is imported once a worker, confined, unless forks could not share it."""

import os
import re
import subprocess
import sys
import textwrap

import pytest

from evopolicygym.execution import ProcessExecution
from tests.evaluation.support import (
    Echo,
    answer,
    descendants,
    eventually,
    failure,
    is_running,
    program_of,
    run,
    source,
    with_tests_importable,
)
from tests.execution.test_confinement import PROBES, PROBING, abi, targets  # noqa: F401

IS_PRELOADED = "library.PID != os.getpid()"


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("environment") / "site-packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)

    def write(text="", name="library"):
        header = "import os, sys\nPID = os.getpid()\n"
        (folder / f"{name}.py").write_text(header + textwrap.dedent(text))

    return write


def answers(act, top="import library", episodes=2, **keywords):
    result = run(act, top, episodes=episodes, **keywords)
    assert [each.detail for each in result.episodes] == [None] * episodes
    return [actions[0] for actions in result.feedback.content]


@pytest.mark.parametrize("execution", [None, ProcessExecution.unsafe()])
def test_a_library_is_imported_once_and_each_episode_finds_it_new(install, execution):
    install("calls = []")
    act = f"library.calls.append(1); return [{IS_PRELOADED}, len(library.calls)]"
    assert answers(act, execution=execution) == [[True, 1]] * 2


def test_the_import_is_as_confined_as_a_policy(install, targets, abi):  # noqa: F811
    # There is no Program yet, and a file left open would keep the library from being preloaded.
    probes = [probe for probe in PROBES if not re.search(r"policy\.py|os\.pipe|fchmod", probe)]
    names = f"{{**{targets!r}, 'scratch': os.environ['TMPDIR']}}"
    outcomes = f"outcomes = {{p: attempt(p, {names}) for p in {probes!r}}}"
    install(f"{PROBING}\n{outcomes}")
    act = f"return [{IS_PRELOADED}, library.outcomes]"
    assert answer(act, "import library") == [True, dict.fromkeys(probes, "denied")]


def test_the_import_runs_as_the_main_thread(install):
    install("""
        import contextvars, signal, threading
        signal.signal(signal.SIGUSR1, print)
        (local := threading.local()).value = 1
        (variable := contextvars.ContextVar("v")).set(2)
    """)
    act = f"return [{IS_PRELOADED}, library.local.value, library.variable.get()]"
    assert answer(act, "import library") == [True, 1, 2]


def test_fork_hooks_run_in_each_episode_and_confined(install):
    install(f"""{PROBING}
seen = []
def hook(): seen.append(attempt("os.kill(os.getppid(), 0)", {{}}))
os.register_at_fork(before=hook, after_in_child=hook)
""")
    assert answers(f"return [{IS_PRELOADED}, library.seen]") == [[True, ["denied"] * 2]] * 2


def test_the_programs_own_code_never_runs_in_the_template(install):
    install("import helper")
    act = "return helper.PID == os.getpid()"
    files = {
        "policy.py": source(act, "import library, helper"),
        "helper.py": "import os\nPID = os.getpid()",
    }
    assert answers(program_of(files)) == [True, True]


@pytest.mark.parametrize(
    "text",
    [
        """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        def use(): return pool.submit(int, 1).result()
        use()
        """,
        """
        file = open(__file__, "rb", buffering=0)
        def use(): return int(file.read(6) == b"import")
        """,
        """
        import mmap
        shared = mmap.mmap(-1, 1)
        def use(): shared[0] += 1; return shared[0]
        """,
        """
        def use():
            assert PID == os.getpid()
            return 1
        """,
        """
        if not os.path.exists("policy.py"): os._exit(3)
        def use(): return 1
        """,
    ],
    ids=["a thread", "an open file", "shared memory", "its process id", "an exit"],
)
def test_a_library_that_cannot_survive_a_fork_still_works(install, text):
    install(text)
    install(name="sound")
    assert answers("return library.use()", "import library, sound", episodes=3) == [1, 1, 1]


def test_an_unfit_library_does_not_keep_the_others_from_being_preloaded(install):
    install()
    install("kept = open(__file__)", name="unfit")
    assert answer(f"return {IS_PRELOADED}", "import unfit, library")


def test_a_library_that_fails_is_the_policys_exception(install):
    install("raise ValueError('no good')")
    assert "ValueError: no good" in failure(top="import library").detail


def test_a_policy_that_fails_by_itself_keeps_its_libraries_preloaded(install):
    install()
    benchmark = Echo(reset=lambda index: index)
    result = run(f"1 / observation; return {IS_PRELOADED}", "import library", benchmark, episodes=2)
    assert "ZeroDivisionError" in result.episodes[0].detail
    assert result.feedback.content == [[], [True]]


def test_a_failure_of_its_own_does_not_hide_that_a_fork_breaks_its_library(install):
    install("def use(): assert PID == os.getpid()")
    benchmark = Echo(reset=lambda index: index)
    result = run("library.use(); return 1 / observation", "import library", benchmark, episodes=2)
    assert "ZeroDivisionError" in result.episodes[0].detail
    assert result.feedback.content == [[], [1.0]]


def test_a_host_that_dies_during_an_endless_import_leaves_nothing(install, tmp_path):
    install("open(os.environ['TMPDIR'] + '/began', 'w').close()\nimport time; time.sleep(600)")
    script = "from tests.evaluation.support import run; run(top='import library')"
    environment = with_tests_importable(TMPDIR=str(tmp_path))
    environment["PYTHONPATH"] += f":{sys.path[0]}"
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as host:
        try:
            eventually(lambda: any(tmp_path.glob("*/scratch/began")))
            [template] = descendants(host.pid)
        finally:
            host.kill()
    eventually(lambda: not is_running(template))
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("generator", ["random.Random()", "random.Random(secrets.randbits(64))"])
def test_a_librarys_generator_follows_each_episodes_seed(install, generator):
    install(f"import random, secrets\nunseeded, seeded = {generator}, random.Random(5)")
    act = "return [library.unseeded.random(), library.seeded.random()]"
    first, second = answers(act)
    assert first[0] != second[0]
    assert first[1] == second[1] == 0.6229016948897019
    assert answers(act) == [first, second]


def test_a_variable_that_the_program_sets_reaches_the_library(install):
    install("MODE = os.environ.get('MODE')")
    assert answer("return library.MODE", "os.environ['MODE'] = 'x'\nimport library") == "x"


def test_a_vendored_copy_comes_before_the_installed_one(install):
    install("WHOSE = 'installed'")
    top = "sys.path.insert(0, 'vendor'); import library"
    files = {"policy.py": source("return library.WHOSE", top), "vendor/library.py": "WHOSE = 'own'"}
    assert answer(program_of(files)) == "own"


def test_a_training_script_beside_the_policy_costs_nothing(install):
    install()
    files = {"policy.py": source("return 'library' in sys.modules"), "train.py": "import library"}
    assert answer(program_of(files)) is False


def test_the_temporary_folder_that_an_import_finds_is_every_episodes(install):
    install("""
        import tempfile
        cache = tempfile.mkdtemp()
        with open(f"{cache}/made", "w") as file: file.write("at import")
    """)
    act = f"""
        with open(library.cache + "/made", "r+") as file:
            found = file.read()
            file.write(" and later")
        return [{IS_PRELOADED}, found, tempfile.gettempdir() == os.environ["TMPDIR"]]
    """
    assert answers(act, "import library, tempfile", episodes=3) == [[True, "at import", True]] * 3
