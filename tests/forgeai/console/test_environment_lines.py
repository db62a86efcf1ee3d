import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forgeai.console.environment_lines import format_environment, parse_environment
from policy import UserError


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("A=1", "1"),
        ("  export\tA = two words  ", "two words"),
        ("A\u00a0=\u00a01", "1"),
        ("\ufeffA=1", "1"),
        ("A=", ""),
        ("A= # nothing", ""),
        ("A=#fff", "#fff"),
        ("A=http://x/?a=b#c # why", "http://x/?a=b#c"),
        ("A=-x --maxfail=2", "-x --maxfail=2"),
        ("A=it's", "it's"),
        ("A=$HOME/x", "$HOME/x"),
        ("A='a \\n # \"b\"' # why", 'a \\n # "b"'),
        ('A="a\\n\\"b\\" \\d \\$x B=2"', 'a\n"b" \\d $x B=2'),
    ],
)
def test_a_line_is_read_as_it_was_meant(line, value):
    assert parse_environment(line) == {"A": value}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blank_lines_and_comments_are_skipped(end):
    assert parse_environment(end.join(["", " # A=0", "A=1", " ", "export=2", ""])) == {
        "A": "1",
        "export": "2",
    }


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("B", "NAME=value"),
        ("B: 2", "NAME=value"),
        ("1B=2", "NAME=value"),
        ("export A=2", "already set on line 2"),
        ('B="open\r\nC=closed"', "close the quote"),
        ("B='a' b", "close the quote"),
        ("B=\u201ca\u201d", "curly"),
        ("export B=2 C=3", "two values"),
        ("B=-x\u00a0-q", "no-break space"),
        ("PATH=/bin", "sandbox itself sets PATH"),
        ("B=" + "x" * 8193, "8192"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_line_is_refused_by_its_number(line, said):
    with pytest.raises(UserError, match=f"line 4: .*{said}"):
        parse_environment(f"\r\nA=1\r\n# note\r\n{line}")


def test_too_many_values_are_refused():
    with pytest.raises(UserError, match="line 101: at most 100"):
        parse_environment("\n".join(f"A{number}=1" for number in range(5000)))


@settings(derandomize=True, deadline=None)
@given(st.text("aA= #'\"\\n$\n\r\t\u201c\u2028\u3164é").map(str.strip))
def test_a_stored_value_survives_the_form(value):
    assert parse_environment(format_environment({"A": value, "B": "2"})) == {"A": value, "B": "2"}
