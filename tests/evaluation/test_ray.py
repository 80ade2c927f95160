"""Episodes on a real local Ray, in namespaces that have loopback only and take Ray with them."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from evopolicygym.errors import InputError
from evopolicygym.execution import RayExecution
from tests.evaluation.support import run, with_tests_importable

ISOLATE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]


def test_ray_gives_the_same_results_also_when_workers_die():
    if not shutil.which("unshare") or subprocess.call([*ISOLATE, "true"]):
        pytest.skip("Ray is only started in a network namespace, and none can be made here")
    with tempfile.TemporaryDirectory() as home:  # tmp_path is too long for Ray's sockets
        outer = os.readlink("/proc/self/ns/net")
        done = subprocess.run(
            [*ISOLATE, sys.executable, "-m", "tests.evaluation.ray_cluster", outer],
            env=with_tests_importable(
                HOME=home,
                TMPDIR=home,
                RAY_USAGE_STATS_ENABLED="0",
                RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
            ),
            capture_output=True,
            text=True,
            timeout=170,
        )
    assert done.returncode == 0, done.stderr
    assert '{"episodes": 6}' in done.stdout


def test_usage_reporting_is_turned_off_and_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match="pip install ray"):
        run(execution=RayExecution("127.0.0.1:1"))
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
