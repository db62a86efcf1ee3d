import base64
import hashlib
import json
import re
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy import REDACTED, Redactor

NOISE = re.sub(r"\W", "", base64.b64encode(hashlib.shake_128(b"noise").digest(600)).decode())
SECRET = "k9/Vq+7 w?" + NOISE[300:390]
REDACTOR = Redactor([SECRET])
KEY_LINES = [NOISE[:64], NOISE[64:128], NOISE[128:150] + "=="]
BEGIN, END = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
KEY = "\n".join([BEGIN, *KEY_LINES, END])
TOKENS = {
    "gh" + "p_" + NOISE[:36]: "github-token",
    "github" + "_pat_" + NOISE[:22] + "_" + NOISE[:59]: "github-token",
    "fg" + "ai_" + "9b" * 32: "forgeai-token",
    "gl" + "pat-" + NOISE[:20]: "gitlab-token",
    "sk-" + "ant-api03-" + NOISE[:90]: "anthropic-key",
    "sk-" + "proj-" + NOISE[:120]: "openai-key",
    "sk-" + NOISE[:48]: "openai-key",
    "AI" + "za" + NOISE[:35]: "google-key",
    "nv" + "api-" + NOISE[:64]: "nvidia-key",
    "AK" + "IA" + NOISE[:16].upper(): "aws-key",
    "xo" + "xb-1234567890-" + NOISE[:24]: "slack-token",
    "sk_" + "live_" + NOISE[:24]: "stripe-key",
    "np" + "m_" + NOISE[:36]: "npm-token",
    "py" + "pi-Ag" + NOISE[:100]: "pypi-token",
    "h" + "f_" + NOISE[:34]: "huggingface-token",
}
TOKEN = next(iter(TOKENS))


def streamed(redactor, chunks):
    stream = redactor.stream()
    return "".join(map(stream.feed, chunks)) + stream.finish()


@pytest.mark.parametrize(("token", "kind"), TOKENS.items(), ids=TOKENS.values())
def test_p3_a_token_is_known_by_its_shape(token, kind):
    for before in ("key = '", "\\n", "%3A", "\x1b[31m"):
        assert Redactor().redact(f"{before}{token}'") == f"{before}{REDACTED}'"
    assert Redactor().find(f"a {token} b") == [kind]


@pytest.mark.parametrize(
    "template",
    [
        "fatal: unable to access 'https://bot:{}@forge.test/a.git/'",
        "redis://:{}@cache:6379",
        "https://{}@forge.test/a.git",
        "> Authorization: Bearer {}\r\n",
        "{{'authorization': 'token {}'}}",
        '("X-Api-Key", "{}")',
    ],
)
def test_p3_credentials_in_a_url_or_header_are_redacted(template):
    assert Redactor().redact(template.format("0a1b2c3d" * 5)) == template.format(REDACTED)


@pytest.mark.parametrize(
    "form", [SECRET, quote(SECRET, safe=""), quote_plus(SECRET), quote(SECRET).replace("%2B", "%2b")]
)
def test_p3_a_registered_secret_is_redacted_in_a_traceback(form):
    text = 'Traceback:\n  File "a.py"\nValueError: x{}y\n'
    assert REDACTOR.redact(text.format(form)) == text.format(REDACTED)
    assert REDACTOR.find(text.format(form)) == ["registered-secret"]


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
@pytest.mark.parametrize("before", ["", "a", "ab", "x-access-token:"])
@pytest.mark.parametrize("after", ["", "\n", " and"])
def test_p3_a_registered_secret_is_redacted_in_base64(encode, before, after):
    encoded = encode(f"{before}{SECRET}{after}".encode()).decode()
    redacted = REDACTOR.redact_registered(encoded)
    assert len(redacted.replace(REDACTED, "").replace("\n", "")) <= len(before + after) * 4 // 3 + 5
    assert redacted.count("\n") == encoded.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        json.dumps({"private_key": KEY}),
        "".join(f"{number:>6}\t{line}\n" for number, line in enumerate(KEY.split("\n"))),
        "".join(f'+    "{line}\\n"\r\n' for line in KEY.split("\n")),
        KEY.replace(BEGIN, f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{'AB' * 16}\n"),
        KEY.removesuffix(END),
    ],
    ids=["plain", "json", "numbered", "in-a-diff", "encrypted", "cut-off"],
)
def test_p3_a_private_key_goes_and_its_lines_stay(text):
    redacted = Redactor().redact(f"first\n{text}\nlast")
    assert not any(line[:16] in redacted for line in KEY_LINES)
    assert redacted.startswith("first\n") and redacted.endswith("\nlast")
    assert redacted.count("\n") == text.count("\n") + 2
    assert Redactor().find(text) == ["private-key"]


@pytest.mark.parametrize(
    "code",
    [
        'password = request.POST["password"]',
        'headers = {"Authorization": f"Bearer {token}"}',
        "Authorization: Bearer YOUR_API_TOKEN",
        "authorization = settings.oauth2_authorization_header",
        "postgres://user:password@db/x https://bot:${TOKEN}@h ssh://git@h http://h:80/a@b",
        f'if line == "{BEGIN}":\n    read()\nelif line == "{END}":',
        "task-" + "0123456789abcdef" * 2,
        "sk-learn-pipeline-with-a-very-long-css-class-name",
        "commit " + "0a1b2c3d" * 5,
        "any test",
    ],
)
def test_ordinary_code_is_left_alone(code):
    redactor = Redactor(["any", "test", ""])
    assert redactor.redact(code) == code
    assert redactor.find(code) == []


def test_only_sure_secrets_are_reported():
    text = "gh" + "p_" + "x" * 36 + " postgres://app:devpassword@db"
    assert Redactor().redact(text).count(REDACTED) == 2
    assert Redactor().find(text) == []


def test_f3_redacted_text_can_be_stored_anywhere():
    assert REDACTOR.redact("a\0b\ud800") == "a\ufffdb\ufffd"
    assert streamed(REDACTOR, ["a\0 b", "\udfff"]) == "a\ufffd b\ufffd"


def test_redact_registered_touches_nothing_else():
    assert REDACTOR.redact_registered(f"\0 {TOKEN} {SECRET}") == f"\0 {TOKEN} {REDACTED}"


def test_values_are_redacted_at_any_depth():
    value = {SECRET: [1, None, {"a": (TOKEN, True)}], "error": OSError(SECRET), "Authorization": "Basic abc"}
    assert REDACTOR.redact_value(value) == {
        REDACTED: [1, None, {"a": (REDACTED, True)}],
        "error": REDACTED,
        "Authorization": REDACTED,
    }
    endless = []
    endless.append(endless)
    assert REDACTED in json.dumps(REDACTOR.redact_value(endless))


PARTS = [
    *(SECRET, TOKEN, KEY, BEGIN, END, base64.encodebytes(SECRET.encode()).decode()),
    *("Authorization: Bearer abc123def456", "https://a:hunter22@h", " ", "\n", "word", "\0"),
    *("中文", "https://a:密码22@h"),
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PARTS), max_size=8).map("".join), st.integers(1, 70))
def test_p3_a_stream_gives_what_the_whole_text_would(text, size):
    whole = REDACTOR.redact(text)
    assert streamed(REDACTOR, [text[at : at + size] for at in range(0, len(text), size)]) == whole
    assert whole.count("\n") == text.count("\n")
    assert SECRET not in whole and TOKEN not in whole


def test_a_stream_passes_finished_words_on_at_once():
    assert REDACTOR.stream().feed("2 tests passed\nand") == "2 tests passed\n"
    assert REDACTOR.stream().feed("この関数は、引き算をghp") == "この関数は、引き算を"


def test_a_secret_in_a_script_without_spaces_is_held_back_too():
    assert streamed(Redactor(["芝麻开门芝麻开门"]), "是芝麻开门芝麻开门和https://a:密码22@h。") == (
        f"是{REDACTED}和https://a:{REDACTED}@h。"
    )


def test_p3_a_stream_without_spaces_holds_little_and_still_leaks_nothing():
    text = f"{TOKEN}," * 8000
    stream = Redactor().stream()
    passed = "".join(stream.feed(text[at : at + 4999]) for at in range(0, len(text), 4999))
    rest = stream.finish()
    assert rest.count(",") * len(TOKEN) < 64 * 1024
    assert (passed + rest).replace(REDACTED, "") == "," * 8000
