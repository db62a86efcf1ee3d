import gzip
import io
import random
from datetime import UTC, datetime

import pytest
from django.apps import apps

from forgeai.backup import sample_files
from forgeai.backup.archive import Header, checked_header, read_records, write_archive
from forgeai.backup.saving import new_file
from policy import UserError

HEADER = Header(made_at=datetime(2026, 1, 1, tzinfo=UTC), migrations=[("core", "0001_initial")])
RECORDS = [{"table": "t"}, [1, 0.1, None, "a\0\udc80\n\u2028", bytes(range(256)), '{"base64": ""}']]


@pytest.fixture
def whole():
    write_archive(output := io.BytesIO(), HEADER, RECORDS)
    return output.getvalue()


def test_values_come_back_as_they_went_in(whole):
    assert checked_header(io.BytesIO(whole)) == HEADER
    assert list(read_records(io.BytesIO(whole))) == RECORDS


def test_a_file_cut_anywhere_or_with_a_bit_flipped_is_refused(whole):
    dice = random.Random(7)
    broken = [whole[:length] for length in range(len(whole))]
    # Past gzip's own header, whose time and flags hold nothing of ours.
    for place in dice.sample(range(10, len(whole) - 10), 200):
        broken.append(whole[:place] + bytes([whole[place] ^ 1 << dice.randrange(8)]) + whole[place + 1 :])
    for content in broken:
        with pytest.raises(UserError, match=r"damaged|not a ForgeAI backup|newer"):
            checked_header(io.BytesIO(content))


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: text.replace(b"0.1", b"0.2"), "checksum"),
        (lambda text: text[: text.index(b'{"sha256')], "checksum"),
        (lambda text: text + b"[]\n", "checksum"),
        (lambda text: text.replace(b'"version":1', b'"version":2'), "newer release"),
        (lambda text: b"SQLite format 3\0" * 9, "not a ForgeAI backup"),
    ],
)
def test_a_file_that_was_edited_and_packed_again_is_refused(whole, edit, words):
    with pytest.raises(UserError, match=words):
        checked_header(io.BytesIO(gzip.compress(edit(gzip.decompress(whole)))))


def test_a_new_file_is_private_whole_or_absent_and_replaces_nothing_unasked(tmp_path):
    path = tmp_path / "backup"
    with new_file(path) as file:
        file.write(b"first")
        assert not path.exists()
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(UserError, match="--overwrite"), new_file(path):
        pass
    with pytest.raises(UserError, match="No space"), new_file(path, overwrite=True):
        raise OSError(28, "No space left on device")
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [b"first"]


def test_a_backup_puts_only_objects_and_branches_into_the_sample_repository(tmp_path):
    names = ("hooks/update", "../../planted", "refs/heads/../../planted", "objects/info/alternates")
    sample_files.put_back(tmp_path, dict.fromkeys((*names, "refs/heads/forgeai/1-a"), b"mark"))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() and path.read_bytes() == b"mark"] == [
        "1-a"
    ]


def test_every_table_is_named_after_its_app_which_is_how_a_backup_finds_it():
    tables = [model._meta for model in apps.get_models(include_auto_created=True)]
    assert [
        one.db_table for one in tables if not one.db_table.startswith((f"{one.app_label}_", "django_"))
    ] == []
