"""Where each part of a Run's record is."""

from __future__ import annotations

from pathlib import Path


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.start = root / "start.json"
        self.ledger = root / "ledger.jsonl"
        self.events = root / "events.jsonl"
        self.summary = root / "run.json"
        self.faults = root / "faults.log"
        self.initial_program = root / "initial" / "program"
        self.skills = root / "initial" / "skills"
        self.invocation = root / "agent" / "invocation.json"
        self.instructions = root / "agent" / "instructions.md"
        self.stdout = root / "agent" / "stdout.log"
        self.stderr = root / "agent" / "stderr.log"
        self.pending = root / "pending"
        self.submissions = root / "submissions"
        self.validation = root / "validation" / "report.json"
        self.assessment = root / "assessment" / "report.json"
        self.workspace = root / "workspace"
        # What follows exists only while a Host runs.
        self.control = root / "control"
        self.socket = self.control / "session.sock"
        self.staging = self.control / "staging"
        self.scratch = self.control / "scratch"
        self.home = self.control / "home"
        self.profile = self.control / "profile"
        self.commands = self.control / "bin"
        self.packages = self.control / "packages"
