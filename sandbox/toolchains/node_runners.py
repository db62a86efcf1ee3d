"""Calls of node:test, Jest and Vitest, rewritten so that they leave a report."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.toolchains.calls import Call, escape_pattern, plain_call, split_options

_RESULTS = '"$FORGEAI_KIT/results.json"'
_LAUNCHERS = (("npx",), ("pnpm", "exec"), ("pnpm",), ("yarn", "run"), ("yarn",))
_WRAPPERS = ("cross-env", "c8", "nyc")
_NODE_VALUED = (
    *("--import", "--require", "-r", "--loader", "--experimental-loader", "--conditions", "-C"),
    *("--env-file", "--test-name-pattern", "--test-concurrency", "--test-timeout"),
)
_TEST_FILE = re.compile(r"\.[cm]?[jt]sx?$|/")


@dataclass(frozen=True)
class Runner:
    name: str
    # The commands that come before it in a chain of `&&`, with the last `&&`.
    before: str
    call: Call
    # How many of the call's words name the program.
    start: int

    def command(self, selectors: Sequence[str]) -> str:
        """One call, so several selectors choose the tests that have any of the names in any of the files."""
        program, arguments = self.call.words[: self.start], self.call.words[self.start :]
        paths, pattern = _selection(selectors, self.name)
        if self.name == "node":
            words = _node_words(arguments, paths, pattern)
        else:
            _, kept = split_options(
                arguments,
                flags=("--watch", "--watchAll", "--json", "--bail", "--ci"),
                valued=("--outputFile", "--outputFile.json", "--reporter"),
            )
            named = [shlex.quote(f"--testNamePattern={pattern}")] if pattern else []
            if self.name == "jest":
                # Jest reads a path as a pattern, and some of its options take every word that follows.
                chosen = [
                    shlex.quote(escape_pattern(path.removeprefix("./")).replace("-", "[-]")) for path in paths
                ]
                words = [*kept, *named, "--ci", "--json", f"--outputFile={_RESULTS}", *chosen]
            else:
                kept = kept[1:] if kept[:1] in (["run"], ["watch"], ["dev"]) else kept
                reporters = ["--reporter=default", "--reporter=json", f"--outputFile.json={_RESULTS}"]
                words = ["run", *map(shlex.quote, paths), *kept, *named, *reporters]
        return f"{self.before}run env {self.call.text(*program, *words)}"


def find_runner(script: str) -> Runner | None:
    """Only where the runner is the last of a chain of `&&`, so that its exit code is the script's."""
    head, joint, last = script.rpartition("&&")
    call = plain_call(last.strip())
    if not call or "||" in head:
        return None
    words = call.words
    for launcher in _LAUNCHERS:
        # These would only look in node_modules/.bin, which is on the path already.
        if words[: len(launcher)] == launcher and words[len(launcher) :][:1] in (("jest",), ("vitest",)):
            words = words[len(launcher) :]
    call = Call(call.variables, words)
    before = f"{head}{joint} " if joint else ""
    wrapped = words[0] in _WRAPPERS
    for place, word in enumerate(words):
        name = re.sub(r"\.[cm]?js$", "", word.rpartition("/")[2])
        if name in ("node", "tsx") and "--test" in words[place:]:
            return Runner("node", before, call, place + 1)
        if name in ("jest", "vitest"):
            return Runner(name, before, call, place + 1)
        if word in ("react-scripts", "craco") and words[place + 1 : place + 2] == ("test",):
            return Runner("jest", before, call, place + 2)
        if not (word in (*_WRAPPERS, "node") or word.startswith("-") or (wrapped and "=" in word)):
            break
    return None


def _node_words(arguments: Sequence[str], paths: Sequence[str], pattern: str) -> list[str]:
    _, kept = split_options(
        arguments, flags=("--watch",), valued=("--test-reporter", "--test-reporter-destination")
    )
    if paths:
        valued, others = split_options(kept, valued=_NODE_VALUED)
        kept = [*valued, *(word for word in others if word.startswith("-"))]
        kept += (f'"$(tests_at {shlex.quote(path)})"' for path in paths)
    return [
        *("--test-reporter=spec", "--test-reporter-destination=stdout"),
        *('--test-reporter="$FORGEAI_KIT/node_reporter.mjs"', f"--test-reporter-destination={_RESULTS}"),
        *([shlex.quote(f"--test-name-pattern={pattern}")] if pattern else []),
        *kept,
    ]


def _selection(selectors: Sequence[str], runner: str) -> tuple[list[str], str]:
    """The files, and a pattern for the names. A selector with no name lifts the pattern."""
    paths: list[str] = []
    patterns: list[str] = []
    for selector in selectors:
        path, joint, name = selector.partition("::")
        if not joint and not _TEST_FILE.search(path) and not re.fullmatch("tests?|src|lib|__tests__", path):
            path, name = "", selector
        paths.append(f"./{path}" if path.startswith("-") else path)
        titles = re.sub(r" #\d+$", "", name).split(" > ")
        if runner == "node":
            # Node matches each level by itself, and a subtest runs only if its parent does.
            patterns += (title and f"^{escape_pattern(title)}$" for title in titles)
        else:
            patterns.append(name and f"(^| ){escape_pattern(' '.join(titles))}( |$)")
    return list(dict.fromkeys(paths)) if all(paths) else [], "|".join(patterns) if all(patterns) else ""
