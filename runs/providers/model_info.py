"""What a provider says about its models, and about a download of one."""

from runs.providers.conversation import Value


class ModelInfo(Value):
    """None stands for what the provider does not say."""

    # Without the provider, and always valid in `provider:name`.
    name: str
    has_tools: bool | None = None
    reads_images: bool | None = None
    thinks: bool | None = None
    # False for a model that only makes embeddings.
    chats: bool | None = None
    # The most that it was trained for, in tokens.
    window: int | None = None
    size_bytes: int | None = None
    # Ollama passes its prompts on to another host.
    is_cloud: bool = False


class PullProgress(Value):
    """The bytes are summed over the layers announced so far, so the total can grow."""

    status: str
    completed_bytes: int = 0
    total_bytes: int = 0
