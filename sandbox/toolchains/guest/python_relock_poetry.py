"""Brings poetry.lock up to date with Poetry's own resolver, which here can start no program.

Poetry would run a source package's build to learn its dependencies. It also has no setting for a mirror.
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from cleo.io.null_io import NullIO  # type: ignore[import-not-found]
from poetry.factory import Factory  # type: ignore[import-not-found]
from poetry.installation.installer import Installer  # type: ignore[import-not-found]
from poetry.repositories.legacy_repository import LegacyRepository  # type: ignore[import-not-found]
from poetry.repositories.repository_pool import RepositoryPool  # type: ignore[import-not-found]
from poetry.utils.env import NullEnv  # type: ignore[import-not-found]

MIRROR = "forgeai-mirror"


def main(upgrades: list[str]) -> int:
    poetry, lock = Factory().create_poetry(Path.cwd(), disable_plugins=True), Path("poetry.lock")
    # The versions in the file are the ones that the resolver prefers.
    text = lock.read_text("utf-8")
    for name, _, version in (pin.partition("==") for pin in upgrades):
        text = re.sub(rf'(?m)^(name = "{re.escape(name)}"\nversion = )".*"', rf'\1"{version}"', text)
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/")
    pool = RepositoryPool([LegacyRepository(MIRROR, index)])
    lock.write_text(text, "utf-8")
    installer = Installer(NullIO(), NullEnv(), poetry.package, poetry.locker, pool, poetry.config)
    installer.lock(update=False)
    if failure := installer.run():
        return int(failure)
    source = rf'\n\[package\.source\]\ntype = "legacy"\nurl = ".*"\nreference = "{MIRROR}"\n'
    lock.write_text(re.sub(source, "", lock.read_text("utf-8")), "utf-8")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Exception as error:
        sys.exit(f"Poetry: {error}")
