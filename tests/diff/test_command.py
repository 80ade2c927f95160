import json
import re
import shlex

import pytest
from ruamel.yaml import YAML

from evopolicygym.cli import main
from evopolicygym.scaffold import new_benchmark
from tests.diff.support import commit, git
from tests.schema_validation import validate


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "a project"
    (folder / "parts").mkdir(parents=True)
    (folder / "order.json").write_text('{"properties": {"count": {"$ref": "parts/count.yaml"}}}')
    (folder / "parts/count.yaml").write_text("type: integer\nmaximum: 9\n")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    return folder


@pytest.fixture
def diff(capsys):
    def run(words):
        status = main(["diff", *shlex.split(words)])
        return status, "".join(capsys.readouterr())

    return run


def lower(project, to=5):
    (project / "parts/count.yaml").write_text(f"type: integer\nmaximum: {to}\n")


def test_a_ref_has_its_own_referenced_files(project, diff):
    commit(project, "v1")
    assert diff("order.json --against v1") == (0, "same against v1\n")
    lower(project)
    status, text = diff("order.json --against v1")
    assert status == 1
    assert text.splitlines()[:3] == [
        "breaking at parts/count.yaml:2",
        "  /maximum: now refuses a number above 5",
        '  witness: {"count": 6}',
    ]
    status, text = diff("order.json --against v1 --json")
    validate(printed := json.loads(text), "commands/diff.schema.json")
    assert (status, printed["verdict"], printed["changes"][0]["witness"]) == (
        1,
        "breaking",
        {"count": 6},
    )
    lower(project, 10)
    assert diff("order.json --against v1")[1].startswith("harmless at v1:parts/count.yaml:2\n")


def test_moved_linked_and_mapped_files(project, diff):
    (project / "link.yaml").symlink_to("parts/count.yaml")
    (project / "linked.json").write_text('{"$ref": "link.yaml"}')
    (project / "mapped.json").write_text('{"$ref": "https://example.invalid/count"}')
    commit(project, "v1")
    lower(project)
    assert diff("linked.json --against v1")[0] == 1
    assert diff("mapped.json --against v1 --map https://example.invalid/=parts")[0] == 1
    (project / "parts").rename(project / "pieces")
    assert diff("parts/count.yaml pieces/count.yaml --against v1")[0] == 1


def test_what_git_cannot_give_is_explained(project, diff):
    def refused(words):
        status, text = diff(words)
        assert status == 2
        return text

    assert "give two files" in refused("order.json")
    assert "order.json is in no Git repository" in refused("order.json --against v1")
    commit(project, "v1")
    commit(project)
    assert "Git knows no commit 'v2'" in refused("order.json --against v2")
    assert "Git knows no commit '--all'" in refused("order.json --against=--all")
    assert "ordr.json is not a file" in refused("ordr.json --against v1")
    (project / "new.json").write_text("{}")
    assert "new.json is not in v1. If it is new" in refused("new.json --against v1")
    git(project, "clone", "--depth=1", project.as_uri(), "shallow")
    assert "this clone is shallow" in refused("shallow/order.json --against v1")
    assert "this clone is shallow" in refused("shallow/order.json --against-last-release")
    git(project, "rm", "--cached", "parts/count.yaml")
    git(project, "commit", "--message", "Lose a file")
    assert re.search(
        "HEAD:order.json:1: .* no file HEAD:parts/count.yaml", refused("order.json --against HEAD")
    )


def test_an_accepted_change_hides_no_other(project, diff):
    commit(project, "v1")
    accepted = project / "accepted.toml"
    accepted.write_text(
        '[[accepted]]\nfile = "order.json"\nreason = "Nobody ordered more."\n'
        'changes = ["/maximum: now refuses a number above 5"]\n'
    )
    words = "order.json --against v1 --accept accepted.toml"
    lower(project)
    status, text = diff(words)
    assert (status, "  accepted: Nobody ordered more." in text) == (0, True)
    lower(project, 4)
    status, text = diff(words)
    assert (status, "accepted, but not found: /maximum" in text) == (1, True)
    accepted.write_text(accepted.read_text().replace("Nobody ordered more.", " "))
    status, text = diff(words)
    assert (status, "a `reason` that is not empty" in text) == (2, True)


def test_a_new_project_holds_itself_to_its_last_release(project, diff, monkeypatch):
    folder = new_benchmark(project / "quiz", tasks=True).directory
    monkeypatch.chdir(folder)
    workflow = YAML(typ="safe", pure=True).load(folder / ".github/workflows/ci.yml")
    checkout, *_, step = workflow["jobs"]["check"]["steps"]
    assert checkout["with"] == {"fetch-depth": 0}
    words = step["run"].removeprefix("evopolicygym diff ")
    for _ in ("before Git", "before a tag"):
        status, text = diff(words)
        assert (status, "no earlier release" in text) == (0, True)
        commit(folder)
    commit(folder, "v0.1.0")
    tasks, file = next(folder.rglob("test.jsonl")), folder / "src/quiz/benchmark.yaml"
    tasks.write_text("".join(tasks.read_text().splitlines(keepends=True)[1:]))
    assert diff(words)[0] == 1
    commit(folder, "v0.2.0")  # a release is not compared with itself
    status, text = diff(words)
    assert (status, "breaking against v0.1.0" in text) == (1, True)
    git(folder, "tag", "--delete", "v0.2.0")
    file.write_text(file.read_text().replace("-v1", "-v2"))
    status, text = diff(words)
    assert (status, "accepted: the id has changed" in text) == (0, True)
