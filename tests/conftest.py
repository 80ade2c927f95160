from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test data, which a checkout need not have beside it."""
    if not SHARED.is_dir():
        pytest.skip("there is no folder of outside test data at ../shared")
    return SHARED
