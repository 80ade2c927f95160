"""Runs the examples of a page of the manual, in order, and compares what its commands print.

A fence with `title="path"` is written to that file. Any other `python` fence is executed, in one
namespace for the page. The `$ ` lines of a `console` fence run in one shell, and must exit with 0
or as their `# exit N` says.

The lines under a command are its whole output, standard error included. There `...` stands for any
text within a line, and on a line of its own for any number of lines. The output of a command with
no lines under it is not compared.
"""

import json
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^( *`{3,})(\w*)([^\n]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)

# What differs between machines, users or runs. A refreshed page has `...` in its place.
VARYING = re.compile(
    r"""
      (?<=Landlock\ ABI\ )\d+           # the machine's
    | \b\d{15,20}\b(?<!\.\d{15})(?<!\.\d{16})(?<!\.\d{17})  # a secret seed
    | \b[0-9a-f]{32,64}\b               # an id or a digest
    | (?<=@)[0-9a-f]+\.[0-9a-f]+        # an environment version
    | (?<=\bin\ )[\d.]+(?=\ ?m?s\b)     # a time
    | (?<=^\[)\d\d:\d\d(?=\])            # a Run's clock
    """,
    re.VERBOSE,
)

RUNNER = """
import json, pathlib, subprocess, sys, types

module = sys.modules["example"] = types.ModuleType("example")
for language, title, text in json.load(sys.stdin):
    if title:
        pathlib.Path(title).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(title).write_text(text, encoding="utf-8")
    elif language == "python":
        exec(compile(text, "<example>", "exec"), vars(module))
    else:
        subprocess.run(["bash", "-c", text], check=True, stdin=subprocess.DEVNULL)
"""

STEP = """
{{ {command}
}} > '{log}' 2>&1
status=$?
[ $status = {status} ] || {{ tail -v -n 40 '{log}'; echo "exit $status, not {status}"; exit 1; }}
"""


@dataclass
class Printed:
    """A command of a page, the lines that the page shows under it, and those that it printed."""

    command: str
    shown: list[str]
    real: list[str]

    @property
    def is_stale(self):
        return bool(self.shown) and not matches(self.shown, self.real)

    def refreshed(self):
        """The real lines, but for those that a shown line with a wildcard still matches."""
        kept = [line for line in self.shown if "..." in line and line.strip() != "..."]
        return [
            next((each for each in kept if matches([each], [line])), VARYING.sub("...", line))
            for line in self.real
        ]


def matches(shown, real):
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in real)) is not None


def lines_of(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def examples(text):
    found = []
    for _, language, info, body in FENCE.findall(text):
        title = "".join(re.findall(r'title="([^"]+)"', info))
        if title or language in ("python", "console"):
            found.append((language, title, textwrap.dedent(body)))
    return found


def run_examples(text, folder, **variables):
    """Runs a page in `folder`, and gives a Printed for each of its commands."""
    work = folder / "work"
    work.mkdir()
    steps, commands = [], []
    for language, title, body in examples(text):
        if title or language == "python":
            steps.append((language, title, body))
            continue
        script = "set -o pipefail\n"
        for command, shown in COMMAND.findall(body):
            log = folder / f"command-{len(commands) + 1}"
            status = "".join(re.findall(r"# exit (\d+)$", command)) or "0"
            script += STEP.format(command=command, log=log, status=status)
            commands.append((command, lines_of(shown), log))
        steps.append((language, title, script))

    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", RUNNER],
        input=json.dumps(steps),
        cwd=work,
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1", "COLUMNS": "100"} | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-3000:]
    return [
        Printed(command, shown, lines_of(log.read_text("utf-8").replace(str(work), "...")))
        for command, shown, log in commands
    ]


def refresh(text, printed):
    """The page, with the real output under each command whose shown output is stale."""
    due = iter(printed)

    def command(match):
        each = next(due)
        lines = each.refreshed() if each.is_stale else match[2].splitlines()
        return "".join(f"{line}\n" for line in [f"$ {match[1]}", *lines])

    def fence(match):
        ticks, language, info, body = match.groups()
        if language != "console" or 'title="' in info:
            return match[0]
        body = textwrap.indent(COMMAND.sub(command, textwrap.dedent(body)), ticks.rstrip("`"))
        return f"{ticks}{language}{info}\n{body}{ticks}"

    return FENCE.sub(fence, text)


def anchors(text):
    """The anchors that GitHub gives to a page's headings, and those written by hand."""
    prose = FENCE.sub("", text)
    found = set(re.findall(r'<a (?:id|name)="([^"]+)"', prose))
    for heading in re.findall(r"^#+ +(.*)", prose, re.MULTILINE):
        plain = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", heading)
        anchor = stem = re.sub(r"[^\w\- ]", "", plain.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        found.add(anchor)
    return found


def broken_links(page):
    """The targets of a page's relative links that name no file, or no heading in it."""
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    broken, known = [], {}
    for target in re.findall(r"\]\(([^):\s]+)\)", prose):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        if not file.exists():
            broken.append(target)
        elif anchor and file.suffix == ".md":
            if file not in known:
                known[file] = anchors(file.read_text("utf-8"))
            if anchor not in known[file]:
                broken.append(target)
    return broken
