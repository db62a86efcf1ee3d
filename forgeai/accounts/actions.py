"""What is done to accounts. Each action is one transaction with its audit row."""

import re
from dataclasses import replace

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from forgeai.accounts import credentials
from forgeai.accounts.lockouts import clear_lockouts
from forgeai.accounts.models import ApiToken, OneTimeLink, User
from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import COMMAND_LINE, Actor, Role
from runs.core.actions.inputs import checked_text, is_encodable
from runs.core.errors import ConflictError, NotFoundError
from runs.core.permissions import require_role

# ASCII only: an approver's name must not be mistakable for another's.
USER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9@.+_-]{0,149}")
MAX_PASSWORD = 1_000
LINK_PATH = "/setup/"
DEAD_LINK = (
    "This link has been used, has expired or was replaced by a newer one. For a new one, run "
    "`forgeai user reset NAME`, or start ForgeAI again if it has no admin yet."
)


@transaction.atomic
def add_user(name: str, *, role: Role, password: str, actor: Actor) -> User:
    require_role(actor, Role.ADMIN, "add a user")
    if not USER_NAME.fullmatch(name):
        raise UserError(
            "A user name starts with a letter or digit, and has at most 150 of those and of @ . + _ -"
        )
    if role not in Role.values:
        raise UserError(f"The role must be one of: {', '.join(Role.values)}.")
    taken = ConflictError(f"There is already a user {name}. Choose another name, or reset that user.")
    if User.objects.filter(username__iexact=name).exists():
        raise taken
    user = User(username=name, role=Role(role).value)
    user.set_password(checked_password(password))
    try:
        user.save()
    except IntegrityError:
        raise taken from None
    if role == Role.ADMIN:
        OneTimeLink.objects.filter(user=None).delete()
    audit.record("user.added", actor=actor, target=name, role=user.role)
    return user


@transaction.atomic
def reset_user(name: str, *, password: str | None = None, actor: Actor) -> str | None:
    """Without a password, the old one stops working and the answer is the path of a link that sets one."""
    require_role(actor, Role.ADMIN, "reset a user")
    user = user_named(name)
    reactivated = not user.is_active
    if reactivated:
        user.tokens.all().delete()
    user.is_active = True
    # Sessions are tied to the password's hash, so this ends them all.
    user.set_password(None if password is None else checked_password(password))
    user.save(update_fields=["is_active", "password"])
    user.links.all().delete()
    clear_lockouts(user.username)
    audit.record("user.reset", actor=actor, target=name, reactivated=reactivated, by_link=password is None)
    return LINK_PATH + credentials.issue_link(user) if password is None else None


@transaction.atomic
def create_token(username: str, *, name: str = "", actor: Actor) -> str:
    """The token cannot be read again: only its hash is kept."""
    if actor.name != username or actor.user_id is None:
        require_role(actor, Role.ADMIN, "create a token for someone else")
    user = user_named(username)
    if not user.is_active:
        raise UserError(f"{username} is deactivated. Run `forgeai user reset {username}` first.")
    token = credentials.TOKEN_PREFIX + credentials.new_secret()
    row = ApiToken.objects.create(
        user=user,
        name=checked_text(name, "token's name", 100),
        digest=credentials.digest_of(token),
        expires_at=timezone.now() + credentials.TOKEN_LIFETIME,
    )
    expires = row.expires_at.isoformat(timespec="seconds")
    audit.record("token.created", actor=actor, target=username, id=row.pk, name=row.name, expires=expires)
    return token


@transaction.atomic
def first_admin_link() -> str | None:
    if has_admin():
        return None
    audit.record("setup_link.created", actor=COMMAND_LINE, target="first admin")
    return LINK_PATH + credentials.issue_link(None)


@transaction.atomic
def use_link(secret: str, *, name: str = "", password: str, address: str) -> User:
    """A refused name or password rolls back, and so leaves the link usable."""
    link = usable_link(secret)
    # Of two racing requests, only one deletes a row.
    if not OneTimeLink.objects.filter(digest=link.digest).delete()[0]:
        raise NotFoundError(DEAD_LINK)
    if link.user is None:
        holder = replace(COMMAND_LINE, name="(setup link)", address=address, via="console")
        return add_user(name, role=Role.ADMIN, password=password, actor=holder)
    user = link.user
    user.set_password(checked_password(password))
    user.save(update_fields=["password"])
    audit.record("password.set", actor=user.as_actor(address=address, via="console"), target=user.username)
    return user


def usable_link(secret: str) -> OneTimeLink:
    link = credentials.find_link(secret)
    if link is None or (not link.user.is_active if link.user else has_admin()):
        raise NotFoundError(DEAD_LINK)
    return link


def has_admin() -> bool:
    return User.objects.filter(role=Role.ADMIN).exists()


def user_named(name: str) -> User:
    user = User.objects.filter(username=name).first() if USER_NAME.fullmatch(name) else None
    if user is None:
        raise NotFoundError(f"There is no user {name[:150]!a}. Add one with `forgeai user add`.")
    return user


def checked_password(password: str) -> str:
    if len(password) > MAX_PASSWORD or not is_encodable(password) or re.search("[\0\r\n]", password):
        raise UserError(f"A password is one line of text, of at most {MAX_PASSWORD:,} characters.")
    try:
        validate_password(password)
    except ValidationError as error:
        raise UserError(f"{' '.join(error.messages)} Choose another.") from None
    return password
