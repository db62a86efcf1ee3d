from typing import Literal

import pytest
from django.http import QueryDict
from pydantic import Field

from forgeai.console.section_form import controls_of, values_of, with_labels
from runs.audit.models import AuditEntry
from runs.repos.automation import SECTIONS
from runs.repos.automation.section import Group, Line, Text
from runs.repos.models import Repository


def test_a_change_is_audited_and_leaves_the_other_settings(console_as, api_as, repository):
    route = f"/repos/{repository.pk}/automation/coordination"
    form = {"stale_gate": "on", "overlap_queue": "on", "dependencies": "on"}
    assert console_as("admin").post(route, form).status_code == 302
    assert AuditEntry.objects.get(action="repository.automation_changed").detail["after"]["scaffold"] is False

    api_as("admin").send(route, {"stale_gate": False}, "PATCH")
    now = api_as("viewer").read(route).json()
    assert (now["stale_gate"], now["overlap_queue"], now["scaffold"]) == (False, True, False)
    assert api_as("admin").send(route, {"stale_gates": True}, "PATCH").status_code == 422


def test_a_refusal_names_the_label_and_loses_nothing_typed(console_as, repository):
    response = console_as("admin").post(f"/repos/{repository.pk}/automation/pulls", {"max_follow_ups": "<9>"})
    assert response.status_code == 422
    assert "Follow-ups for one pull request: " in response.text and 'value="&lt;9&gt;"' in response.text


def test_a_repository_with_no_forge_has_only_the_sections_that_need_none(console_as, api_as, repository):
    Repository.objects.update(kind="local")
    page = console_as("admin").get(f"/repos/{repository.pk}/automation", follow=True)
    assert "Conventions" in page.text and "Triggers" not in page.text
    assert api_as("admin").send(f"/repos/{repository.pk}/automation/triggers", {}, "PATCH").status_code == 422


@pytest.mark.parametrize("section", SECTIONS)
def test_saving_an_untouched_form_changes_nothing(section):
    assert section.model_validate(values_of(controls_of(section()))) == section()


def test_groups_choices_and_texts_go_through_the_form():
    class Inner(Group):
        prompt: Text = Field(default="", title="Prompt")
        tools: tuple[Literal["read", "write"], ...] = ("read", "write")

    class Outer(Group):
        names: tuple[Line, ...] = ()
        inner: Inner = Field(default=Inner(), title="Tester")

    controls = controls_of(Outer(), QueryDict("names=a%0D%0A%0D%0Ab&inner.prompt=x%0D%0Ay&inner.tools=read"))
    assert values_of(controls) == {"names": ["a", "b"], "inner": {"prompt": "x\ny", "tools": ["read"]}}
    assert with_labels("inner.prompt: too long.", controls) == "Tester, Prompt: too long."
