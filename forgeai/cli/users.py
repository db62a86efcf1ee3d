"""`forgeai user` and `forgeai token`. Whoever can open the database acts as an admin."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from forgeai.cli.database import explained_faults, prepare_database
from forgeai.cli.startup import checked_config, start_django
from policy import UserError
from runs.audit.actors import COMMAND_LINE, Role
from runs.options import current_options

MAX_PASSWORD_BYTES = 4096


@contextmanager
def installation() -> Iterator[None]:
    checked_config()
    start_django()
    prepare_database()
    with explained_faults():
        yield


def add(username: str, role: str, password_stdin: bool) -> None:
    with installation():
        from forgeai.accounts import actions

        password = piped_password() if password_stdin else typed_password()
        actions.add_user(username, role=Role(role), password=password, actor=COMMAND_LINE)
    print(f"Added {username} as {role}.")
    if role != Role.ADMIN:
        print(f"Give access to a repository with `forgeai user grant {username} REPO_ID`.")


def grant(username: str, repository_id: int) -> None:
    with installation():
        from runs.core import actions

        actions.grant_access(username, repository_id, actor=COMMAND_LINE)
    print(f"Granted {username} access to repository {repository_id}.")


def revoke(username: str, repository_id: int) -> None:
    with installation():
        from runs.core import actions

        actions.revoke_access(username, repository_id, actor=COMMAND_LINE)
    print(f"{username} now has no grant for repository {repository_id}.")


def reset(username: str, password_stdin: bool) -> None:
    with installation():
        from forgeai.accounts import actions

        password = piped_password() if password_stdin else None
        link = actions.reset_user(username, password=password, actor=COMMAND_LINE)
    if link is None:
        print(f"Changed the password of {username}.")
        return
    address = current_options().public_url
    print(f"Give {username} this link, which sets a new password and works once.", file=sys.stderr)
    if not address:
        print("FORGEAI_PUBLIC_URL is not set, so check the link's host and port.", file=sys.stderr)
    print(f"{address or 'http://127.0.0.1:8000'}{link}")


def create_token(username: str, name: str) -> None:
    with installation():
        from forgeai.accounts import actions

        print(actions.create_token(username, name=name, actor=COMMAND_LINE))


def piped_password() -> str:
    line = sys.stdin.buffer.readline(MAX_PASSWORD_BYTES + 1)
    if len(line) > MAX_PASSWORD_BYTES:
        raise UserError(f"The password is longer than {MAX_PASSWORD_BYTES} bytes. Choose a shorter one.")
    try:
        password = line.decode().rstrip("\r\n")
    except UnicodeDecodeError:
        raise UserError("The password on standard input is not UTF-8 text.") from None
    if not password:
        raise UserError("Standard input held no password. Pipe one in, on one line.")
    return password


def typed_password() -> str:
    if not sys.stdin.isatty():
        raise UserError("There is no terminal to ask for a password. Pipe one in, with --password-stdin.")
    try:
        password, again = getpass.getpass("Password: "), getpass.getpass("The same again: ")
    except EOFError:
        raise UserError("No password was typed, so nothing has changed.") from None
    if password != again:
        raise UserError("The two passwords differ, so nothing has changed. Try again.")
    return password
