"""Real crates with dependencies, as crates.io has them."""

import re
from collections import Counter

from benchmarks.real_projects_model import Bug, RealProject

_OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read_by_hand(output: str) -> dict[str, str]:
    """Shares no code with the sandbox's reader, which is what it checks."""
    outcomes, doc_tests, source = {}, [], ""
    for line in output.splitlines():
        if running := re.match(r" +Running (?:unittests )?(\S+)", line):
            source = running[1]
        elif doc := re.match(r"test (\S+) - (.*)\(line (\d+)\).* \.\.\. (ok|FAILED|ignored)", line):
            doc_tests.append((int(doc[3]), f"{doc[1]}::{doc[2]}(doc)", _OUTCOMES[doc[4]]))
        elif test := re.match(r"test (\S+).* \.\.\. (ok|FAILED|ignored)", line):
            outcomes[f"{source}::{test[1]}"] = _OUTCOMES[test[2]]
    seen: Counter[str] = Counter()
    for _, name, outcome in sorted(doc_tests):
        seen[name] += 1
        outcomes[name if seen[name] == 1 else f"{name} #{seen[name]}"] = outcome
    return outcomes


def crate(name: str, version: str, sha256: str, kind: str, bug: Bug) -> RealProject:
    return RealProject(
        name,
        version,
        sha256,
        kind,
        install="cargo test --no-run",
        bugs=(bug,),
        test="cargo test --offline --no-fail-fast 2>&1",
        read=read_by_hand,
        rename=str,
        url=f"https://static.crates.io/crates/{name}/{name}-{version}.crate",
        leave_out=("Cargo.toml.orig", ".cargo_vcs_info.json"),
    )


PROJECTS = (
    crate(
        "serde_urlencoded",
        "0.7.1",
        "d3491c14715ca2294c4d6a88f15e84739788c1d030eed8c110436aafdaa2f3fd",
        "Rust; procedural macros",
        Bug("src/ser/part.rs", 'if v { "true" }', 'if !v { "true" }'),
    ),
    crate(
        "walkdir",
        "2.5.0",
        "29790946404f91d9c5d06f9874efddea1dc06c5efe94541a7d6863108e3a5e4b",
        "Rust; unit and doc tests",
        Bug("src/lib.rs", "self.depth < self.opts.min_depth ||", "self.depth <= self.opts.min_depth ||"),
    ),
    crate(
        "tempfile",
        "3.10.1",
        "85b77fafb263dd9d05cbeac119526425676db3784113aa9295c88498cbf8bff1",
        "Rust; dependencies with build scripts",
        Bug("src/spooled.rs", "if size > self.max_size", "if size < self.max_size"),
    ),
)
