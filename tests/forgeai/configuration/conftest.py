import pytest

from forgeai.config import load_config


@pytest.fixture
def file(tmp_path):
    return tmp_path / "forgeai.yaml"


@pytest.fixture
def load(file):
    def load(content, **environment):
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config({"FORGEAI_CONFIG": str(file), **environment})

    return load
