"""JUnit XML, read as a stream, with no document type and so no entities."""

from xml.parsers import expat

from policy import Redactor
from sandbox.reports.base import MOST_CASES, Cases, Report, UnreadableError, inside, tail_of
from sandbox.results import Outcome

_DEEPEST = 100
_LONGEST_NAME = 4000
_OUTCOMES = {"failure": Outcome.FAILED, "error": Outcome.FAILED, "skipped": Outcome.SKIPPED}


class _Reader:
    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self.claims_failures = False
        self._open: list[tuple[str, dict[str, str]]] = []
        self._elements = 0
        self._outcome = Outcome.PASSED
        self._message = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._elements += 1
        if len(self._open) > _DEEPEST or self._elements > 10 * MOST_CASES:
            raise UnreadableError("is too large to read")
        if not self._open and tag not in ("testsuites", "testsuite"):
            raise UnreadableError("is not JUnit XML")
        if tag == "testcase":
            unrun = attributes.get("status") in ("notrun", "disabled", "skipped")
            self._outcome, self._message = Outcome.SKIPPED if unrun else Outcome.PASSED, ""
        elif tag in _OUTCOMES and self._outcome != Outcome.FAILED:
            self._outcome = _OUTCOMES[tag]
            self._message = tail_of("", attributes.get("message", "")) + "\n"
        elif tag in ("testsuites", "testsuite"):
            self.claims_failures |= any(attributes.get(key, "").strip("0 ") for key in ("failures", "errors"))
        kept = ("name", "classname", "file")
        self._open.append((tag, {key: attributes.get(key, "")[:_LONGEST_NAME] for key in kept}))

    def text(self, text: str) -> None:
        if self._open[-1][0] in _OUTCOMES:
            self._message = tail_of(self._message, text)

    def end(self, tag: str) -> None:
        _, case = self._open.pop()
        if tag == "testcase":
            suite = self._open[-1][1]
            test = "::".join(filter(None, (case["classname"] or suite["name"], case["name"] or "unnamed")))
            file = inside("", case["file"] or suite["file"])
            self.cases.add_new(test, self._outcome, self._message.strip(), file)


def _refuse_document_type(*_: object) -> None:
    raise UnreadableError("declares a document type, which is not allowed")


def read_junit(data: bytes, exit_code: int | None, redactor: Redactor) -> Report:
    reader = _Reader(Cases(redactor))
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_document_type
    parser.StartElementHandler = reader.start
    parser.CharacterDataHandler = reader.text
    parser.EndElementHandler = reader.end
    try:
        parser.Parse(data, True)
    # The last two come from an encoding that the document names.
    except (expat.ExpatError, ValueError, LookupError):
        raise UnreadableError("is unreadable") from None
    failed = any(case.outcome == Outcome.FAILED for case in reader.cases.by_id.values())
    hidden = reader.claims_failures and not failed
    problem = "The test report counts failures that it does not list." if hidden else ""
    return reader.cases.checked("The command", exit_code, problem)
