import pytest

from policy import UserError
from runs.catalog.overview import overview
from runs.catalog.setting import set_defaults
from runs.core import actions
from runs.core.model_defaults import usable_model
from runs.repos.models import ModelDefault, Repository
from tests.runs.catalog.conftest import HOSTED, LOCAL, SMALL
from tests.support.model_server import http_error
from tests.support.ollama_server import Held


def test_a_default_from_the_page_starts_a_run_with_no_variable(workshop, local, configure):
    configure(model="")
    with pytest.raises(UserError, match="Models page"):
        actions.start_run(1, "Fix add", actor=workshop.actor)
    set_defaults(None, {"all": {"model": LOCAL, "sampling": {"temperature": 0.2}}}, actor=workshop.actor)
    own = {"coder": {"model": LOCAL, "sampling": {"top_k": 7}}, "reviewer": {"model": SMALL}}
    set_defaults(1, own, actor=workshop.actor)

    run = workshop.start_untested()

    assert (run.state, run.model) == ("awaiting_publish_approval", LOCAL)
    options = {
        (seen.role, *map(seen.body["options"].get, ("temperature", "top_k"))) for seen in local.requests
    }
    assert options == {("planner", 0.2, None), ("coder", None, 7)}
    assert [(seen.role, seen.body["model"]) for seen in workshop.model.requests] == [
        ("reviewer", "claude-haiku-4-5")
    ]


def test_a_fallback_does_not_get_the_options_of_the_model_that_it_stands_in_for(workshop, local, configure):
    configure(fallbacks=("ollama:spare:1b",))
    local.models["spare:1b"], script = Held(), local.script
    local.script = lambda seen: script(seen) if seen.body["model"] == "spare:1b" else http_error(503)
    set_defaults(None, {"all": {"model": LOCAL, "sampling": {"seed": 1}}}, actor=workshop.actor)

    assert workshop.start_untested().state == "awaiting_publish_approval"
    seeds = {(seen.body["model"], seen.body["options"].get("seed")) for seen in local.requests}
    assert seeds == {("coder:7b", 1), ("spare:1b", None)}


def test_each_default_gives_way_to_the_one_before_it(workshop, local, configure):
    def in_effect():
        [coder] = (each.in_effect for each in overview(1, actor=workshop.actor).roles if each.role == "coder")
        assert usable_model("", Repository.objects.get(), "coder") == coder.model
        return coder.source, coder.role, coder.model

    assert in_effect() == ("configuration", "all", HOSTED)
    configure({"coder": SMALL})
    assert in_effect() == ("configuration", "coder", SMALL)
    for repository_id, source in ((None, "installation"), (1, "repository")):
        for role in ("all", "coder"):
            set_defaults(repository_id, {role: {"model": f"ollama:{source}-{role}"}}, actor=workshop.actor)
            assert in_effect() == (source, role, f"ollama:{source}-{role}")
    assert usable_model(HOSTED, Repository.objects.get(), "coder") == HOSTED

    set_defaults(1, {"all": None, "coder": None, "chat": None}, actor=workshop.actor)
    assert in_effect()[:2] == ("installation", "coder")
    *_, removal = sorted(workshop.audited("model.defaults_changed"), key=lambda entry: entry.pk)
    assert removal.detail["after"] == {"all": None, "coder": None}


def test_a_bad_default_is_refused_and_saves_none_of_the_others(workshop, local):
    for role, default, refusal in (
        ("boss", {"model": LOCAL}, "one of: all, planner"),
        ("coder", {"model": "qwen3"}, "provider:model"),
        ("coder", {"model": "google:x"}, "not set up"),
        ("coder", {"model": "scripted:sample"}, "real model"),
        ("coder", {"model": f"anthropic:{workshop.model.key}"}, "holds a secret"),
        ("coder", {"model": HOSTED, "sampling": {"temperature": 1}}, "takes no sampling options"),
        ("coder", {"model": LOCAL, "sampling": {"num_ctx": 1}}, "takes only temperature"),
        ("coder", {"model": LOCAL, "sampling": {"temperature": "9"}}, "coder: temperature should be less"),
        ("coder", {"model": LOCAL, "sampling": {"top_p": "nan"}}, "top_p should be a finite"),
    ):
        with pytest.raises(UserError, match=refusal):
            set_defaults(None, {"all": {"model": LOCAL}, role: default}, actor=workshop.actor)
    assert not ModelDefault.objects.exists()
