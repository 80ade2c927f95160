"""A question set from `new --tasks`, installed from its wheel, in a whole Run."""

import json
import os
import shutil
import subprocess
import sys

from evopolicygym.run import read_run
from evopolicygym.scaffold import new_benchmark
from tests.run.support import PRELUDE
from tests.test_packaging import build

AGENT = """
tell([attempt(open, path) for path in PATHS])
first = submit(episodes="0:6")
tell([first["score"], session("status")["episodes_remaining"]])
session("finish", first["submission_id"])
"""


def test_a_run_on_an_installed_wheel(tmp_path):
    project, site = new_benchmark(tmp_path / "quiz", tasks=True).directory, tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--target", site]
    wheel = build(project, "wheel", tmp_path)
    subprocess.run([sys.executable, "-m", "pip", *install, wheel], check=True)
    shutil.rmtree(project)
    paths = [str(path) for path in site.glob("quiz/tasks/*.jsonl")]
    (tmp_path / "agent.py").write_text(f"{PRELUDE}PATHS = {paths!r}{AGENT}")

    words = ["run", "quiz", "--agent", f"{sys.executable} agent.py", "--record-to", "record"]
    subprocess.run(
        [sys.executable, "-m", "evopolicygym", *words, "--budget", "8"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        check=True,
    )

    told = (tmp_path / "record/agent/stdout.log").read_text().splitlines()
    assert list(map(json.loads, told)) == [["PermissionError"] * 3, [0.5, 2]]
    [instructions] = {path.read_text() for path in tmp_path.glob("record/**/INSTRUCTIONS.md")}
    assert "up to 2 refused actions" in instructions and "from 6 on repeat" in instructions
    run = read_run(tmp_path / "record")
    assert (run.config.validation.episodes_per_candidate, run.config.assessment.episodes) == (6, 6)
    assert run.assessment.score == 0.5
