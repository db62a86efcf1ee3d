import pytest

from runs.automation.waits.depends_on import LONGEST_TEXT, Dependencies, dependencies_in

HERE = "https://github.com/acme/calc"
BOTH = [
    "Depends on: #3, #4",
    "depends on #3 and #4.",
    "DEPENDS ON:#3,#4",
    "Depends-On: #3 #4",
    "Depend on #3 & PR #4",
    "Blocked by #3, and issue 4",
    "Depends on: 3, 4",
    "Depends on: #3-#4",
    "Depends on GH-3 and !4",
    "**Depends on:** #3, #4",
    "__Depends on__: _#3_, **#4**",
    "<b>Depends on</b>: `#3`, \\#4",
    "Depends on #3\nDepends on #4",
    "depends on #3, depends on #4",
    "Part of #1\n\nDepends on: #3, #4\n\n#9 has the history.",
    "Some words. This depends on #3 (split from #1) and #4. See #9.",
    "It depends on the parser (#3) and the lexer in #4",
    "Depends on #3 and #4, see also #9",
    "Depends on #3, #4 but not #9",
    "Depends on #3, #4; fixes #9",
    "## Depends on\n\n- #3\n- #4\n\n## Related\n\n- #9",
    "### Dependencies\n#3\n#4\nRelated: #9",
    "Depends on:\r\n* [ ] #3 Mend the fault from #9\r\n* [x] The lexer, #4\r\n\r\nUnlike #9.",
    "This depends on the following:\n1. #3\n   which is like #9\n2. #4",
    "Depends on:\n    - #3\n    - #4",
    "Depends on:\n• #3\n• #4",
    "Depends on: #3,\n#4",
    "- Depends on:\n  - #3\n  - #4\n- Owner of #9: ann",
    "| Depends on | #3, #4 |\n|---|---|",
    "<p>Depends on:</p><ul><li>#3</li><li>#4</li></ul>",
    f"Depends on {HERE}/issues/3, <{HERE}/pull/4/files>",
    f"Depends on [the parser]({HERE}/issues/3#issuecomment-9) and Acme/Calc#4",
    "\ufeffDepends\u00a0on\uff1a\u3000\uff03\uff13\uff0c#\u200b4",
    "Depends&nbsp;on #3, ~~#9~~, <!-- #8 --> #4",
    "```\n<!--\n```\nDepends on #3, #4",
]
NEITHER = [
    "This does not depend on #3",
    "It doesn\u2019t really depend on #3",
    "No longer depends on #3",
    "**Not** blocked by #3",
    "Independent on #3",
    "Depends on: none (#3 is done)",
    "Depends on:\n\nSomething like #3",
    "The colour depends on the theme from #3",
    "It depends on 3 things",
    "Depends on #3fa9c1",
    "#5 depends on #3",
    "- [ ] #5 The parser (depends on #3)",
    "```\nDepends on #3\n```",
    "~~~\nDepends on #3",
    "    Depends on #3",
    "Write `Depends on #3` to wait",
    "> Depends on #3",
    "> Ann wrote:\nDepends on #3",
    "<blockquote>\n\nDepends on #3\n\n</blockquote>",
    "<!--\n\nDepends on #3\n\n-->",
    "<details>\n<!-- how to\n\nDepends on #3 -->",
    "Words <!-- Depends on #3 --> words",
    "[//]: # (Depends on #3)",
    "~~Depends on #3~~",
]


@pytest.mark.parametrize("text", BOTH)
def test_it_is_read_as_people_type_it(text):
    assert dependencies_in(text, HERE) == Dependencies({3, 4})


@pytest.mark.parametrize("text", NEITHER)
def test_what_is_not_the_writers_word_on_this_issue_holds_nothing(text):
    assert dependencies_in(text, HERE) == Dependencies()


@pytest.mark.parametrize(
    "other",
    [
        "acme/other#3",
        "other#3",
        "https://github.com/acme/calc2/pull/3",
        "https://example.org/acme/calc/issues/3",
        "https://gitlab.example/acme/calc/-/merge_requests/3",
    ],
)
def test_another_repositorys_issue_is_not_taken_for_ours(other):
    assert dependencies_in(f"Depends on {other}, #4", HERE) == Dependencies({4}, {other})


@pytest.mark.parametrize(
    "text",
    ["Depends on #0", "Depends on #" + "9" * 5000, "Depends on #1-#9999999999", "x" * (LONGEST_TEXT + 1)],
    ids=["zero", "digits", "range", "long"],
)
def test_what_is_past_a_limit_is_not_passed_over(text):
    assert dependencies_in(text, HERE) == Dependencies(is_unreadable=True)
