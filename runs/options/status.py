"""How this process's configuration stands against its files."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class ConfigStatus:
    """Holds names and places, never a value."""

    reloaded_at: datetime | None = None
    # Why the last edit was refused.
    problem: str = ""
    # The keys whose new values wait for a restart.
    needs_restart: tuple[str, ...] = ()

    @property
    def notices(self) -> list[str]:
        """What an admin should be told. Empty when the process runs on what its files say."""
        notices = []
        if self.problem:
            notices.append(f"An edit was refused, so the last good settings still apply. {self.problem}")
        if self.needs_restart:
            notices.append(f"Restart ForgeAI to apply the change to {', '.join(self.needs_restart)}.")
        return notices


_status = ConfigStatus()


def config_status() -> ConfigStatus:
    return _status


def set_config_status(status: ConfigStatus) -> None:
    global _status
    _status = status
