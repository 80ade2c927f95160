"""Keeps every test, and each process that it starts, away from the user's own secret."""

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
