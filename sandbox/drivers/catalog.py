"""Which images could serve a language, and which versions satisfy a project."""

import re
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, Specifier, SpecifierSet

from sandbox.drivers.debian import Layer

# In place of a specifier, for a Rust project that needs an unstable compiler.
NIGHTLY = "nightly"
_NUMBER = re.compile(r"\d{1,4}(?:\.\d{1,4}){0,2}")


@dataclass(frozen=True)
class Language:
    title: str
    # The official image, with a place for the series.
    official: str
    # The series to try, best first, before any other that the project names.
    series: tuple[str, ...]
    # Prints the version, and fails where the language is absent.
    probe: str = ""
    # For machines that reach no registry.
    layers: tuple[Layer, ...] = ()

    @property
    def series_parts(self) -> int:
        return self.series[0].count(".") + 1


_SERVICES = Layer("services", "", ("postgresql-15", "redis-server"), "/usr/lib/postgresql/15/bin")
LANGUAGES = {
    "python": Language(
        "Python", "python:{}-bookworm", ("3.13", "3.12", "3.11", "3.14", "3.10", "3.9", "3.8"), "python3 -V"
    ),
    "node": Language(
        "Node",
        "node:{}",
        ("22", "24", "20", "18", "16"),
        "command -v npm >/dev/null && node -v",
        (Layer("node", "18", ("nodejs", "npm")),),
    ),
    "go": Language(
        "Go",
        "golang:{}",
        ("1.25",),
        "GOTOOLCHAIN=local go version",
        (
            Layer("go", "1.19", ("golang-1.19-go",), "/usr/lib/go-1.19/bin"),
            Layer("go", "1.23", ("golang-1.23-go",), "/usr/lib/go-1.23/bin", backports=True),
        ),
    ),
    "rust": Language(
        "Rust",
        "rust:{}",
        ("1.91",),
        "command -v cargo >/dev/null && rustc -V",
        # Debian moves these to a newer Rust from time to time, so their series is not known beforehand.
        (Layer("rust", "", ("rustc-web", "cargo-web")),),
    ),
    "postgresql": Language("PostgreSQL", "postgres:{}", ("17",), layers=(_SERVICES,)),
    "redis": Language("Redis", "redis:{}", ("7",), layers=(_SERVICES,)),
}


@dataclass(frozen=True)
class Wanted:
    """`versions` holds PEP 440 specifiers, with `||` between alternatives. Unreadable ones ask nothing."""

    language: Language
    versions: str = ""

    def accepts(self, version: str) -> bool:
        """`version` is what the language's probe printed."""
        if (number := _NUMBER.search(version)) is None:
            return False
        if self.versions == NIGHTLY:
            return NIGHTLY in version
        return any(choice.contains(number[0]) for choice in self._choices())

    def may_accept(self, series: str) -> bool:
        named = (number for number in _NUMBER.findall(self.versions) if number.startswith(f"{series}."))
        return not series or any(map(self.accepts, (series, f"{series}.999", *named)))

    def official_image(self) -> str:
        """Empty when no version can satisfy the project."""
        if self.versions == NIGHTLY:
            return "rustlang/rust:nightly"
        named = [self._series_of(number) for number in _NUMBER.findall(self.versions)]
        nearby = [_shifted(series, step) for step in (0, 1, -1) for series in named]
        fitting = filter(self.may_accept, (*self.language.series, *nearby))
        return next(map(self.language.official.format, fitting), "")

    def _series_of(self, number: str) -> str:
        return ".".join([*number.split("."), "0"][: self.language.series_parts])

    def _choices(self) -> list[SpecifierSet]:
        try:
            given = [SpecifierSet(text) for text in self.versions.split("||")]
            return [SpecifierSet(",".join(map(self._loosened, choice))) for choice in given]
        except InvalidSpecifier:
            return [SpecifierSet()]

    def _loosened(self, clause: Specifier) -> str:
        """A pin records what its author happened to have: any release of that series will do."""
        if clause.operator in ("==", "===") and (number := _NUMBER.match(clause.version)):
            return f"=={'.'.join(number[0].split('.')[: self.language.series_parts])}.*"
        return str(clause)


def _shifted(series: str, step: int) -> str:
    head, dot, last = series.rpartition(".")
    return f"{head}{dot}{max(int(last) + step, 0)}"
