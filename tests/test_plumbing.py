"""The atomic writer, and how outside text and errors are shown."""

import os
import random
from pathlib import Path

import pytest

from codegen.files import filling, replace_files, replacing
from evopolicygym._base.text import clip, printable
from evopolicygym._base.tracebacks import authors_call, authors_traceback
from evopolicygym.authoring import EpisodeSpec


def contents(root):
    return {str(p.relative_to(root)): p.is_file() and p.read_bytes() for p in root.rglob("*")}


def write_folder(draft):
    (draft / "inner").mkdir(parents=True)
    (draft / "inner" / "file").write_text("new")
    (draft / "last").write_text("new")


def replace_two(root):
    replace_files({root / "old": b"new", root / "other": b"new"})


def replace_folder(root):
    with replacing(root / "folder") as draft:
        write_folder(draft)


def fill_folder(root):
    with filling(root / "deep" / "folder") as draft:
        write_folder(draft)


@pytest.mark.parametrize("write", [replace_two, replace_folder, fill_folder])
@pytest.mark.parametrize("good_syncs", [0, 1])
def test_a_full_disk_changes_nothing_and_is_told_by_the_target(
    tmp_path, monkeypatch, write, good_syncs
):
    allowed = iter(range(good_syncs))

    def fsync(descriptor):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")

    (tmp_path / "old").write_text("old")
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space") as caught:
        write(tmp_path)
    assert Path(caught.value.filename).name in ("old", "other", "folder")
    assert contents(tmp_path) == {"old": b"old"}


@pytest.mark.parametrize("write", [replace_two, replace_folder, fill_folder])
def test_every_file_is_synced_with_the_folder_that_names_it(tmp_path, monkeypatch, write):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    write(tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.read_text() for path in files] == ["new", "new"]
    assert {each.stat().st_ino for path in files for each in (path, path.parent)} <= synced


def test_a_link_is_written_through_and_a_private_file_stays_private(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    replace_files({link: b"new"})
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), replacing(tmp_path / "out"):
        (tmp_path / "absent").read_text()
    assert contents(tmp_path) == {}


def test_clipped_text_fits_and_shows_where_it_was_cut():
    cuts = [clip("abcdefghijklmnop", 9, keep) for keep in ("start", "end", "ends")]
    assert cuts == ["abcdef...", "...klmnop", "ab ... op"]
    chance = random.Random(0)
    for _ in range(500):
        text, length = "".join(chance.choices("ab\n", k=chance.randrange(20))), chance.randrange(20)
        clipped = clip(text, length, chance.choice(["start", "end", "ends"]))
        assert clipped == text if len(text) <= length else len(clipped) == length


def test_printable_text_cannot_steer_a_terminal():
    assert printable("é\x1b[2J\x9b\u202e\ud800\n") == r"é\x1b[2J\x9b\u202e\ud800\n"
    assert printable("a\n\r", keep="\n") == "a\n\\r"


def test_an_authors_traceback_has_only_their_frames_in_every_link():
    def plan():
        try:
            EpisodeSpec(-1)
        except ValueError as error:
            raise ExceptionGroup("planning", [error]) from None

    with pytest.raises(ExceptionGroup) as caught:
        plan()
    [inner] = caught.value.exceptions
    text = authors_traceback(caught.value)
    assert authors_call(inner).endswith("plan()")
    assert "EpisodeSpec(-1)" in text
    assert text.count('File "') == text.count(f'File "{__file__}"') == 3
