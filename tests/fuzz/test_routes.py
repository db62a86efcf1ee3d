"""No input gets a 500. Both tests find new routes and fields by themselves.

FORGEAI_TEST_REQUESTS=50 generates that many requests for each operation, and puts every poison in each field.
"""

import json
import logging
import os
import random
import re
import traceback
from collections import Counter
from copy import deepcopy
from urllib.parse import quote

import hypothesis
import pytest
import schemathesis
from django.db import transaction
from django.http import QueryDict
from hypothesis import strategies as st

from forgeai.accounts.actions import create_token
from forgeai.api.root import api
from runs.audit.actors import COMMAND_LINE
from runs.automation.models.memory import Note
from runs.catalog.models import ModelTask
from runs.chat.actions import start_chat
from runs.chat.models import Card, Chat
from runs.core import jobs
from runs.core.models import Attachment, Run
from runs.pipeline.answers import answer_job
from runs.reviews.actions import add_comment
from tests.forgeai.accounts.test_access import AREAS
from tests.support.reviews import Reviser, numbered
from tests.support.runs import make_user
from tests.support.web_server import web_server

pytestmark = pytest.mark.postgresql

CAMPAIGN = int(os.environ.get("FORGEAI_TEST_REQUESTS", 0))
HUGE = 10**30
TEXTS = ["a\0b", "x" * 5_000, str(HUGE), "9" * 5_000, str(2**31), "-1", "²", "NaN", "1e999", "", "0001-01-01"]
TEXTS += ["9999-12-31", "http://[", "a\r\nb"]
VALUES = ["a\0b", "\ud800", "x" * 5_000, "²", HUGE, 2**31, -1, float("nan"), float("inf"), None]
VALUES += [
    ["a\0b"],
    ["\ud800"],
    [HUGE],
    {"a\0": "\ud800"},
    {"A": "a\0b"},
    [{"name": "\ud800", "folder": "\0"}],
]


class Faults(logging.Handler):
    """Django logs each exception that becomes a 500."""

    def __init__(self):
        super().__init__()
        self.found, self.last = {}, ""

    def emit(self, record):
        if record.exc_info:
            frames = [
                each for each in traceback.extract_tb(record.exc_info[2]) if ".venv" not in each.filename
            ]
            self.last = f"{record.exc_info[1]!r:.120} at {frames[-1].filename}:{frames[-1].lineno}"

    def judge(self, status, request):
        if status == 500:
            self.found.setdefault(self.last, f"{request!a:.200}")


@pytest.fixture
def faults(monkeypatch):
    handler, logger = Faults(), logging.getLogger("django.request")
    monkeypatch.setattr(logger, "handlers", [handler])
    monkeypatch.setattr(logger, "propagate", False)
    return handler


@pytest.fixture
def ids(tmp_path, repository, cast, live_worker, configure, monkeypatch):
    """Rows for the ids in addresses to find."""
    configure(writes_per_minute=0)
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    reviser = Reviser.awaiting(tmp_path, repository, cast["owner"], {"calc.py": numbered(30)})
    reviser.revise({"calc.py": numbered(30, at2="two = 2"), "new.py": "x = 1\n"})
    run, bystander = reviser.run, make_user("bystander", "viewer")
    create_token("bystander", actor=COMMAND_LINE)
    comment = add_comment(
        run.pk, revision=1, path="calc.py", line=2, text="Why?", actor=cast["admin"].as_actor()
    )
    attachment = Attachment.objects.create(run=run, name="a", media_type="text/plain", content=b"a")
    rows = {"run": run, "repo": repository, "repository": repository, "user": bystander, "comment": comment}
    rows |= {"attachment": attachment, "token": bystander.tokens.get()}
    rows["chat"] = chat = start_chat(repository.pk, actor=cast["admin"].as_actor())
    rows["card"] = Card.objects.create(chat=chat, kind=Card.Kind.EDIT, tool="write_file", paths=["calc.py"])
    rows["task"] = ModelTask.objects.create(kind="pull", model="ollama:tiny", owner=cast["admin"])
    rows["note"] = Note.objects.create(repository=repository, text="Tests are in tests/.")
    return {f"{name}_id": row.pk for name, row in rows.items()} | {"number": 1, "file_number": 1}


def test_schemathesis_gets_no_500(transactional_db, ids, faults):
    tokens = [create_token(name, actor=COMMAND_LINE) for name in ("viewer", "admin")]
    spec = json.loads(json.dumps(api.get_openapi_schema()))
    # Or it would send tokens of its own making, which get no further than a 401.
    for operation in (each for path in spec["paths"].values() for each in path.values()):
        operation.pop("security", None)
    schema = schemathesis.openapi.from_dict(spec)
    modes = list(schemathesis.GenerationMode)
    run, statuses = Run.objects.filter(pk=ids["run_id"]), Counter()
    as_seeded = run.values("state", "stage").get()
    chat = Chat.objects.filter(pk=ids["chat_id"])

    def send(case, hits_rows):
        for part in (case.path_parameters, case.body) if hits_rows else ():
            if isinstance(part, dict):
                part.update({name: ids[name] for name in part.keys() & ids.keys()})
        for token in tokens:
            answer = case.call(base_url=url, headers={"Authorization": f"Bearer {token}"})
            faults.judge(answer.status_code, (case.method, answer.request.url, case.body))
            statuses[answer.status_code] += 1
        run.update(**as_seeded)
        # No worker would end its turn, and a busy or closed chat refuses everything unread.
        chat.update(phase=Chat.Phase.IDLE, work="")

    with web_server() as url:
        for operation in (found.ok() for found in schema.get_all_operations()):
            cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes])
            hypothesis.settings(
                max_examples=CAMPAIGN or 2,
                derandomize=not CAMPAIGN,
                database=None,
                deadline=None,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )(
                hypothesis.given(cases, st.sampled_from([True, True, True, False]))(
                    lambda case, hits: send(case, hits)
                )
            )()

    print(dict(statuses))
    assert faults.found == {}
    # Enough of the requests must get past the lookup of their row.
    assert statuses[200] > statuses[404] > 0 and statuses[403] and statuses[422]


@pytest.fixture
def fields_read(monkeypatch):
    """The names that views have looked for in forms and query strings."""
    names = set()

    def noting(lookup):
        return lambda fields, name, *more, **options: (
            names.add(name) or lookup(fields, name, *more, **options)
        )

    for method in ("__getitem__", "__contains__", "getlist"):
        monkeypatch.setattr(QueryDict, method, noting(getattr(QueryDict, method)))
    return names


def json_fields(spec, route, method):
    operation = spec["paths"].get("/" + re.sub(r"<\w+:(\w+)>", r"{\1}", route), {}).get(method.lower(), {})
    named = re.findall(r'"#/components/schemas/(\w+)"', json.dumps(operation.get("requestBody", {})))
    return [field for name in named for field in spec["components"]["schemas"][name].get("properties", ())]


def ask(client, method, route, ids, body, *, as_json):
    """Leaves no trace. Returns the status."""
    path = "/" + re.sub(r"<\w+:(\w+)>", lambda part: quote(str(ids.get(part[1], 1))), route)
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        if as_json:
            response = client.generic(method, path, json.dumps(body), "application/json")
        else:
            response = client.get(path, body) if method == "GET" else client.post(path, deepcopy(body))
        transaction.set_rollback(True)
    client.cookies = cookies
    return response.status_code


# Outside a campaign, making the rows and the schema for each area would take longer than its requests.
GROUPS = {area: [area] for area in AREAS} if CAMPAIGN else {"all": list(AREAS)}


@pytest.mark.parametrize("group", GROUPS)
def test_poison_in_one_field_of_a_good_request_gets_no_500(group, ids, console_as, faults, fields_read):
    client, run, spec = console_as("admin"), Run.objects.get(pk=ids["run_id"]), api.get_openapi_schema()
    client.raise_request_exception = False
    dice_of = {area: random.Random(area) for area in GROUPS[group]}
    rows = [(dice, *row) for area, dice in dice_of.items() for row in AREAS[area].items()]
    for dice, route, methods in rows:
        for method, (_, _, *sample) in methods.items():
            body = (sample[0](run) if callable(sample[0]) else sample[0]) if sample else {}
            as_json = route.startswith("api/") and method != "GET" and type(body) is dict
            fields_read.clear()
            faults.judge(ask(client, method, route, ids, body, as_json=as_json), (method, route))
            fields = json_fields(spec, route, method) if as_json else fields_read - {"csrfmiddlewaretoken"}
            trials = [
                ({}, {name: each}) for name in sorted(fields) for each in (VALUES if as_json else TEXTS)
            ]
            for kind, name in re.findall(r"<(\w+):(\w+)>", route):
                trials += [({name: each}, {}) for each in ([HUGE, 2**31, 0] if kind == "int" else TEXTS[:4])]
            for in_path, in_body in trials if CAMPAIGN else dice.sample(trials, len(trials) // 25):
                status = ask(client, method, route, ids | in_path, body | in_body, as_json=as_json)
                faults.judge(status, (method, route, in_path, in_body))
    assert not faults.found, "\n".join(f"{fault}\n    {request}" for fault, request in faults.found.items())
