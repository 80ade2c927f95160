"""Runs the examples of every page, in order, in one scratch folder a page.

A fence with `title="path"` is written to that file. Any other `python` fence is executed, in one
namespace for the page. The `$ ` lines of a `console` fence run in a shell, and must exit with 0
or as their `# exit N` says.
"""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from evopolicygym.skills import AgentSkill

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("skills/*/*.md")])
FENCE = re.compile(r"^( *`{3,})(\w*)([^\n]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)

RUNNER = """
import json, pathlib, re, subprocess, sys, types

module = sys.modules["example"] = types.ModuleType("example")
for language, title, text in json.load(sys.stdin):
    if title:
        pathlib.Path(title).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(title).write_text(text, encoding="utf-8")
    elif language == "python":
        exec(compile(text, "<example>", "exec"), vars(module))
    else:
        script = "set -o pipefail\\n"
        for command in re.findall(r"^\\$ ((?:.*\\\\\\n)*.*)", text, re.MULTILINE):
            status = "".join(re.findall(r"# exit (\\d+)$", command)) or "0"
            script += f"{command}\\n[ $? = {status} ] || {{ echo 'a command failed' >&2; exit 1; }}\\n"
        subprocess.run(["bash", "-x", "-c", script], check=True, stdin=subprocess.DEVNULL)
"""


def examples(page):
    found = []
    for _, language, info, text in FENCE.findall(page.read_text(encoding="utf-8")):
        title = "".join(re.findall(r'title="([^"]+)"', info))
        if title or language in ("python", "console"):
            found.append((language, title, textwrap.dedent(text)))
    return found


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", RUNNER],
        input=json.dumps(examples(page)),
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-5000:]


def test_the_agent_skill_can_be_captured():
    assert AgentSkill.from_directory(ROOT / "skills/author-benchmark").name == "author-benchmark"


def test_links_lead_somewhere():
    broken = [
        (page.name, target)
        for page in (*PAGES, *ROOT.glob("environments/**/README.md"))
        for target in re.findall(
            r"\]\(([^)#:]+)(?:#[^)]*)?\)", FENCE.sub("", page.read_text("utf-8"))
        )
        if ".pytest_cache" not in page.parts and not (page.parent / target).exists()
    ]
    assert not broken
