"""`forgeai doctor`: tries each thing that a run needs. It changes no table and fetches no image."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from forgeai.cli.database import explained_faults, pending_migrations, require_migrated, uses_sqlite
from forgeai.cli.startup import PROCESS_DRIVER_WARNING, checked_config, installed_git, start_django
from forgeai.config import load_config
from forgeai.data_dir import migration_lock
from policy import OutageError, UserError
from runs.forges import ForgeAccount, check_account
from runs.options import Options, current_options
from runs.providers import check_model, is_cloud_model, window_of
from sandbox import Finding, Sandbox


def doctor(limits_only: bool) -> int:
    checked_config()
    start_django()
    options = current_options()
    faults = 0
    width = 17 if limits_only else 10
    for finding in sandbox_findings(options, Sandbox.probe) if limits_only else findings(options):
        faults += not finding.ok
        text = " ".join(options.redactor.redact(f"{finding.detail} {finding.remedy}").split())
        print(f"{'ok' if finding.ok else 'FAULT':<5}  {finding.name:<{width}}  {text}", flush=True)
    print(f"\n{faults} to mend." if faults else "\nAll is well.")
    return 1 if faults else 0


def findings(options: Options) -> Iterator[Finding]:
    yield attempt("git", installed_git)
    yield attempt("database", partial(try_database, options))
    if options.redis_url:
        yield attempt("redis", partial(try_redis, options.redis_url))
    yield from sandbox_findings(options, Sandbox.diagnose)
    yield attempt("model", partial(try_model, options))
    yield from other_model_findings(options)
    for account in options.forge_accounts:
        yield attempt(account.kind, partial(try_forge, account))
    if signer := options.signer:
        yield Finding(
            "signing", True, f"The key is {signer.fingerprint}. Its public half: {signer.public_key}"
        )
    if not options.forge_accounts:
        how = "set FORGEAI_GITHUB_TOKEN, or FORGEAI_FORGEJO_URL and FORGEAI_FORGEJO_TOKEN"
        yield Finding("forge", True, f"None is set up. For pull requests, {how}.")
    for root in options.local_repo_roots:
        yield attempt("local root", partial(try_root, root))
    if not options.local_repo_roots:
        yield Finding(
            "local root", True, "None is set up. For local repositories, set FORGEAI_LOCAL_REPO_ROOTS."
        )


def attempt(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, check())
    except UserError as error:
        return Finding(name, False, str(error))
    except OutageError as error:
        return Finding(name, False, str(error), "Check the address and the network, or try again later.")


def try_database(options: Options) -> str:
    if not uses_sqlite():
        require_migrated()
        return " ".join(["PostgreSQL answers, and its tables are up to date.", *sharing_notes(options)])
    with migration_lock(options.data_dir), explained_faults():
        state = "`forgeai up` will set up its tables" if pending_migrations() else "its tables are up to date"
    return f"SQLite, in {options.data_dir}; {state}."


def sharing_notes(options: Options) -> Iterator[str]:
    """No faults, since processes on one machine may share a data folder."""
    if not load_config().variables.secret_key:
        yield "The secret key is the data folder's: processes with other folders need FORGEAI_SECRET_KEY."
    if not options.redis_url:
        yield "The queue is in the data folder: processes with other folders need FORGEAI_REDIS_URL."


def try_redis(url: str) -> str:
    import redis

    try:
        with redis.Redis.from_url(url, socket_connect_timeout=10, socket_timeout=10) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise UserError(f"{error} Check FORGEAI_REDIS_URL, and that the server is running.") from None
    return "Redis answers."


def sandbox_findings(options: Options, look: Callable[[Sandbox], list[Finding]]) -> list[Finding]:
    from runs.pipeline.services import sandbox_settings

    if options.sandbox_driver == "process":
        return [Finding("sandbox", False, PROCESS_DRIVER_WARNING)]
    # The installation's own key is in the database, which may not exist yet.
    with closing(Sandbox(sandbox_settings("doctor"), options.redactor)) as sandbox:
        return look(sandbox)


def try_model(options: Options) -> str:
    if chosen := model_from_page(options):
        return ask_model(chosen, options)
    if not options.model and options.endpoints:
        provider = next(iter(options.endpoints))
        raise UserError(
            f"The provider {provider} has no default model. Set FORGEAI_MODEL={provider}:MODEL, "
            "or choose one on the Models page."
        )
    if not options.model:
        raise UserError(
            "None is set up, so only the sample run works. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, "
            "FORGEAI_MODEL=ollama:MODEL for Ollama, or OPENAI_BASE_URL and FORGEAI_MODEL for a compatible "
            "server."
        )
    return ask_model(options.model, options)


def model_from_page(options: Options) -> str:
    """The installation's default, which overrules FORGEAI_MODEL; with neither, a repository's."""
    from runs.core.model_defaults import ALL
    from runs.repos.models import ModelDefault

    # The database has a finding of its own.
    with suppress(UserError, OutageError), explained_faults():
        if options.endpoints and not pending_migrations():
            defaults = ModelDefault.objects.filter(role=ALL).order_by("pk")
            default = defaults.filter(repository=None).first() or (
                None if options.model else defaults.first()
            )
            return default.model if default else ""
    return ""


def other_model_findings(options: Options) -> Iterator[Finding]:
    try:
        options.models.require_providers(options.endpoints)
    except UserError as error:
        yield Finding("models", False, str(error))
    asked = {options.model}
    for variable, spec in options.models.by_variable():
        if spec not in asked and spec.partition(":")[0] in options.endpoints:
            asked.add(spec)
            yield attempt(variable.split("_")[1].lower(), partial(ask_model, spec, options))


def ask_model(spec: str, options: Options) -> str:
    window = window_of(spec, options.endpoints, options.models.windows)
    reply = check_model(spec, options.endpoints, window)
    notes = [f"{spec} answers. Its context window is taken to be {window:,} tokens."]
    if reply.tools_in_prompt:
        notes.append("It has no tool calling, so it is asked to write its actions as JSON.")
    if is_cloud_model(spec):
        notes.append("It is a cloud model: Ollama sends its prompts to another host.")
    return " ".join(notes)


def try_forge(account: ForgeAccount) -> str:
    if account.kind == "git":
        return f"Repositories under {account.url} can be connected. The token is first tried then."
    if account.app_id:
        return f"{account.url} knows the app as {check_account(account)}, and it is installed."
    return f"{account.url} knows the token as {check_account(account)}."


def try_root(root: Path) -> str:
    if not (os.access(root, os.R_OK | os.X_OK) and root.is_dir()):
        raise UserError(f"{root} is not a folder that you can read. Correct FORGEAI_LOCAL_REPO_ROOTS.")
    return f"{root} can be read."
