import pytest

from policy import UserError
from sandbox import ProjectSettings, Watch, detect_recipe
from sandbox.settings import Service
from tests.support.docker import containers_of
from tests.support.repositories import Executable, snapshot_of

pytestmark = pytest.mark.docker

BOTH = (Service(kind="postgresql"), Service(kind="redis"))
# Only the standard library, so that it runs in the default image.
TALK = r"""#!/usr/bin/env python3
import os, socket, struct
from urllib.parse import urlsplit

def connect(variable):
    url = urlsplit(os.environ[variable])
    return url, socket.create_connection((url.hostname, url.port), 10).makefile("rwb", 0)

_, redis = connect("REDIS_URL")
redis.write(b"INCR visits\r\n")
print("visits", redis.readline().decode().strip())

url, postgres = connect("DATABASE_URL")
def send(kind, body):
    postgres.write(kind + struct.pack(">I", len(body) + 4) + body)
    while (head := postgres.read(5))[:1] != b"Z":
        body = postgres.read(struct.unpack(">I", head[1:])[0] - 4)
        assert head[:1] != b"E", body
        if head[:1] == b"D":
            print(body[6:].decode())
    postgres.read(1)
send(b"", f"\0\3\0\0user\0{url.username}\0database\0{url.path[1:]}\0\0".encode())
send(b"Q", b"CREATE TABLE visits (); SELECT current_database() || ' ' || current_user\0")
print("routes", len(open("/proc/net/route").readlines()[1:]), os.environ["PGHOST"])
"""


def measure_twice(sandbox, tmp_path, services):
    base = snapshot_of(tmp_path, {"talk": Executable(TALK)})
    recipe = detect_recipe(base, ProjectSettings(test_command="./talk", services=services))
    with sandbox.project(recipe, base, repository="one", run="1") as project:
        return [project.measure(base, Watch()).output for _ in range(2)]


@pytest.mark.timeout(900)  # A fresh machine gets the services' images first.
def test_v6_each_run_has_fresh_services_on_its_loopback_and_no_way_out(installation, open_sandbox, tmp_path):
    outputs = measure_twice(open_sandbox(installation), tmp_path, BOTH)
    assert outputs == ["visits :1\ntest postgres\nroutes 0 127.0.0.1\n"] * 2
    assert containers_of(installation.installation) == []


def test_a_service_that_does_not_start_names_its_image_and_leaves_nothing(
    installation, open_sandbox, tmp_path
):
    services = (Service(kind="redis", image=installation.image),)
    with pytest.raises(UserError, match=f"Redis did not start in the image {installation.image}.*not found"):
        measure_twice(open_sandbox(installation), tmp_path, services)
    assert containers_of(installation.installation) == []
