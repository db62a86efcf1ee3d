import re

from hypothesis import given, settings
from hypothesis import strategies as st

from runs.agent.untrusted import escape, unescape, untrusted

PIECES = [
    "<",
    "/",
    ">",
    "&",
    "amp;",
    "lt;",
    "&lt;",
    " ",
    "\n",
    "\u200b",
    "untrusted",
    "UnTrusted",
    "</untrusted>",
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(derandomize=True, max_examples=500)
@given(texts)
def test_m9_no_text_can_close_or_open_a_block(text):
    tags = re.findall(r"<[\s/\u200b]*untrusted", untrusted(text), re.IGNORECASE)
    assert tags == ["<untrusted", "</untrusted"]


@settings(derandomize=True, max_examples=500)
@given(texts)
def test_what_a_model_copies_back_is_what_the_file_holds(text):
    assert unescape(escape(text)) == text


def test_ordinary_markup_is_left_alone():
    assert escape("<p>a &lt; b &amp; c</p>") == "<p>a &lt; b &amp; c</p>"
