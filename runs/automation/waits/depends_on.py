"""Reads `Depends on: #N` as people type it."""

import re
from dataclasses import dataclass, field

from runs.automation.waits.plain_lines import Line, plain_lines

LONGEST_TEXT = 100_000
MOST_DEPENDENCIES = 50
LOOK_BACK = 80

KEYWORD = re.compile(
    r"\b(?:depend(?:s|ing|[ae]nt)?[ _-]?(?:up)?on|blocked[ _-]?by)\b|^\W{0,5}dependenc(?:y|ies)(?= ?:|$)",
    re.IGNORECASE,
)
DENIAL = re.compile(
    r"(?:\b(?:not|never|no longer|nothing|neither|nor|cannot|doesnt|dont|without|used to)|n't)"
    r"(?: (?:\w+ly|be|even|yet|to|longer|here|else)){0,2} $",
    re.IGNORECASE,
)
# `#5 depends on #3`, and `- #5 Parser (depends on #3)`, speak of another issue.
OTHER_SUBJECT = re.compile(r"#\d+(?:,? which| also| is)? $|^#\d+(?:(?!\. ).)*$")
OWN_SUBJECT = re.compile(
    r"(?:^\W*|[.:;] |\b(?:this|it)(?: (?:one|issue|task|work|change|feature))?(?: also| is)? )$",
    re.IGNORECASE,
)
REFERENCE = re.compile(
    r"(?<![\w./-])(?:https?://)?(?P<place>[\w.:-]{1,100}(?:/[\w.-]{1,100}){2,6}?)"
    r"/(?:issues|pulls?|merge_requests)/(?P<in_url>[0-9]+)(?:[/#?][\w/#?=&%-]*)?"
    r"|(?<![\w./-])(?P<name>[\w.-]{1,100}/[\w.-]{1,100}|\w[\w.-]{0,100}(?<=[a-z]))[#!](?P<named>[0-9]+)\b"
    r"|(?:# ?|(?<!\w)!|\bGH-|\b(?:issues?|PRs?|pull requests?) (?:no\.? ?)?)(?P<first>[0-9]+)(?![a-z0-9])"
    r"(?:(?:-#?|\.\.\.?#?| (?:to|through) #)(?P<last>[0-9]+)\b)?",
    re.IGNORECASE,
)
NAMES_OF_AN_ISSUE = ("issue", "pr", "pull", "request", "ticket", "task")
FILLER_WORDS = {"and", "or", "also", "both", "plus", "on", "the"} | {
    name + ending for name in NAMES_OF_AN_ISSUE for ending in ("", "s")
}
JOINING = re.compile(r"[,;&+(]|\b(?:and|or|plus|as well as)\b", re.IGNORECASE)
ASIDE = re.compile(r"\((?! ?(?:(?:issue|PR) ?)?(?:#|https?:|[\w.-]+/))[^()]*\)", re.IGNORECASE)
END = re.compile(
    r"(?<!\bno)[.!?] |\b(?:see|related|relates|cf|refs?|unlike|part of|but not|not on|follow-?up)\b"
    r"|\b(?:fix(?:es)?|closes|resolves|blocks|blocking|unblocks|not|parent|epic):? (?=#)",
    re.IGNORECASE,
)
NOTHING = re.compile(r"\W*(?:none|nothing|n/a)\b", re.IGNORECASE)
BARE_NUMBERS = re.compile(r":? ?(?:(?:issues|PRs) )?[0-9]+(?:(?:[ ,;&]|and)+[0-9]+)*\.?", re.IGNORECASE)
LIST_FOLLOWS = re.compile(r"(?:[:,&]|\band|\bfollowing|\bthese)$", re.IGNORECASE)


@dataclass
class Dependencies:
    numbers: set[int] = field(default_factory=set)
    # Those in other repositories, as typed.
    elsewhere: set[str] = field(default_factory=set)
    # The text is too long, names too many, or has a number that no issue can have.
    is_unreadable: bool = False


def dependencies_in(text: str, repository_url: str) -> Dependencies:
    if len(text) > LONGEST_TEXT:
        return Dependencies(is_unreadable=True)
    reader = Reader(repository_url)
    heading: Line | None = None
    for line in plain_lines(text):
        if heading and not reader.read_under(heading, line):
            heading = None
        if reader.read_keywords(line.text):
            heading = line
    found = reader.found
    return Dependencies(is_unreadable=True) if len(found.numbers) > MOST_DEPENDENCIES else found


class Reader:
    def __init__(self, repository_url: str) -> None:
        self.place = repository_url.partition("://")[2].lower()
        owner, name = self.place.split("/")[-2:]
        self.own_names = {self.place, f"www.{self.place}", f"{owner}/{name}", name, *FILLER_WORDS}
        self.found = Dependencies()

    def read_keywords(self, text: str) -> bool:
        """True if the list goes on in the next lines."""
        keywords, goes_on = list(KEYWORD.finditer(text)), False
        for keyword, end in zip(
            keywords, [*(each.start() for each in keywords[1:]), len(text)], strict=False
        ):
            # The word keeps a cut from passing for the start of the line.
            cut = max(0, keyword.start() - LOOK_BACK)
            before, rest = "cut" * bool(cut) + text[cut : keyword.start()], text[keyword.end() : end].strip()
            is_label = keyword[0][0].isupper() or rest.startswith(":")
            goes_on = False
            if (
                DENIAL.search(before)
                or NOTHING.match(rest)
                or (not is_label and OTHER_SUBJECT.search(before))
            ):
                continue
            is_own = is_label or bool(OWN_SUBJECT.search(before))
            if is_label and BARE_NUMBERS.fullmatch(rest):
                rest = re.sub(r"[0-9]+", r"#\g<0>", rest)
            # In `the colour depends on the theme from #3`, it is not the issue that depends.
            if is_own or begins_with_reference(rest):
                self.read_list(rest)
            is_heading = is_filler(rest) or bool(LIST_FOLLOWS.search(rest[-20:]))
            goes_on = (is_own and is_heading) or not rest
        return goes_on

    def read_under(self, heading: Line, line: Line) -> bool:
        """False once the list has ended."""
        is_inside = line.depth > heading.depth
        if begins_with_reference(line.text) or (is_inside and line.begins_item):
            if not NOTHING.match(line.text):
                self.read_list(line.text)
            return True
        return is_inside

    def read_list(self, text: str) -> None:
        text, at = ASIDE.sub(" ", text), 0
        for reference in REFERENCE.finditer(text):
            # With the reference's first character, which tells `fixes #3` from `fixes for the parser`.
            gap = text[at : reference.start()]
            if END.search(text[at : reference.start() + 1]):
                return
            if not at or is_filler(gap) or JOINING.search(gap):
                self.add(reference)
            at = reference.end()

    def add(self, reference: re.Match[str]) -> None:
        digits = reference["in_url"] or reference["named"] or reference["first"]
        where, last = reference["place"] or reference["name"], reference["last"] or digits
        if where and where.lower() not in self.own_names:
            self.found.elsewhere.add(reference[0][:200])
        elif max(len(digits), len(last)) > 10 or not 0 < int(digits) <= int(last):
            self.found.is_unreadable = True
        else:
            self.found.numbers.update(range(int(digits), int(last) + 1)[: MOST_DEPENDENCIES + 1])


def begins_with_reference(text: str) -> bool:
    first = REFERENCE.search(text)
    return first is not None and is_filler(text[: first.start()])


def is_filler(text: str) -> bool:
    return FILLER_WORDS.issuperset(re.findall(r"\w+", text.lower()))
