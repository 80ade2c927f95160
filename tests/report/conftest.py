import pytest

from tests.report.support import record_run


@pytest.fixture(scope="session")
def recorded_run(tmp_path_factory):
    """Of three submissions, with no store. The first fails in some Episodes. Do not change it."""
    return record_run(tmp_path_factory.mktemp("recorded") / "run")
