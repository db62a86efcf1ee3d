"""Lock files and versions, as they come back from the install of a change's dependencies."""

import io
import subprocess
import sys
import tarfile
from importlib.resources import files

import pytest

from policy import Redactor
from sandbox import InstallError
from sandbox.dependencies import lock_edits, version_changes
from sandbox.toolchains.guest.python_locks import PYPI, pins, without_mirror
from tests.support.repositories import snapshot_of

FILES = "https://files.pythonhosted.org/packages"
MIRROR = "https://mirror.example/simple/"
HASHED = f"ab/cd/{'e' * 60}"


def package(name, registry, *urls):
    wheels = "".join(f'    {{ url = "{url}", hash = "sha256:1" }},\n' for url in urls)
    return f'[[package]]\nname = "{name}"\nsource = {{ registry = "{registry}" }}\nwheels = [\n{wheels}]\n'


def archive(texts):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for name, text in texts.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def test_v7_a_lock_made_through_a_mirror_names_pypi():
    old = package("a", PYPI, f"{FILES}/as/before/a-1-py3-none-any.whl")
    own = package("c", "https://own.example", "https://own.example/c-1-py3-none-any.whl")
    new = package("a", MIRROR, "https://mirror.example/f/a-1-py3-none-any.whl") + package(
        "b",
        MIRROR,
        f"https://mirror.example/{HASHED}/b-1.tar.gz",
        "https://cdn.example/b-1-py3-none-any.whl?t=1",
    )
    public = package("b", PYPI, f"{FILES}/{HASHED}/b-1.tar.gz", f"{FILES}/py3/b/b/b-1-py3-none-any.whl")
    assert without_mirror(new + own, old + own, MIRROR) == old + public + own
    assert without_mirror(new, new, MIRROR) == new


def test_v7_a_lock_that_names_a_new_host_is_never_returned(tmp_path):
    base = snapshot_of(tmp_path, {"uv.lock": package("a", "https://own.example")})
    with pytest.raises(InstallError, match=r"would name mirror\.example"):
        lock_edits(archive({"uv.lock": package("a", MIRROR)}), "", base, base)
    fine = {"../uv.lock": package("a", "https://own.example") + package("b", PYPI), "untracked.lock": ""}
    assert [edit.path for edit in lock_edits(archive(fine), "app", base, base)] == ["uv.lock"]
    with pytest.raises(InstallError, match="unreadable"):
        lock_edits(b"not a tar", "", base, base)


def test_a_package_that_is_locked_twice_is_pinned_by_its_markers():
    packages = [
        {"name": "a", "version": "1", "markers": {"main": "os_name == 'nt'"}},
        {"name": "a", "version": "2", "source": {"registry": PYPI}, "resolution-markers": ["x", "y"]},
        {"name": "b", "version": "3", "markers": "z"},
        {"name": "own", "version": "4", "source": {"editable": "."}},
    ]
    assert pins({"package": packages}) == ["a==1; (os_name == 'nt')", "a==2; (x) or (y)", "b==3"]


def test_only_versions_that_differ_are_reported():
    report = b"before a 1\nafter a 1\nbefore b 1\nafter b 2\nafter b 3\nafter c\0 hunter2hunter2\n\xff noise"
    changes = version_changes(report, Redactor(["hunter2hunter2"]))
    assert [(c.name, c.before, c.after) for c in changes] == [("b", "1", "2, 3"), ("c", "", "[REDACTED]")]


def test_v7_a_resolver_cannot_start_a_packages_build(tmp_path):
    (tmp_path / "resolver.py").write_text("import subprocess; subprocess.run(['touch', 'built'])")
    guard = files("sandbox.toolchains.guest") / "python_no_programs.py"
    done = subprocess.run([sys.executable, guard, "resolver.py"], cwd=tmp_path, capture_output=True)
    assert b"never built" in done.stderr and not (tmp_path / "built").exists()
