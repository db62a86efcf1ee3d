"""`forgeai workspace sync`."""

from time import sleep

from forgeai.client.connection import Connection, Json
from forgeai.client.entry import client_command
from forgeai.client.project import find_project
from forgeai.client.screen import Screen
from forgeai.client.text import counted, one_line
from policy import UserError

PAUSE = 0.3


@client_command
def sync(server: Connection, screen: Screen, *, repository: str | None, as_json: bool) -> None:
    project = find_project(server, repository)
    if unseen := project.unseen_work(can_choose_base=False):
        screen.warn(unseen)
    route = f"/repos/{project.id}/index"
    index = server.post(f"{route}/sync")
    server.outlast_restarts()
    try:
        index = follow(server, screen, route, index)
    except KeyboardInterrupt:
        screen.note("\nStopped watching. The sync goes on.")
        raise
    if as_json:
        screen.json(index)
    if index["state"] != "ready":
        raise UserError(f"The sync failed. {index['error']}")
    if index["notice"]:
        screen.warn(index["notice"])
    if not as_json:
        screen.say(
            f"{project.name} is at {one_line(index['commit'])[:12]}: {counted(index['files'], 'file')} "
            f"({index['new_files']:,} new or changed), {counted(index['passages'], 'passage')}."
        )


def follow(server: Connection, screen: Screen, route: str, index: Json) -> Json:
    phase = ""
    while index["state"] in ("queued", "syncing"):
        if phase != (phase := one_line(index["phase"] or index["state"]).capitalize()):
            screen.note(phase)
        if index["total"]:
            screen.status(f"{index['done']:,} of {counted(index['total'], 'file')}")
        sleep(PAUSE)
        index = server.get(route)
    return index
