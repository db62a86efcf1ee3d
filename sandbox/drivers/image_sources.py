"""Pulling and building images. A name appears in Docker only when the whole image is there."""

import hashlib
import os
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TypeVar

from docker import APIClient
from docker.errors import APIError
from docker.utils import parse_repository_tag

from policy.errors import UserError
from sandbox.drivers import debian, layers
from sandbox.drivers.base import Exit, Image, Job, Streams
from sandbox.locks import exclusive
from sandbox.settings import Limits
from sandbox.watch import POLL_SECONDS, Watch

# How long a registry may take to begin its answer, and how long its silence is remembered.
FIRST_ANSWER_SECONDS = 20
REMEMBERED_SECONDS = 600
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NO_CONNECTION = ("dial tcp", "timeout", "no answer", "proxyconnect", "x509")

T = TypeVar("T")

# For each registry that could not be reached: until when to believe it, and why.
_silent: dict[str, tuple[float, str]] = {}


def turn_for(name: str, data_dir: Path, watch: Watch) -> AbstractContextManager[None]:
    """Images belong to the daemon, so installations with different data folders take turns too."""
    shared = Path(tempfile.gettempdir()) / f"forgeai-images-{os.getuid()}"
    folder = data_dir
    with suppress(OSError):
        shared.mkdir(mode=0o700, exist_ok=True)
        # Anyone can make a folder of that name first.
        if (found := shared.lstat()).st_uid == os.getuid() and not found.st_mode & 0o077:
            folder = shared
    lock = f"image-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return exclusive(folder, lock, watch, waiting=f"Waiting for the image {name}.")


def pull(api: APIClient, name: str, watch: Watch) -> str:
    """Returns why it failed, or nothing."""
    repository, tag = parse_repository_tag(name)
    answered = threading.Event()
    deadline = time.monotonic() + FIRST_ANSWER_SECONDS

    def transfer() -> str:
        try:
            for event in api.pull(repository, tag=tag or "latest", stream=True, decode=True):
                answered.set()
                if "error" in event:
                    return str(event["error"])
        except APIError as error:
            return str(error.explanation)
        return ""

    watch.on_progress(f"Pulling the image {name}.")
    try:
        return _stoppable(transfer, watch, lambda: answered.is_set() or time.monotonic() < deadline)
    except TimeoutError:
        return f"no answer from its registry in {FIRST_ANSWER_SECONDS} seconds"


def pull_unless_silent(api: APIClient, name: str, watch: Watch) -> str:
    """Like `pull`, but does not ask a registry that could not be reached a moment ago."""
    first, slash, _ = name.partition("/")
    registry = first if slash and ("." in first or ":" in first) else ""
    until, failure = _silent.get(registry, (0, ""))
    if not failure or time.monotonic() > until:
        failure = pull(api, name, watch)
        if any(sign in failure.lower() for sign in _NO_CONNECTION):
            _silent[registry] = time.monotonic() + REMEMBERED_SECONDS, failure
    return failure


def build_root(api: APIClient, name: str, watch: Watch) -> None:
    watch.on_progress("No registry gave it. Building one from Debian's packages: a few minutes, once.")
    repository, tag = parse_repository_tag(name)
    with tempfile.TemporaryDirectory(prefix="forgeai-image-") as folder:
        archive = str(debian.build_root_tar(Path(folder), watch))
        _stoppable(lambda: api.import_image(archive, repository, tag, changes=[f"ENV PATH={_PATH}"]), watch)


def build_layer(
    api: APIClient,
    layer: debian.Layer,
    base: Image | str,
    watch: Watch,
    run: Callable[[Job, Streams], Exit] | None = None,
) -> None:
    """Only Debian's own programs run here, never a repository's code. Without `run`, Docker builds it."""
    watch.on_progress(f"Building the image {layer.image} from Debian's packages: about a minute, once.")
    if run and not isinstance(base, str):
        failure = _merge_packages(api, layer, base, watch, run)
    else:
        name = base if isinstance(base, str) else base.name
        failure = _stoppable(lambda: layers.build_from_dockerfile(api, layer, name), watch)
    if failure:
        raise UserError(
            f"The image {layer.image} could not be built. Check that containers can reach Debian's mirror, "
            f"or name an image that Docker has in the repository's settings. The build ended with:\n{failure}"
        )


def _merge_packages(
    api: APIClient, layer: debian.Layer, base: Image, watch: Watch, run: Callable[[Job, Streams], Exit]
) -> str:
    script, given = debian.print_packages(layer)
    job = Job(script, base, Limits(seconds=debian.BUILD_SECONDS), run="image", network="bridge")
    said = bytearray()
    with tempfile.TemporaryDirectory(prefix="forgeai-image-") as folder:
        packed = Path(folder, "layer.tar")
        with tempfile.TemporaryFile() as packages:
            end = run(job, Streams([given], packages.write, said.extend, watch.raise_if_stopped))  # type: ignore[arg-type]
            if end.code == 0:
                packages.seek(0)
                layers.merge(packages, layer, packed)
        if end.code == 0:
            failure = _stoppable(lambda: layers.add(api, base.name, packed, layer.image), watch)
        elif end.code is None:
            failure = "It took too long."
        else:
            failure = said[-600:].decode(errors="replace") or f"Exit code {end.code}."
    return failure


def _stoppable(call: Callable[[], T], watch: Watch, has_time: Callable[[], bool] = lambda: True) -> T:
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
        if not has_time():
            raise TimeoutError
    return future.result()
