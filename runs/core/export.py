"""A run as JSON Lines. Every value is redacted here, since stored turns and diffs are not in full."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from policy import Redactor
from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.budgets.models import Call
from runs.core.events import safely_coloured
from runs.core.models import Approval, Run
from runs.core.selectors import get_run, listed_attachments
from runs.options import current_options
from runs.options.version import installed_version

FORMAT, VERSION = "forgeai.run", 1
MEDIA_TYPE = "application/x-ndjson"
MAX_DEPTH = 50
JSON_ESCAPE = re.compile(r"\\(?:[nrt/]|u[0-9a-fA-F]{4})")

RUN_FIELDS = (
    *("id", "kind", "state", "reason", "task", "model", "role_models", "base", "base_commit", "plan"),
    *("summary", "pull_request_url", "created_at", "state_since", "setup_report", "role", "output"),
)
BUDGET_FIELDS = ("cost_usd", "max_cost_usd", "tokens", "steps", "repairs", "work_seconds")
CALL_FIELDS = (
    *("at", "model", "role", "status", "cost_usd"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"),
)
REVISION_FIELDS = (
    *("number", "commit", "parent", "tree", "message", "base", "branch", "title", "body", "summary", "diff"),
    *("verdict", "flags", "review_verdict", "review_notes", "credited_to", "created_at"),
)
PROPOSAL_FIELDS = (
    *("id", "kind", "status", "number", "title", "body", "part_of", "depends_on", "after_issues"),
    *("decided_by", "problem", "created_at"),
)

Record = dict[str, Any]


def export_run(run_id: int, *, actor: Actor) -> Iterator[bytes]:
    """Checks and audits at once. The rows are read as the pieces are asked for, with no transaction open."""
    run = get_run(actor, run_id)
    audit.record("run.exported", actor=actor, target=str(run), run_id=run.pk)
    return pieces_of(run)


def pieces_of(run: Run) -> Iterator[bytes]:
    return lines_of(batches_of(run))


def lines_of(batches: Iterator[tuple[str, list[Record]]]) -> Iterator[bytes]:
    lines = 0
    for kind, records in batches:
        redactor = current_options().redactor
        lines += len(records)
        yield b"".join(line(kind, redactor.redact_value(plain(each, redactor))) for each in records)
    # Tells a whole file from a download that was cut off.
    yield line("end", {"lines": lines + 1})


def line(kind: str, record: Record) -> bytes:
    return json.dumps({"type": kind, **record}).encode() + b"\n"


def batches_of(run: Run) -> Iterator[tuple[str, list[Record]]]:
    header = {"format": FORMAT, "version": VERSION, "forgeai": installed_version(), "at": timezone.now()}
    yield "header", [header]
    yield "run", [run_record(run)]
    for rows in paged(run.events.all(), "number", ("number", "at", "kind", "text", "data"), size=100):
        yield "event", rows
    for rows in paged(run.turns.all(), "id", ("conversation", "number", "stage", "body", "outcome"), size=20):
        yield "turn", [turn_record(row) for row in rows]
    for rows in paged(Call.objects.filter(run_id=run.pk), "id", CALL_FIELDS, size=500):
        yield "call", rows
    for (row,) in paged(run.revisions.all(), "number", (*REVISION_FIELDS, "evidence"), size=1):
        evidence = {"revision": row["number"], "evidence": row.pop("evidence")}
        yield "revision", [row]
        yield "evidence", [evidence]
    # Of a tree that has not become a revision.
    if run.evidence:
        yield "evidence", [{"revision": None, "evidence": run.evidence}]
    approvals = Approval.objects.filter(revision__run=run).order_by("pk")
    for values in approvals.values_list("revision__number", "approver__username", "override_reason", "at"):
        yield "approval", [dict(zip(("revision", "approver", "override_reason", "at"), values, strict=True))]
    for rows in paged(run.proposals.all(), "id", PROPOSAL_FIELDS, size=10):
        yield "proposal", rows


def paged(rows: QuerySet[Any], key: str, fields: tuple[str, ...], *, size: int) -> Iterator[list[Record]]:
    last = -1
    while found := list(rows.filter(**{f"{key}__gt": last}).order_by(key).values(*{key, *fields})[:size]):
        last = found[-1][key]
        yield [{name: row[name] for name in fields} for row in found]


def run_record(run: Run) -> Record:
    return {name: getattr(run, name) for name in RUN_FIELDS} | {
        "repo_id": run.repository_id,
        "repository": run.repository.name,
        "owner": run.owner.username,
        "revision": run.revision.number if run.revision else None,
        "budget": {name: getattr(run.budget, name) for name in BUDGET_FIELDS},
        "attachments": list(listed_attachments(run).values("name", "media_type")),
    }


def turn_record(row: Record) -> Record:
    """Without images and a provider's own blocks: no redaction can see into either."""
    turn: dict[str, Any] = json.loads(row.pop("body"))
    turn.pop("blocks", None)
    if "images" in turn:
        turn["images"] = [{"media_type": image["media_type"]} for image in turn["images"]]
    for call in turn.get("calls", ()):
        call["arguments"] = decoded(call["arguments"])
    return row | turn


def decoded(arguments: str) -> Any:
    """JSON's escapes would hide a secret from the patterns, also in text that is not valid JSON."""
    try:
        return json.loads(arguments, parse_constant=str, parse_float=finite)
    except (ValueError, RecursionError):
        return JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), arguments)


def finite(text: str) -> float | str:
    return text if abs(number := float(text)) == float("inf") else number


def plain(value: Any, redactor: Redactor, depth: int = MAX_DEPTH) -> Any:
    """As JSON's own types, and with no terminal escape inside a secret."""
    match value:
        case Mapping() | list() if depth == 0:
            return "[nested too deeply]"
        case Mapping():
            return {key: plain(item, redactor, depth - 1) for key, item in value.items()}
        case list():
            return [plain(item, redactor, depth - 1) for item in value]
        case bytes() | memoryview():
            return safely_coloured(bytes(value).decode(errors="replace"), redactor)
        case str():
            return safely_coloured(value, redactor)
        case datetime():
            return value.isoformat()
        case Decimal():
            return float(value)
        case _:
            return value
