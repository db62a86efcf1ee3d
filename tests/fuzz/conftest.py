from tests.forgeai.accounts.conftest import configure as configure
from tests.forgeai.conftest import api_as as api_as
from tests.forgeai.conftest import cast as cast
from tests.forgeai.conftest import console_as as console_as
from tests.forgeai.conftest import live_worker as live_worker
from tests.forgeai.conftest import repository as repository
