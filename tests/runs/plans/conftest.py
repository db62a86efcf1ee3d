from tests.runs.pipeline.conftest import sandbox, workshop
from tests.support.browser import chromium, page

__all__ = ["chromium", "page", "sandbox", "workshop"]
