"""Finding, pulling and building the image that jobs run in."""

import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from docker import APIClient
from docker.errors import APIError, NotFound
from docker.utils import parse_repository_tag

from policy.errors import UserError
from sandbox.drivers import debian
from sandbox.drivers.base import Image
from sandbox.locks import exclusive
from sandbox.settings import ANY_IMAGE, ImageNeed, SandboxSettings
from sandbox.watch import POLL_SECONDS, Watch

OFFICIAL_IMAGE = "python:3.13-bookworm"
# Raise the number when the packages change, so that existing installations build it again.
BUILT_IMAGE = f"forgeai-sandbox:{debian.SUITE}-1"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

T = TypeVar("T")


def find_image(api: APIClient, settings: SandboxSettings) -> Image | None:
    for name in (settings.image,) if settings.image else (OFFICIAL_IMAGE, BUILT_IMAGE):
        try:
            return Image(name, api.inspect_image(name)["Id"])  # type: ignore[no-untyped-call]
        except NotFound:
            continue
        except APIError as error:
            if error.is_client_error():
                raise UserError(f"{name!r} is not an image's name. Correct FORGEAI_SANDBOX_IMAGE.") from error
            raise
    return None


def ensure_image(
    api: APIClient, settings: SandboxSettings, watch: Watch, need: ImageNeed = ANY_IMAGE
) -> Image:
    settings = replace(settings, image=need.name or settings.image)
    if image := find_image(api, settings):
        return image
    with exclusive(settings.data_dir, "image", watch, waiting="Waiting for the sandbox image."):
        if image := find_image(api, settings):
            return image
        name = settings.image or OFFICIAL_IMAGE
        watch.on_progress(f"Pulling the sandbox image {name}.")
        failure = _stoppable(lambda: _pull(api, name), watch)
        if failure and not settings.image:
            watch.on_progress(
                "No registry gave it. Building one from Debian's packages: a few minutes, once."
            )
            failure = _build(api, watch)
        if image := find_image(api, settings):
            return image
    raise UserError(
        f"Docker does not have the image {name} and could not get it ({failure}). "
        "Pull or build it by hand, or set FORGEAI_SANDBOX_IMAGE to one that Docker has."
    )


def _pull(api: APIClient, name: str) -> str:
    """Returns why it failed, or nothing."""
    repository, tag = parse_repository_tag(name)
    try:
        for event in api.pull(repository, tag=tag or "latest", stream=True, decode=True):
            if "error" in event:
                return str(event["error"])
    except APIError as error:
        return str(error.explanation)
    return ""


def _build(api: APIClient, watch: Watch) -> str:
    """Returns the daemon's answer. The name appears only when the whole image is there."""
    repository, tag = parse_repository_tag(BUILT_IMAGE)
    with tempfile.TemporaryDirectory(prefix="forgeai-image-") as folder:
        archive = str(debian.build_root_tar(Path(folder), watch))
        changes = [f"ENV PATH={_PATH}"]
        return str(_stoppable(lambda: api.import_image(archive, repository, tag, changes=changes), watch))


def _stoppable(call: Callable[[], T], watch: Watch) -> T:
    """The daemon cannot be told to give up a transfer, so a stop only ends our wait for it."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, name="forgeai-image", daemon=True).start()
    while not wait([future], POLL_SECONDS).done:
        watch.raise_if_stopped()
    return future.result()
