"""Finds the secrets whose values we know, in the encodings that programs print them in."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from policy.secret_patterns import Finding

MIN_SECRET_CHARS = 8  # shorter values, such as a local server's key "any", are ordinary words
# Any word may end in a secret's first letter. Holding back each such line would hide what a hung test said.
_WRAPPED_LINE = re.compile(r"[\w+/-]{16}[\r\n]+\Z")


class KnownSecrets:
    def __init__(self, secrets: Iterable[str]) -> None:
        values = {secret.strip() for secret in secrets if len(secret.strip()) >= MIN_SECRET_CHARS}
        self.values = values
        self._plain = {form for value in values for form in _plain_forms(value)}
        self._base64 = {form for value in values for form in _base64_forms(value)}
        # Line breaks can stretch base64 beyond its own length.
        self.reach = 3 * max(map(len, self._plain | self._base64), default=0)

    def find(self, text: str) -> Iterator[Finding]:
        for form in self._plain:
            start = text.find(form)
            while start >= 0:
                yield Finding(start, start + len(form), "registered-secret", True)
                start = text.find(form, start + 1)
        unquoted = unquote(text).replace("+", " ") if self.values and re.search("[%+]", text) else ""
        for value in self.values:
            if value.replace("+", " ") in unquoted:
                for match in re.finditer("".join(map(_quoted_or_not, value)), text):
                    yield Finding(*match.span(), "registered-secret", True)
        unwrapped = _unwrap(text) if self._base64 else ""
        for form in self._base64:
            if form in unwrapped:
                for match in re.finditer(r"(?:\r?\n)?".join(map(re.escape, form)), text):
                    yield Finding(*match.span(), "registered-secret", True)

    def may_continue(self, text: str) -> bool:
        """Whether text that ends with a word ends with the first part of a secret."""
        tail = text[max(0, len(text) - self.reach) :]
        if _ends_inside(tail, self._plain):
            return True
        return bool(_WRAPPED_LINE.search(text[-20:])) and _ends_inside(_unwrap(tail), self._base64)


def _unwrap(text: str) -> str:
    return text.replace("\r", "").replace("\n", "")


def _ends_inside(tail: str, forms: set[str]) -> bool:
    for form in forms:
        start = tail.find(form[0], max(0, len(tail) - len(form) + 1))
        while start >= 0:
            if form.startswith(tail[start:]):
                return True
            start = tail.find(form[0], start + 1)
    return False


def _plain_forms(value: str) -> set[str]:
    return {value, json.dumps(value)[1:-1], repr(value)[1:-1]}


def _quoted_or_not(char: str) -> str:
    """Programs differ in which characters of a URL they encode, and in the case of the digits."""
    quoted = "".join(f"%{byte:02x}" for byte in char.encode(errors="replace"))
    return f"(?:(?i:{quoted})|{'[ +]' if char == ' ' else re.escape(char)})"


def _base64_forms(value: str) -> Iterator[str]:
    """At each of the three alignments, the characters that depend on the secret alone."""
    data = value.encode(errors="replace")
    for shift, skipped in enumerate((0, 2, 3)):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            encoded = encode(bytes(shift) + data).decode()
            yield encoded[skipped : (shift + len(data)) * 4 // 3]
            yield encoded[skipped:]
