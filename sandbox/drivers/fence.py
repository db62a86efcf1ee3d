"""An install's own network, whose only other member is our proxy."""

import secrets
import shlex
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import IPv4Network

from docker.errors import APIError, NotFound
from docker.types import IPAMConfig, IPAMPool

from policy import Redactor, UserError
from sandbox import hardening, trust
from sandbox.drivers.base import Image, Job
from sandbox.drivers.connection import Connection
from sandbox.drivers.sidecars import SPARE_SECONDS, Sidecar, Sidecars
from sandbox.drivers.surroundings import Access
from sandbox.egress.briefing import PROXY_COMMAND, brief
from sandbox.errors import SandboxUnavailableError
from sandbox.settings import ImageNeed, Limits, SandboxSettings
from sandbox.watch import Watch

# Set aside for benchmarks, so no mirror is there. Docker's own pools hold only some 30 networks.
SUBNETS = IPv4Network("198.18.128.0/17")
_SUBNET_PREFIX = 29
_SUBNET_SIZE = 2 ** (32 - _SUBNET_PREFIX)
_TRIES = 8
_START_SECONDS = 60
_END_SECONDS = 5
_PROXY_LIMITS = Limits(memory_mb=512, pids=512, disk_mb=8)
_OTHER_IMAGE = "Set FORGEAI_SANDBOX_EGRESS_IMAGE to an image that Docker has, with Python 3.9 or newer."


class Fences:
    def __init__(
        self,
        connection: Connection,
        settings: SandboxSettings,
        sidecars: Sidecars,
        ensure_image: Callable[[Watch, ImageNeed], Image],
    ) -> None:
        self._connection = connection
        self._settings = settings
        self._sidecars = sidecars
        self._ensure_image = ensure_image
        self._redactor = Redactor(settings.egress.secrets)

    @contextmanager
    def open(self, *, run: str, limits: Limits, watch: Watch) -> Iterator[Access]:
        egress = self._settings.egress
        trusted = trust.certificates(self._settings.ca_bundle)
        self._check_way_out()
        job = Job(
            f"exec python3 -I -B -c {shlex.quote(PROXY_COMMAND)}",
            self._image(watch),
            _PROXY_LIMITS,
            run,
            network=egress.network,
            lifetime=limits.seconds + SPARE_SECONDS,
        )
        config = hardening.proxy_config(job, self._settings, daemon_cpus=self._sidecars.daemon_cpus)
        network = f"{hardening.FENCE_PREFIX}{uuid.uuid4().hex}"
        with ExitStack() as stack:
            stack.callback(self._remove_network, network)
            subnet = self._create_network(network, run)
            address = str(subnet[2])
            briefing = brief(egress, trusted, address=address, clients=str(subnet))
            proxy = self._sidecars.start("proxy", config, also_on=(network, address))
            stack.callback(self._sidecars.remove, proxy)
            proxy.send(briefing.proxy_input())
            if proxy.read_line(_START_SECONDS, watch) != "ready":
                self._sidecars.confirm_daemon()
                said = self._redactor.redact(proxy.last_words)
                raise UserError(
                    f"The install's proxy did not start in {job.image.name}. {_OTHER_IMAGE} {said}"
                )
            access = Access(network, briefing.variables, briefing.files)
            try:
                yield access
            finally:
                self._hear_out(proxy, access, watch)

    def _image(self, watch: Watch) -> Image:
        """Never a repository's own image, which must not see the passwords."""
        try:
            return self._ensure_image(
                watch, ImageNeed(name=self._settings.egress.image, language="python", versions=">=3.9")
            )
        except UserError as error:
            raise UserError(f"The install's proxy has no image. {_OTHER_IMAGE} ({error})") from error

    def _check_way_out(self) -> None:
        name = self._settings.egress.network
        with self._connection.api() as api, suppress(NotFound):
            if api.inspect_network(name)["Driver"] not in ("host", "null"):
                return
        raise UserError(
            f"Docker has no network {name} that the install's proxy could join. "
            "Set FORGEAI_SANDBOX_EGRESS_NETWORK to a bridge network."
        )

    def _create_network(self, name: str, run: str) -> IPv4Network:
        with self._connection.api() as api:
            for _ in range(_TRIES):
                first = SUBNETS[secrets.randbelow(SUBNETS.num_addresses // _SUBNET_SIZE) * _SUBNET_SIZE]
                subnet = IPv4Network((first, _SUBNET_PREFIX))
                ipam = IPAMConfig(pool_configs=[IPAMPool(subnet=str(subnet))])
                try:
                    api.create_network(name, ipam=ipam, **hardening.fence_network(self._settings, run))
                    return subnet
                except APIError as error:
                    if "overlap" not in str(error.explanation):
                        raise
        raise SandboxUnavailableError(f"Docker has no free subnet in {SUBNETS} for an install's network.")

    def _remove_network(self, name: str) -> None:
        # What cannot go now is left for the reaper.
        with suppress(SandboxUnavailableError), self._connection.api() as api:
            api.remove_network(name)

    def _hear_out(self, proxy: Sidecar, access: Access, watch: Watch) -> None:
        """The proxy bounds what it says, and names a host only if that is a valid name."""
        proxy.close_input()
        while (line := proxy.read_line(_END_SECONDS, Watch())) is not None:
            kind, _, text = self._redactor.redact(line).partition(" ")
            if kind == "refused":
                access.refused.append(text)
            elif kind == "away":
                access.away.append(text)
            else:
                watch.on_progress(text)
