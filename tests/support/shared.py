"""Recordings of real services are other people's data, so they live beside the checkout."""

from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def shared_fixture(name):
    path = CHECKOUT.parent / "shared" / "fixtures" / name
    if not path.exists():
        pytest.skip(f"needs the recording ../shared/fixtures/{name}, which is not part of the project")
    return path
