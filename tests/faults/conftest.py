from contextlib import ExitStack

import pytest

from tests.faults.gates import ForgeGate
from tests.faults.trials import Trials
from tests.support.cluster import Cluster
from tests.support.docker import sandbox_image
from tests.support.github_server import GitHubServer
from tests.support.model_server import ModelServer
from tests.support.servers import PostgresServer, RedisServer

# Each held run has a thread, and some have containers.
ROOMY = {"FORGEAI_WORKER_THREADS": 32, "FORGEAI_SANDBOX_SLOTS": 32}
# For a worker that is to lose its runs. Short, but no busy machine makes a living worker miss it.
SHORT_LEASE = {"FORGEAI_LEASE_SECONDS": 10}
# Longer than any test waits.
LONG_LEASE = {"FORGEAI_LEASE_SECONDS": 600}


def pytest_collection_modifyitems(items):
    # A file's first test also waits for its cluster, and for all of the runs that it holds.
    for item in items:
        if item.nodeid.startswith("tests/faults/"):
            item.add_marker(pytest.mark.timeout(900))


class Rig(ExitStack):
    """The services of one file's tests, which are its own to stop."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def open(self, forgeai):
        self.forgeai = self.enter_context(forgeai)
        self.admin = forgeai.add_user("admin", "admin")
        self.trials = self.model.script = Trials(forgeai, self.admin, self.github)
        self.callback(self.trials.release_models)

    def open_cluster(self, *workers, environment=None):
        """Takes each worker's own variables, and returns the workers."""
        self.postgres, self.redis = self.enter_context(PostgresServer()), self.enter_context(RedisServer())
        variables = self.environment | SHORT_LEASE | (environment or {})
        database = self.postgres.create_migrated_database()
        self.open(Cluster(self.folder, database, self.redis.url, variables, workers=workers, migrate=False))
        return self.forgeai.workers


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    image = sandbox_image()
    with Rig(tmp_path_factory.mktemp("faults")) as rig:
        rig.github = rig.enter_context(ForgeGate(rig.enter_context(GitHubServer(rig.folder / "github"))))
        rig.model = rig.enter_context(ModelServer(None))
        rig.environment = (
            rig.github.environment() | rig.model.environment() | ROOMY | {"FORGEAI_SANDBOX_IMAGE": image}
        )
        yield rig
