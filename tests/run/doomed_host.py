"""A Host that sends itself SIGKILL: `python doomed_host.py FOLDER WHAT N`.

It dies at the Nth event named WHAT or, if WHAT is `change`, just before its Nth change of a file.
"""

import os
import signal
import sys
from pathlib import Path

from evopolicygym.run import AssessmentConfig, RunConfig, ValidationConfig, run
from tests.run.support import Echo, program, scripted

# Picks up from whatever `status` says, as a real agent would.
AGENT = """
Path("analysis/pids").open("a").write(f"{os.getpid()} ")
while len(done := session("status").get("submissions", "abcd")) < 3:
    if "code" in submit(len(done) + 1, "0:2"):
        break
if "code" in session("finish", "submission-000001", "submission-000003"):
    time.sleep(60)
"""
CONFIG = RunConfig(
    episode_budget=7,
    seed=5,
    bulk_feedback_retention_bytes=4000,
    validation=ValidationConfig(episodes_per_candidate=2),
    assessment=AssessmentConfig(episodes=2),
)
_CHANGES = ("os.rename", "os.mkdir", "os.remove", "os.rmdir", "open")


class Doom:
    def __init__(self, folder, what, countdown):
        self._folder, self._what, self._countdown = str(folder / "run"), what, countdown
        sys.addaudithook(self._audit)

    def on_event(self, event):
        self._tick(event.name)

    def _audit(self, name, arguments):
        if name in _CHANGES and str(arguments[0]).startswith(self._folder):
            self._tick("change")

    def _tick(self, what):
        self._countdown -= what == self._what
        if not self._countdown:
            os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    run(
        program(folder / "initial"),
        Echo(bulk=1000),
        agent=scripted(folder, AGENT),
        record_to=folder / "run",
        config=CONFIG,
        observer=Doom(folder, sys.argv[2], int(sys.argv[3])),
        trajectories=folder / "store.db",
    )
