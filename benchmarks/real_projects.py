"""Compares real projects' results in the sandbox with those in a plain container, and plants bugs in them.

Run `python -m benchmarks.real_projects [NAME ...]`. It needs Docker and the package registries, and exits
with 1 if a result differs or a bug goes unnoticed. See docs/real-projects.md.
"""

import argparse
import hashlib
import importlib
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import Request, urlopen

from benchmarks.real_projects_model import Bug, RealProject
from policy import Policy, Redactor
from sandbox import InstallError, Outcome, Sandbox, SandboxSettings, Watch, detect_recipe, trust
from sandbox.workspace import FileEdit, GitStore, Remote
from tests.support.docker import remove_installation
from tests.support.repositories import Executable, git, make_repository

HEADER = (
    "| project | what it has | passed | skipped | failed | differ | planted bug: tests that caught it "
    "| install, s: sandbox / by hand |\n|---|---|--:|--:|--:|--:|---|--:|"
)


def all_projects() -> list[RealProject]:
    """Each `real_projects_*.py` may list some as PROJECTS."""
    files = sorted(Path(__file__).parent.glob("real_projects_*.py"), reverse=True)
    modules = (importlib.import_module(f"benchmarks.{file.stem}") for file in files)
    return [project for module in modules for project in getattr(module, "PROJECTS", ())]


def download(url: str, accept: str = "*/*") -> bytes:
    with urlopen(Request(url, headers={"Accept": accept, "User-Agent": "forgeai"}), timeout=120) as answer:
        return bytes(answer.read())


def fetch(project: RealProject) -> dict[str, bytes | Executable]:
    if not (url := project.url):
        page = f"https://pypi.org/simple/{project.name}/"
        listed = json.loads(download(page, "application/vnd.pypi.simple.v1+json"))["files"]
        url = urljoin(page, next(one["url"] for one in listed if one["hashes"]["sha256"] == project.sha256))
    archive = download(url)
    if hashlib.sha256(archive).hexdigest() != project.sha256:
        raise SystemExit(f"{url} does not have the pinned hash.")
    files: dict[str, bytes | Executable] = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            if member.isfile() and not matches(path, project.leave_out) and (file := tar.extractfile(member)):
                files[path] = Executable(file.read()) if member.mode & 0o100 else file.read()
    return files


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(path, pattern) for pattern in patterns)


def docker(*arguments: str, check: bool = True) -> str:
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True, errors="replace")
    if check and done.returncode:
        raise SystemExit(f"docker {arguments[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
    return done.stdout


def by_hand(project: RealProject, checkout: Path, image: str) -> tuple[dict[str, str], float]:
    """With nothing of ForgeAI's but the image: as root, in a git checkout, with Docker's defaults."""
    bundle = checkout.with_name("ca.crt")
    bundle.write_bytes(trust.certificates(None))
    trusting = [f"--env={name}=/ca.crt" for name in trust.BUNDLE_VARIABLES if bundle.stat().st_size]
    container = docker("run", "--detach", "--rm", *trusting, image, "sleep", "1800").strip()
    try:
        docker("cp", str(bundle), f"{container}:/ca.crt")
        docker("cp", str(checkout), f"{container}:/project")
        shell = ("exec", "--workdir=/project", container, "sh", "-c")
        started = time.monotonic()
        docker(*shell, f"export PATH=/venv/bin:$PATH; chown -R root . && {project.install}")
        seconds = time.monotonic() - started
        docker("network", "disconnect", "bridge", container)
        return project.read(
            docker(*shell, f"export PATH=/venv/bin:$PATH; {project.test}", check=False)
        ), seconds
    finally:
        docker("rm", "--force", container)


def planted(store: GitStore, tree: str, bug: Bug) -> str:
    entry = store.entries(tree)[bug.path]
    code = store.read_blob(entry.blob)
    if bug.old.encode() not in code:
        raise SystemExit(f"{bug.path} does not hold {bug.old!r}.")
    return store.apply(
        tree, [FileEdit(bug.path, entry.mode, code.replace(bug.old.encode(), bug.new.encode(), 1))]
    )


def in_full(test: str, names: Iterable[str]) -> str:
    """The sandbox cuts the middle out of a very long id."""
    if not (cut := re.fullmatch(r"(.*) \.\.\. (.*) #[0-9a-f]{12}", test)):
        return test
    matching = [name for name in names if name.startswith(cut[1]) and name.endswith(cut[2])]
    return matching[0] if len(matching) == 1 else test


def compare(project: RealProject, sandbox: Sandbox, folder: Path) -> bool:
    """Prints the project's row, and each difference."""
    files = fetch(project)
    checkout = make_repository(folder / "checkout", files)
    if project.tag:
        git(checkout, "tag", project.tag)
    store = GitStore(folder / "store.git")
    commit = store.fetch(Remote(str(checkout)), "main")
    tree = store.tree_of(commit)
    policy = Policy(fixtures=frozenset(path for path in files if matches(path, project.fixtures)))
    base = store.snapshot(tree, policy)
    recipe = detect_recipe(base, project.settings, version_tag=store.nearest_tag(commit))
    if recipe is None:
        raise SystemExit(f"No tests were detected in {project.name}.")
    with sandbox.project(recipe, base, repository=project.name, run=project.name) as box:
        started = time.monotonic()
        box.prepare(Watch())
        installed_in = time.monotonic() - started
        result = box.measure(base, Watch())
        passing = {test for test, case in result.cases.items() if case.outcome is Outcome.PASSED}
        caught = {}
        for bug in project.bugs:
            cases = box.measure(store.snapshot(planted(store, tree, bug), policy), Watch()).cases
            caught[bug.path] = sum(cases[test].outcome is Outcome.FAILED for test in passing & cases.keys())
    ours = {project.rename(test): case.outcome.value for test, case in result.cases.items()}
    theirs, by_hand_in = by_hand(project, checkout, result.image)
    ours = {in_full(test, theirs): outcome for test, outcome in ours.items()}
    differing = sorted({test for test, _ in ours.items() ^ theirs.items()})
    for test in differing[:20]:
        print(f"  {test}: {ours.get(test)} in the sandbox, {theirs.get(test)} by hand", file=sys.stderr)
    remarks = [*result.notes, *(f"withheld: {path}" for path in result.withheld)]
    for remark in [
        *remarks,
        *([result.report_problem, result.output[-3000:]] if result.report_problem else []),
    ]:
        print(f"  {remark}", file=sys.stderr)
    counts = Counter(ours.values())
    bugs = ", ".join(f"`{Path(path).name}`: {count}" for path, count in caught.items())
    print(
        f"| {project.name} {project.version} | {project.kind} | {counts['passed']} | {counts['skipped']} "
        f"| {counts['failed'] + counts['not_collected']} | {len(differing)} | {bugs} "
        f"| {installed_in:.0f} / {by_hand_in:.0f} |",
        flush=True,
    )
    return bool(passing) and not differing and not result.report_problem and all(caught.values())


def main() -> int:
    projects = {project.name: project for project in all_projects()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(projects)}; all by default")
    names = parser.parse_args().names or list(projects)
    if unknown := set(names) - projects.keys():
        parser.error(f"unknown project {min(unknown)}")
    installation, agreed = f"benchmark-{uuid.uuid4().hex}", []
    print(HEADER)
    with tempfile.TemporaryDirectory(prefix="forgeai-real-") as folder:
        try:
            with closing(Sandbox(SandboxSettings(installation, Path(folder, "data")), Redactor())) as sandbox:
                for name in names:
                    try:
                        agreed.append(compare(projects[name], sandbox, Path(folder, name)))
                    except InstallError as error:
                        print(f"{name}: {error}\n{error.output[-3000:]}", file=sys.stderr)
                        agreed.append(False)
        finally:
            remove_installation(installation)
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main())
