"""Finds secrets by their shape.

This runs on source code that agents read and edit, so each shape is specific. Every search starts from a
fixed marker and looks a bounded way ahead, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_SECRET_CHARS = 16_384


class Finding(NamedTuple):
    start: int
    end: int
    kind: str
    certain: bool  # sure enough to block publishing


class _Token(NamedTuple):
    kind: str
    expression: re.Pattern[str]
    needs_word_start: bool  # the prefix also occurs inside ordinary words or encoded data
    certain: bool


def _token(kind: str, pattern: str, *, needs_word_start: bool = False, certain: bool = True) -> _Token:
    return _Token(kind, re.compile(pattern, re.ASCII), needs_word_start, certain)


_TOKENS = (
    _token("github-token", r"gh[pousr]_[A-Za-z0-9]{30,255}"),
    # An app's installation token, as ghs_APPID_JWT.
    _token("github-token", r"ghs_[A-Za-z0-9.]{1,40}_eyJ[\w-]{8,2048}(?:\.[\w-]{1,4096}){0,2}"),
    _token("github-token", r"github_pat_[A-Za-z0-9]{20}\w{10,255}"),
    _token("forgeai-token", r"fgai_[0-9a-f]{64}"),
    _token("gitlab-token", r"glpat-[\w-]{20,255}"),
    _token("anthropic-key", r"sk-ant-[\w-]{20,255}", needs_word_start=True),
    _token("openai-key", r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{20,255}", needs_word_start=True),
    _token("openai-key", r"sk-[A-Za-z0-9]{32,255}", needs_word_start=True),
    _token("google-key", r"AIza[\w-]{35}(?![\w-])", needs_word_start=True),
    _token("nvidia-key", r"nvapi-[\w-]{40,255}"),
    _token("aws-key", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])", needs_word_start=True),
    _token("slack-token", r"xox[abeprs]-[0-9][A-Za-z0-9-]{16,255}"),
    _token("stripe-key", r"[sr]k_live_[A-Za-z0-9]{20,255}", needs_word_start=True),
    _token("npm-token", r"npm_[A-Za-z0-9]{36}(?!\w)", needs_word_start=True),
    _token("pypi-token", r"pypi-Ag[\w-]{50,2048}"),
    _token("huggingface-token", r"hf_[A-Za-z0-9]{34}(?!\w)", needs_word_start=True),
    # "x-access-token:" in base64, as git sends it to GitHub.
    _token("basic-credentials", r"eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/]{8,8192}={0,2}", certain=False),
    _token("jwt", r"eyJ(?<![\w-]eyJ)[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{16,2048}", certain=False),
)
_INSIDE_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-Fa-f]{2})(?<!\[[0-9]m)(?<![0-9]{2}m)")
_DOCUMENTED_EXAMPLE = re.compile(r"EXAMPLE|[xX]{16}|0{16}")

_USERINFO = re.compile(r"://([^\s/:@?#\"'<>]{0,256})(?::([^\s/?#\"'<>]{1,1024}))?@")
_OPEN_USERINFO = re.compile(r"://[^\s/?#\"'<>]*\Z")
_TEMPLATE = re.compile(r"^[$*]|[{}\[\]()]|^%s$|^[A-Z_]+$|^(?:x+|\.+)$")
_DUMMY_PASSWORDS = frozenset(
    ("p", "pw", "pwd", "pass", "passwd", "password", "secret", "token", "test", "bar", "x-oauth-basic")
)
_OPAQUE = re.compile(r"(?=.*[0-9])[\w-]{20,}", re.ASCII)

_HEADER_NAME = r"(?:authorization|api-key|private-token)"
_HEADER = re.compile(
    _HEADER_NAME + r"""[\\"'\]]{0,3}[ \t]{0,4}[:=,][ \t]{0,4}(?:b?\\?["'])?"""
    r"(?:(bearer|basic|token)[ \t]{1,4})?([\w.~+/-]{8,4096}={0,2})",
    re.IGNORECASE | re.ASCII,
)
_OPEN_HEADER = re.compile(_HEADER_NAME + r"[^\n]{0,32}\Z", re.IGNORECASE | re.ASCII)

_KEY_BEGIN = re.compile(r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_KEY_BORDER = re.compile(r"-----BEGIN |(-----END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----)")
_OPEN_KEY_MARKER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,48}\Z")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40,}={0,2}")
_KEY_LINE_BREAKS = re.compile(r"\\[nr]|\s")
_BARE_KEY_BODY = re.compile(r"[A-Za-z0-9+/=]{8,}")
_CUT_KEY_LINE = re.compile(r"(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,39}(?![^\r\n])")
_MAX_KEY_GAP = 256  # room for quotes, line numbers or an encrypted key's own headers


def find_by_shape(text: str) -> Iterator[Finding]:
    yield from _tokens(text)
    yield from _url_credentials(text)
    yield from _header_values(text)
    yield from _private_keys(text)


def may_continue(text: str) -> bool:
    """Whether text that ends with a word may end inside a secret, or in what announces one."""
    if _OPEN_USERINFO.search(text[-1284:]):
        return True
    if _OPEN_HEADER.search(text[-64:]) or _OPEN_KEY_MARKER.search(text[-64:]):
        return True
    begins = list(_KEY_BEGIN.finditer(text, max(0, len(text) - MAX_SECRET_CHARS - 64)))
    return bool(begins) and not _KEY_BORDER.search(text, begins[-1].end())


def _tokens(text: str) -> Iterator[Finding]:
    for token in _TOKENS:
        for match in token.expression.finditer(text):
            if not (token.needs_word_start and _INSIDE_WORD.match(text, match.start())):
                certain = token.certain and not _DOCUMENTED_EXAMPLE.search(match[0])
                yield Finding(*match.span(), token.kind, certain)


def _url_credentials(text: str) -> Iterator[Finding]:
    for match in _USERINFO.finditer(text):
        user, password = match.groups()
        if _OPAQUE.fullmatch(user):
            yield Finding(*match.span(1), "url-credentials", False)
        if password and password != user and not _is_stand_in(password):
            yield Finding(*match.span(2), "url-credentials", False)


def _is_stand_in(password: str) -> bool:
    return password.lower() in _DUMMY_PASSWORDS or bool(_TEMPLATE.search(password))


def _header_values(text: str) -> Iterator[Finding]:
    for match in _HEADER.finditer(text):
        scheme, value = match.groups()
        # Names in code and placeholders in docs seldom have digits or random case.
        if scheme:
            mixed_case = value[1:] not in (value[1:].lower(), value[1:].upper())
            secret = mixed_case or any(map(str.isdigit, value)) or (len(value) >= 20 and value.isalpha())
        else:
            secret = bool(_OPAQUE.fullmatch(value)) and sum(map(str.isdigit, value)) >= 4
        if secret:
            yield Finding(*match.span(2), "authorization-header", False)


def _private_keys(text: str) -> Iterator[Finding]:
    """A marker alone is ordinary code. A key is a marker followed by base64, even with its end cut off."""
    for begin in _KEY_BEGIN.finditer(text):
        limit = min(len(text), begin.end() + MAX_SECRET_CHARS)
        border = _KEY_BORDER.search(text, begin.end(), limit)
        limit = border.start() if border else limit
        end = begin.end()
        for line in _KEY_LINE.finditer(text, end, limit):
            if line.start() - end > _MAX_KEY_GAP:
                break
            end = line.end()
        has_body = end > begin.end()
        closed = border.end() if border and border[1] else None
        if closed and has_body and limit - end <= _MAX_KEY_GAP:
            yield Finding(begin.start(), closed, "private-key", True)
        elif closed and _BARE_KEY_BODY.fullmatch(_KEY_LINE_BREAKS.sub("", text[begin.end() : limit])):
            yield Finding(begin.start(), closed, "private-key", False)
        elif has_body:
            rest = _CUT_KEY_LINE.match(text, end, limit)
            yield Finding(begin.start(), rest.end() if rest else end, "private-key", True)
