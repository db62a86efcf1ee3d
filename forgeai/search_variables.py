"""Search by meaning."""

import re

from pydantic import BaseModel, Field, field_validator

HUB_NAME = re.compile(r"\w+([.-]\w+)*/\w+([.-]\w+)*", re.ASCII)


class SearchVariables(BaseModel):
    search_model: str = Field(default="", max_length=1000)
    # 0 leaves every sync to people.
    search_sync_seconds: int = Field(default=300, ge=0, le=7 * 86_400)

    @field_validator("search_model")
    @classmethod
    def check_search_model(cls, model: str) -> str:
        if not (model.startswith("/") or ("--" not in model and HUB_NAME.fullmatch(model))):
            raise ValueError("must be a hub's OWNER/NAME, such as Xenova/all-MiniLM-L6-v2, or a full path")
        return model
