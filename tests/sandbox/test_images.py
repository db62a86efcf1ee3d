"""Getting the image. The registry is a closed port on loopback, and the slow builder a script."""

import io
import os
import socket
import tarfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import docker
import pytest

from policy import StoppedError, UserError
from sandbox import Watch
from sandbox.drivers import catalog, debian, image_sources, images, layers, open_driver
from sandbox.settings import ImageNeed

pytestmark = pytest.mark.docker


@pytest.fixture
def unreachable_image():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}/absent:1"


@pytest.fixture
def builder(unreachable_image, tmp_path, monkeypatch):
    """Returns a function that sets what `mmdebstrap` does. Its last argument is in `$archive`."""
    name = f"forgeai-test-{uuid.uuid4().hex}:1"
    monkeypatch.setattr(images, "OFFICIAL_IMAGE", unreachable_image)
    monkeypatch.setattr(images, "BUILT_IMAGE", name)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def does(script):
        (tmp_path / "mmdebstrap").write_text(f"#!/bin/sh\nfor archive; do :; done\ncd {tmp_path}\n{script}\n")
        (tmp_path / "mmdebstrap").chmod(0o755)
        return name

    yield does
    with closing(docker.from_env()) as client, suppress(docker.errors.NotFound):
        client.images.remove(name)


def test_the_default_image_is_found_usable(installation, open_sandbox):
    findings = open_sandbox(installation, image="").diagnose()
    assert [(finding.name, finding.ok) for finding in findings] == [("docker", True), ("image", True)]
    assert "Python 3" in findings[1].detail


def test_with_no_registry_callers_at_once_build_one_image(installation, open_sandbox, builder, tmp_path):
    name = builder('echo built >> builds; sleep 0.5; tar -cf "$archive" builds')
    sandboxes = [open_sandbox(installation, image="") for _ in range(3)]
    assert "forgeai up" in sandboxes[0].diagnose()[1].remedy
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda sandbox: sandbox.ensure_image(Watch()), sandboxes)) == {name}
    assert (tmp_path / "builds").read_text() == "built\n"
    unusable = sandboxes[0].diagnose()[1]
    assert not unusable.ok and "needs sh, tar" in unusable.detail


def test_a_failed_build_shows_its_last_words(installation, open_sandbox, builder):
    builder("echo the mirror is away; exit 1")
    with pytest.raises(UserError, match=r"(?s)FORGEAI_SANDBOX_IMAGE.*the mirror is away"):
        open_sandbox(installation, image="").ensure_image(Watch())


def test_a_build_can_be_stopped(installation, open_sandbox, builder, tmp_path):
    builder("touch begun; sleep 60")
    with pytest.raises(StoppedError):
        open_sandbox(installation, image="").ensure_image(Watch(should_stop=(tmp_path / "begun").exists))


def test_with_no_builder_the_remedy_names_one(tmp_path, monkeypatch):
    monkeypatch.setattr(debian.shutil, "which", lambda *_, **__: None)
    with pytest.raises(UserError, match="apt-get install mmdebstrap"):
        debian.build_root_tar(tmp_path, Watch())


def test_a_configured_image_is_never_replaced_by_another(installation, open_sandbox, unreachable_image):
    for name in (unreachable_image, "Not An Image"):
        with pytest.raises(UserError, match="FORGEAI_SANDBOX_IMAGE"):
            open_sandbox(installation, image=name).ensure_image(Watch())


@pytest.fixture
def ensure(installation, unreachable_image, monkeypatch):
    """Resolves a need with every official image behind the closed port, and collects what it says."""
    for name, language in catalog.LANGUAGES.items():
        official = f"{unreachable_image.partition('/')[0]}/{language.official}"
        monkeypatch.setitem(catalog.LANGUAGES, name, replace(language, official=official))
    monkeypatch.setattr(images, "OFFICIAL_IMAGE", unreachable_image)

    def call(for_all="", **need):
        with closing(open_driver(replace(installation, image=for_all))) as driver:
            return driver.ensure_image(Watch(on_progress=call.said.append), ImageNeed(**need)).name

    call.said = []
    return call


def test_the_installation_s_image_serves_only_the_languages_that_it_has(ensure, installation):
    assert ensure(installation.image, language="python", versions=">=3") == installation.image
    assert ensure(installation.image, language="node") == "forgeai-node18:bookworm-1"
    assert ensure(installation.image, language="redis") == "forgeai-services:bookworm-1"
    assert ensure(name=installation.image, language="node", versions=">=99") == installation.image


def test_a_version_that_no_image_has_names_the_image_to_get(ensure, installation):
    for _ in range(2):
        with pytest.raises(UserError, match=r"Python ==3.7 \(a-file\).*python:3.7-bookworm.*has Python 3"):
            ensure(installation.image, language="python", versions="==3.7", asked_in="a-file")
    assert sum("Pulling" in sentence for sentence in ensure.said) == 1
    with pytest.raises(UserError, match="no version satisfies"):
        ensure(language="node", versions=">=20,<18")


def test_callers_with_different_data_folders_build_a_layer_once(installation, monkeypatch, tmp_path):
    built = []
    layer = debian.Layer(f"test-{uuid.uuid4().hex}", "", ())
    absent = catalog.Language("Test", "127.0.0.1:1/absent:{}", ("1",), layers=(layer,))
    monkeypatch.setitem(catalog.LANGUAGES, "test", absent)
    monkeypatch.setattr(image_sources, "_silent", {"127.0.0.1:1": (float("inf"), "away")})

    def build(api, _layer, base, *_):
        built.append(base)
        time.sleep(0.5)
        api.tag(base.name, *layer.image.split(":"))

    def ensure(number):
        with closing(open_driver(replace(installation, data_dir=tmp_path / str(number)))) as driver:
            return driver.ensure_image(Watch(), ImageNeed(language="test")).name

    monkeypatch.setattr(image_sources, "build_layer", build)
    with ThreadPoolExecutor() as pool, closing(docker.from_env()) as client:
        names = set(pool.map(ensure, range(3)))
        client.api.remove_image(layer.image)
    assert (names, len(built)) == ({layer.image}, 1)


def packed(*members):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode = kind, target, 0o755
            tar.addfile(member, io.BytesIO())
    return archive.getvalue()


@pytest.mark.parametrize("loads", [True, False])
def test_packages_become_one_layer_that_hides_none_of_the_bases_links(tmp_path, monkeypatch, loads):
    """The base is tiny, since the other way to add a layer reads all of it."""
    folder, file, link = tarfile.DIRTYPE, tarfile.REGTYPE, tarfile.LNKTYPE
    first = packed(
        ("./", folder, ""), ("./bin", folder, ""), ("./bin/a", file, ""), ("./bin/b", link, "./bin/a")
    )
    second = packed(("./bin", folder, ""), ("./opt/c", file, ""), ("./usr/share/man/c.1", file, ""))
    layer = debian.Layer(f"test-{uuid.uuid4().hex}", "", (), programs="/opt")
    layers.merge(io.BytesIO(first + second), layer, tmp_path / "layer.tar")
    monkeypatch.setattr(layers, "_build" if loads else "_load", lambda *_: "refused")
    base = f"{layer.image}-base"
    with closing(docker.from_env()) as client, ExitStack() as stack:
        client.api.import_image_from_data(packed(("bin", tarfile.SYMTYPE, "usr/bin")), *base.split(":"))
        stack.callback(client.api.remove_image, base)
        assert layers.add(client.api, base, tmp_path / "layer.tar", layer.image) == ""
        stack.callback(client.api.remove_image, layer.image)
        container = client.containers.create(layer.image, "none")
        stack.callback(container.remove)
        with tarfile.open(fileobj=io.BytesIO(b"".join(container.export()))) as tar:
            found = {member.name: member.linkname for member in tar}
    wanted = {"bin": "usr/bin", "usr/bin/a": "", "usr/bin/b": "usr/bin/a", "usr/local/bin/c": "/opt/c"}
    assert wanted.items() <= found.items()
    assert "usr/share/man/c.1" not in found


@pytest.mark.parametrize(
    ("language", "versions", "image", "accepted", "refused"),
    [
        ("python", "==3.11.9", "python:3.11-bookworm", "Python 3.11.2", "Python 3.12.0"),
        ("python", ">=3.11.4,<3.12", "python:3.11-bookworm", "Python 3.11.9", "Python 3.11.2"),
        ("python", ">3.14.999", "python:3.15-bookworm", "Python 3.15.0", "Python 3.14.1"),
        ("python", "not a version", "python:3.13-bookworm", "Python 3.8.0", ""),
        ("node", "==18.17.0", "node:18", "v18.20.4", "v20.1.0"),
        ("node", "==16 || >=23", "node:24", "v16.1.0", "v22.1.0"),
        ("go", ">=1.27.1", "golang:1.27", "go version go1.27.3 linux/arm64", "go version go1.27 linux/arm64"),
        ("rust", "==1.80.1", "rust:1.80", "rustc 1.80.0 (abc 2024-07-21)", "rustc 1.96.0"),
        ("rust", "nightly", "rustlang/rust:nightly", "rustc 1.99.0-nightly", "rustc 1.99.0"),
    ],
)
def test_a_pin_asks_for_a_series_and_a_bound_is_kept(language, versions, image, accepted, refused):
    wanted = catalog.Wanted(catalog.LANGUAGES[language], versions)
    assert (wanted.official_image(), wanted.accepts(accepted), wanted.accepts(refused)) == (
        image,
        True,
        False,
    )
