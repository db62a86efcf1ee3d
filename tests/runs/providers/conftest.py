import pytest

from tests.support.model_server import ModelServer, say


@pytest.fixture(params=["anthropic", "responses", "chat"])
def protocol(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer(lambda seen: say("Done."), thinking=True) as running:
        yield running
