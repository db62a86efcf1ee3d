from tests.runs.pipeline.conftest import sandbox, workshop

__all__ = ["sandbox", "workshop"]
