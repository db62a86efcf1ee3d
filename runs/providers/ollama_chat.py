"""Ollama's own chat protocol, the only one of its two that can set the context window."""

from runs.providers.conversation import ModelRequest, Reply, Stop, Timing, ToolCall, Usage, UserTurn
from runs.providers.endpoints import Endpoint
from runs.providers.faults import ReportedError
from runs.providers.history import result_text
from runs.providers.windows import OTHER_WINDOW
from runs.providers.wire import CallIds, Json, Wire, parse_object, sendable_name, stop_of, tokens, well_formed

STOPS = {"stop": Stop.END, "length": Stop.TOKEN_LIMIT}
NANOSECONDS = 10**9
LONGEST_CREDIBLE_SECONDS = 86_400


def build_body(request: ModelRequest, model: str, endpoint: Endpoint) -> Json:
    options = {
        **request.sampling.model_dump(exclude_none=True),
        # The same for every request, since a change makes Ollama load the model again.
        "num_ctx": request.window or OTHER_WINDOW,
        "num_predict": request.max_output_tokens,
    }
    # Otherwise Ollama drops the oldest messages, the task among them, and says nothing.
    body: Json = {"model": model, "stream": True, "truncate": False, "shift": False, "options": options}
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool.model_dump()} for tool in request.tools]
    messages = [{"role": "system", "content": request.system}] if request.system.strip() else []
    names: dict[str, str] = {}
    for turn in request.turns:
        if isinstance(turn, UserTurn):
            messages += _user_messages(turn, names)
        else:
            names = {call.id: sendable_name(call) for call in turn.calls}
            messages.append(_reply_message(turn))
    return {**body, "messages": messages}


def _user_messages(turn: UserTurn, names: dict[str, str]) -> list[Json]:
    results = [
        {
            "role": "tool",
            "tool_name": names[result.call_id],
            "tool_call_id": result.call_id,
            "content": result_text(result),
        }
        for result in turn.results
    ]
    images = {"images": [image.data for image in turn.images]} if turn.images else {}
    return [*results, {"role": "user", "content": turn.text, **images}] if turn.text else results


def _reply_message(reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.blocks and (thinking := reply.blocks[0].get("thinking")):
        message["thinking"] = thinking
    return {**message, "tool_calls": list(map(_call_entry, reply.calls))} if reply.calls else message


def _call_entry(call: ToolCall) -> Json:
    arguments = parse_object(call.arguments) or {}
    return {"id": call.id, "function": {"name": sendable_name(call), "arguments": arguments}}


class OllamaReader:
    def __init__(self) -> None:
        self.done = False
        self.said: list[str] = []
        self._thinking: list[str] = []
        self._calls: list[Json] = []
        self._last: Json = {}

    def feed(self, event: Json) -> None:
        if event.get("error"):
            raise ReportedError(event)
        message = event.get("message") or {}
        if content := message.get("content"):
            self.said.append(content)
        if thinking := message.get("thinking"):
            self._thinking.append(thinking)
        self._calls += message.get("tool_calls") or ()
        if event.get("done"):
            self.done, self._last = True, event

    def feed_whole(self, body: Json) -> None:
        self.feed(body)

    def reply(self, ids: CallIds) -> Reply | None:
        if not self.done:
            return None
        calls = [
            ids.call(call.get("id"), call["function"].get("name"), call["function"].get("arguments"))
            for call in self._calls
        ]
        spent = self._last.get("eval_duration")
        is_timed = isinstance(spent, int) and 0 < spent < LONGEST_CREDIBLE_SECONDS * NANOSECONDS
        return Reply(
            text=well_formed("".join(self.said)),
            calls=tuple(calls),
            stop=stop_of(STOPS.get(self._last.get("done_reason", "")), calls),
            usage=Usage(
                input_tokens=tokens(self._last, "prompt_eval_count"),
                output_tokens=tokens(self._last, "eval_count"),
            ),
            timing=Timing(writing_seconds=self._last["eval_duration"] / NANOSECONDS if is_timed else None),
            blocks=({"thinking": well_formed("".join(self._thinking))},) if self._thinking else (),
        )


WIRE = Wire("/api/chat", build_body, OllamaReader)
