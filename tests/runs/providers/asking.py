"""Short ways to talk to the model stand-in."""

import json
from dataclasses import replace

from runs.providers import ModelRequest, ToolResult, ToolSpec, UserTurn, open_model
from tests.support.model_server import http_error

TASK = UserTurn(text="Fix the bug.")
TOOLS = (
    ToolSpec(name="read_file", description="Reads.", parameters={"type": "object", "properties": {}}),
    ToolSpec(name="finish", description="Ends.", parameters={"type": "object", "properties": {}}),
)


def ask(server, protocol, *turns, system="Be brief.", should_stop=lambda: False, **settings):
    endpoint = replace(server.endpoint(protocol), **settings)
    model = open_model(server.model(protocol), {endpoint.name: endpoint})
    return model.complete(ModelRequest(system, turns or (TASK,), TOOLS), should_stop=should_stop)


def results_for(reply, content="It says 42.", **more):
    return UserTurn(
        results=tuple(ToolResult(call_id=each.id, content=content, **more) for each in reply.calls)
    )


def stream(*events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return http_error(200, body, {"content-type": "text/event-stream"})


def chat_stream(*deltas, reason="stop"):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    return stream(*chunks, {"choices": [{"delta": {}, "finish_reason": reason}]})
