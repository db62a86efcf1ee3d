from forgeai.accounts import factors
from forgeai.accounts.rekeying import rekey, users_with_unreadable_factors
from runs.audit.actors import COMMAND_LINE
from tests.forgeai.accounts.test_second_factors import code, enrol, is_in


def test_factors_sessions_and_tokens_outlast_a_change_of_the_secret_key(cast, console_as, api_as, settings):
    owner, old_key = cast["owner"], settings.SECRET_KEY
    recovery = enrol(owner)
    used, unused, token = console_as("owner"), console_as("owner"), api_as("owner")

    settings.SECRET_KEY = "n" * 50
    assert rekey(actor=COMMAND_LINE) == 0 and users_with_unreadable_factors() == ["owner"]

    settings.SECRET_KEY_FALLBACKS = [old_key]
    assert is_in(used) and factors.accept_code(owner, recovery[0])
    assert rekey(actor=COMMAND_LINE) == 2

    settings.SECRET_KEY_FALLBACKS = []
    assert factors.accept_code(owner, code()) and factors.unused_recovery_codes(owner) == recovery[1:]
    assert is_in(used) and not is_in(unused)
    assert token.read("/runs").status_code == 200
