"""Models behind one interface, with an adapter for each wire protocol. Importing this loads no SDK."""

from runs.providers.conversation import (
    TURN,
    Image,
    Model,
    ModelRequest,
    Reply,
    Sampling,
    Stop,
    Timing,
    ToolCall,
    ToolResult,
    ToolSpec,
    Turn,
    Usage,
    UserTurn,
)
from runs.providers.endpoints import KEY_VARIABLES, Endpoint, default_model, endpoints_from, split_model
from runs.providers.faults import AccountError, ContextOverflowError
from runs.providers.listing import can_list, list_models
from runs.providers.model import check_model, open_model, preload_sdks
from runs.providers.model_info import ModelInfo, PullProgress
from runs.providers.ollama_models import can_pull, is_cloud_model, pull_model, show_model
from runs.providers.sampling import sampling_options_of
from runs.providers.windows import window_of

__all__ = [
    "KEY_VARIABLES",
    "TURN",
    "AccountError",
    "ContextOverflowError",
    "Endpoint",
    "Image",
    "Model",
    "ModelInfo",
    "ModelRequest",
    "PullProgress",
    "Reply",
    "Sampling",
    "Stop",
    "Timing",
    "ToolCall",
    "ToolResult",
    "ToolSpec",
    "Turn",
    "Usage",
    "UserTurn",
    "can_list",
    "can_pull",
    "check_model",
    "default_model",
    "endpoints_from",
    "is_cloud_model",
    "list_models",
    "open_model",
    "preload_sdks",
    "pull_model",
    "sampling_options_of",
    "show_model",
    "split_model",
    "window_of",
]
