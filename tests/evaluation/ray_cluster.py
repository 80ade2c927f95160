"""Start a real Ray, and check evaluations on it. test_ray.py runs this, isolated."""

import fcntl
import importlib
import itertools
import json
import os
import resource
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.authoring import Step
from evopolicygym.errors import EvaluationError
from evopolicygym.execution import RayExecution
from tests.evaluation.support import Echo, descendants, program, program_of, run, source
from tests.versions.support import SINGLE

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def keep_to_loopback(outer_namespace):
    """Ray looks for cloud metadata and for its own address outside, so there must be no outside."""
    assert os.readlink("/proc/self/ns/net") != outer_namespace
    assert Path("/proc/net/route").read_text().splitlines()[1:] == []
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    (Path.home() / "ray_bootstrap_config.yaml").write_text("cluster_name: test\n")


def refuse_another_version(home):
    """The Host has loaded one reward, and the node finds another in the same place."""
    module = home / "shared" / "drifting.py"
    module.write_text(SINGLE)
    importlib.invalidate_caches()
    benchmark = importlib.import_module("drifting").Game()
    options = {"benchmark": benchmark, "execution": RayExecution()}
    assert run(**options).feedback.score == 1
    module.write_text(f"# Only a comment.\n{SINGLE}")
    assert run(**options).feedback.score == 1
    module.write_text(SINGLE.replace("REWARD = 1.0", "REWARD = 20.0"))
    try:
        run(**options)
    except EvaluationError as error:
        assert "another version of the Benchmark" in str(error), error
        assert "differs in drifting.py" in str(error) and not error.episodes
    else:
        raise AssertionError("a node with another reward played")


def keep_memory_flat():
    """Each Episode is 300 MB, and Ray's object store has room for 100."""

    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    def tell_peak(index):
        (Path.home() / f"peak-{index}").write_text(str(peak()))

    before = peak()
    taken = itertools.count(1)
    benchmark = Echo(
        3000,
        bytes(100_000),
        reset=tell_peak,
        step=lambda _: Step(os.urandom(100_000), 1.0, next(taken) % 3000 == 0),
    )
    result = run("return len(observation)", "", benchmark, RayExecution(), episodes=2, workers=1)
    assert result.feedback.content == [[100_000] * 3000] * 2
    first, second = (int((Path.home() / f"peak-{index}").read_text()) for index in range(2))
    assert max(peak() - before, second - first) < 200e6, (before, peak(), first, second)


def main():
    keep_to_loopback(sys.argv[1])
    import ray

    home = Path.home()
    (home / "shared").mkdir()
    sys.path.append(str(home / "shared"))
    os.environ["PYTHONPATH"] += f"{os.pathsep}{home / 'shared'}"
    context = ray.init(
        num_cpus=2,
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        _temp_dir=str(home / "ray"),
        object_store_memory=100 * 2**20,
    )

    def die_once(index):
        if index in (3, 6) and not (marker := home / f"died-{index}").exists():
            marker.touch()
            os.kill(os.getpid() if index == 3 else descendants(os.getpid())[0], signal.SIGKILL)

    chance = program("return [random.random(), self.context.policy_seed]", "import random")
    records = []
    result = evaluate(
        chance,
        Echo(steps=2, reset=die_once),
        execution=RayExecution(),
        config=EvaluationConfig(episodes=12),
        on_record=records.append,
    )
    assert len(list(home.glob("died-*"))) == 2
    assert result == run(chance, benchmark=Echo(steps=2), episodes=12)
    assert [record.episode for record in records] == Echo().episodes("validation", seed=0, count=12)

    try:
        run(
            benchmark=Echo(step=lambda i: 1 / (i - 2) and None),
            execution=RayExecution(),
            episodes=5,
        )
    except EvaluationError as error:
        assert (type(error.__cause__), len(error.episodes)) == (ZeroDivisionError, 2)
    else:
        raise AssertionError("the Benchmark's fault was lost")

    large = program_of({"policy.py": source("return os.stat('w').st_ino"), "w": "x" * 5_000_000})
    slow = Echo(reset=lambda _: time.sleep(0.2))  # so that both actors play
    files = run(large, benchmark=slow, execution=RayExecution(), episodes=8).feedback.content
    assert files == files[:1] * 8

    keep_memory_flat()
    refuse_another_version(home)

    words = [sys.executable, "-m", "evopolicygym", "evaluate", "cartpole", "--episodes=6", "--json"]
    on_ray = subprocess.check_output([*words, "--ray", context.address_info["gcs_address"]])
    assert on_ray == subprocess.check_output(words)
    tasks = [*words[:4], "sql_analyst", "--episodes=8", "--samples=2", "--json"]
    address = context.address_info["gcs_address"]
    assert subprocess.check_output([*tasks, "--ray", address]) == subprocess.check_output(tasks)
    print(json.dumps({"episodes": len(json.loads(on_ray)["episodes"])}), flush=True)
    os._exit(0)  # the end of the process namespace takes Ray with it


if __name__ == "__main__":
    main()
