"""The commands and their options. `command` names the function that takes the options as keywords."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError

from forgeai.cli.audit_arguments import add_audit_commands
from forgeai.cli.backup_arguments import add_backup_commands
from forgeai.cli.client_arguments import add_client_commands
from forgeai.cli.eval_arguments import add_eval_commands
from forgeai.cli.parsing import Commands, add_command, add_group

ROLES = ("viewer", "operator", "approver", "admin")
SCOPES = ("read", "run", "approve", "admin")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="forgeai",
        description="Hand coding tasks to AI agents and get back draft pull requests with proof.",
        epilog="Settings are environment variables or a YAML file. Start with `forgeai up`. The commands "
        "from `run` to `workspace` talk to the server at FORGEAI_URL, with the API token in FORGEAI_TOKEN.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    add_client_commands(commands)
    add_server_commands(commands)
    add_backup_commands(commands)
    add_user_commands(add_group(commands, "user", "add users, give them access, reset passwords"))

    add_token_commands(add_group(commands, "token", "make, list and revoke API tokens"))

    policy = add_group(commands, "policy", "ask what agents may touch")
    check = add_command(policy, "check", "policy_check:check", "say whether paths may be read and written")
    check.add_argument("paths", metavar="PATH", nargs="+", help="relative to a repository's root")
    check.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    check.add_argument(
        "--repo", dest="repository_id", metavar="REPO_ID", type=int, help="with its own rules and fixtures"
    )

    agents = add_group(commands, "agents", "check a custom agent's file")
    check = add_command(agents, "check", "file_checks:check_agent", "show how an agent's file is read")
    check.add_argument("file", metavar="FILE")
    plan = add_group(commands, "plan", "check a plan file")
    check = add_command(plan, "check", "file_checks:check_plan", "show the tasks that a plan file holds")
    check.add_argument("file", metavar="FILE")

    config = add_group(commands, "config", "check the settings")
    check = add_command(config, "check", "config_check:check", "show each setting and where it comes from")
    check.add_argument(
        "--given", dest="with_defaults", action="store_false", help="leave out those that have their default"
    )

    notices = add_group(commands, "notices", "try e-mail and the chat webhook")
    test = add_command(notices, "test", "notices:send_test", "send a test notice")
    test.add_argument("--to", dest="address", default="", help="also send it to this e-mail address")
    export = add_command(commands, "export", "export:export", "print a run as JSON Lines")
    export.add_argument("run_id", metavar="RUN_ID", type=int)
    add_audit_commands(commands)
    add_eval_commands(commands)
    return parser


def add_server_commands(commands: Commands) -> None:
    up = add_command(commands, "up", "up:up", "start the web server and a worker on this machine")
    serve = add_command(commands, "serve", "serve:serve", "start the web server alone")
    worker = add_command(commands, "worker", "worker:work", "start a worker alone")
    add_command(commands, "scheduler", "scheduler:schedule", "take the recurring work off the workers")
    health = add_command(commands, "health", "health:health", "exit 0 if this container's process is well")
    health.add_argument("--port", type=port, default=8000, help="the web server's (%(default)s)")
    doctor = add_command(commands, "doctor", "doctor:doctor", "check the set-up and say how to mend it")
    doctor.add_argument(
        "--sandbox", dest="limits_only", action="store_true", help="check each limit from inside a container"
    )

    for server in (up, serve):
        server.add_argument("--host", default="127.0.0.1", help="address to listen on (%(default)s)")
        server.add_argument("--port", type=port, default=8000, help="0 picks a free one (%(default)s)")
    # What `up` hands down to its children.
    serve.add_argument("--listener-fd", type=int, help=SUPPRESS)
    for child in (serve, worker):
        child.add_argument("--lifeline-fd", type=int, help=SUPPRESS)


def add_user_commands(commands: Commands) -> None:
    add = add_command(commands, "add", "users:add", "add a user")
    grant = add_command(commands, "grant", "users:grant", "give a user access to a repository")
    revoke = add_command(commands, "revoke", "users:revoke", "take that access away")
    reset = add_command(commands, "reset", "users:reset", "get a locked-out user back in, by a one-time link")
    deactivate = add_command(commands, "deactivate", "users:deactivate", "end a user's access until a reset")

    reset.add_argument("--keep-second-factor", action="store_true", help="do not remove second factors")
    for command in (add, grant, revoke, reset, deactivate):
        command.add_argument("username", metavar="NAME")
    add.add_argument("--role", choices=ROLES, required=True)
    for command in (add, reset):
        command.add_argument(
            "--password-stdin", action="store_true", help="read the password from standard input"
        )
    for command in (grant, revoke):
        command.add_argument("repository_id", metavar="REPO_ID", type=int)


def add_token_commands(commands: Commands) -> None:
    create = add_command(commands, "create", "users:create_token", "print a new API token for a user")
    listing = add_command(commands, "list", "users:list_tokens", "list a user's tokens")
    revoke = add_command(commands, "revoke", "users:revoke_token", "end a token")

    for command in (create, listing):
        command.add_argument("username", metavar="USER")
    create.add_argument("--name", default="", help="what the token is for")
    create.add_argument("--scope", choices=SCOPES, help="the most it may do (all that the user may)")
    create.add_argument("--days", type=int, default=90, help="how long it lasts (%(default)s)")
    create.add_argument(
        "--repo",
        dest="repository_ids",
        metavar="REPO_ID",
        type=int,
        action="append",
        help="a repository to limit it to; may be repeated",
    )
    revoke.add_argument("token_id", metavar="ID", type=int, help="as `token list` prints it")


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)
