"""The one place that sets container options."""

import posixpath
from typing import Any

from sandbox.drivers.base import Job
from sandbox.settings import SandboxSettings

INSTALLATION_LABEL = "forgeai.installation"
RUN_LABEL = "forgeai.run"
WORKER_LABEL = "forgeai.worker"
# How the name of an install's own network starts.
FENCE_PREFIX = "forgeai-fence-"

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
    expiry = (job.lifetime or job.limits.seconds) + EXPIRY_GRACE_SECONDS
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
        "Labels": _owned(settings, job.run),
        "Healthcheck": {"Test": ["NONE"]},
        "AttachStdin": True,
        "AttachStdout": True,
        "AttachStderr": True,
        "OpenStdin": True,
        "StdinOnce": True,
        "HostConfig": {**_host_config(job, daemon_cpus), "Runtime": settings.runtime},
    }


def proxy_config(job: Job, settings: SandboxSettings, *, daemon_cpus: int) -> dict[str, Any]:
    """It runs only our code, under the daemon's default runtime: gVisor cannot reach Docker's resolver."""
    config = container_config(job, settings, daemon_cpus=daemon_cpus)
    # It is on two networks, and must not be a router between them.
    config["HostConfig"] |= {"Runtime": "", "Sysctls": {"net.ipv4.ip_forward": "0"}}
    return config


def meter_config(job: Job, settings: SandboxSettings) -> dict[str, Any]:
    """It runs only `du` and `df`, on a read-only store, and must see into folders that the install locks."""
    config = container_config(job, settings, daemon_cpus=1)
    config["User"] = "0:0"
    config["HostConfig"] |= {"Runtime": "", "CapAdd": ["DAC_OVERRIDE"]}
    return config


def fence_network(settings: SandboxSettings, run: str) -> dict[str, Any]:
    return {
        "driver": "bridge",
        "internal": True,
        # Without this the host has an address on even an internal network, and its listeners answer there.
        "options": {"com.docker.network.bridge.inhibit_ipv4": "true"},
        "labels": _owned(settings, run),
    }


def _owned(settings: SandboxSettings, run: str) -> dict[str, str]:
    return {**labels(settings.installation, run), WORKER_LABEL: settings.worker}


def _host_config(job: Job, daemon_cpus: int) -> dict[str, Any]:
    limits = job.limits
    scratch = f"rw,exec,nosuid,nodev,size={limits.disk_mb}m"
    store = {"Type": "volume", "Source": job.store, "Target": STORE_MOUNT, "ReadOnly": not job.store_writable}
    parent = {"Type": "volume", "Source": job.parent_store, "Target": PARENT_MOUNT, "ReadOnly": True}
    ulimits = {"core": 0}
    if job.store_writable:
        # The store is weighed only now and then. Just over its limit, so that the weighing names the cause.
        ulimits["fsize"] = (limits.install_disk_mb + 1) * MB
    return {
        "NetworkMode": job.network or "none",
        # Docker's resolver would pass names on from the host's side. This keeps them on the job's loopback.
        "Dns": ["127.0.0.1"] if job.network.startswith(FENCE_PREFIX) else [],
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
        "Ulimits": [{"Name": name, "Soft": size, "Hard": size} for name, size in ulimits.items()],
        "ShmSize": limits.disk_mb * MB,
        "Tmpfs": {
            # Docker would give each of these a volume, which has no cap.
            **{posixpath.normpath(path): f"{scratch},mode=1777" for path in job.image.volumes},
            WORK: f"{scratch},uid={USER_ID},gid={USER_ID}",
            "/tmp": f"{scratch},mode=1777",
            "/var/tmp": f"{scratch},mode=1777",
        },
        "Mounts": [mount for mount in (store, parent) if mount["Source"]],
        # Output leaves by the attached stream alone: a log would be unbounded and unredacted.
        "LogConfig": {"Type": "none"},
    }
