from tests.forgeai.console.rows import keyed_repository

__all__ = ["keyed_repository"]
