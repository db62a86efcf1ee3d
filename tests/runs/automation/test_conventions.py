import shutil
import subprocess
from dataclasses import replace

import pytest
from pydantic import ValidationError

from policy import UserError
from runs.core import actions
from runs.core.models import Revision, Run, Thread
from runs.forges import accounts_from
from runs.forges.marker import has_marker
from runs.pipeline.answers import inspect_repository
from runs.pipeline.branches import is_own_branch
from runs.repos.automation import Conventions
from runs.repos.models import Repository
from sandbox.workspace import GitStore
from sandbox.workspace.signing import Signer
from tests.runs.automation.conftest import FILES
from tests.support import calculator
from tests.support.forge_git import git, push_commit

on_github = pytest.mark.parametrize("hosted", ["github"], indirect=True)
needs_ssh_keygen = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="git verifies with ssh-keygen")
SCRIPT = [calculator.FIX, calculator.FINISH]


def new_key(folder, kind="ed25519"):
    size = ["-b", "2048"] if kind == "rsa" else []
    subprocess.run(["ssh-keygen", "-q", "-t", kind, *size, "-N", "", "-f", folder / kind], check=True)
    (folder / "allowed").write_text("bot@acme.example " + (folder / f"{kind}.pub").read_text())
    return (folder / kind).read_text()


def verify(repository, commit, folder):
    git("-c", f"gpg.ssh.allowedSignersFile={folder / 'allowed'}", "verify-commit", commit, cwd=repository)


def resume(shop):
    actions.resume(shop.run.pk, actor=shop.actor)
    return shop.work()


@needs_ssh_keygen
@pytest.mark.parametrize("kind", ["ecdsa", "rsa"])
def test_git_verifies_each_kind_of_key(tmp_path, kind):
    signer, store = Signer(new_key(tmp_path, kind).replace("\n", "\\n")), GitStore(tmp_path / "store.git")
    tree = store.git.text("mktree", stdin=b"")
    commit = git("commit-tree", "-m", "Één", tree, cwd=store.path).strip()

    verify(store.path, store.with_signature(commit, signer.sign(store.read_commit(commit))), tmp_path)
    assert signer.fingerprint.encode() in subprocess.check_output(["ssh-keygen", "-lf", tmp_path / kind])


@needs_ssh_keygen
@on_github
def test_an_app_publishes_the_signed_commit_that_was_approved_whatever_changed_since(
    forge_shop, settings, tmp_path, client
):
    shop, server = forge_shop, forge_shop.hosted.server
    shop.connect(FILES | {".github/PULL_REQUEST_TEMPLATE.md": "## What\n\n## Checks\n- [x] Docs\n"})
    app = server.install_app(shop.hosted.name)
    accounts = accounts_from({"FORGEAI_GITHUB_URL": server.url} | app.environment())
    settings.FORGEAI = replace(settings.FORGEAI, forge_accounts=accounts)
    author = {"author_name": "Zoë Bot", "author_email": "bot@acme.example", "sign_off": True, "sign": True}
    patterns = {"branch_pattern": "fix/{issue}-{slug}-{run}", "title_pattern": "fix: {title} (#{issue})"}
    shop.set(Conventions, **author, **patterns)
    run = shop.queue(calculator.script(SCRIPT))
    thread = Thread.objects.create(repository=shop.repository, issue_number=12)
    Run.objects.filter(pk=run.pk).update(thread=thread)

    paused = shop.work()
    assert (paused.state, paused.revision) == ("paused", None)
    assert "FORGEAI_SIGNING_KEY_FILE" in paused.reason

    key = new_key(tmp_path)
    settings.FORGEAI = replace(settings.FORGEAI, signer=Signer(key))
    revision = resume(shop).revision
    client.force_login(shop.person)
    page = client.get(f"/runs/{run.pk}", follow=True).text
    assert "Zoë Bot &lt;bot@acme.example&gt;" in page
    assert Signer(key).fingerprint in page

    # Another worker, with an empty disk and no key.
    settings.FORGEAI = replace(settings.FORGEAI, signer=None, data_dir=tmp_path / "other")
    shop.set(Conventions, **Conventions().model_dump())
    assert shop.publish().state == "completed", shop.run.reason

    folder = server.repository(shop.hosted.name).folder
    assert shop.refs()[f"fix/12-fix-add-{run.pk}"] == revision.commit
    verify(folder, revision.commit, tmp_path)
    log = git("log", "-1", "--format=%an%n%s%n%(trailers:key=Signed-off-by)", revision.commit, cwd=folder)
    assert log.strip() == "Zoë Bot\nfix: Make add add (#12)\nSigned-off-by: Zoë Bot <bot@acme.example>"
    [pull] = server.pulls(shop.hosted.name)
    assert (pull["title"], pull["user"]["login"]) == ("fix: Make add add (#12)", app.login)
    assert pull["body"].startswith(revision.body)
    assert all(part in revision.body for part in ("## What\n\nIn the words", "- [ ] Docs", "Closes #12"))
    assert has_marker(revision.body)
    stored = shop.everything_stored_or_sent()
    assert not any(secret in stored for secret in (*app.made, key.splitlines()[4]))


@on_github
def test_a_branch_is_never_an_existing_one_nor_one_on_the_list(forge_shop):
    shop = forge_shop
    run = shop.queue(calculator.script(SCRIPT))
    push_commit(shop.hosted.server.repository(shop.hosted.name).folder, f"bot/fix-add-{run.pk}", {"a": "a"})
    before = shop.refs()
    shop.set(Conventions, branch_pattern="bot/{slug}-{run}", protected_branches=["BOT/*-add-*"])
    assert (shop.work().state, shop.run.revision) == ("paused", None)
    assert "is a protected branch" in shop.run.reason

    with pytest.raises(UserError, match=r"^A run's branch, such as bot/"):
        shop.set(Conventions, protected_branches=["bot/*"])
    shop.set(Conventions, protected_branches=[])
    assert resume(shop).revision.branch == f"bot/fix-add-{run.pk}-{run.key[:4]}"

    shop.set(Conventions, protected_branches=["bot/*-add-*"])
    assert shop.publish().state == "paused"
    assert "is a protected branch" in shop.run.reason

    Revision.objects.filter(run=run).update(branch="bot/of-a-person")
    assert resume(shop).state == "paused"
    assert shop.refs() == before


@pytest.mark.parametrize(
    ("branch", "pattern", "continued", "is_own"),
    [
        ("v1.x/a-b-7", "v1.x/{slug}-{run}", "", True),
        ("v1.x/a-b-17", "v1.x/{slug}-{run}", "", False),
        ("v1-x/a-b-7", "v1.x/{slug}-{run}", "", False),
        ("release", "release", "", False),
        ("forgeai/7-a", "", "", True),
        ("release", "", "", False),
        ("old/3", "new/{run}", "old/3", True),
        ("new/7", "new/{run}", "old/3", False),
        ("release", "new/{run}", "release", False),
    ],
)
def test_a_branch_is_our_own_only_by_its_runs_number_or_its_thread(branch, pattern, continued, is_own):
    run = Run(pk=7, continued_branch=continued, thread=Thread(branch="old/3"))
    assert is_own_branch(run, Revision(branch=branch, branch_pattern=pattern)) == is_own


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"branch_pattern": "bot/{slug}"}, r"Put \{run\}"),
        ({"branch_pattern": "bot/{run.__class__}"}, "no braces"),
        ({"branch_pattern": "bot/{run:>999}"}, "no braces"),
        ({"branch_pattern": "bot/{issue}{run}"}, "apart"),
        ({"branch_pattern": "{slug}-{run}"}, "something before"),
        ({"branch_pattern": "refs/tags/{run}"}, "not a usable branch"),
        ({"branch_pattern": "a b/{run}"}, "only letters"),
        ({"title_pattern": "{title} {task}"}, "no braces"),
        ({"protected_branches": ["*"]}, "would be protected"),
        ({"protected_branches": ["main, dev"]}, "one name a line"),
        ({"author_name": "A <b@c>"}, "without <"),
        ({"author_email": "a@b>\u202e"}, "an address"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_on_saving(given, remedy):
    with pytest.raises(ValidationError, match=remedy):
        Conventions(**given)


def test_any_git_server_gets_the_branch_and_the_console_says_that_no_pull_request_is_opened(
    workshop, github, settings, client
):
    """Only the stand-in's git side is used, which is git's own http-backend."""
    url = github.create_repository("acme/calc", FILES)
    entry = github.url.replace("://", f"://x-access-token:{github.token}@") + "/acme"
    settings.FORGEAI = replace(settings.FORGEAI, forge_accounts=accounts_from({"FORGEAI_GIT_REMOTES": entry}))
    github.repository("acme/calc").can_push = False
    with pytest.raises(UserError, match="not write to it"):
        inspect_repository(url)
    github.repository("acme/calc").can_push = True
    repository = Repository.objects.create(**inspect_repository(url))
    assert (repository.kind, repository.source, repository.name) == ("git", f"{url}.git", "acme/calc")

    workshop.model.script = calculator.script(SCRIPT)
    workshop.run = actions.start_run(repository.pk, "Fix add", actor=workshop.actor)
    revision = workshop.work().revision
    client.force_login(workshop.person)
    assert "this remote gets only the branch" in client.get(f"/runs/{workshop.run.pk}", follow=True).text
    assert list(github.refs("acme/calc")) == ["refs/heads/main"]

    workshop.approve()
    assert (workshop.work().state, workshop.run.pull_request_url) == ("completed", "")
    assert github.refs("acme/calc")[f"refs/heads/{revision.branch}"] == revision.commit
    assert "No pull request was opened" in client.get(f"/runs/{workshop.run.pk}", follow=True).text
    assert all(request.path.startswith("/acme/calc") for request in github.requests)
    assert github.token not in workshop.everything_stored_or_sent()
