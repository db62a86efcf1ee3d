import shutil

import pytest

from tests.support.installation import Installation


@pytest.fixture
def fresh(tmp_path):
    """An installation that has never run."""
    installation = Installation(tmp_path)
    yield installation
    installation.stop()


@pytest.fixture(scope="session")
def migrated_data(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("migrated"))
    done = installation.cli("migrate")
    assert done.stdout.startswith("Applied"), done.stderr
    return installation.data_dir


@pytest.fixture
def migrated(fresh, migrated_data):
    shutil.copytree(migrated_data, fresh.data_dir)
    return fresh
