"""Remove a folder that a Policy has had its way with."""

from __future__ import annotations

import os


def remove_tree(path: str) -> None:
    """Unlike `shutil.rmtree`, copes with any depth and with folders that deny their owner."""
    try:
        os.rmdir(path)
    except FileNotFoundError:
        pass
    except OSError:
        if os.path.islink(path) or not os.path.isdir(path):
            os.unlink(path)
        else:
            _empty(path)
            os.rmdir(path)


def _empty(top: str) -> None:
    os.chmod(top, 0o700)
    pending = [top]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                # Hoisting each folder to the top keeps every path short.
                hoisted = os.path.join(top, os.urandom(12).hex())
                os.chmod(entry, 0o700)
                os.rename(entry, hoisted)
                pending.append(hoisted)
            else:
                os.unlink(entry)
        if folder != top:
            os.rmdir(folder)
