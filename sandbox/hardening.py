"""The one place that sets container options."""

from typing import Any

from sandbox.drivers.base import Job
from sandbox.settings import SandboxSettings

INSTALLATION_LABEL = "forgeai.installation"
RUN_LABEL = "forgeai.run"

# `nobody` is in nearly every image's passwd file, so code that looks up its own user name finds one.
USER_ID = 65534
WORK = "/forgeai/work"
STORE_MOUNT = "/forgeai/store"
PARENT_MOUNT = "/forgeai/parent"
# A new volume belongs to root, so jobs get a folder inside it.
STORE_FOLDER = "env"
# The worker kills a job at its limit. The container ends itself a little later, should the worker be dead.
EXPIRY_GRACE_SECONDS = 5
MB = 1024 * 1024


def labels(installation: str, run: str) -> dict[str, str]:
    return {INSTALLATION_LABEL: installation, RUN_LABEL: run}


def container_config(job: Job, settings: SandboxSettings, *, daemon_cpus: int) -> dict[str, Any]:
    """The whole body of the Engine API's create call, so that the client's own config adds nothing."""
    expiry = job.limits.seconds + EXPIRY_GRACE_SECONDS
    return {
        "Image": job.image.id,
        # The container lives only as long as `timeout` does, so killing that gains nothing.
        "Entrypoint": ["timeout", "-s", "KILL", str(expiry), "sh", "-c"],
        "Cmd": [job.script],
        "User": f"{USER_ID}:{USER_ID}",
        "WorkingDir": "/",
        "Env": [
            f"FORGEAI_WORK={WORK}",
            f"FORGEAI_ENV={STORE_MOUNT}/{STORE_FOLDER}",
            f"FORGEAI_PARENT={PARENT_MOUNT}/{STORE_FOLDER}",
            "FORGEAI_CONFINED=1",
            "USER=nobody",
            "LOGNAME=nobody",
            "LANG=C.UTF-8",
        ],
        "Labels": labels(settings.installation, job.run),
        "Healthcheck": {"Test": ["NONE"]},
        "AttachStdin": True,
        "AttachStdout": True,
        "AttachStderr": True,
        "OpenStdin": True,
        "StdinOnce": True,
        "HostConfig": _host_config(job, daemon_cpus),
    }


def _host_config(job: Job, daemon_cpus: int) -> dict[str, Any]:
    limits = job.limits
    scratch = f"rw,exec,nosuid,nodev,size={limits.disk_mb}m"
    store = {"Type": "volume", "Source": job.store, "Target": STORE_MOUNT, "ReadOnly": not job.store_writable}
    parent = {"Type": "volume", "Source": job.parent_store, "Target": PARENT_MOUNT, "ReadOnly": True}
    return {
        "NetworkMode": job.network or "none",
        "CapDrop": ["ALL"],
        "SecurityOpt": ["no-new-privileges"],
        "ReadonlyRootfs": True,
        "IpcMode": "private",
        "Init": True,
        "Memory": limits.memory_mb * MB,
        # Equal to the memory limit means no swap.
        "MemorySwap": limits.memory_mb * MB,
        # The daemon refuses more CPUs than it has.
        "NanoCpus": int(min(limits.cpus, daemon_cpus) * 1e9),
        "PidsLimit": limits.pids,
        "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}],
        "ShmSize": limits.disk_mb * MB,
        "Tmpfs": {
            WORK: f"{scratch},uid={USER_ID},gid={USER_ID}",
            "/tmp": f"{scratch},mode=1777",
            "/var/tmp": f"{scratch},mode=1777",
        },
        "Mounts": [mount for mount in (store, parent) if mount["Source"]],
        # Output leaves by the attached stream alone: a log would be unbounded and unredacted.
        "LogConfig": {"Type": "none"},
    }
