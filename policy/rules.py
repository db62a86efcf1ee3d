"""The path rules, as data. The first that matches decides, so the strictest come first.

A pattern is a run of lower-case names that may stand anywhere in a path, and it covers all that lies
below it. `*` stands for any characters of one name, `?` for at most one that is not a dot, `#` for digits,
and `{a,b}` for a choice.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto


class Level(Enum):
    FORBIDDEN = auto()  # never read or written, not even as a fixture
    SECRET = auto()  # never written; read only as a fixture
    READ_ONLY = auto()


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    level: Level
    reason: str
    patterns: tuple[str, ...]
    matches: tuple[str, ...]
    not_matches: tuple[str, ...]
    exceptions: tuple[str, ...] = ()

    def expression(self) -> str:
        """A regular expression to search a folded path with."""
        unless = f"(?!(?:{_any_of(self.exceptions)})/)" if self.exceptions else ""
        backup = r"(?:~|\.bak|\.old|\.orig)?" if self.level is Level.SECRET else ""
        return f"/{unless}(?:{_any_of(self.patterns)}){backup}/"

    def parents(self) -> set[str]:
        """Folders that hold what the rule covers. A file or symlink in their place would stand in for it."""
        return {pattern.rpartition("/")[0] for pattern in self.patterns if "/" in pattern}


_WILDCARDS = {"*": "[^/]*", "#": "[0-9]+", "?": "[^/.]?", "{": "(?:", ",": "|", "}": ")"}


def _any_of(patterns: tuple[str, ...]) -> str:
    return "|".join("".join(_WILDCARDS.get(c) or re.escape(c) for c in pattern) for pattern in patterns)


_EXAMPLE = "{example,examples,sample,template,tmpl,tpl,dist}"
_ASK_A_PERSON = "Leave it as it is, and describe in your summary the change that a person should make."
_DO_WITHOUT = "Work without it. If tests need it, an admin can mark it as a test fixture."

RULES = (
    Rule(
        "git-internals",
        Level.FORBIDDEN,
        "is git's own data, where a change could run code. Work on the tracked files instead.",
        patterns=(".git", "git~#"),
        matches=(".git", ".GIT/config", ".git./x", "sub/.git/hooks/pre-push", "GIT~1/config", ".git:x/y"),
        not_matches=(".gitignore", ".gitattributes", "git/main.py", "repo.git/HEAD"),
    ),
    Rule(
        "env-file",
        Level.SECRET,
        f"is an environment file, which may hold secrets; .env.example and its like are open. {_DO_WITHOUT}",
        patterns=(".env*", "*.env", "env~#", "env~#.???"),
        exceptions=(f".env*{{.,-,_}}{_EXAMPLE}", f"{{,*.,*-,*_}}{_EXAMPLE}.env"),
        matches=(".env", ".ENV", "sub/.env.local", ".envrc", "prod.env", ".env/.env.example", "ENV~1"),
        not_matches=(".env.example", "a/.env.local.sample", ".env-template", "example.env", "env.py", "env"),
    ),
    Rule(
        "private-key",
        Level.SECRET,
        f"may hold a private key. {_DO_WITHOUT}",
        patterns=(
            "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx}",
            "id_{rsa,dsa,ecdsa,ed25519}{,.*,_*,-*}",
            "ssh_host_*_key",
            ".{ssh,gnupg}",
            "{ssh,gnupg}~#",
        ),
        exceptions=("id_*.pub",),
        matches=("server.pem", "tls/a.KEY", "a.key.bak", "id_rsa", "id_ed25519_sk", ".ssh/config", "a.pem/b"),
        not_matches=("id_rsa.pub", "key.py", "monkey", "pem/reader.py", "server.crt", "a.key.js"),
    ),
    Rule(
        "credentials",
        Level.SECRET,
        f"may hold credentials. {_DO_WITHOUT}",
        patterns=(
            ".{netrc,pypirc,npmrc,pgpass,htpasswd,git-credentials,s3cfg,vault-token,dockercfg}",
            "{netrc,pypirc,npmrc,pgpass,htpass,git-cr}~#",
            "_netrc",
            ".aws/credentials",
            ".cargo/credentials{,.toml}",
            ".docker/config.json",
            ".gem/credentials",
            ".kube/config",
            "*.tfstate{,.backup}",
        ),
        matches=(".netrc", "home/.pypirc", ".npmrc", ".aws/credentials", "infra/prod.tfstate"),
        not_matches=("netrc.py", "credentials.py", ".docker/Dockerfile", ".cargo/config.toml", "main.tf"),
    ),
    Rule(
        "ci-config",
        Level.READ_ONLY,
        f"configures CI, which runs with the repository's secrets. {_ASK_A_PERSON}",
        patterns=(
            ".github/{workflows,actions,dependabot.yml,dependabot.yaml,settings.yml}",
            ".forgejo/{workflows,actions}",
            ".gitea/{workflows,actions}",
            ".gitlab/ci",
            "*.gitlab-ci.{yml,yaml}",
            ".{ci,circleci,buildkite,builds,teamcity,semaphore,tekton,woodpecker,azure-pipelines,gitlab-ci}",
            ".{travis,drone,woodpecker,cirrus,appveyor,build,readthedocs}.{yml,yaml}",
            ".{drone,cirrus}.{star,jsonnet}",
            "{,.}azure-pipelines*.{yml,yaml}",
            "{appveyor,bitbucket-pipelines,buildspec,cloudbuild,codemagic,bitrise}.{yml,yaml}",
            "jenkinsfile{,.*}",
            "*.jenkinsfile",
        ),
        matches=(
            ".github/workflows/ci.yml",
            ".github/workflows",
            ".GitHub\\Actions\\a\\action.yml",
            ".forgejo/workflows/a.yml",
            ".gitea/workflows/a.yml",
            ".gitlab-ci.yml",
            ".circleci/config.yml",
            ".travis.yml",
            "Jenkinsfile",
            "azure-pipelines.yml",
        ),
        not_matches=(".github/ISSUE_TEMPLATE/bug.md", "workflows/ci.yml", "docs/ci.md", "src/actions/a.js"),
    ),
    Rule(
        "code-owners",
        Level.READ_ONLY,
        f"says who must review changes. {_ASK_A_PERSON}",
        patterns=("codeowners",),
        matches=("CODEOWNERS", ".github/CODEOWNERS", "docs/codeowners"),
        not_matches=("codeowners.py", "OWNERS.md"),
    ),
    Rule(
        "git-config",
        Level.READ_ONLY,
        f"tells git what to fetch or run on other people's machines. {_ASK_A_PERSON}",
        patterns=(".{gitmodules,lfsconfig,gitconfig,githooks,husky}",),
        matches=(".gitmodules", ".GitModules ", ".lfsconfig", ".husky/pre-commit"),
        not_matches=(".gitignore", "docs/gitmodules.md"),
    ),
    Rule(
        "agent-config",
        Level.READ_ONLY,
        f"configures coding agents and what they may run. {_ASK_A_PERSON}",
        patterns=(".{claude,forge,forgeai,codex,cursor,gemini,mcp.json}", ".vscode/{mcp,tasks}.json"),
        matches=(".claude/settings.json", ".claude", ".forge/policy.yml", ".mcp.json"),
        not_matches=("claude.py", "forge/main.py", ".forgejo/README.md", ".vscode/extensions.json"),
    ),
    Rule(
        "ambiguous-name",
        Level.READ_ONLY,
        "has a name that Windows could take for another file or folder. Choose a plain name.",
        # Folding leaves a final dot or space only on a name that has nothing else.
        patterns=("??????~#{,.???}", "*{., }"),
        matches=("GITHUB~1/workflows/a.yml", "CODEOW~1", "GI7EBA~1", "TRAVIS~1.YML", "a/.. /b", "a/.../b"),
        not_matches=("notes.txt~", "a-long-name~1.txt", "a..b", ".hidden", " a"),
    ),
)
