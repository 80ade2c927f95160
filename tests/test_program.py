"""Capturing a directory as a Program, and writing one out."""

import os
import pickle

import pytest

from evopolicygym import Program
from evopolicygym.errors import ProgramChangedError, ProgramLimitError, ProgramSourceError
from evopolicygym.program import ProgramLimits
from tests.test_values import VECTORS


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("case", VECTORS["program_digests"], ids=lambda case: case["name"])
def test_files_and_digest_are_those_of_0_3(tmp_path, case):
    program = Program.from_directory(make(tmp_path / "in", case["directory"]))
    assert program.digest == case["digest"]
    assert program.files == tuple(case["files"])
    assert (program.file_count, program.total_bytes) == (len(case["files"]), case["total_bytes"])
    assert (program.entrypoint, program.policy_abi) == ("policy.py:make_policy", "policy/v2")
    program.write_to(tmp_path / "out")
    assert Program.from_directory(str(tmp_path / "out")) == program
    assert pickle.loads(pickle.dumps(program)) == program
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]


def test_members_refuse_what_they_should(tmp_path):
    program = Program.from_directory(make(tmp_path, {"policy.py": "x"}))
    assert program.read_bytes("policy.py") == b"x"
    for call, error in [
        (lambda: program.read_bytes("other.py"), KeyError),
        (lambda: program.read_bytes(b"policy.py"), TypeError),
        (lambda: program.write_to(tmp_path), FileExistsError),
        (lambda: program.write_to(tmp_path / "no" / "parent"), FileNotFoundError),
        (lambda: program.write_to(1), TypeError),
        (lambda: setattr(program, "digest", ""), AttributeError),
        (lambda: Program(), TypeError),
        (lambda: Program.from_directory(None), TypeError),
        (lambda: Program.from_directory(tmp_path, limits={}), TypeError),
    ]:
        with pytest.raises(error):
            call()


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda root: (root / "link").symlink_to("policy.py"), "'link' is a symbolic link"),
        (lambda root: (root / ".git").symlink_to(root), "'.git' is a symbolic link"),
        (lambda root: os.mkfifo(root / "pipe"), "'pipe' is a special file"),
        (lambda root: (root / "a\\b").touch(), "backslash"),
        (lambda root: (root / "e\u0301").mkdir(), "normal form"),
        (lambda root: (root / os.fsdecode(b"\xff")).touch(), "not UTF-8"),
        (lambda root: (root / "policy.py").unlink(), "needs policy.py"),
    ],
)
def test_a_bad_directory_is_refused(tmp_path, spoil, expected):
    spoil(make(tmp_path, {"policy.py": ""}))
    with pytest.raises(ProgramSourceError, match=expected):
        Program.from_directory(tmp_path)


def test_the_root_must_be_a_real_directory(tmp_path):
    (tmp_path / "link").symlink_to(make(tmp_path / "real", {"policy.py": ""}))
    for name in ("link", "link/", "missing", "real/policy.py"):
        with pytest.raises(ProgramSourceError):
            Program.from_directory(f"{tmp_path}/{name}")


def test_limits_are_inclusive(tmp_path):
    make(tmp_path, {"policy.py": "123", "a/b": "12"})
    assert Program.from_directory(tmp_path, limits=ProgramLimits(2, 5, 3)).total_bytes == 5
    for limits in [(1, 5, 3), (2, 4, 3), (2, 5, 2)]:
        with pytest.raises(ProgramLimitError):
            Program.from_directory(tmp_path, limits=ProgramLimits(*limits))
    (tmp_path / ("d/" * 70)).mkdir(parents=True)
    with pytest.raises(ProgramLimitError, match="nested"):
        Program.from_directory(tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        lambda root: (root / "a.txt").write_text("read already"),
        lambda root: (root / "policy.py").write_text("being read"),
        lambda root: (root / "new.txt").touch(),
        lambda root: (root / "z.txt").unlink(),
    ],
)
def test_a_change_during_the_capture_is_noticed(tmp_path, monkeypatch, change):
    make(tmp_path, {"a.txt": "", "policy.py": "", "z.txt": ""})
    real_open = os.open

    def open_after_change(path, *arguments, **keywords):
        if path == "policy.py":
            change(tmp_path)
        return real_open(path, *arguments, **keywords)

    monkeypatch.setattr(os, "open", open_after_change)
    with pytest.raises(ProgramChangedError):
        Program.from_directory(tmp_path)
