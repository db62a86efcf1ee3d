"""Where repositories live: GitHub, Forgejo or Gitea, or a local folder. Importing this loads no SDK."""

from runs.forges.accounts import ForgeAccount, accounts_from
from runs.forges.forge import Forge, PullRequest, RepositoryFacts
from runs.forges.location import Location, locate
from runs.forges.opening import check_account, open_forge

__all__ = [
    "Forge",
    "ForgeAccount",
    "Location",
    "PullRequest",
    "RepositoryFacts",
    "accounts_from",
    "check_account",
    "locate",
    "open_forge",
]
