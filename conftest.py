"""Keeps every test away from the user's own secret, and its workers quick to start."""

import signal
import sys
import threading

import pytest


@pytest.fixture(scope="session", autouse=True)
def fixed_secret(tmp_path_factory):
    """Tests that give no seed then play the same Episodes on every machine."""
    state = tmp_path_factory.mktemp("state")
    folder = state / "evopolicygym" / "seed"
    folder.mkdir(parents=True)
    (folder / "secret").write_text(f"evopolicygym-secret/v1 {'0' * 64}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(state))
        yield


@pytest.fixture(scope="session", autouse=True)
def forkable_runner():
    """xdist's own thread holds nothing that a worker needs, and would have each one spawned."""
    from evopolicygym._base.scheduling import other_threads
    from evopolicygym._sandbox import forking

    idents, tasks = set(sys._current_frames()), other_threads()
    idents.discard(threading.get_ident())
    harmless = forking._harmless_threads
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            forking, "_harmless_threads", lambda: (harmless()[0] | idents, harmless()[1] | tasks)
        )
        yield


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)
