"""The real settings, read from an environment that holds none of the developer's keys or data."""

import atexit
import gc
import os
import shutil
import tempfile
from pathlib import Path

FOREIGN_PREFIXES = (
    *("FORGEAI_", "ANTHROPIC_", "OPENAI_", "GEMINI_", "GOOGLE_", "NVIDIA_API_", "OLLAMA_"),
    *("AWS_", "AZURE_", "CLOUD_ML_", "GCE_"),
)

for name in list(os.environ):
    if name.startswith(FOREIGN_PREFIXES) and not name.startswith("FORGEAI_TEST_"):
        del os.environ[name]

# No cloud's library may read the developer's profile, or ask a metadata server.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    NO_GCE_CHECK="true",
    CLOUDSDK_CONFIG=os.devnull,
)

# At the default of 700, much of a test's time goes to looking for garbage.
gc.set_threshold(50_000)

data_dir = Path(tempfile.mkdtemp(prefix="forgeai-tests-"))
atexit.register(shutil.rmtree, data_dir, ignore_errors=True)
os.environ["FORGEAI_DATA_DIR"] = str(data_dir)

database = os.environ.get("FORGEAI_TEST_DATABASE") or "sqlite"
if database not in ("sqlite", "postgresql"):
    raise SystemExit(f"FORGEAI_TEST_DATABASE must be sqlite or postgresql, not {database!r}.")
if database == "postgresql":
    # tests/conftest.py starts the server, and puts its port in place of this one.
    os.environ.update(FORGEAI_DATABASE_URL="postgresql://forgeai@127.0.0.1:1/postgres", FORGEAI_ENV="local")

from forgeai.settings import *  # noqa: E402, F403
from forgeai.settings import DATABASES  # noqa: E402

if database == "postgresql":
    del os.environ["FORGEAI_DATABASE_URL"], os.environ["FORGEAI_ENV"]
else:
    # A file, not memory, so that threads contend for it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": data_dir / "tests.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test client would first list all static files.
WHITENOISE_AUTOREFRESH = True
