import json
import threading
from dataclasses import replace

import pytest
from django.db import DatabaseError, connection, transaction

from policy import UserError
from runs.audit import reading
from runs.audit.actors import COMMAND_LINE, Actor
from runs.audit.chain import digest_of, seal
from runs.audit.checkpoints import Checkpoint, current_checkpoint, read_checkpoints
from runs.audit.log import last_entry, record
from runs.audit.models import AuditEntry
from runs.audit.triggers import drop_triggers, install_triggers
from runs.audit.verification import verify
from runs.core.actions.auditing import protect_audit_log

pytestmark = pytest.mark.postgresql

ANN = Actor("ann", address="192.0.2.1", via="console")
NEW_KEY = "n" * 40


@pytest.fixture
def log(db, monkeypatch):
    monkeypatch.setattr(reading, "BATCH", 2)
    for run_id in range(1, 6):
        record("run.started", actor=ANN, target=f"run {run_id}", run_id=run_id, model="a:b")


def tamper(*statements):
    """As somebody who owns the database, and covers their tracks."""
    drop_triggers(connection)
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement.replace("LOG", "audit_auditentry"))
    install_triggers(connection)


def checkpoint():
    return read_checkpoints(json.dumps(current_checkpoint()).encode())


def test_an_untouched_log_verifies(log):
    result = verify(checkpoint())
    assert (result.intact, result.fault) == (5, "")


def test_the_signed_form_never_changes():
    entry = AuditEntry(actor="ann", action="a.b", target="é", run_id=3, detail={"z": 3.0, "a": [None, 0.5]})
    entry.at = entry.at.replace(2026, 1, 2, 3, 4, 5, 6)
    seal(entry, None, NEW_KEY)
    assert (entry.key_id, entry.digest) == (
        "9229442e",
        "31adc68b434246f650e6272384f3a73d631b5cdb2c329da542ea6cbb03d59b5f",
    )


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE LOG SET actor = 'bob'",
        "DELETE FROM LOG WHERE number = 5",
        "DELETE FROM LOG",
        {
            "sqlite": "INSERT OR REPLACE INTO LOG SELECT * FROM LOG WHERE number = 2",
            "postgresql": "TRUNCATE LOG",
        }[connection.vendor],
    ],
)
def test_the_database_itself_refuses_changes(log, statement):
    with (
        pytest.raises(DatabaseError, match="append-only"),
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        cursor.execute(statement.replace("LOG", "audit_auditentry"))
    assert verify().intact == 5


@pytest.mark.parametrize(
    "change",
    [
        "actor = 'bob'",
        "address = ''",
        "via = 'api'",
        "action = 'run.approved'",
        "target = 'x'",
        "run_id = NULL",
        "detail = '{}'",
        "at = '2020-01-01 00:00:00'",
        "number = 9",
        "previous = ''",
        # Values that the driver cannot decode.
        *{
            "sqlite": ["at = '2020-13-45 00:00:00'", "actor = CAST(x'ff' AS TEXT)"],
            "postgresql": ["at = 'infinity'"],
        }[connection.vendor],
        "digest = 'é'",
    ],
)
def test_it_names_the_first_row_changed(log, change):
    tamper(f"UPDATE LOG SET {change} WHERE number = 3", "UPDATE LOG SET actor = 'eve' WHERE number = 5")
    assert verify().fault.startswith("Row 3 was changed")


@pytest.mark.parametrize("number", [1, 3])
def test_it_names_a_removed_row(log, number):
    tamper(f"DELETE FROM LOG WHERE number = {number}")
    assert verify().fault.startswith(f"Row {number} was removed")


def test_it_names_a_reordered_row(log):
    tamper("UPDATE LOG SET id = id + 1000 WHERE number = 2")
    assert verify().fault.startswith("Row 2 was reordered")


def test_a_genuine_row_of_another_history_does_not_fit(log):
    tail = AuditEntry.objects.get(number=5)
    tamper("DELETE FROM LOG WHERE number >= 4")
    record("run.cancelled", actor=ANN, target="run 3")
    tail.pk = None
    tail.save(force_insert=True)
    assert verify().fault.startswith("Row 5 was reordered or comes from another log")


@pytest.mark.parametrize("claims_our_key", [False, True])
def test_a_row_cannot_be_forged_without_the_key(log, claims_our_key):
    forged = AuditEntry(actor="ann", action="run.approved", target="run 1")
    seal(forged, last_entry(), "a guess")
    if claims_our_key:
        forged.key_id = AuditEntry.objects.first().key_id
        forged.digest = digest_of(forged, "a guess")
    forged.save()
    assert verify().fault.startswith("Row 6 was changed" if claims_our_key else "Row 6 is signed by a key")


def test_a_cut_tail_shows_against_a_checkpoint_even_once_the_log_has_grown_again(log):
    noted = checkpoint()
    tamper("DELETE FROM LOG WHERE number > 3")
    assert verify().fault == ""
    assert verify(noted).fault.startswith("Row 4 and all after it were removed")
    for _ in range(3):
        record("login.succeeded", actor=ANN, target="ann")
    assert verify(noted).fault.startswith("Row 5 is not the row that the checkpoint names")


def test_missing_triggers_are_a_fault_and_their_return_is_on_record(log):
    drop_triggers(connection)
    assert "audit_no_delete" in verify().fault
    assert "audit_no_update" in protect_audit_log(actor=COMMAND_LINE)
    assert verify().fault == ""
    assert AuditEntry.objects.get(number=6).action == "audit.triggers_restored"


HARMLESS = {
    "sqlite": [
        [
            "DROP TRIGGER audit_no_update",
            "CREATE TRIGGER audit_no_update BEFORE UPDATE ON LOG BEGIN SELECT 1; END",
        ]
    ],
    "postgresql": [
        [
            "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger AS 'BEGIN RETURN NEW; END' "
            "LANGUAGE plpgsql",
        ],
        *(
            [f"CREATE OR REPLACE TRIGGER audit_no_update BEFORE {when} EXECUTE FUNCTION audit_refuse()"]
            for when in ("UPDATE OF via ON LOG FOR EACH ROW", "UPDATE ON LOG FOR EACH ROW WHEN (false)")
        ),
    ],
}


@pytest.mark.parametrize("statements", HARMLESS[connection.vendor])
def test_a_trigger_that_keeps_its_name_and_refuses_nothing_is_a_fault(log, statements):
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement.replace("LOG", "audit_auditentry"))
    assert AuditEntry.objects.update(actor="ann") == 5
    assert "audit_no_update" in verify().fault
    protect_audit_log(actor=COMMAND_LINE)
    assert verify().fault == ""


def test_a_retired_key_that_signs_again_is_pointed_out(log, settings):
    old = settings.FORGEAI
    new = replace(old, audit_keys=(NEW_KEY, *old.audit_keys))
    for settings.FORGEAI in (new, old, new):
        record("login.succeeded", actor=ANN, target="ann")
    assert [note[:34] for note in verify().notes] == ["Row 7 is signed by the retired key"]


def test_the_chain_survives_a_new_key_while_the_old_one_is_listed(log, settings):
    old_keys = settings.FORGEAI.audit_keys
    settings.FORGEAI = replace(settings.FORGEAI, audit_keys=(NEW_KEY, *old_keys))
    record("login.succeeded", actor=ANN, target="ann")
    assert (verify().fault, list(verify().last_signed.values())) == ("", [5, 6])
    settings.FORGEAI = replace(settings.FORGEAI, audit_keys=(NEW_KEY,))
    assert "FORGEAI_OLD_AUDIT_KEYS" in verify().fault


def test_values_that_a_database_would_refuse_or_alter_still_verify(db):
    odd = {"nul\0": "a\0\ud800", "big": 1e22, "tiny": 1e-7, "zero": -0.0, "nan": float("nan"), 1: (2.0,)}
    record("odd.values", actor=Actor("é\0"), target="😀\udfff", before=odd)
    assert (verify().intact, verify().fault) == (1, "")


def test_writers_at_once_make_one_chain(transactional_db):
    def write():
        for _ in range(15):
            record("login.failed", actor=ANN, target="ann")
        connection.close()

    threads = [threading.Thread(target=write) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (verify().intact, verify().fault) == (60, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_checkpoints_are_read_however_a_shell_appended_them(encoding):
    first, second = {"number": 1, "digest": "a" * 64}, {"number": 7, "digest": "b" * 64}
    content = f"{json.dumps(first)}\r\n".encode(encoding) + json.dumps(second, indent=2).encode(encoding)
    assert read_checkpoints(content) == [Checkpoint(**first), Checkpoint(**second)]


@pytest.mark.parametrize(
    "content", [b"", b"\n", b"[]", b"7", b'{"number": 1}', b'{"number": 0, "digest": "a"}', b"[" * 9999]
)
def test_a_file_that_is_no_checkpoint_never_passes_for_one(content):
    with pytest.raises(UserError, match="forgeai audit checkpoint"):
        read_checkpoints(content)
