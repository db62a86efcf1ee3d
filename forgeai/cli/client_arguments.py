"""The options of the commands that talk to a server. Their functions are in `forgeai.client.commands`."""

from argparse import ArgumentParser, ArgumentTypeError

from forgeai.cli.parsing import CLIENT, Commands, add_command, add_group

STATES = (
    *("queued", "preparing", "planning", "awaiting_plan_approval", "coding", "verifying", "repairing"),
    *("reviewing", "awaiting_publish_approval", "publishing", "completed", "rejected", "cancelled"),
    *("failed", "paused", "blocked", "awaiting_input"),
)
SHORTEST_COMMIT = 12
EXIT_STATUS = (
    "Exit status: 0 ready for review, 1 refused or no server, 2 bad usage, 3 waits for a person, 4 failed, "
    "5 cancelled or rejected, 6 nothing changed, 130 Ctrl-C (the run goes on)."
)


def add_client_commands(commands: Commands) -> None:
    add_run_commands(commands)
    add_review_commands(commands)
    add_chat_commands(commands)
    workspace = add_group(commands, "workspace", "keep the server's search index up to date")
    sync = add_command(workspace, "sync", f"{CLIENT}workspace:sync", "index what has changed, with progress")
    add_repository(sync)
    add_json(sync, "the index")
    completion = add_command(commands, "completion", "completion:completion", "print a shell's completions")
    completion.add_argument("shell", choices=("bash", "zsh"))


def add_run_commands(commands: Commands) -> None:
    run = add_command(
        commands, "run", f"{CLIENT}running:run", "start a task here and follow it to its review"
    )
    runs = add_command(commands, "runs", f"{CLIENT}running:list_runs", "list runs, newest first")
    watch = add_command(commands, "watch", f"{CLIENT}running:watch", "follow a run, and answer what it asks")
    cancel = add_command(commands, "cancel", f"{CLIENT}running:cancel", "stop a run")

    run.add_argument("task", metavar="TASK", nargs="?", help="what to do, or - for standard input")
    add_repository(run)
    add_start(run)
    run.add_argument("--plan", dest="plan_file", metavar="FILE", help="run a committed plan, task by task")
    run.add_argument("--role", help="such as tester or devops (implementer)")
    run.add_argument("--plan-approval", action="store_true", default=None, help="approve the plan first")
    run.add_argument("--max-cost", dest="max_cost_usd", metavar="USD", help="pause at this cost")
    run.add_argument("--detach", action="store_true", help="print the run's id, and do not follow it")
    for command in (watch, cancel):
        add_run_id(command)
    for command in (run, watch):
        command.epilog = EXIT_STATUS
        command.add_argument("--wait", action="store_true", help="wait while others answer or resume it")
        command.add_argument("--verbose", action="store_true", help="also show what containers print")
    for command in (run, watch, cancel):
        add_json(command, "the run")
    cancel.add_argument("--comment", metavar="TEXT", help="why")

    runs.add_argument("--repo", dest="repository", metavar="REPO", help="only this one; . is this checkout's")
    runs.add_argument("--state", metavar="STATE", choices=STATES, help="only those in this state")
    runs.add_argument("--limit", metavar="N", type=number, default=20, help="at most so many (%(default)s)")
    add_json(runs, "a list")


def add_review_commands(commands: Commands) -> None:
    diff = add_command(commands, "diff", f"{CLIENT}reviewing:diff", "show a run's patch")
    apply = add_command(commands, "apply", f"{CLIENT}reviewing:apply", "put a run's patch onto this checkout")
    approve = add_command(
        commands, "approve", f"{CLIENT}reviewing:approve", "publish the commit that you read"
    )

    for command in (diff, apply, approve):
        add_run_id(command)
    apply.add_argument("--check", dest="check_only", action="store_true", help="only say whether it fits")
    apply.add_argument("--force", action="store_true", help="even if this checkout is of another repository")
    approve.add_argument("--commit", type=commit, help="the one that you read (the last one shown here)")
    approve.add_argument("--revision", metavar="N", type=number, help="also refuse any other revision")
    approve.add_argument("--override-reason", metavar="TEXT", help="why to publish it against its verdict")
    approve.add_argument("--yes", dest="without_asking", action="store_true", help="do not ask again")
    add_json(approve, "the run")


def add_chat_commands(commands: Commands) -> None:
    chat = add_command(commands, "chat", f"{CLIENT}chatting:chat", "talk and work with an agent")
    explain = add_command(commands, "explain", f"{CLIENT}explaining:explain", "explain lines of a file")
    add_command(commands, "acp", f"{CLIENT}editing:serve", "serve the chat to an editor, over ACP")

    explain.add_argument("place", metavar="FILE[:LINES]", help="such as src/app.py:10-20")
    explain.add_argument("--question", metavar="TEXT", help="ask this about the lines instead")
    for command in (chat, explain):
        add_repository(command)
        add_start(command)
    chat.add_argument("--mode", choices=("chat", "agent"), help="talk only, or use tools (agent)")
    chat.add_argument("--auto-apply", action="store_true", default=None, help="apply edits without asking")
    earlier = chat.add_mutually_exclusive_group()
    earlier.add_argument("--resume", dest="chat_id", metavar="CHAT_ID", type=number, help="go back to a chat")
    earlier.add_argument("--continue", dest="latest", action="store_true", help="go back to your latest")


def add_run_id(command: ArgumentParser) -> None:
    command.add_argument("run_id", metavar="RUN_ID", type=number)


def add_repository(command: ArgumentParser) -> None:
    command.add_argument(
        "--repo", dest="repository", metavar="REPO", help="an id, a name or an address (this checkout's)"
    )


def add_start(command: ArgumentParser) -> None:
    command.add_argument("--base", metavar="BRANCH", help="the branch to start from (the default branch)")
    command.add_argument("--model", metavar="PROVIDER:MODEL", help="in place of the default")
    command.add_argument("--agent", metavar="NAME", help="a custom agent")


def add_json(command: ArgumentParser, what: str) -> None:
    command.add_argument("--json", dest="as_json", action="store_true", help=f"print {what} as JSON")


def number(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) <= 18 and int(text)):
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def commit(text: str) -> str:
    if len(text) < SHORTEST_COMMIT or text.lower().strip("0123456789abcdef"):
        raise ArgumentTypeError(f"must be a commit's id, or at least its first {SHORTEST_COMMIT} characters")
    return text.lower()
