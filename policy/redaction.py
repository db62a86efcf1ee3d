"""Removes secrets from text, from JSON-like values and from streams."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from policy.known_secrets import KnownSecrets
from policy.secret_patterns import MAX_SECRET_CHARS, Finding, find_by_shape, may_continue

REDACTED = "[REDACTED]"

_MAX_DEPTH = 100
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
# White space, or a letter of a script that has none: Thai, Lao, Burmese, Khmer, Chinese, Japanese.
_WORD_END = re.compile(r"[ \t\r\n\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uff00-\uffef]")


class Redactor:
    """Knows token shapes and the given secrets. Threads can share it."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known = KnownSecrets([secrets] if isinstance(secrets, str) else secrets)

    def learn(self, secrets: Iterable[str]) -> None:
        """Adds secrets, and forgets none. One thread at a time may call it."""
        self._known = KnownSecrets([*self._known.values, *secrets])

    def redact(self, text: str) -> str:
        """The text without secrets, NULs or lone surrogates, on the same number of lines."""
        return _storable(_blank(text, self._findings(text)))

    def redact_registered(self, text: str, *, marker: str = REDACTED) -> str:
        """The text without the registered secrets, and otherwise as it was."""
        return _blank(text, self._known.find(text), marker)

    def redact_value(self, value: Any) -> Any:
        """A copy of a JSON-like value with each string and key redacted. Other objects become text."""
        return self._redact_value(value, _MAX_DEPTH)

    def find(self, text: str, *, unless_in: str = "") -> list[str]:
        """The kinds of secret that are surely present, and not in `unless_in` too; never their values."""
        kinds = {text[found.start : found.end]: found.kind for found in self._findings(text) if found.certain}
        if kinds and unless_in:
            for found in self._findings(unless_in):
                kinds.pop(unless_in[found.start : found.end], None)
        return sorted(set(kinds.values()))

    def stream(self) -> "StreamRedactor":
        return StreamRedactor(self._known)

    def _findings(self, text: str) -> list[Finding]:
        return [*self._known.find(text), *find_by_shape(text)]

    def _redact_value(self, value: Any, depth: int) -> Any:
        if value is None or isinstance(value, bool | int | float):
            return value
        if depth == 0:
            return REDACTED
        if isinstance(value, Mapping):
            return {
                self._redact_value(key, 1): self._redact_item(key, item, depth - 1)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            items = [self._redact_value(item, depth - 1) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        return self.redact(value.decode(errors="replace") if isinstance(value, bytes) else str(value))

    def _redact_item(self, key: object, item: Any, depth: int) -> Any:
        if isinstance(key, str) and key.lower() in ("authorization", "proxy-authorization", "x-api-key"):
            return REDACTED if item else item
        return self._redact_value(item, depth)


class StreamRedactor:
    """Passes text on word by word, holding back only what could still turn out to be part of a secret."""

    def __init__(self, known: KnownSecrets) -> None:
        self._known = known
        self._reach = max(MAX_SECRET_CHARS + 128, known.reach)
        self._held = ""
        self._carried: list[Finding] = []

    def feed(self, chunk: str) -> str:
        self._held += chunk
        released = ""
        if last := _WORD_END.search(chunk[::-1]):
            words = self._held[: len(self._held) - last.start()]
            if not may_continue(words) and not self._known.may_continue(words):
                released = self._release(len(words), seen=words)
        if len(self._held) > 3 * self._reach:
            released += self._release(len(self._held) - self._reach, seen=self._held)
        return released

    def finish(self) -> str:
        return self._release(len(self._held), seen=self._held)

    def _release(self, count: int, *, seen: str) -> str:
        findings = {*self._carried, *self._known.find(seen), *find_by_shape(seen)}
        text, self._held = self._held[:count], self._held[count:]
        # A secret that the cut goes through could not be recognised by its second part alone.
        self._carried = [
            finding._replace(start=max(finding.start - count, 0), end=finding.end - count)
            for finding in findings
            if finding.end > count
        ]
        return _storable(_blank(text, (finding for finding in findings if finding.start < count)))


def _blank(text: str, findings: Iterable[Finding], marker: str = REDACTED) -> str:
    parts: list[str] = []
    done = 0
    for start, end, *_ in sorted(findings):
        if start >= done:
            parts += (text[done:start], marker)
        if end > done:
            parts.append("\n" * text.count("\n", max(start, done), end))
            done = end
    return "".join(parts) + text[done:]


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
