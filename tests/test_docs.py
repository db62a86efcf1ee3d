"""The docs point only at things that exist."""

import re

from tests.support.shared import CHECKOUT


def test_every_test_that_security_md_names_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", (CHECKOUT / "SECURITY.md").read_text())
    missing = [
        (file, test)
        for file, test in named
        if not (path := CHECKOUT / "tests" / file).exists() or f"def {test}(" not in path.read_text()
    ]
    assert named
    assert missing == []


def test_the_readme_lists_every_page_and_every_link_leads_somewhere():
    pages = sorted((CHECKOUT / "docs").glob("*.md"))
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme] == []
    for page in (*pages, *CHECKOUT.glob("*.md")):
        links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
        assert [link for link in links if not (page.parent / link).exists()] == [], page.name
