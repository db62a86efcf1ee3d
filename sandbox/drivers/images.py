"""Choosing the image that a job runs in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from docker import APIClient
from docker.errors import APIError, NotFound

from policy.errors import UserError
from sandbox.drivers import debian, image_sources
from sandbox.drivers.base import Exit, Image, Job, Streams
from sandbox.drivers.catalog import LANGUAGES, Wanted
from sandbox.errors import SandboxUnavailableError
from sandbox.settings import ImageNeed, Limits, SandboxSettings
from sandbox.watch import Watch

OFFICIAL_IMAGE = "python:3.13-bookworm"
# Raise the number when the packages change, so that existing installations build it again.
BUILT_IMAGE = f"forgeai-sandbox:{debian.SUITE}-1"
_BUILT_PYTHON = "3.11"
_FOR_ALL = "FORGEAI_SANDBOX_IMAGE"
_FOR_ONE = "the image in the repository's settings"
_LONGEST_VERSION = 100

# What each probe printed in each image, by the image's id. Empty where the language is absent.
_versions: dict[tuple[str, str], str] = {}


def find_image(api: APIClient, settings: SandboxSettings) -> Image | None:
    """The image for a project that asks for no language."""
    names = (settings.image,) if settings.image else (OFFICIAL_IMAGE, BUILT_IMAGE)
    return next(filter(None, (_find(api, name) for name in names)), None)


def ensure_image(
    api: APIClient,
    settings: SandboxSettings,
    watch: Watch,
    need: ImageNeed,
    run: Callable[[Job, Streams], Exit],
) -> Image:
    chooser = _Chooser(api, settings, watch, run)
    if need.name:
        return chooser.named(need.name, _FOR_ONE)
    if need.language:
        return chooser.for_language(need)
    return chooser.named(settings.image, _FOR_ALL) if settings.image else chooser.default()


def _find(api: APIClient, name: str, setting: str = _FOR_ALL) -> Image | None:
    try:
        found = api.inspect_image(name)  # type: ignore[no-untyped-call]
        return Image(name, found["Id"], tuple((found["Config"] or {}).get("Volumes") or ()))
    except NotFound:
        return None
    except APIError as error:
        if error.is_client_error():
            raise UserError(f"{name!r} is not an image's name. Correct {setting}.") from error
        raise


@dataclass
class _Chooser:
    api: APIClient
    settings: SandboxSettings
    watch: Watch
    run: Callable[[Job, Streams], Exit]
    pull_failure: str = ""

    def named(self, name: str, setting: str) -> Image:
        """An admin's image is never replaced by another."""
        if image := _find(self.api, name, setting) or self._pulled(name, image_sources.pull):
            return image
        raise UserError(
            f"Docker does not have the image {name} and could not get it ({self.pull_failure}). "
            f"Pull or build it by hand, or set {setting} to one that Docker has."
        )

    def default(self) -> Image:
        return (
            _find(self.api, OFFICIAL_IMAGE)
            or _find(self.api, BUILT_IMAGE)
            or self._pulled(OFFICIAL_IMAGE)
            or self._built(None)
        )

    def for_language(self, need: ImageNeed) -> Image:
        wanted = Wanted(LANGUAGES[need.language], need.versions)
        language = wanted.language
        others: dict[str, str] = {}
        for image in filter(None, self._candidates(wanted)):
            if not language.probe or wanted.accepts(version := self._version(image, language.probe)):
                return image
            if version:
                others[image.name] = f" {image.name} has {version}."
        asked = f"{language.title} {need.versions}".strip() + (f" ({need.asked_in})" if need.asked_in else "")
        if not (official := wanted.official_image()):
            raise UserError(f"The project asks for {asked}, which no version satisfies. Set {_FOR_ONE}.")
        cause = (
            f"Docker could not get it ({self.pull_failure})" if self.pull_failure else "Docker's is too old"
        )
        raise UserError(
            f"The project asks for {asked}, so it needs the image {official}, but {cause}."
            f"{''.join(others.values())} Pull or load {official} by hand, or set {_FOR_ONE}."
        )

    def _candidates(self, wanted: Wanted) -> Iterator[Image | None]:
        """What Docker has comes before anything that must be fetched."""
        language = wanted.language
        if self.settings.image and language.probe:
            yield self.named(self.settings.image, _FOR_ALL)
        layers: list[debian.Layer | None] = [one for one in language.layers if wanted.may_accept(one.series)]
        official = wanted.official_image()
        if language is LANGUAGES["python"]:
            layers = [None] if wanted.may_accept(_BUILT_PYTHON) else []
            official = OFFICIAL_IMAGE if wanted.may_accept(language.series[0]) else official
        if not official:
            return
        yield _find(self.api, official)
        yield from (_find(self.api, layer.image if layer else BUILT_IMAGE) for layer in layers)
        yield self._pulled(official)
        yield from map(self._built, layers)

    def _pulled(
        self, name: str, pull: Callable[[APIClient, str, Watch], str] = image_sources.pull_unless_silent
    ) -> Image | None:
        with image_sources.turn_for(name, self.settings.data_dir, self.watch):
            if _find(self.api, name) is None:
                self.pull_failure = pull(self.api, name, self.watch)
        return _find(self.api, name)

    def _built(self, layer: debian.Layer | None) -> Image:
        """None stands for the root that layers go on."""
        name = layer.image if layer else BUILT_IMAGE
        with image_sources.turn_for(name, self.settings.data_dir, self.watch):
            if image := _find(self.api, name):
                return image
            if layer:
                image_sources.build_layer(self.api, layer, self.default(), self.watch, self.run)
            else:
                image_sources.build_root(self.api, name, self.watch)
        if image := _find(self.api, name):
            return image
        raise UserError(f"Docker did not keep the image {name}. Check its free disk, or set {_FOR_ALL}.")

    def _version(self, image: Image, probe: str) -> str:
        if (image.id, probe) not in _versions:
            said = bytearray()

            def keep(data: bytes) -> None:
                said.extend(data[: _LONGEST_VERSION - len(said)])

            job = Job(f'export HOME="$FORGEAI_WORK"; {probe}', image, Limits(seconds=60), run="image")
            end = self.run(job, Streams((), keep, lambda _: None, self.watch.raise_if_stopped))
            if end.code is None or end.out_of_memory:
                raise SandboxUnavailableError(f"A container of the image {image.name} did not answer.")
            _versions[image.id, probe] = "" if end.code else said.decode(errors="replace").strip()
        return _versions[image.id, probe]
