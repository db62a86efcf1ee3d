"""The GitHub stand-in's webhooks: GitHub's own example payloads, holding the stand-in's facts."""

import hashlib
import hmac
import json
import queue
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass

import httpx2

from tests.support.shared import shared_fixture

EXAMPLES = {
    "issues": "issues.opened",
    "issue_comment": "issue_comment.created",
    "pull_request": "pull_request.closed",
    "pull_request_review": "pull_request_review.submitted",
    "pull_request_review_comment": "pull_request_review_comment.created",
    "check_suite": "check_suite.completed",
    "push": "push",
    "ping": "ping",
}


@dataclass
class Delivery:
    url: str
    headers: dict
    body: bytes
    status: int | None = None

    def send(self):
        """Again, it is GitHub's manual redelivery, which keeps the id."""
        with suppress(httpx2.TransportError):
            answer = httpx2.post(
                self.url, headers=self.headers, content=self.body, timeout=10, trust_env=False, verify=False
            )
            self.status = answer.status_code


class Courier:
    """Delivers in order, beside the request that caused the event, and never tries twice."""

    def __init__(self):
        self.deliveries = []
        self._waiting = queue.Queue()
        threading.Thread(target=self._deliver, daemon=True).start()

    def emit(self, repository, event, sender, **facts):
        for hook in repository.hooks.values():
            if hook["active"] and event in (*hook["events"], "ping"):
                body = json.dumps(payload(repository, event, sender, facts)).encode()
                digest = hmac.new(hook["config"].get("secret", "").encode(), body, hashlib.sha256).hexdigest()
                headers = {
                    "content-type": "application/json",
                    "x-github-event": event,
                    "x-github-delivery": str(uuid.uuid4()),
                    "x-hub-signature-256": f"sha256={digest}",
                }
                self.deliveries.append(Delivery(hook["config"]["url"], headers, body))
                self._waiting.put(self.deliveries[-1])

    def wait(self):
        self._waiting.join()

    def close(self):
        self._waiting.put(None)

    def _deliver(self):
        while delivery := self._waiting.get():
            delivery.send()
            self._waiting.task_done()


def payload(repository, event, sender, facts):
    name = "issues.labeled" if event == "issues" and "label" in facts else EXAMPLES.get(event)
    example = json.loads(shared_fixture(f"github/webhooks/{name}.json").read_text()) if name else {}
    about = {
        "id": repository.id,
        "name": repository.name.partition("/")[2],
        "full_name": repository.name,
        "html_url": repository.url,
        "default_branch": repository.default_branch,
    }
    return overlaid(example, {"repository": about, "sender": {"login": sender}, **facts})


def overlaid(example, facts):
    if not (isinstance(example, dict) and isinstance(facts, dict)):
        return facts
    return example | {name: overlaid(example.get(name), value) for name, value in facts.items()}
