"""Keeps the files of a repository's open pull requests as rows, for the review page's warning."""

from itertools import islice

from django.utils import timezone

from policy import Redactor
from runs.automation.models import OpenPull
from runs.forges.hosted import HostedForge
from runs.repos.models import Repository
from sandbox.workspace.text import showable

MOST_LISTED = 1_000
# A pull request's files are read once for each head, so the next look goes on where this one stops.
MOST_READ = 100


def read_open_pulls(repository: Repository, forge: HostedForge, base: str, redactor: Redactor) -> bool:
    """False if there were too many to read them all."""
    rows, began = OpenPull.objects.filter(repository=repository), timezone.now()
    listed = list(islice(forge.pulls.listed(), MOST_LISTED + 1))
    pulls = [pull for pull in listed[:MOST_LISTED] if pull.base == base]
    rows.filter(base=base, seen_at__lt=began).exclude(number__in=[pull.number for pull in pulls]).delete()
    heads = dict(rows.filter(base=base).values_list("number", "head_commit"))
    unread = [pull for pull in pulls if heads.get(pull.number) != pull.head_commit]
    rows.filter(base=base).update(seen_at=began)
    for pull in unread[:MOST_READ]:
        paths = {
            showable(path) for file in forge.pulls.files(pull.number) for path in (file.path, file.old_path)
        }
        facts = {
            "title": showable(redactor.redact(pull.title))[:250],
            "author": showable(pull.author),
            "base": base,
            "head_commit": showable(pull.head_commit),
            "paths": sorted(paths - {""}),
        }
        rows.update_or_create(repository=repository, number=pull.number, defaults=facts)
    return len(listed) <= MOST_LISTED and len(unread) <= MOST_READ
