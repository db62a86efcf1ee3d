"""A real Ollama on loopback, with a small model that has no tool calling."""

import fcntl
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.support.servers import Server, find_program

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL, WINDOW = "smol", 8192
DOWNLOAD_ATTEMPTS = 3
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "forgeai-tests" / "ollama"
# Its threads spin while they wait for each other, which is ruinous on a busy machine.
MODELFILE = "FROM ./source\nPARAMETER num_thread 1\n"


def downloaded_source():
    """A download that breaks goes on from where it was."""
    for _ in range(DOWNLOAD_ATTEMPTS):
        try:
            from huggingface_hub import snapshot_download

            files = ["*.json", "merges.txt", "model.safetensors"]
            return snapshot_download(SOURCE, allow_patterns=files, ignore_patterns=["*/*"])
        # The hub's client lets its HTTP library's errors through.
        except Exception as error:
            fault = repr(error)
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the model {SOURCE}: {fault}")


class RealOllama(Server):
    def __init__(self):
        self.program = find_program("ollama", "ollama", "/opt/forgeai-tools/bin")

    def __enter__(self):
        super().__enter__()
        try:
            with (CACHE / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not httpx2.post(f"{self.url}/api/show", json={"model": MODEL}, timeout=60).is_success:
                    self._create_model()
        except BaseException:
            self.__exit__()
            raise
        return self

    def prepare(self):
        CACHE.mkdir(parents=True, exist_ok=True)
        self.url = f"http://127.0.0.1:{self.port}"
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "OLLAMA_HOST": self.url,
            "OLLAMA_MODELS": str(CACHE / "models"),
            "OLLAMA_NO_CLOUD": "1",
            # Another test process may be creating the model.
            "OLLAMA_NOPRUNE": "1",
        }
        self.account = {"env": variables}

    def command(self):
        return [self.program, "serve"]

    def answers(self):
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/api/version").is_success

    def _create_model(self):
        # Ollama follows no link out of the folder.
        shutil.copytree(downloaded_source(), self.folder / "source")
        (self.folder / "Modelfile").write_text(MODELFILE)
        command = [self.program, "create", MODEL]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self.account)
        assert done.returncode == 0, done.stderr[-1000:]
