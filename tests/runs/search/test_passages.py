import tracemalloc

import pytest

from policy import Redactor
from runs.search.digests import Digest, Span
from runs.search.files import MAX_FILE_BYTES, File, lines_of
from runs.search.passages import MAX_CHARS, MAX_LINE_CHARS, Style, passages_of
from runs.search.ranking import keyword_scores
from runs.search.words import term_of, terms_of, words_of

STEPS = "".join(f"    total = total + step_number_{n};\n" for n in range(8))
SHAPES = {
    "python": "# About it.\n@cached\nasync def NAME(\n    a,\n):\nBODY",
    "javascript": "/**\n * About it.\n */\nexport async function NAME(a) {\nBODY}\n",
    "typescript": "// About it.\nexport const NAME = async (a: number): Promise<void> => {\nBODY};\n",
    "go": "// About it.\nfunc (s *Shop) NAME(a int) error {\nBODY}\n",
    "rust": "/// About it.\n#[inline]\npub(crate) fn NAME<T>(a: T) -> u8 {\nBODY}\n",
    "java": "// About it.\n@Override\npublic static List<String> NAME(int a) throws IOException {\nBODY}\n",
    "c": "/* About it. */\nstatic char *\nNAME(int a)\n{\nBODY}\n",
    "ruby": "# About it.\ndef NAME(a)\nBODYend\n",
}


@pytest.mark.parametrize("language", SHAPES)
def test_each_definition_is_a_passage_with_its_comment(language):
    parts = [SHAPES[language].replace("NAME", name).replace("BODY", STEPS) for name in ("first", "second")]
    lines = "\n".join(parts).split("\n")

    found = [(each.name, "\n".join(lines[each.start : each.end])) for each in passages_of(lines, Style.CODE)]

    assert found == [("first", parts[0].rstrip()), ("second", parts[1].rstrip())]


def test_a_long_class_is_cut_at_its_methods():
    methods = [f"    def method_{n}(self):\n" + STEPS.replace("    ", "        ") for n in range(6)]
    lines = ("class Shop:\n" + "\n".join(methods)).split("\n")

    assert [each.name for each in passages_of(lines, Style.CODE)] == [f"Shop.method_{n}" for n in range(6)]


def test_markdown_is_cut_at_headings_outside_code_blocks():
    text = f"# Install\n```\n# not a heading\n{STEPS}```\n\nUse\n===\n{STEPS}"

    assert [each.name for each in passages_of(text.split("\n"), Style.PROSE)] == ["Install", "Use"]


@pytest.mark.parametrize("style", Style)
@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{' ' * depth}if x:\n" for depth in range(300)),
        "{\n" * 5000,
        "# a\n\n" * 3000,
        ("class " * 60 + "{\n\n") * 50,
        ("a" * 5000 + "\n" * 20) * 5,
    ],
    ids=["nested", "braces", "comments", "keywords", "long lines"],
)
def test_an_odd_file_is_covered_by_short_passages(text, style):
    lines = text.split("\n")
    spans = [range(each.start, each.end) for each in passages_of(lines, style)]

    assert [at for span in spans for at in span if lines[at]] == [at for at, line in enumerate(lines) if line]
    assert max(sum(len(lines[at][:MAX_LINE_CHARS].strip()) for at in span) for span in spans) <= MAX_CHARS


@pytest.mark.parametrize(
    "content", [b"a=1;" * (MAX_FILE_BYTES // 4), b"text\0more"], ids=["minified", "binary"]
)
def test_what_nobody_reads_has_no_passages(content):
    assert Digest.of(lines_of(content, Style.CODE, Redactor()), Style.CODE).spans == ()


def test_forms_of_a_word_and_styles_of_a_name_meet():
    spellings = ["retry_cached_HTTP_uploads", "retriesCachingHTTPUpload", "Retried cache, http uploading"]

    assert len({tuple(terms_of(words_of(each))) for each in spellings}) == 1


def test_a_long_path_is_not_copied_for_each_of_its_passages():
    file = File("/".join(["b_" * 120] * 4), "blob", Style.PROSE)
    digest = Digest(tuple(Span(at, at + 1, term_of("word")) for at in range(3_000)))

    tracemalloc.start()
    scores = keyword_scores([(file, digest)], "b")
    _, most_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert min(scores) > 0 and most_bytes < 3_000_000
