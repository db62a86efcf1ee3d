"""What a Node project's files say: its package manager, its Node and its scripts."""

import json
import posixpath
import re
from typing import TYPE_CHECKING, Any

from sandbox.settings import ImageNeed
from sandbox.toolchains.kit import text_of

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
LOCKS = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "berry": ("yarn.lock",),
    "npm": ("npm-shrinkwrap.json", "package-lock.json"),
}
_LTS = {"gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24"}
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_NUMBER = r"\d{1,4}(?:\.\d{1,4}){0,2}"
_COMPARISON = re.compile(rf"(>=|<=|>|<|\^|~|=)? ?v?({_NUMBER})(?:\.[xX*])*(?:-[\w.]+)?")
_SCRIPT_CALL = re.compile(
    r"(?P<before>(?:^|&&|\|\||;) *)(?:npm|pnpm|yarn)(?P<run> +run(?:-script)?)?(?: +(?:-s|--silent))?"
    r" +(?P<name>\w[\w:.-]*)(?: +--(?P<arguments>(?: +[\w=:.,/-]+)*))?(?= *(?:$|&&|\|\||;))"
)
_LONGEST_SCRIPT = 16_384
# One command of a script, after any word of the shell's own.
_COMMAND = re.compile(
    r"(?P<before>(?:\s|(?:if|then|else|do|[{!])(?=\s))*+)"
    r"""(?P<call>(?:'[^']*'|"(?:[^"\\]|\\.)*+"|\$\([^()]*\)|[<>]&|[^;&|()\n])*+)"""
)
_SETS_UP_HOOKS = re.compile(r"husky|hook|\bgit\b")


def read_package(snapshot: "Snapshot", path: str = "package.json") -> dict[str, Any]:
    """Empty for a file that is absent or broken."""
    try:
        package = json.loads(text_of(snapshot, path))
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


class NodeManifests:
    def __init__(self, base: "Snapshot") -> None:
        self._base = base
        self._package = read_package(base)
        self.scripts = {
            name: text.encode(errors="replace").decode().strip()
            for name, text in self._table("scripts").items()
            if isinstance(text, str) and "\0" not in text and len(text) <= _LONGEST_SCRIPT
        }

    @property
    def has_tests(self) -> bool:
        script = self.scripts.get("test", "")
        return bool(script) and "no test specified" not in script

    @property
    def has_dependencies(self) -> bool:
        listed = any(map(self._package.get, (*DEPENDENCY_FIELDS, "workspaces")))
        return listed or "pnpm-workspace.yaml" in self._base.files

    def manager(self) -> tuple[str, str]:
        """Its name, and the package that provides it. Node comes with npm."""
        text = str(self._package.get("packageManager"))
        if named := re.match(r"(npm|pnpm|yarn)@(\d{1,4}\.\d{1,4}\.\d{1,4})", text):
            name, version = named.groups()
        elif "pnpm-lock.yaml" in self._base.files or "pnpm-workspace.yaml" in self._base.files:
            lock = re.match(rb"lockfileVersion: '?(\d+)", self._base.read("pnpm-lock.yaml") or b"")
            name, version = "pnpm", _PNPM_FOR_LOCK.get(lock[1].decode() if lock else "", "9")
        elif "yarn.lock" in self._base.files:
            modern = b"\n__metadata:" in b"\n" + (self._base.read("yarn.lock") or b"")[:1000]
            name, version = "yarn", "4" if modern else "1"
        else:
            name, version = "npm", ""
        if name == "yarn" and version.partition(".")[0] != "1":
            return "berry", f"@yarnpkg/cli-dist@{version}"
        return name, "" if name == "npm" else f"{name}@{version}"

    def yarn_release(self) -> str:
        found = re.search(r"^yarnPath: *[\"']?([\w./-]+)", text_of(self._base, ".yarnrc.yml"), re.MULTILINE)
        return found[1] if found and posixpath.normpath(found[1]) in self._base.files else ""

    def image_need(self) -> ImageNeed:
        for name in (".nvmrc", ".node-version"):
            text = text_of(self._base, name).strip().lower()
            if pin := re.match(rf"v?({_NUMBER})", _LTS.get(text.removeprefix("lts/"), text)):
                return ImageNeed(language="node", versions=f"=={pin[1]}", asked_in=name)
        versions = as_specifiers(str(self._table("engines").get("node", ""))[:200])
        return ImageNeed(language="node", versions=versions, asked_in="package.json" if versions else "")

    def build_scripts(self) -> list[str]:
        """Those that make, from the project's own code, what its tests load."""
        texts = {
            name: text
            for name in ("install", "postinstall", "prepare")
            if (text := _without_hooks(self.expanded(self.scripts.get(name, ""))))
        }
        main = posixpath.normpath(str(self._package.get("main", ".")))
        tracked = main == "." or any(path.startswith(main) for path in self._base.files)
        if not tracked and "build" in self.scripts and "prepare" not in texts:
            texts["build"] = self.expanded(self.scripts["build"])
        if "binding.gyp" in self._base.files and "install" not in texts:
            return ["npm rebuild --offline", *texts.values()]
        return list(texts.values())

    def expanded(self, script: str, depth: int = 5) -> str:
        """Calls of other scripts give way to their text, since npm would read the change's."""

        def inline(call: re.Match[str]) -> str:
            name = call["name"]
            if name not in self.scripts or (name in ("install", "publish", "pack") and not call["run"]):
                return call[0]
            own = f"{self.scripts[name]}{call['arguments'] or ''}"
            parts = (self.scripts.get(f"pre{name}"), own, self.scripts.get(f"post{name}"))
            texts = (grouped(self.expanded(part, depth - 1)) for part in parts if part)
            text = " && ".join(texts)
            return call["before"] + (f"({text})" if "||" in call["before"] else text)

        if not depth or len(_SCRIPT_CALL.findall(script)) > 8:
            return script
        longer = _SCRIPT_CALL.sub(inline, script)
        return longer if len(longer) <= _LONGEST_SCRIPT else script

    def _table(self, name: str) -> dict[str, Any]:
        table = self._package.get(name)
        return table if isinstance(table, dict) else {}


def _without_hooks(script: str) -> str:
    """Git hooks need a repository, and the sandbox has none. Empty if the script does nothing else."""
    rest = _COMMAND.sub(
        lambda found: f"{found['before']}true " if _SETS_UP_HOOKS.search(found["call"]) else found[0], script
    )
    idle = re.compile(r"(?:true|fi|\}|(?:cd|test|exit|echo|\[) .*|is-ci)?\s*")
    return "" if all(idle.fullmatch(found["call"]) for found in _COMMAND.finditer(rest)) else rest


def grouped(script: str) -> str:
    """In a shell of its own, where it could otherwise affect its neighbours in a chain."""
    alone = re.search(r"[;|#\n]|(?<!&)&(?!&)|\b(cd|export|exit|exec)\b", script)
    return f"(\n{script}\n)" if alone else script


def as_specifiers(engines: str) -> str:
    """One of npm's ranges as `ImageNeed.versions`. Empty if any version will do, or if it is unreadable."""
    choices = []
    for choice in engines.split("||"):
        text = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", " ".join(choice.split()))
        if not text or _COMPARISON.sub("", text).strip():
            return ""
        choices.append(",".join(_clause(*found) for found in _COMPARISON.findall(text)))
    return " || ".join(choices)


def _clause(operator: str, number: str) -> str:
    *head, last = number.split(".")
    following = ".".join((*head, str(int(last) + 1)))
    if operator in ("^", "~"):
        return f">={number},=={number.partition('.')[0]}.*"
    # To npm, `<=20` takes in all of 20.
    return {">": f">={following}", "<=": f"<{following}", "": f"=={number}", "=": f"=={number}"}.get(
        operator, f"{operator}{number}"
    )
