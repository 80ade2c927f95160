"""The example, at a tiny size, is killed between taking a batch and saving what it learned."""

import subprocess
import sys
from pathlib import Path

import pytest

from evopolicygym.trajectory import Store

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_lookup.py"
SPY = """
import os, trl

given = trl.GRPOTrainer._calculate_rewards

def spy(self, inputs, *rest):
    step = self.state.global_step
    if self.args.output_dir.endswith("grpo"):
        with open("used.txt", "a") as file:
            file.writelines(f"{step} {each['trajectory_id']}\\n" for each in inputs)
        if step == 1 and not os.path.exists("killed"):
            open("killed", "w").close()
            os.kill(os.getpid(), 9)
    return given(self, inputs, *rest)

trl.GRPOTrainer._calculate_rewards = spy
"""


def test_it_is_short():
    assert len(EXAMPLE.read_text().splitlines()) < 80


@pytest.mark.timeout(900)
def test_killed_and_restarted_it_uses_no_trajectory_twice(tmp_path):
    before, sizes, after = EXAMPLE.read_text().partition("= 20, 10, 16, 8, 48")
    assert sizes
    (tmp_path / "tiny.py").write_text(f"{SPY}{before}= 1, 3, 2, 2, 2{after}")
    command = [sys.executable, "tiny.py", "out", "0"]
    killed, resumed = (
        subprocess.run(command, cwd=tmp_path, capture_output=True, text=True) for _ in range(2)
    )
    assert (killed.returncode, resumed.returncode) == (-9, 0), killed.stderr + resumed.stderr
    assert resumed.stdout.count("of 2 held out") == 3

    lines = (tmp_path / "used.txt").read_text().splitlines()
    steps, names = zip(*map(str.split, lines), strict=True)
    assert "".join(steps) == "00111122"
    with Store(tmp_path / "out" / "grpo.db") as store:
        assert names == tuple(each.trajectory_id for each in store)
        assert [each.consumed_by.split("-")[1] for each in store] == list(steps)
