"""The variables that choose and limit models."""

import re
from collections.abc import Mapping
from dataclasses import replace

from pydantic import BaseModel, field_validator

from policy import UserError
from runs.options.model_options import ROLES, ModelOptions
from runs.providers import Endpoint, split_model

MOST_FALLBACKS = 5
SMALLEST_WINDOW = 8192
NAMED_NUMBER = re.compile(r"(?:([a-z][a-z0-9_-]*(?::\S+)?)=)?([0-9]{1,8})")


def numbers_by_name(value: str) -> dict[str, int]:
    """Reads "8,name=2", the bare number under "". Empty if any part is wrong."""
    matches = [NAMED_NUMBER.fullmatch(entry) for entry in value.replace(",", " ").split()]
    return {match[1] or "": int(match[2]) for match in matches if match} if all(matches) else {}


class ModelVariables(BaseModel):
    model: str = ""
    planner_model: str = ""
    coder_model: str = ""
    reviewer_model: str = ""
    explorer_model: str = ""
    summariser_model: str = ""
    fallback_models: tuple[str, ...] = ()
    context_window: dict[str, int] = {}
    max_model_calls: dict[str, int] = {}

    @field_validator("model", *(f"{role}_model" for role in ROLES))
    @classmethod
    def check_model(cls, spec: str) -> str:
        try:
            split_model(spec)
        except UserError as error:
            raise ValueError(str(error)) from None
        return spec

    @field_validator("fallback_models", mode="before")
    @classmethod
    def split_fallbacks(cls, value: str) -> list[str]:
        specs = [cls.check_model(spec) for spec in dict.fromkeys(value.replace(",", " ").split())]
        if len(specs) > MOST_FALLBACKS:
            raise ValueError(f"names more than {MOST_FALLBACKS} models")
        return specs

    @field_validator("context_window", mode="before")
    @classmethod
    def split_windows(cls, value: str) -> dict[str, int]:
        windows = numbers_by_name(value)
        if not windows or min(windows.values()) < SMALLEST_WINDOW:
            raise ValueError(
                f"must give {SMALLEST_WINDOW} tokens or more, for every model (65536) or for some "
                "(nvidia=65536,openai:qwen3=32768)"
            )
        return windows

    @field_validator("max_model_calls", mode="before")
    @classmethod
    def split_caps(cls, value: str) -> dict[str, int]:
        caps = numbers_by_name(value)
        if not caps or min(caps.values()) < 1 or any(":" in name for name in caps):
            raise ValueError("must give 1 or more, for every provider (8) or for some (8,nvidia=2)")
        return caps

    def capped(self, endpoints: Mapping[str, Endpoint]) -> dict[str, Endpoint]:
        caps = self.max_model_calls
        return {
            name: replace(endpoint, most_calls=caps.get(name) or caps.get("") or endpoint.most_calls)
            for name, endpoint in endpoints.items()
        }

    @property
    def named_models(self) -> list[str]:
        return [self.model, *(spec for _, spec in self.model_options.by_variable())]

    @property
    def model_options(self) -> ModelOptions:
        by_role = {role: spec for role in ROLES if (spec := getattr(self, f"{role}_model"))}
        return ModelOptions(by_role, self.fallback_models, self.context_window, tuple(self.max_model_calls))
