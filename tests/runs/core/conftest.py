from types import SimpleNamespace

import pytest

from tests.support.runs import make_connected_repository, make_user


@pytest.fixture
def cast(db):
    repository = make_connected_repository()
    roles = {"owner": "operator", "teammate": "operator", "viewer": "viewer", "approver": "approver"}
    people = {name: make_user(name, role, repository) for name, role in roles.items()}
    people |= {"admin": make_user("admin", "admin"), "outsider": make_user("outsider", "approver")}
    actors = {name: person.as_actor() for name, person in people.items()}
    return SimpleNamespace(repository=repository, owner_user=people["owner"], **actors)
