import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core import serializers
from django.db import connection
from django.utils import timezone

from forgeai.accounts import actions
from forgeai.accounts.credentials import user_with_token
from forgeai.accounts.models import ApiToken, OneTimeLink, User
from policy import UserError
from runs.audit.actors import COMMAND_LINE, Role
from runs.audit.models import AuditEntry
from runs.core.errors import ForbiddenError, NotFoundError
from tests.support.runs import PASSWORD

pytestmark = pytest.mark.django_db


def add(name="ada", role=Role.OPERATOR, password=PASSWORD):
    return actions.add_user(name, role=role, password=password, actor=COMMAND_LINE)


def everything_stored():
    models = (User, ApiToken, OneTimeLink, AuditEntry)
    return serializers.serialize("json", [row for model in models for row in model.objects.all()])


def test_a_new_user_has_the_role_and_is_audited():
    user = add()
    assert (user.role, user.check_password(PASSWORD)) == ("operator", True)
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.target, entry.detail) == ("user.added", "ada", {"role": "operator"})
    assert PASSWORD not in everything_stored()


@pytest.mark.postgresql
@pytest.mark.parametrize("name", ["", "(worker)", "a b", "-x", "ada\n", "аda", "a" * 151, "a\0", "\udcff"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(UserError, match="user name"):
        add(name)


def test_a_name_is_taken_in_any_case():
    add("ada")
    with pytest.raises(UserError, match="already"):
        add("ADA")


@pytest.mark.parametrize("password", ["", "x7!kq-2", "password123", "two\nlines of it", "x" * 1001])
def test_a_weak_or_untypable_password_is_refused(password):
    with pytest.raises(UserError, match="password"):
        add(password=password)
    assert not User.objects.exists()


def test_only_an_admin_manages_others(cast):
    actor = cast["approver"].as_actor()
    with pytest.raises(ForbiddenError):
        actions.add_user("ada", role=Role.ADMIN, password=PASSWORD, actor=actor)
    with pytest.raises(ForbiddenError):
        actions.reset_user("admin", actor=actor)
    with pytest.raises(ForbiddenError):
        actions.create_token("admin", actor=actor)
    assert user_with_token(actions.create_token("approver", actor=actor)) == cast["approver"]


def test_a_token_is_stored_hashed_and_expires():
    user = add()
    token = actions.create_token("ada", name="ci", actor=COMMAND_LINE)
    assert token.startswith("fgai_") and token[5:] not in everything_stored()
    assert user_with_token(token) == user
    assert AuditEntry.objects.filter(action="token.created", target="ada").exists()
    ApiToken.objects.update(expires_at=timezone.now())
    assert user_with_token(token) is None


def test_a_deactivated_user_loses_sessions_and_tokens_for_good(console_as, api_as):
    session, program = console_as("owner"), api_as("owner")
    User.objects.filter(username="owner").update(is_active=False)
    assert (session.get("/").status_code, program.read("/runs").status_code) == (302, 401)
    actions.reset_user("owner", password=PASSWORD, actor=COMMAND_LINE)
    assert User.objects.get(username="owner").is_active
    assert (session.get("/").status_code, program.read("/runs").status_code) == (302, 401)


@pytest.mark.parametrize("password", [PASSWORD, None])
def test_a_reset_ends_sessions(console_as, password):
    session = console_as("owner")
    actions.reset_user("owner", password=password, actor=COMMAND_LINE)
    assert session.get("/").status_code == 302
    assert AuditEntry.objects.filter(action="user.reset", target="owner").exists()


def test_a_reset_link_sets_the_password_once(client):
    add()
    link = actions.reset_user("ada", actor=COMMAND_LINE)
    assert not User.objects.get().check_password(PASSWORD)
    assert client.post(link, {"username": "someone", "password": "another long one"}).url == "/"
    assert User.objects.get(username="ada").check_password("another long one")
    assert client.post(link, {"password": "a third long one"}).status_code == 404


def test_the_first_admin_link_works_once(client):
    link = actions.first_admin_link()
    assert link.rpartition("/")[2] not in everything_stored()
    assert "Create the first admin" in client.get(link).text
    refused = client.post(link, {"username": "ada", "password": "password"})
    assert refused.status_code == 422 and "too common" in refused.text and 'value="ada"' in refused.text

    assert client.post(link, {"username": "ada", "password": PASSWORD}).url == "/"
    assert client.get("/audit").status_code == 200
    assert client.post(link, {"username": "eve", "password": PASSWORD}).status_code == 404
    assert actions.first_admin_link() is None


@pytest.mark.parametrize(
    "spoil",
    [
        actions.first_admin_link,
        lambda: add(role=Role.ADMIN),
        lambda: User.objects.create(username="ada", role="admin"),
        lambda: OneTimeLink.objects.update(expires_at=timezone.now()),
    ],
    ids=["replaced", "an admin was added", "an admin appeared", "expired"],
)
def test_a_spoilt_link_creates_nobody(client, spoil):
    link = actions.first_admin_link()
    spoil()
    assert client.post(link, {"username": "eve", "password": PASSWORD}).status_code == 404
    assert not User.objects.filter(username="eve").exists()


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_of_racing_uses_of_a_link_one_wins():
    secret, start = actions.first_admin_link().rpartition("/")[2], threading.Barrier(4)

    def use(name):
        start.wait()
        try:
            return actions.use_link(secret, name=name, password=PASSWORD, address="")
        except NotFoundError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        winners = [user for user in threads.map(use, "abcd") if user]
    assert len(winners) == 1 and list(User.objects.all()) == winners
