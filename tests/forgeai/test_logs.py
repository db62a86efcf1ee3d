"""Logging is set up once for a process, so each test gets its own."""

import json
import subprocess
import sys

import pytest

SECRET = 'quo"ted-s3cret-value'
LINK = "0123456789abcdef" * 4
SETUP = """
import logging, logging.config, os, structlog, sys, threading, warnings
from forgeai.logs import configure_logging, log_uncaught_errors
from policy import Redactor
secret, link = sys.argv[1:3]
logging.config.dictConfig(configure_logging(Redactor([secret]), level="debug", as_json=sys.argv[3] == "json"))
log_uncaught_errors()
log = structlog.get_logger()
def crash():
    raise ValueError("the key is " + secret)
"""


def logged(code, form="text"):
    command = [sys.executable, "-c", SETUP + code, SECRET, LINK, form]
    return subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("form", ["text", "json"])
def test_p3_a_secret_is_redacted_on_every_way_into_the_log(form):
    ways = [
        "log.info('ours ' + secret)",
        "log.info('field', headers={'x': [secret]})",
        "logging.getLogger('library').warning('theirs %s', secret)",
        "try: crash()\nexcept ValueError: log.exception('caught')",
        "warnings.warn(secret)",
        "thread = threading.Thread(target=crash); thread.start(); thread.join()",
        "crash()",
    ]
    output = logged("\n".join(ways), form)
    assert "s3cret" not in output
    assert output.count("[REDACTED]") == len(ways)
    if form == "json":
        assert len([json.loads(line) for line in output.splitlines()]) == len(ways)


def test_one_time_links_and_api_tokens_are_redacted():
    output = logged(
        "for text in ('/setup/%s', '/login?next=%%2Fsetup%%2F%s', '//setup//%s/', 'got fgai_%s'):\n"
        "    logging.getLogger('django.request').warning(text, link)\n"
        "log.info('commit ' + link[:40][::-1])"
    )
    assert LINK[:16] not in output
    assert output.count("[REDACTED]") == 4
    assert LINK[:40][::-1] in output


def test_debug_level_does_not_open_up_libraries_that_print_requests():
    output = logged("logging.getLogger('anthropic._base_client').debug('the prompt'); log.debug('ours')")
    assert "ours" in output
    assert "the prompt" not in output
