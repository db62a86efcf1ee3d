"""The page of limits says what the code does."""

import re

from django.conf import settings

from forgeai.api.size_limit import UPLOAD_LIMIT
from forgeai.config import load_config
from forgeai.limit_variables import LimitVariables
from policy.paths import MAX_PATH_CHARS
from runs.agent.loop import MAX_CALLS_IN_A_TURN
from runs.core import attachments
from runs.core.actions import inputs, revising
from runs.options import Options
from runs.pipeline.revision_files import MAX_BLOB_BYTES
from runs.pipeline.stages.agents import MAX_DIFF_FOR_REVIEW
from sandbox import commands
from sandbox.execution import REPORT_BYTES
from sandbox.reports.base import MOST_CASES
from sandbox.toolchains.python_files import LARGEST_LOCK
from sandbox.workspace import runner, workspace
from tests.support.shared import CHECKOUT

ROW = re.compile(r"^\| (.+?) \| ([\d,]+) \| ?(.*?) \|(?: (.+) \|)?$", re.MULTILINE)
ROWS = ROW.findall((CHECKOUT / "docs/limits.md").read_text())


def number(text):
    return int(text.replace(",", ""))


def test_each_fixed_limit_is_the_codes(tmp_path):
    stated = {
        name: number(amount) * (2**20 if unit == "MB" else 1)
        for name, amount, unit, last in ROWS
        if "FORGEAI_" not in last
    }
    assert stated == {
        "a request": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        "a request with attachments or a patch, from someone logged in": UPLOAD_LIMIT,
        "fields in a form or query": settings.DATA_UPLOAD_MAX_NUMBER_FIELDS,
        "a task": inputs.MAX_TASK,
        "an edited plan": inputs.MAX_PLAN,
        "a comment, message or answer": inputs.MAX_COMMENT,
        "attachments of a task": attachments.MAX_FILES,
        "all attachments together": attachments.MAX_TOTAL_BYTES,
        "an attached log": attachments.MAX_TEXT_BYTES,
        "an attached image": attachments.MAX_IMAGE_BYTES,
        "an image's side": attachments.MAX_SIDE,
        "lines edited by hand": revising.MAX_LINES_TEXT,
        "an uploaded patch": revising.MAX_PATCH_BYTES,
        "a pull request's title": revising.MAX_TITLE,
        "a pull request's text": revising.MAX_TEXT,
        "a file that an agent reads": workspace.MAX_READ_BYTES,
        "a file that an agent or a person edits": workspace.MAX_FILE_BYTES,
        "a path that an agent names": MAX_PATH_CHARS,
        "tool calls in one turn": MAX_CALLS_IN_A_TURN,
        "files that one command changes": commands.MOST_FILES,
        "what one command changes": commands.MOST_BYTES,
        "a diff": runner.MAX_OUTPUT,
        "a diff for the reviewing model": MAX_DIFF_FOR_REVIEW,
        "a file kept for review": MAX_BLOB_BYTES,
        "a Python lock file": LARGEST_LOCK,
        "a test report": REPORT_BYTES,
        "tests in a report": MOST_CASES,
    }


def test_each_setting_has_the_default_and_the_ceiling_that_are_stated(tmp_path):
    rows = {
        last.strip("`"): (number(usual), number(most)) for _, usual, most, last in ROWS if "FORGEAI_" in last
    }
    assert list(rows) == [f"FORGEAI_{name.upper()}" for name in LimitVariables.model_fields]
    for (variable, (usual, most)), (name, field) in zip(
        rows.items(), LimitVariables.model_fields.items(), strict=True
    ):
        assert getattr(settings.FORGEAI, name) == getattr(Options(tmp_path), name) == usual
        assert field.metadata[-1].le == most
        assert load_config({variable: "7"}).variables.size_limits[name] == 7
