"""A conversation with a model, in terms that every wire protocol can carry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

# Code runs at about 3.5 bytes a token; erring low keeps an estimate above the true count.
BYTES_PER_TOKEN = 3


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class ToolSpec(Value):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Value):
    # Never empty and unique within its conversation: the adapter mends what the model sent.
    id: str
    name: str
    # JSON text as the model wrote it, which may be broken.
    arguments: str


class ToolResult(Value):
    call_id: str
    content: str
    is_error: bool = False


class Image(Value):
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    # Base64.
    data: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


class Usage(Value):
    """`input_tokens` counts all input, the cached part included."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class Timing(Value):
    # From sending the request to the end of the reply. Retries and waiting for a place are left out.
    seconds: float = 0
    # The part of it spent on output, where the server says (Ollama).
    writing_seconds: float | None = None


class Sampling(Value):
    """None leaves an option to the model."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=1, le=1000)
    min_p: float | None = Field(None, ge=0, le=1)
    repeat_penalty: float | None = Field(None, gt=0, le=2)
    seed: int | None = Field(None, ge=0, lt=2**31)


class Stop(StrEnum):
    TOOL_USE = "tool_use"
    END = "end"
    # Calls in such a reply may look whole and be cut short: they must not run.
    TOKEN_LIMIT = "token_limit"
    REFUSAL = "refusal"


class UserTurn(Value):
    """Answers every call of the reply before it, then adds any text."""

    role: Literal["user"] = "user"
    results: tuple[ToolResult, ...] = ()
    text: str = ""
    images: tuple[Image, ...] = ()


class Reply(Value):
    role: Literal["assistant"] = "assistant"
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: Stop
    usage: Usage = Usage()
    # The reply's own blocks, which providers sign, and the `provider:model` that can take them back.
    blocks: tuple[dict[str, Any], ...] = ()
    model: str = ""
    # None for a scripted reply, and for one stored by an earlier release.
    timing: Timing | None = None
    # The model has no tool calling, so it was asked to write its calls as JSON.
    tools_in_prompt: bool = False

    @property
    def tokens_per_second(self) -> float | None:
        seconds = self.timing and (self.timing.writing_seconds or self.timing.seconds)
        return self.usage.output_tokens / seconds if seconds else None


Turn = Annotated[UserTurn | Reply, Field(discriminator="role")]
TURN: TypeAdapter[UserTurn | Reply] = TypeAdapter(Turn)


@dataclass(frozen=True)
class ModelRequest:
    system: str
    turns: tuple[UserTurn | Reply, ...]
    tools: tuple[ToolSpec, ...]
    max_output_tokens: int = 16_000
    sampling: Sampling = field(default_factory=Sampling)
    # In tokens, for a server that lets a request set it (Ollama).
    window: int | None = None


class Model(Protocol):
    def complete(self, request: ModelRequest, *, should_stop: Callable[[], bool]) -> Reply:
        """Raises UserError (key, credit, unknown model), OutageError (after retries) or StoppedError."""
        ...
