"""The admins' pages, which share one entry in the top bar and a row of links under it."""

from typing import NamedTuple

from django.urls import reverse

# By URL name. The first is where "Admin" leads.
ADMIN_PAGES = {
    "people": "People",
    "models": "Models",
    "budgets": "Budgets",
    "workers": "Workers",
    "audit": "Audit",
}


class Link(NamedTuple):
    label: str
    url: str
    is_current: bool


def admin_links(path: str) -> list[Link]:
    """Empty outside the admins' pages."""
    urls = {label: reverse(name) for name, label in ADMIN_PAGES.items()}
    links = [Link(label, url, f"{path}/".startswith(f"{url}/")) for label, url in urls.items()]
    return links if any(link.is_current for link in links) else []
