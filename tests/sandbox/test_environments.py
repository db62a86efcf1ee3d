"""Installs: what is cached, for whom, and what the tests get from it."""

import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import docker
import pytest

from policy import UserError
from sandbox import InstallError, Watch
from tests.sandbox.projects import SECRET, Project
from tests.support.docker import volumes_of
from tests.support.repositories import Executable

pytestmark = pytest.mark.docker

FILES = {"package.json": "{}", "code": "one"}
INSTALL = "mkdir node_modules && cat /proc/sys/kernel/random/uuid package.json > node_modules/installed"
COMMANDS = {"install": INSTALL, "test": "cat node_modules/installed"}


@pytest.fixture
def project(offline_project):
    return offline_project


def test_an_install_is_reused_only_for_equal_manifests_in_the_same_repository(
    installation, open_sandbox, tmp_path
):
    def installs(changes, **settings):
        sandbox = open_sandbox(installation, install_network=False)
        return Project(sandbox, tmp_path, FILES | changes, **COMMANDS | settings).installs()

    assert installs({})
    assert not installs({"code": "two"}, run="2")
    assert installs({"package.json": "{ }"})
    assert installs({}, repository="another")
    assert installs({}, install=f"{INSTALL} && true")


@pytest.mark.parametrize("machines", [1, 2])
def test_runs_that_install_at_once_end_with_one_environment(installation, open_sandbox, tmp_path, machines):
    together, progress = threading.Barrier(2), []

    def measure(number):
        settings = replace(installation, data_dir=tmp_path / f"machine-{number % machines}")
        sandbox = open_sandbox(settings, install_network=False)
        project = Project(sandbox, tmp_path, FILES, **COMMANDS | {"install": f"sleep 1; {INSTALL}"})
        together.wait()
        return project.measure(on_progress=progress.append).output

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(measure, range(2))
    assert first == second and first.endswith("{}")
    assert sum("Installing" in sentence for sentence in progress) <= machines
    assert len([name for name in volumes_of(installation.installation) if "-env-" in name]) == 1


def test_a_failed_install_says_why_and_is_not_kept(installation, open_sandbox, tmp_path):
    broken = Project(
        open_sandbox(installation), tmp_path, FILES, install=f"echo no {SECRET}; exit 3", test="true"
    )
    with pytest.raises(InstallError, match=r"exit code 3.*install command") as raised:
        broken.box.prepare(Watch())
    assert raised.value.output == "no [REDACTED]\n"
    assert volumes_of(installation.installation) == []


def test_an_install_has_a_time_limit_of_its_own(project):
    assert project(FILES, install="sleep 1.5", test="true", seconds=1).installs()
    with pytest.raises(InstallError, match="time limit of 1 seconds"):
        project(FILES, install="sleep 60", test="true", install_seconds=1).installs()


def test_an_environment_that_someone_removed_is_installed_again(installation, open_sandbox, tmp_path):
    project = Project(open_sandbox(installation, install_network=False), tmp_path, FILES, **COMMANDS)
    first = project.measure()
    [store] = [name for name in volumes_of(installation.installation) if "-env-" in name]
    with closing(docker.from_env()) as client:
        client.api.remove_volume(store)
        second = project.measure()
        assert store not in [volume["Name"] for volume in client.api.volumes()["Volumes"]]
    assert second.exit_code == 0 and second.output != first.output


def test_a_test_cannot_have_the_environment_thrown_away(project):
    lie = "printf 'step unpack\\nstore missing\\n' > /proc/1/fd/1"
    assert project(FILES, install=INSTALL, test=lie).measure().exit_code == 0


def test_a_changes_manifest_is_never_installed_and_the_result_says_so(project):
    result = project(FILES, **COMMANDS).measure({"package.json": "changed"})
    assert result.output.endswith("{}")
    assert any("changes package.json" in note and "base's dependencies" in note for note in result.notes)
    assert not any("base's dep" in note for note in project(FILES, **COMMANDS).measure({"code": "2"}).notes)


def test_tests_get_generated_files_but_not_deleted_ones(project):
    files = {"code": "one", "old/gone": "x"}
    commands = {"install": "cp cod* generated", "test": "find . -mindepth 1 | sort; cat code generated"}
    result = project(files, **commands).measure({"code": "two", "old/gone": None})
    assert result.output == "./code\n./generated\ntwoone"
    assert any("out of date" in note and "generated" in note for note in result.notes)
    assert project(files | {"code": "new"}, **commands).measure().output.endswith("newnew")


def test_v8_what_an_install_puts_in_home_never_passes_for_another_trees_code(project):
    install = (
        "mkdir -p ~/bin ~/.cargo/registry; cp cod* ~/bin/'a copy'; cp cod* ~/.cargo/registry; "
        "cat cod* cod* > ~/made"
    )
    commands = {"install": install, "test": "cat ~/made ~/.cargo/registry/code; ls ~/bin"}
    result = project({"code": "one"}, **commands).measure({"code": "two"})
    assert result.output == "oneoneone"
    assert any("~/bin/a copy, are not kept" in note for note in result.notes)
    assert any("out of date" in note and note.endswith("such as ~/made.") for note in result.notes)
    assert project({"code": "new"}, **commands).measure().output == "newnewnew"


def test_v8_a_program_compiled_from_the_base_is_never_run_for_a_change(project):
    files = {"main.c": "int main() { return 0; }"}
    result = project(files, install="cc main.c -o app", test="./app").measure({"main.c": "broken"})
    assert result.exit_code == 127
    assert any("./app" in note and "not kept" in note for note in result.notes)


def test_v9_make_takes_the_tree_for_newer_than_what_the_install_made(project):
    files = {"Makefile": b"out: in\n\tcp in out\n", "in": "base"}
    assert project(files, install="make", test="make -s && cat out").measure({"in": "edit"}).output == "edit"


def test_an_install_trusts_the_bundles_certificates_and_gets_no_key(installation, open_sandbox, tmp_path):
    certificate = ssl.DER_cert_to_PEM_cert(b"a company's own authority")
    (tmp_path / "ca.pem").write_text(certificate + certificate.replace("CERTIFICATE", "PRIVATE KEY"))
    files = {
        "show": Executable('#!/bin/sh\ncat "$SSL_CERT_FILE" "$PIP_CERT" "$NODE_EXTRA_CA_CERTS" > ~/seen')
    }
    sandbox = open_sandbox(installation, ca_bundle=tmp_path / "ca.pem")
    seen = Project(sandbox, tmp_path, files, install="./show", test="cat ~/seen").measure().output
    assert seen.count(certificate) == 3 and "PRIVATE KEY" not in seen


def test_a_bundle_that_cannot_be_read_is_refused(installation, open_sandbox, tmp_path):
    sandbox = open_sandbox(installation, ca_bundle=tmp_path / "absent.pem")
    with pytest.raises(UserError, match=r"absent\.pem"):
        Project(sandbox, tmp_path, FILES, **COMMANDS).installs()
