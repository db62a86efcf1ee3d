"""Follows a run's timeline until the run comes to rest."""

from time import monotonic, sleep

from forgeai.client.connection import Connection, Json
from forgeai.client.decisions import put_to_person
from forgeai.client.screen import Screen, Style
from forgeai.client.text import indented, one_line
from policy.escapes import COLOUR

REVIEW = "awaiting_publish_approval"
ENDED = ("completed", "rejected", "cancelled", "failed")
HELD = ("awaiting_plan_approval", "awaiting_input", "paused", "blocked")
SHORTEST_PAUSE, LONGEST_PAUSE = 0.2, 1.5
STYLES: dict[str, Style] = {"tool": "dim", "output": "dim", "denied": "yellow", "note": "yellow"}


class Follower:
    def __init__(
        self, server: Connection, screen: Screen, run_id: int, *, verbose: bool = False, wait: bool = False
    ) -> None:
        self.server, self.screen, self.route = server, screen, f"/runs/{run_id}"
        self.verbose, self.wait = verbose, wait
        self.last_event = 0

    def follow(self) -> Json:
        self.server.outlast_restarts()
        began, pause = monotonic(), SHORTEST_PAUSE
        while True:
            # In this order, all that led to the state is shown before the state is acted on.
            run = self.server.get(self.route)
            pause = SHORTEST_PAUSE if self.show_events() else min(pause * 1.5, LONGEST_PAUSE)
            if run["state"] == REVIEW or run["state"] in ENDED:
                return run
            if run["state"] in HELD and not run.get("resumes_at") and not self.wait:
                if not (self.screen.can_ask and put_to_person(self.server, self.screen, run)):
                    return run
                continue
            self.screen.status(f"{run['state'].replace('_', ' ')}, {monotonic() - began:.0f} s")
            sleep(pause)

    def show_events(self) -> bool:
        before = self.last_event
        for event in self.server.items(f"{self.route}/events", after=before):
            self.last_event = event["number"]
            if event["kind"] == "state":
                self.screen.note(one_line(event["text"]), "bold")
                if event["data"].get("state") not in ENDED and (reason := event["data"].get("reason")):
                    self.screen.note(indented(reason))
            elif event["kind"] != "output" or self.verbose:
                self.screen.note(indented(words_of(event)), STYLES.get(event["kind"], ""))
        return self.last_event != before


def words_of(event: Json) -> str:
    text, data = str(event["text"]), event["data"]
    match event["kind"]:
        case "message":
            return f"{data.get('role', 'agent')}: {indented(text).lstrip()}"
        case "denied":
            return f"denied: {one_line(text)}. {data.get('reason', '')}"
        case "tool":
            return one_line(text) + (" (failed)" if data.get("is_error") else "")
        case "output":
            return indented(COLOUR.sub("", text), "| ")
    return text
