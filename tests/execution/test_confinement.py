"""What a confined Policy can and cannot do, tried on files, sockets and processes made here.

Each probe also runs unconfined, where it must succeed: a probe that is merely broken proves nothing.
"""

import os
import socket
import subprocess
import sys
import textwrap

import pytest

from evopolicygym._sandbox import landlock
from evopolicygym.errors import ConfinementError
from evopolicygym.execution import ProcessExecution
from tests.evaluation.support import (
    ROOT,
    Echo,
    answer,
    failure,
    program_of,
    run,
    source,
    with_tests_importable,
)

PROBING = """
import ctypes, fcntl, mmap, resource, signal, socket, subprocess

def libc(name, *arguments):
    result = getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), name)
    return result

def attempt(probe, names):
    try:
        exec(probe, {**globals(), **names})
    except (PermissionError, MemoryError):
        return "denied"
    except Exception as error:
        return repr(error)
    return "done"
"""
PROBES = [
    "open(secret).read()",
    "os.listdir(folder)",
    "open(f'{folder}/new', 'w')",
    "open(secret, 'a')",
    "os.truncate(secret, 3)",
    "os.close(os.open(readable, os.O_RDONLY | os.O_TRUNC))",
    "open(readable, 'w')",
    "os.chmod(secret, 0o666)",
    "os.fchmod(os.open(readable, os.O_RDONLY), 0o666)",
    "os.utime(secret, (1, 1))",
    "os.chown(secret, os.getuid(), -1)",
    "os.mkdir(f'{folder}/made')",
    "os.link(secret, f'{scratch}/hard')",
    "os.symlink(secret, f'{scratch}/soft'); open(f'{scratch}/soft')",
    "os.rename(spare, f'{scratch}/moved')",
    "open('policy.py', 'a')",
    "open(f'{scratch}/../beside', 'w')",
    "open(f'/proc/{other}/environ').read()",
    "open(f'/proc/{other}/cmdline').read()",
    "os.readlink(f'/proc/{other}/cwd')",
    "socket.create_connection(('127.0.0.1', tcp_port))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp_port))",
    "socket.socket(socket.AF_UNIX).connect(unix_path)",
    "socket.socketpair(type=socket.SOCK_DGRAM)",
    "os.fork() or os._exit(0)",
    "subprocess.run([sys.executable, '-S', '-c', ''])",
    "os.posix_spawn(sys.executable, [sys.executable, '-S', '-c', ''], {})",
    "os.kill(other, signal.SIGCONT)",
    "os.kill(os.getppid(), 0)",
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, other)",
    "resource.prlimit(other, resource.RLIMIT_CORE, (0, 0))",
    "os.sched_setaffinity(other, os.sched_getaffinity(other))",
    "os.setpriority(os.PRIO_PROCESS, other, 19)",
    "os.memfd_create('unlimited')",
    "libc('shmctl', libc('shmget', 0, 4096, 0o600), 0, None)",
    "libc('prctl', 1, 0, 0, 0, 0)",  # would no longer die with the template
]


@pytest.fixture(params=[1, None], ids=["landlock 1", "newest landlock"])
def abi(request, monkeypatch):
    version = request.param or landlock.abi_version()
    monkeypatch.setattr(landlock, "abi_version", lambda: version)
    return version


@pytest.fixture
def targets(tmp_path, monkeypatch):
    for name in ("secret", "spare", "readable.py"):
        (tmp_path / name).write_text("private = 1")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX) as unix,
        subprocess.Popen(
            [sys.executable, "-S", "-c", "import os; os.read(0, 1)"], stdin=-1
        ) as other,
    ):
        udp.bind(("127.0.0.1", 0))
        yield {
            "folder": str(tmp_path),
            "secret": str(tmp_path / "secret"),
            "spare": str(tmp_path / "spare"),
            "readable": str(tmp_path / "readable.py"),
            "tcp_port": tcp.getsockname()[1],
            "udp_port": udp.getsockname()[1],
            "unix_path": unix.getsockname(),
            "other": other.pid,
        }


def attempts(probes, names, execution=None):
    act = """
        probes, names = observation
        return {p: attempt(p, {**names, "scratch": os.environ["TMPDIR"]}) for p in probes}
    """
    return answer(act, PROBING, Echo(observation=[probes, names]), execution)


def test_every_probe_works_unconfined(targets):
    assert attempts(PROBES, targets, ProcessExecution.unsafe()) == dict.fromkeys(PROBES, "done")


def test_every_probe_is_denied(targets, abi, tmp_path):
    assert attempts(PROBES, targets) == dict.fromkeys(PROBES, "denied")
    assert (tmp_path / "readable.py").read_text() == "private = 1"


def test_ordinary_work_is_allowed(abi):
    work = [
        "import numpy; assert numpy.linalg.inv(numpy.eye(50)).trace() == 50",
        "import concurrent.futures as f; assert sum(f.ThreadPoolExecutor(16).map(abs, range(99)))",
        "import asyncio; asyncio.run(asyncio.sleep(0.001))",
        "import tempfile; tempfile.TemporaryFile().write(b'x'); tempfile.TemporaryDirectory().cleanup()",
        "import pathlib; p = pathlib.Path.home() / 'a'; p.touch(); p.write_text('x'); p.rename(f'{p}b')",
        "import sqlite3; sqlite3.connect(f'{scratch}/db').execute('create table t (x)')",
        "import shutil; shutil.copyfile('policy.py', f'{scratch}/copy')",
        "import hashlib, ssl, decimal, lzma, uuid, logging; uuid.uuid4(); logging.error('x')",
        "import importlib.metadata as m; m.version('numpy')",
        "open(os.devnull, 'w').write('x'); os.cpu_count(); time.localtime()",
        "signal.signal(signal.SIGALRM, print); signal.setitimer(0, 0.001); time.sleep(0.01)",
    ]
    assert attempts(work, {}) == dict.fromkeys(work, "done")


def test_a_program_that_uses_scikit_learn_sees_its_own_memory_map_and_no_other():
    act = "return [attempt(f'open(\"/proc/{pid}/maps\").read()', {}) for pid in ('self', os.getppid())]"
    assert answer(act, PROBING + "if False: import sklearn") == ["done", "denied"]
    assert answer(act, PROBING) == ["denied", "denied"]


def test_the_result_says_what_was_enforced(abi):
    confinement = run().confinement
    assert (confinement.confined, confinement.landlock_abi) == (True, abi)
    assert confinement.memory_limit_bytes == 4 * 2**30
    assert {"landlock", "seccomp"} <= set(confinement.mechanisms)


def test_where_it_cannot_confine_it_refuses_and_names_the_way_out(monkeypatch):
    monkeypatch.setattr(landlock, "abi_version", lambda: 0)
    for workers in (1, 2):
        with pytest.raises(ConfinementError, match="--allow-unsafe-process"):
            run(workers=workers)
    assert not run(execution=ProcessExecution.unsafe()).confinement.confined


def test_nothing_of_the_hosts_is_inherited(monkeypatch, tmp_path):
    monkeypatch.setenv("HOST_TOKEN", "token")
    act = """
        def is_pipe(descriptor):
            try:
                return stat.S_ISFIFO(os.fstat(descriptor).st_mode)
            except OSError:
                return None
        kinds = [kind for kind in map(is_pipe, range(1, 256)) if kind is not None]
        return [list(os.environ), kinds, [name for name in sys.modules if 'tests' in name]]
    """
    with open(tmp_path / "open", "w") as file:
        os.set_inheritable(file.fileno(), True)
        variables, descriptors, modules = answer(act, "import stat")
    assert not {"HOST_TOKEN", "PATH", "PYTHONPATH"} & set(variables)
    assert descriptors == [True] * 4
    assert modules == []


def test_no_state_reaches_the_next_episode(abi):
    act = """
        scratch = os.environ["TMPDIR"]
        around = [os.listdir(path) for path in glob.glob(f"{scratch}*")]
        found = [sum(around, []), hasattr(sys, "note"), "NOTE" in os.environ]
        sys.note = os.environ["NOTE"] = "x"
        os.chdir(scratch)
        os.mkdir("locked", 0)
        for _ in range(1200):  # deeper than Python's recursion limit, longer than a path may be
            os.mkdir("deep"); os.chdir("deep")
        open("note", "w").close()
        return found
    """
    assert run(act, "import glob", episodes=2).feedback.content == [[[[], False, False]]] * 2


def test_reading_its_program_leaves_no_trace_for_the_next_episode():
    act = (
        "before = os.stat('data').st_atime_ns; time.sleep(0.02); open('data').read(); return before"
    )
    reader = program_of({"policy.py": source(act), "data": "x"})
    first, second = run(reader, episodes=2).feedback.content
    assert first == second


def test_on_macos_only_the_unconfined_path_runs_and_it_spawns(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(ConfinementError, match="not Linux"):
        run()
    assert answer("return sys.orig_argv[-1]", execution=ProcessExecution.unsafe()) == "episode"


def test_memory_is_limited():
    small = ProcessExecution.confined(memory_limit_bytes=256 * 2**20)
    grab = "return len(mmap.mmap(-1, {} * 2**20))"
    assert answer(grab.format(1024), "import mmap")
    assert "Cannot allocate memory" in failure(grab.format(4096), "import mmap").detail
    summary = failure("hoard = []\nwhile True: hoard.append(bytes(1000))", execution=small)
    assert summary.failure == "exception"
    assert summary.detail.endswith("MemoryError\nA Policy has 256 MiB of memory.")
    lift = "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "not allowed to raise" in failure(lift, "import resource").detail


def test_a_search_path_entry_opens_its_packages_but_not_its_folder(tmp_path, monkeypatch, abi):
    files = ["package/__init__.py", "package/data.txt", "module.py", "space/inner/__init__.py"]
    private = [".env", "store.sqlite", "runs/first/run.json", "space/notes.txt", "scripts/seeds.py"]
    for name in files + private:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    allowed = ["import package, module, space.inner", f"open('{tmp_path}/package/data.txt')"]
    denied = [f"open('{tmp_path / name}')" for name in private]
    denied += [f"os.listdir('{tmp_path}')", f"open('{ROOT}/pyproject.toml')"]
    act = "return [attempt(probe, {}) for probe in observation]"
    top = PROBING + "if False:\n    import space.inner, runs"
    outcomes = answer(act, top, Echo(observation=allowed + denied))
    assert outcomes == ["done"] * len(allowed) + ["denied"] * len(denied)


@pytest.mark.skipif(os.getuid() != 0, reason="every other test runs unprivileged already")
def test_it_works_for_a_user_without_privileges():
    script = """
        from evopolicygym._sandbox import linux
        linux.drop_privileges()
        assert "CapEff:\\t0000000000000000" in open("/proc/self/status").read()
        from tests.evaluation.support import run
        act = "os.mkdir(os.environ['HOME'] + '/locked', 0); open(observation)"
        from tests.evaluation.support import Echo
        result = run(act, benchmark=Echo(observation="%s"), episodes=2)
        assert all("PermissionError" in episode.detail for episode in result.episodes)
    """ % (ROOT / "README.md")
    command = [sys.executable, "-c", textwrap.dedent(script)]
    subprocess.run(command, env=with_tests_importable(), check=True)
