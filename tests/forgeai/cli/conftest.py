import pytest

from tests.support.installation import Installation


@pytest.fixture
def fresh(tmp_path):
    """An installation that has never run."""
    installation = Installation(tmp_path)
    yield installation
    installation.stop()


@pytest.fixture
def migrated(fresh):
    return fresh.already_migrated()
