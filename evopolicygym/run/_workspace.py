"""Put files into the agent's workspace, which is hostile ground.

The Host opens no file there. It builds each file or folder in a private place and renames it into a
folder that it opened without following links. Whatever stands in the way is moved out, unread.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from codegen.runtime import Record
from evopolicygym._base.file_tree import File, write_files
from evopolicygym._sandbox.removal import remove_tree
from evopolicygym.run._files import as_text
from evopolicygym.run._layout import Layout

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Workspace:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._staging_paths = (layout.staging / str(number) for number in count())

    def put_file(self, path: str, content: Record | str) -> None:
        staged = next(self._staging_paths)
        staged.write_bytes(content.encode() if isinstance(content, str) else as_text(content))
        self._move_in(staged, path)

    def put_reference(self, path: str, files: Mapping[str, File], *, sealed: bool = False) -> None:
        """Put a folder there whose files are read-only. If `sealed`, the folders in it are too."""
        staged = next(self._staging_paths)
        staged.mkdir()
        write_files(files, staged)
        for name, file in files.items():
            (staged / name).chmod(0o555 if file.executable else 0o444)
        for folder in staged.glob("*/**/") if sealed else ():
            folder.chmod(0o555)
        self._move_in(staged, path)

    def put_feedback(self, submission_id: str) -> None:
        """Copy a submission from the record, without its Program."""
        source, staged = self._layout.submissions / submission_id, next(self._staging_paths)
        shutil.copytree(source / "artifacts", staged / "artifacts", copy_function=shutil.copyfile)
        for name in ("feedback.json", "availability.json"):
            shutil.copyfile(source / name, staged / name)
        self._move_in(staged, f"feedback/submissions/{submission_id}")

    def make_folder(self, path: str) -> None:
        with self._open(path.split("/")):
            pass

    def _move_in(self, staged: Path, path: str) -> None:
        *folders, name = path.split("/")
        with self._open(folders) as parent:
            try:  # a rename replaces a link, and does not follow it
                os.rename(staged, name, dst_dir_fd=parent)
            except OSError:
                self._move_out(name, parent)
                os.rename(staged, name, dst_dir_fd=parent)

    @contextmanager
    def _open(self, folders: list[str]) -> Iterator[int]:
        """A real folder of the workspace that the Host can write to; made if need be."""
        with ExitStack() as stack:
            self._layout.workspace.chmod(0o755)  # the one path that the agent cannot redirect
            current = os.open(self._layout.workspace, _FOLDER)
            stack.callback(os.close, current)
            for name in folders:
                try:
                    current = os.open(name, _FOLDER, dir_fd=current)
                except OSError:
                    self._move_out(name, current)
                    os.mkdir(name, dir_fd=current)
                    current = os.open(name, _FOLDER, dir_fd=current)
                stack.callback(os.close, current)
                os.fchmod(current, 0o755)
            yield current

    def _move_out(self, name: str, parent: int) -> None:
        trash = next(self._staging_paths)
        with suppress(FileNotFoundError):
            try:
                os.rename(name, trash, src_dir_fd=parent)
            except PermissionError:  # a folder that denies its owner cannot change parents
                aside = f".{name}-{os.urandom(4).hex()}"
                os.rename(name, aside, src_dir_fd=parent, dst_dir_fd=parent)
            remove_tree(str(trash))
