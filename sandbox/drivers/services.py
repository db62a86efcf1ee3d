"""Databases for tests. They share the test's network namespace, which holds loopback and nothing else."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from policy import UserError
from sandbox import hardening
from sandbox.drivers.base import Image, Job
from sandbox.drivers.sidecars import SPARE_SECONDS, Sidecar, Sidecars
from sandbox.drivers.surroundings import Access
from sandbox.settings import ImageNeed, Limits, SandboxSettings, Service
from sandbox.watch import Watch

_START_SECONDS = 120
# The log goes to a file: nobody reads the stream once the server is ready, and a full one would block it.
_SCRIPT = """\
cd "$FORGEAI_WORK" && export HOME="$FORGEAI_WORK" || exit
start() (
  set -e
{start}
)
start </dev/null >log 2>&1
[ $? = 0 ] || {{ tail -n 5 log >&2; exit 1; }}
echo ready
cat >/dev/null
"""


@dataclass(frozen=True)
class Kind:
    title: str
    # Shell text that ends once the server answers. It bypasses the image's entry point, which wants root.
    start: str
    variables: dict[str, str]


KINDS = {
    "postgresql": Kind(
        "PostgreSQL",
        """\
  for folder in /usr/lib/postgresql/*/bin; do PATH="$PATH:$folder"; done
  export PGDATA="$PWD/data"
  initdb --username=postgres --auth=trust --encoding=UTF8 --no-sync
  printf '%s\\n' "listen_addresses = 'localhost'" "unix_socket_directories = ''" "fsync = off" \\
    "full_page_writes = off" "max_wal_size = 128MB" "min_wal_size = 32MB" >> "$PGDATA/postgresql.conf"
  echo 'CREATE DATABASE test' | postgres --single postgres
  pg_ctl --wait --timeout=100 start""",
        {
            "DATABASE_URL": "postgresql://postgres:postgres@127.0.0.1:5432/test",
            **dict.fromkeys(("PGHOST", "POSTGRES_HOST"), "127.0.0.1"),
            **dict.fromkeys(("PGPORT", "POSTGRES_PORT"), "5432"),
            **dict.fromkeys(("PGUSER", "POSTGRES_USER", "PGPASSWORD", "POSTGRES_PASSWORD"), "postgres"),
            **dict.fromkeys(("PGDATABASE", "POSTGRES_DB"), "test"),
        },
    ),
    "redis": Kind(
        "Redis",
        """\
  redis-server --version
  redis-server --save '' --appendonly no &
  until [ "$(redis-cli ping 2>/dev/null)" = PONG ]; do kill -0 $!; sleep 0.05; done""",
        {"REDIS_URL": "redis://127.0.0.1:6379/0", "REDIS_HOST": "127.0.0.1", "REDIS_PORT": "6379"},
    ),
}


class Services:
    def __init__(
        self, settings: SandboxSettings, sidecars: Sidecars, ensure_image: Callable[[Watch, ImageNeed], Image]
    ) -> None:
        self._settings = settings
        self._sidecars = sidecars
        self._ensure_image = ensure_image

    @contextmanager
    def open(
        self, services: Sequence[Service], *, run: str, limits: Limits, watch: Watch
    ) -> Iterator[Access]:
        images = [self._ensure_image(watch, ImageNeed(name=one.image, language=one.kind)) for one in services]
        network = ""
        variables: dict[str, str] = {}
        with ExitStack() as stack:
            for service, image in zip(services, images, strict=True):
                kind = KINDS[service.kind]
                job = Job(
                    _SCRIPT.format(start=kind.start),
                    image,
                    limits.at_least_usual(),
                    run,
                    network=network,
                    # A warm container builds and then runs a command, each under the time limit.
                    lifetime=2 * limits.seconds + SPARE_SECONDS,
                )
                config = hardening.container_config(
                    job, self._settings, daemon_cpus=self._sidecars.daemon_cpus
                )
                sidecar = self._sidecars.start(service.kind, config)
                stack.callback(self._sidecars.remove, sidecar)
                self._await(kind, image, sidecar, watch)
                network = network or f"container:{sidecar.name}"
                variables |= kind.variables
            yield Access(network, variables)

    def _await(self, kind: Kind, image: Image, sidecar: Sidecar, watch: Watch) -> None:
        if sidecar.read_line(_START_SECONDS, watch) != "ready":
            self._sidecars.confirm_daemon()
            raise UserError(
                f"{kind.title} did not start in the image {image.name}. Set another image for this service "
                f"in the repository's settings. It said: {sidecar.last_words or 'nothing'}"
            )
