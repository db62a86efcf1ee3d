"""Turns code and questions into words, and words into the hashes that the index holds."""

import re
import zlib
from functools import lru_cache

TERM_BYTES = 4

# Splits snake_case, camelCase and HTTPServer. Scripts without spaces give a word for each sign.
_WORD = re.compile(
    r"[A-Z]{2,30}(?![a-z])|[A-Z]?[a-z]{1,30}|[0-9]{2,10}|[\u3040-\u9fff]|[^\W\x00-\x7f\u3040-\u9fff]{1,30}"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ings?|ie[sd]|ers?|ors?|ed|es|ly|(?<!s)s|y)$")
_DOUBLED = re.compile(r"(?<=\w{2})(\w)\1$")
FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be been by can could do does for from how i if in into is it its me my of on or "
        "s self should so that the their then there these this to was we what when where which who why will "
        "with would you",
    )
)


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def terms_of(words: list[str]) -> list[bytes]:
    return [term_of(word) for word in words if word not in FILLERS]


@lru_cache(maxsize=32_768)
def term_of(word: str) -> bytes:
    return zlib.crc32(stem_of(word).encode()).to_bytes(TERM_BYTES)


def stem_of(word: str) -> str:
    """Crude, but the same for `retry`, `retries` and `retried`, and for `cache` and `caching`."""
    stem = _ENDING.sub("", word)
    return _DOUBLED.sub(r"\1", stem.removesuffix("e") if len(stem) > 3 else stem)
