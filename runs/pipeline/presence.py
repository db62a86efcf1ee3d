"""Tells the console that this worker is alive, and what it can do."""

from datetime import timedelta

from django.utils import timezone

from runs.core.models import Worker
from runs.core.typed_text import published_digests
from runs.options import current_options
from runs.options.status import config_status
from runs.options.version import installed_version
from runs.pipeline import services
from runs.providers import split_model

FORGET_AFTER = timedelta(days=1)
STARTED_AT = timezone.now()


def announce(name: str) -> None:
    options = current_options()
    usable = bool(options.model) and split_model(options.model)[0] in options.endpoints
    Worker.objects.update_or_create(
        name=name,
        defaults={
            "seen_at": timezone.now(),
            "model": options.model if usable else "",
            "role_models": options.models.by_role,
            "fallback_models": list(options.models.fallbacks),
            "providers": sorted(options.endpoints),
            "forge_urls": [account.url for account in options.forge_accounts],
            "local_repo_roots": [str(root) for root in options.local_repo_roots],
            "secret_digests": published_digests(options.secrets),
            "sandbox_driver": options.sandbox_driver,
            "config_problem": options.redactor.redact("\n".join(config_status().notices)),
            "version": installed_version(),
            "started_at": STARTED_AT,
            "threads": options.worker_threads,
            "sandbox_slots": options.sandbox_slots,
            "sandbox_slots_in_use": services.shared_sandbox().slots.in_use,
        },
    )
    Worker.objects.filter(seen_at__lt=timezone.now() - FORGET_AFTER).delete()


def report_sandbox(name: str) -> None:
    faults = [f"{f.detail} {f.remedy}" for f in services.shared_sandbox().diagnose() if not f.ok]
    Worker.objects.filter(name=name).update(
        sandbox_problem=current_options().redactor.redact(" ".join(faults))
    )


def withdraw(name: str) -> None:
    Worker.objects.filter(name=name).delete()
