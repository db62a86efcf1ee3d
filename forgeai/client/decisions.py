"""Puts a waiting run's plan, command, question or pause to the person at the terminal."""

from forgeai.client.connection import Connection, Json, RefusedError
from forgeai.client.screen import Screen
from forgeai.client.text import indented, one_line


def put_to_person(server: Connection, screen: Screen, run: Json) -> bool:
    """False if the run still waits. Each answer names what was shown, so none fits a later request."""
    route = f"/runs/{int(run['id'])}"
    try:
        if run["state"] == "awaiting_plan_approval":
            return decide_plan(server, screen, route, run)
        if run["pending_command"]:
            return decide_command(server, screen, route, run["pending_command"])
        if run["pending_question"]:
            return answer_question(server, screen, route, run["pending_question"])
        if run["state"] == "paused":
            return decide_pause(server, screen, route, run)
    except RefusedError as error:
        screen.note(indented(error), "yellow")
        # Somebody else was quicker, or the answer was not usable: look again.
        return error.status in (409, 422)
    return False


def decide_plan(server: Connection, screen: Screen, route: str, run: Json) -> bool:
    screen.note(indented(run["plan"], "  | "))
    match screen.choose("This plan?", {"a": "Approve", "c": "Change", "l": "Later"}):
        case "a":
            server.post(f"{route}/approve-plan", stage=run["stage"])
        case "c":
            if comment := screen.ask("What should change?"):
                server.post(f"{route}/request-changes", stage=run["stage"], comment=comment)
        case _:
            return False
    return True


def decide_command(server: Connection, screen: Screen, route: str, request: Json) -> bool:
    where = f" of {one_line(request['project'])}" if request["project"] else ""
    screen.note(f"The agent wants to run this in the sandbox{where}:")
    screen.note(indented(request["command"], "  $ "), "cyan")
    choice = screen.choose("Run it?", {"a": "Allow", "r": "Refuse", "l": "Later"})
    if choice not in ("a", "r"):
        return False
    server.post(f"{route}/commands/{int(request['id'])}/{'allow' if choice == 'a' else 'refuse'}")
    return True


def answer_question(server: Connection, screen: Screen, route: str, question: Json) -> bool:
    screen.note(f"The {one_line(question['role'])} asks:")
    screen.note(indented(question["text"], "  | "))
    if answer := screen.ask("Your answer (nothing to leave it for later):"):
        server.post(f"{route}/questions/{int(question['id'])}/answer", answer=answer)
    return bool(answer)


def decide_pause(server: Connection, screen: Screen, route: str, run: Json) -> bool:
    if task := failed_task(server, route) if run.get("plan_file") else None:
        screen.note(f"This task failed: {one_line(task['title'])}")
    skipping = {"s": "Skip the task"} if task else {}
    match screen.choose(
        "It is paused.", {"r": "Resume", "c": "Resume with a higher cap", **skipping, "l": "Later"}
    ):
        case "r":
            advice = screen.ask("Any advice for the next try?") if task else None
            server.post(f"{route}/resume", comment=advice or None)
        case "c":
            if cap := screen.ask(f"The cap is ${run['max_cost_usd']:.2f}. The new one, in US dollars:"):
                server.post(f"{route}/resume", max_cost_usd=cap.removeprefix("$"))
        case "s" if task:
            server.post(f"{route}/plan/skip", line=task["line"])
        case _:
            return False
    return True


def failed_task(server: Connection, route: str) -> Json | None:
    try:
        tasks: list[Json] = server.get(f"{route}/plan")["tasks"]
    except RefusedError as error:
        # 409: it paused before the plan was read.
        if error.status != 409:
            raise
        return None
    failed = (task for task in tasks if task["state"] == "failed" and task["note"] and not task["is_skipped"])
    return next(failed, None)
