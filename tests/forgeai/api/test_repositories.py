def test_an_admin_connects_reads_and_changes_a_repository(api_as, local_source):
    admin = api_as("admin")
    response = admin.send("/repos", {"source": local_source, "test_command": "make", "install_command": None})
    made = response.json()
    assert (response.status_code, made["default_branch"], made["test_command"]) == (201, "trunk", "make")
    assert admin.read("/repos").json()["items"][0] == made

    admin.send(f"/repos/{made['id']}", {"plan_approval": True}, "PATCH")
    assert admin.read(f"/repos/{made['id']}").json() == made | {"plan_approval": True}
    assert admin.send(f"/repos/{made['id']}", {"test_command": ""}, "PATCH").json()["test_command"] is None


def test_a_path_outside_the_roots_is_422(api_as, local_source, tmp_path_factory):
    response = api_as("admin").send("/repos", {"source": str(tmp_path_factory.mktemp("elsewhere"))})
    assert response.status_code == 422 and "FORGEAI_LOCAL_REPO_ROOTS" in response.json()["detail"]


def test_others_connect_and_change_nothing(api_as, repository, local_source):
    approver = api_as("approver")
    assert approver.send("/repos", {"source": local_source}).status_code == 403
    assert approver.send(f"/repos/{repository.pk}", {"test_command": "true"}, "PATCH").status_code == 403
