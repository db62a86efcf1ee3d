"""Picks the adapter for a location. The adapters are imported late, since only a worker needs their SDKs."""

from collections.abc import Sequence
from pathlib import Path

from policy.errors import UserError
from runs.forges.accounts import ForgeAccount
from runs.forges.api import Api
from runs.forges.forge import Forge
from runs.forges.location import Location, account_for, locate


def open_forge(location: Location, accounts: Sequence[ForgeAccount], local_roots: Sequence[Path]) -> Forge:
    """Checks the location again, because the configuration and links may have changed since it was stored."""
    current = locate(location.source, accounts, local_roots)
    if (current.kind, current.source) != (location.kind, location.source):
        raise UserError(f"{location.name} is no longer where it was when it was connected. Connect it again.")
    if current.kind == "local":
        from runs.forges.local import LocalForge

        return LocalForge(Path(current.source))
    if current.kind == "git":
        from runs.forges.plain_remote import PlainRemote

        return PlainRemote(account_for(current.source, accounts)[0], current.source)
    account = next(
        each
        for each in accounts
        if each.kind == current.kind and current.source == f"{each.url}/{current.name}"
    )
    if account.kind == "github":
        from runs.forges.github import GitHubForge
        from runs.forges.github_app import InstallationApi

        api = InstallationApi(account, current.name) if account.app_id else _api_of(account)
        return GitHubForge(api, current.name)

    from runs.forges.forgejo import ForgejoForge

    return ForgejoForge(_api_of(account), current.name)


def check_account(account: ForgeAccount) -> str:
    """The login that the token belongs to."""
    if account.kind == "git":
        raise UserError("A plain git remote cannot say whose token it is. Connect a repository to try it.")
    if account.app_id:
        from runs.forges.github_app import app_of

        return app_of(account).check()
    api = _api_of(account)
    if account.is_app_installation:
        # An app is no user, so it may not ask who it is.
        api.call("GET", "/installation/repositories", query={"per_page": 1})
        return "a GitHub App"
    return api.field(api.call("GET", "/user").data, "login", str)


def _api_of(account: ForgeAccount) -> Api:
    if account.kind == "github":
        from runs.forges.github import GitHubApi

        return GitHubApi(account)

    from runs.forges.forgejo import ForgejoApi

    return ForgejoApi(account)
