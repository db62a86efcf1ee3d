"""The real commands, on both databases. `second.forgeai` is a backup in the first format, of `second.sql`."""

import io
import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from forgeai.backup.archive import checked_header, read_records, write_archive
from forgeai.backup.schema import SCHEMA_LOCK
from tests.e2e.test_upgrade import RELEASED, SECRET_KEY, install
from tests.support.cluster import Worker
from tests.support.installation import Installation, refusal
from tests.support.waiting import wait_until

BACKUP = RELEASED / "second.forgeai"
NEWER = "INSERT INTO django_migrations (app, name, applied) VALUES ('core', '9999_newer', now())"


def succeed(forgeai, *arguments, stdin=b""):
    command = [forgeai.program, *arguments]
    done = subprocess.run(command, env=forgeai.variables(), input=stdin, capture_output=True, timeout=180)
    assert done.returncode == 0, done.stderr.decode()
    return done


def edited(path, edit=lambda record: record, **header_fields):
    with BACKUP.open("rb") as source, path.open("wb") as output:
        header = checked_header(source).model_copy(update=header_fields)
        write_archive(output, header, map(edit, read_records(source)))
    return path


def tables_of(forgeai):
    """Of SQLite, with JSON parsed: PostgreSQL spells it its own way."""

    def parsed(name, value):
        is_json = name in json_columns and value is not None
        return json.loads(value) if is_json else value

    tables = {}
    with closing(sqlite3.connect(forgeai.data_dir / "forgeai.sqlite3")) as database:
        database.text_factory = lambda stored: stored.decode(errors="surrogateescape")
        for table, sql in database.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            rows = database.execute(f"SELECT * FROM {table} ORDER BY 1")
            names = [column[0] for column in rows.description]
            json_columns = {name for name in names if f'JSON_VALID("{name}")' in sql}
            tables[table] = [
                {name: parsed(name, value) for name, value in zip(names, row, strict=True)} for row in rows
            ]
    return tables


def sql(url, statement):
    with psycopg.connect(url) as database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else None


def as_owner(url):
    sql(url, f"ALTER DATABASE {url.rpartition('/')[2]} OWNER TO restorer")
    return url.replace("//forgeai@", "//restorer@")


@pytest.fixture(scope="module")
def restored(postgres, tmp_path_factory):
    """A database to copy, restored by a role that owns it and is no superuser."""
    url = postgres.create_database()
    sql(url, "CREATE ROLE restorer LOGIN")
    forgeai = Installation(tmp_path_factory.mktemp("restored"), {"FORGEAI_DATABASE_URL": as_owner(url)})
    assert b"intact" in succeed(forgeai, "restore", BACKUP).stdout
    assert (forgeai.data_dir / "secret-key").read_text() == SECRET_KEY
    return url


@pytest.fixture
def on_postgres(postgres, restored, tmp_path):
    url = as_owner(postgres.create_database(like=restored))
    forgeai = Installation(tmp_path, {"FORGEAI_DATABASE_URL": url, "FORGEAI_SECRET_KEY": SECRET_KEY})
    yield forgeai, url
    forgeai.stop()


def test_everything_comes_back_from_sqlite_through_postgresql(postgres, tmp_path):
    first, last = Installation(tmp_path / "first"), Installation(tmp_path / "last")
    middle = Installation(tmp_path / "middle", {"FORGEAI_DATABASE_URL": postgres.create_database()})
    install("second", first)
    (first.data_dir / "secret-key").write_text(SECRET_KEY)
    branch = "sample/split-bill.git/refs/heads/forgeai/1-fix"
    (first.data_dir / branch).parent.mkdir(parents=True)
    (first.data_dir / branch).write_text("a" * 40)
    with closing(sqlite3.connect(first.data_dir / "forgeai.sqlite3")) as database, database:
        database.executescript(r"""
            UPDATE core_run SET lease = 'lost', lease_expires_at = '2999-01-01 00:00:00',
                plan = CAST(x'6100ff62' AS TEXT),
                feedback = '["\u0000", "\ud800", "\ud83d\ude00", "\\u0000"]';
            UPDATE core_turn SET body = '{"z": "\u0000\ud800",  "a": 1.0}' WHERE id = 1;
            UPDATE core_revision SET diff = x'00ff0a5c', created_at = '2026-01-01 00:00:00.000001';
            UPDATE budgets_budget SET cost_usd = 123456.00000001, work_seconds = 0.1 + 0.2;
            UPDATE sqlite_sequence SET seq = 41 WHERE name = 'accounts_apitoken';
            INSERT INTO core_job VALUES (1, 'create_sample', '{}', 'taken', '{}', '2026-01-01 00:00:00');
            INSERT INTO django_session VALUES ('a login', '', '2999-01-01 00:00:00');
        """)
    before = tables_of(first)

    succeed(first, "backup", tmp_path / "first.forgeai")
    warnings = succeed(middle, "restore", tmp_path / "first.forgeai").stderr
    assert b"core_run.plan" in warnings and b"core_run.feedback" in warnings and b"core_turn" not in warnings
    succeed(last, "restore", "-", stdin=succeed(middle, "backup", "-").stdout)

    after = tables_of(last)
    assert after["core_installation"] != before["core_installation"]
    assert after["core_job"] == after["django_session"] == []
    assert {"name": "accounts_apitoken", "seq": 41} in after["sqlite_sequence"]
    assert (last.data_dir / branch).read_text() == "a" * 40
    before["core_run"][0] |= {
        "lease": "",
        "lease_expires_at": None,
        "plan": "a\ufffd\ufffdb",
        "feedback": ["\ufffd", "\ufffd", "\U0001f600", "\\u0000"],
    }
    apart = {"core_installation", "core_job", "django_session", "django_migrations", "sqlite_sequence"}
    for table in set(before) - apart:
        kept = [
            {name: now[name] for name in then} for then, now in zip(before[table], after[table], strict=False)
        ]
        assert kept == before[table], table


def test_sqlite_keeps_text_that_is_not_utf8_and_is_untouched_by_a_restore_that_fails(tmp_path):
    def renamed(old, new):
        return lambda row: [new if value == old else value for value in row] if isinstance(row, list) else row

    forgeai = Installation(tmp_path)
    succeed(forgeai, "restore", edited(tmp_path / "odd", renamed("coder", "a\0\udcff")))
    assert not (forgeai.data_dir / "forgeai.sqlite3-wal").exists()
    assert ("6100FF", "text") in forgeai.query(
        "SELECT hex(conversation), typeof(conversation) FROM core_turn"
    )

    before = tables_of(forgeai)
    forged = edited(tmp_path / "forged", renamed("ann", "eve"), secret_key="k" * 50)
    assert "audit log does not verify" in refusal(forgeai.cli("restore", "--replace", forged))
    assert tables_of(forgeai) == before and (forgeai.data_dir / "secret-key").read_text() == SECRET_KEY


def test_a_restore_is_refused_over_data_from_a_newer_release_and_without_the_key(on_postgres, tmp_path):
    forgeai, url = on_postgres
    sql(url, "UPDATE core_run SET task = 'Later'")
    assert "--replace" in refusal(forgeai.cli("restore", BACKUP))
    with psycopg.connect(url.replace("//restorer@", "//forgeai@")):
        assert "in use" in refusal(forgeai.cli("restore", "--replace", BACKUP))
    newer = edited(tmp_path / "newer", migrations=[("core", "9999_newer")])
    assert "newer release" in refusal(forgeai.cli("restore", "--replace", newer))

    forgeai.environment["FORGEAI_SECRET_KEY"] = "k" * 50
    message = refusal(forgeai.cli("restore", "--replace", BACKUP))
    assert "second factors of ann" in message and "FORGEAI_OLD_SECRET_KEYS" in message
    assert sql(url, "SELECT task FROM core_run") == [("Later",)]
    (saved,) = (forgeai.data_dir / "backups").iterdir()
    assert checked_header(io.BytesIO(saved.read_bytes())).secret_key is None


def test_a_restore_never_drops_another_django_programs_tables(on_postgres):
    forgeai, url = on_postgres
    sql(url, "DROP TABLE core_installation; CREATE TABLE shop_order ()")
    sql(url, "UPDATE django_migrations SET app = 'shop' WHERE app = 'core'")
    assert "another Django program" in refusal(forgeai.cli("restore", "--replace", BACKUP))
    assert sql(url, "SELECT count(*) FROM shop_order") == [(0,)]


def test_a_newer_schema_stops_a_process_is_refused_and_can_be_rolled_back(on_postgres, request):
    forgeai, url = on_postgres
    forgeai.launch("serve", "--port", 0)
    forgeai.wait_for_output("web server is at")
    worker = Worker(forgeai.working_dir / "worker", forgeai.environment)
    request.addfinalizer(worker.start().kill)
    worker.ready()
    assert "in use" in refusal(forgeai.cli("restore", "--replace", BACKUP))
    sql(url, f"{NEWER}; CREATE TABLE core_newer AS SELECT 'of the future'; CREATE TABLE not_ours ()")
    for each in (forgeai, worker):
        assert each.process.wait(60) == 1 and "upgraded or restored" in each.output()
    assert "core.9999_newer" in refusal(forgeai.cli("migrate"))

    sql(url, "SELECT setval('repos_repository_id_seq', 70)")
    succeed(forgeai, "restore", "--replace", BACKUP)
    assert sql(url, "SELECT nextval('repos_repository_id_seq')") == [(71,)]
    with pytest.raises(psycopg.IntegrityError, match="append-only"):
        sql(url, "DELETE FROM audit_auditentry")
    assert sql(url, "SELECT to_regclass('core_newer')::text, to_regclass('not_ours')::text") == [
        (None, "not_ours")
    ]
    (saved,) = (forgeai.data_dir / "backups").iterdir()
    assert ["of the future"] in read_records(io.BytesIO(saved.read_bytes()))


def test_an_upgrade_needs_its_backup_and_happens_once_from_two_machines(on_postgres, tmp_path):
    forgeai, url = on_postgres
    sql(url, "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")
    folder = tmp_path / "backups"
    forgeai.environment["FORGEAI_BACKUP_DIR"] = folder
    folder.touch()
    assert "--no-backup" in refusal(forgeai.cli("migrate"))
    folder.unlink()
    folder.mkdir()
    for year in range(2001, 2005):
        (folder / f"before-upgrade-{year}.forgeai").touch()

    machines = (forgeai, Installation(tmp_path / "other", forgeai.environment))
    with ThreadPoolExecutor() as pool, psycopg.connect(url) as gate:
        gate.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
        both = [pool.submit(succeed, machine, "migrate") for machine in machines]
        waiting = f"SELECT 1 FROM pg_locks WHERE NOT granted AND objid = {SCHEMA_LOCK & 0xFFFFFFFF}"
        wait_until(lambda: len(sql(url, waiting)) == 2, "both to wait for the lock", 90)
    assert sorted(one.result().stdout for one in both) == [
        b"Applied 1 migrations.\n",
        b"The database is up to date.\n",
    ]
    *older, saved = sorted(folder.iterdir())
    assert [path.stem[-4:] for path in older] == ["2003", "2004"]
    assert "sessions" not in dict(checked_header(io.BytesIO(saved.read_bytes())).migrations)
