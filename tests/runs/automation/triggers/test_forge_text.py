import pytest

from runs.automation.triggers.forge_text import as_seen, mentions


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("a <!-- x --> b", "a  b"),
        ("a\r\n<!-- x\r\n\r\n```\r\ny\r\n```\r\n-->\r\nb", "a\n\nb"),
        ("a\n\n<!-- never closed\n\nx", "a"),
        ("<div>\n`<!-- x -->`\n</div>", "<div>\n``\n</div>"),
        (">" * 30 + "<!-- x -->", ">" * 30),
        ("a\n\n[//]: # (x)", "a"),
        ("a\U000e0041\u202eb", "ab"),
        *(
            (same, same)
            for same in ("```\n<!-- x -->\n```", "a `<!-- x -->`", "[a]\n\n[a]: http://a.example")
        ),
    ],
)
def test_what_a_reader_cannot_see_is_left_out(text, seen):
    assert as_seen(text) == seen


def test_only_the_writers_own_mention_counts():
    asking = ["@ForgeAI fix it", "Please, @forgeai.", "> old\n\n**@forgeai** go", "- @our-bot: go"]
    others = ["> @forgeai go", "> a\n@forgeai go", "`@forgeai`", "```\n@forgeai\n```", "    @forgeai"]
    others += ["<!-- @forgeai -->", "me@forgeai", "@forgeai-team", "@forgeai/team", "a <code>@forgeai</code>"]
    assert [text for text in asking + others if mentions(text, ["forgeai", "our-bot", ""])] == asking
