"""The included benchmarks and schemas break nothing of the release, but for what is accepted."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from evopolicygym.diff import diff_files
from tests.diff.support import commit

RELEASE = "9940eef"
ROOT = Path(__file__).parents[2]
ACCEPTED = "accepted-changes.toml"


def released_files(root, release):
    words = ["git", "ls-tree", "-r", "--name-only", release, "schemas", "environments"]
    listed = shutil.which("git") and subprocess.run(words, cwd=root, capture_output=True, text=True)
    if not listed or listed.returncode:
        pytest.skip(f"this source tree has no Git history that reaches the release, {release}")
    return [n for n in listed.stdout.splitlines() if n.endswith((".schema.json", "benchmark.yaml"))]


def successor(root, name):
    """A file may move, as long as a schema keeps its name and a benchmark its package's."""
    path = Path(name)
    pattern = f"src/{path.parent.name}/{path.name}" if path.suffix == ".yaml" else path.name
    if (root / path).is_file():
        return root / path
    return next((root / path.parts[0]).rglob(pattern), None)


def complaints(root, release):
    for name in released_files(root, release):
        if not (now := successor(root, name)):
            yield f"{name} is gone"
            continue
        result = diff_files(root / name, now, against=release, accept=root / ACCEPTED)
        file = now.relative_to(root)
        for change in result.changes:
            if change.effect != "harmless" and not change.accepted:
                yield f"{file} is {change.effect}: {change.pointer}: {change.message}"
        yield from (f"{file} no longer has the accepted change {line}" for line in result.unused)


def test_nothing_that_was_released_has_changed_unnoticed():
    assert len(released_files(ROOT, RELEASE)) > 20
    found = "\n".join(complaints(ROOT, RELEASE))
    assert not found, f"Undo these, change the id, or list them in {ACCEPTED}:\n{found}"


def test_each_accepted_change_quotes_the_changelog():
    unreleased = (ROOT / "CHANGELOG.md").read_text().partition("## Unreleased")[2]
    stated = " ".join(unreleased.partition("\n## ")[0].split())
    for entry in tomllib.loads((ROOT / ACCEPTED).read_text()).get("accepted", []):
        assert (ROOT / entry["file"]).is_file(), entry["file"]
        quotations = re.findall(r'"([^"]{16,})"', " ".join(entry["reason"].split()))
        assert quotations, entry["reason"]
        assert [each for each in quotations if each not in stated] == []


def test_the_gate_fails(tmp_path):
    cartpole = successor(ROOT, "environments/src/cartpole/benchmark.yaml")
    benchmark = tmp_path / "environments/a/src/cartpole/benchmark.yaml"
    benchmark.parent.mkdir(parents=True)
    shutil.copy(cartpole, benchmark)
    (tmp_path / "schemas").mkdir()
    for name in ("kept", "lost"):
        (tmp_path / f"schemas/{name}.schema.json").write_text('{"maxLength": 3}')
    (tmp_path / ACCEPTED).touch()
    commit(tmp_path, "v1")
    assert list(complaints(tmp_path, "v1")) == []

    benchmark.write_text(
        re.sub(r"max_episode_steps: \d+", "max_episode_steps: 7", cartpole.read_text())
    )
    (tmp_path / "environments/a").rename(tmp_path / "environments/b")
    (tmp_path / "schemas/kept.schema.json").write_text('{"maxLength": 2}')
    (tmp_path / "schemas/lost.schema.json").unlink()
    horizon, kept, lost = complaints(tmp_path, "v1")
    assert horizon.endswith("is incomparable: /max_episode_steps: was 500, and is now 7")
    assert kept.endswith("is breaking: /maxLength: now refuses a text of more than 2 characters")
    assert lost == "schemas/lost.schema.json is gone"
