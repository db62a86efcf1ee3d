"""The real settings, read from an environment that holds none of the developer's keys or data."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

FOREIGN_PREFIXES = ("FORGEAI_", "ANTHROPIC_", "OPENAI_", "GEMINI_", "GOOGLE_API_", "NVIDIA_API_", "OLLAMA_")

for name in list(os.environ):
    if name.startswith(FOREIGN_PREFIXES) and not name.startswith("FORGEAI_TEST_"):
        del os.environ[name]

data_dir = Path(tempfile.mkdtemp(prefix="forgeai-tests-"))
atexit.register(shutil.rmtree, data_dir, ignore_errors=True)
os.environ["FORGEAI_DATA_DIR"] = str(data_dir)

from forgeai.settings import *  # noqa: E402, F403
from forgeai.settings import DATABASES  # noqa: E402

# A file, not memory, so that threads contend for it as they do in use.
DATABASES["default"]["TEST"] = {"NAME": data_dir / "tests.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
