"""What a job has around it: a way out for an install, and services for tests."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from policy import UserError
from sandbox.errors import IndexUnavailableError
from sandbox.settings import Limits, Service
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.drivers.base import Job


@dataclass(frozen=True)
class Access:
    """What a job needs in order to use its surroundings."""

    # For `Job.network`.
    network: str = ""
    # For `Plan.variables` and `Plan.files`. A fence's include the CA bundle, and must win over any others.
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    # The hosts that the fence refused. Whole once the block has ended.
    refused: list[str] = field(default_factory=list)
    # Likewise, the allowed hosts that could not be reached, or said that they were out of order.
    away: list[str] = field(default_factory=list)

    def raise_if_hosts_were_away(self, output: str) -> None:
        """For an install that has failed, which then says nothing about the dependencies."""
        if self.away:
            raise IndexUnavailableError(
                f"The install failed while {', '.join(self.away[:3])} did not answer. If that lasts, check "
                "the network and the mirrors' addresses.",
                output,
            )


class Housekeeping(Protocol):
    """`Sandbox` says what each of these does."""

    def reap(self, live_workers: Collection[str]) -> None: ...

    def collect(self) -> None: ...

    def runs_with_environments(self) -> set[str]: ...

    def forget_run(self, run: str) -> None: ...


class Surroundings(Protocol):
    @property
    def housekeeping(self) -> Housekeeping | None: ...

    def fence(self, *, run: str, limits: Limits, watch: Watch) -> AbstractContextManager[Access]:
        """A way to the package hosts, and to nothing else."""

    def services(
        self, services: Sequence[Service], *, run: str, limits: Limits, watch: Watch
    ) -> AbstractContextManager[Access]:
        """Fresh services, ready on the job's own loopback, with no way out."""

    def store_is_overfull(self, job: "Job", *, final: bool = False) -> bool:
        """Asked at every tick of a job that writes to its store, and with `final` once at its end.

        The limit is `Limits.install_disk_mb`.
        """

    def close(self) -> None: ...


class HostSurroundings:
    """For the process driver, whose jobs have the host's network whatever we do."""

    housekeeping = None

    @contextmanager
    def fence(self, *, run: str, limits: Limits, watch: Watch) -> Iterator[Access]:
        yield Access("bridge")

    @contextmanager
    def services(
        self, services: Sequence[Service], *, run: str, limits: Limits, watch: Watch
    ) -> Iterator[Access]:
        if services:
            raise UserError("Service containers need Docker. Unset FORGEAI_SANDBOX_DRIVER.")
        yield Access()

    def store_is_overfull(self, job: "Job", *, final: bool = False) -> bool:
        return False

    def close(self) -> None:
        """It has started nothing."""
