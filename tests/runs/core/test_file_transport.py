from concurrent.futures import ThreadPoolExecutor
from queue import Empty

from kombu import Connection

from runs.core.file_transport import Transport


def connect(folder):
    options = {
        "data_folder_in": str(folder),
        "data_folder_out": str(folder),
        "control_folder": str(folder / "c"),
    }
    return Connection(transport=Transport, transport_options=options)


def drain(folder):
    received = []
    with connect(folder) as connection, connection.SimpleQueue("q", no_ack=True) as queue:
        while True:
            try:
                received.append(queue.get_nowait().payload)
            except Empty:
                return received


def test_each_message_reaches_one_of_several_workers_and_broken_files_stop_none(tmp_path):
    for name, content in (
        ("0_a.q.msg", b'{"bo'),
        ("0_b.q.msg", b""),
        ("0_c.q.msg", b"[]"),
        ("0_d.q.draft", b"{"),
    ):
        (tmp_path / name).write_bytes(content)
    with connect(tmp_path) as connection, connection.SimpleQueue("q") as queue:
        for number in range(200):
            queue.put(number)

    with ThreadPoolExecutor(3) as threads:
        received = [number for batch in threads.map(drain, [tmp_path] * 3) for number in batch]

    assert sorted(received) == list(range(200))
