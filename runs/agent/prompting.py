"""Fills the prompt files. Every value is fenced as untrusted: there is no way to pass one that is not."""

from functools import cache
from importlib.resources import files
from string import Template

from policy import Redactor, Role
from runs.agent.untrusted import untrusted


@cache
def prompt_text(name: str) -> str:
    return (files("runs.agent") / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def system_prompt(role: Role) -> str:
    return f"{prompt_text(role.value)}\n\n{prompt_text('ground_rules')}"


def render(name: str, redactor: Redactor, /, **values: str) -> str:
    fenced = {key: untrusted(redactor.redact(value)) for key, value in values.items()}
    return Template(prompt_text(name)).substitute(fenced)
