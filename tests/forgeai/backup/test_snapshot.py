from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from forgeai.backup.dumping import snapshot, table_records
from tests.support.runs import make_run


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_a_backup_sees_one_moment_and_holds_up_no_writer(repository, cast):
    def write():
        make_run(repository, cast["owner"], task="Too late")
        connection.close()

    make_run(repository, cast["owner"], task="In time")
    with ThreadPoolExecutor() as pool, snapshot():
        records = table_records()
        next(records)
        pool.submit(write).result(60)
        saved = str(list(records))
    assert "In time" in saved and "Too late" not in saved
