"""A stand-in for Ollama on loopback: tags, show, chat from a script, and a pull that a test can pace.

with OllamaServer(lambda seen: say("Hello")) as server:
    server.registry["new:1b"] = Held(layers=(600, 400))
    server.pace_pulls()    # a pull now stands at half of its first layer until `finish_pulls()`
"""

import json
import select
import threading
from dataclasses import dataclass, replace

from runs.providers import abilities, endpoints_from
from tests.support.loopback_server import LoopbackServer
from tests.support.model_script import Hang, Http, say
from tests.support.model_server import SeenWithImages

LINES = {"content-type": "application/x-ndjson"}
# What every reply reports as the time spent writing.
EVAL_SECONDS = 0.5


@dataclass(frozen=True)
class Held:
    """A model that the server or its registry has."""

    capabilities: tuple = ("completion", "tools")
    window: int = 131_072
    layers: tuple = (600_000_000, 400_000_000)
    remote_host: str = ""
    # Sent under HTTP 200, half-way through a pull.
    pull_error: str = ""


class OllamaServer(LoopbackServer):
    """`script` is as ModelServer's. `models` are installed, and those in `registry` can be pulled."""

    def __init__(self, script=lambda seen: say("OK"), *, thinking=False):
        # An earlier server may have had the same port.
        abilities.forget()
        self.script = script
        self.thinking = thinking
        self.models = {"coder:7b": Held(), "plain:1b": Held(("completion",), window=8192)}
        self.registry = {"new:1b": Held()}
        self.requests = []
        self.paths = []
        # A pull or a `hang` stands still; its client has left.
        self.hanging = threading.Event()
        self.hung_up = threading.Event()
        self._may_finish = threading.Event()
        self._may_finish.set()
        self._script_errors = []

    def __exit__(self, *error):
        super().__exit__(*error)
        if self._script_errors:
            raise self._script_errors[0]

    def environment(self, model="coder:7b"):
        return {"OLLAMA_HOST": self.url, "FORGEAI_MODEL": f"ollama:{model}"}

    def endpoint(self):
        """Retries almost without waiting."""
        return replace(endpoints_from({"OLLAMA_HOST": self.url})["ollama"], backoff_seconds=0.001)

    def pace_pulls(self):
        for event in (self._may_finish, self.hanging, self.hung_up):
            event.clear()

    def finish_pulls(self):
        self._may_finish.set()

    def answer(self, exchange):
        self.paths.append(exchange.path)
        route = (exchange.command, exchange.path)
        if route == ("GET", "/api/tags"):
            return exchange.send(200, {"models": [_tag(*entry) for entry in self.models.items()]})
        if route not in [("POST", f"/api/{name}") for name in ("show", "chat", "pull")]:
            return exchange.send(404, "404 page not found", {"content-type": "text/plain"})
        body = json.loads(exchange.body)
        name = body["model"] if ":" in body["model"] else f"{body['model']}:latest"
        if exchange.path == "/api/pull":
            return self._pull(exchange, name)
        if name not in self.models:
            return exchange.send(404, {"error": f"model '{body['model']}' not found"})
        if exchange.path == "/api/show":
            return exchange.send(200, _shown(self.models[name]))
        return self._chat(exchange, body, self.models[name])

    def _chat(self, exchange, body, held):
        if body.get("tools") and "tools" not in held.capabilities:
            return exchange.send(400, {"error": f"registry.ollama.ai/{body['model']} does not support tools"})
        try:
            self.requests.append(seen := _see(exchange, body))
            answer = self.script(seen)
        except Exception as error:
            self._script_errors.append(error)
            return exchange.send(400, {"error": f"The script failed: {error!r}"})
        if isinstance(answer, Http):
            return exchange.send(answer.status, answer.body, answer.headers)
        if isinstance(answer, Hang):
            exchange.start(200, {**LINES, "connection": "close"})
            exchange.wfile.write(answer.start)
            return self._stand_still(exchange, threading.Event())
        return exchange.send(200, lines(*_events(answer, seen, self.thinking)), LINES)

    def _pull(self, exchange, name):
        exchange.start(200, {**LINES, "connection": "close"})
        write = exchange.wfile.write
        write(lines({"status": "pulling manifest"}))
        if not (held := self.registry.get(name)):
            write(lines({"error": "pull model manifest: file does not exist"}))
            return
        for number, size in enumerate(held.layers):
            layer = {"status": f"pulling {number:012x}", "digest": f"sha256:{number:064x}", "total": size}
            write(lines(layer, layer | {"completed": size // 2}))
            if not self._stand_still(exchange, self._may_finish):
                return
            if held.pull_error:
                write(lines({"error": held.pull_error}))
                return
            write(lines(layer | {"completed": size}))
        self.models[name] = held
        write(
            lines(*({"status": each} for each in ("verifying sha256 digest", "writing manifest", "success")))
        )

    def _stand_still(self, exchange, until):
        """False if the client left first."""
        while not until.is_set():
            self.hanging.set()
            if self.closing.is_set() or select.select([exchange.connection], [], [], 0.05)[0]:
                self.hung_up.set()
                return False
        return True


def lines(*events):
    return "".join(f"{json.dumps(event)}\n" for event in events).encode()


def _remote(held):
    return {"remote_host": held.remote_host, "remote_model": "big"} if held.remote_host else {}


def _tag(name, held):
    return {"name": name, "model": name, "size": sum(held.layers), **_remote(held)}


def _shown(held):
    facts = {"general.architecture": "llama", "llama.context_length": held.window}
    return {"capabilities": held.capabilities, "model_info": facts, **_remote(held)}


def _see(exchange, body):
    messages = body["messages"]
    turns = [each for each in messages if each["role"] != "system"]
    for made in (call for each in turns for call in each.get("tool_calls", ())):
        assert isinstance(made["function"]["arguments"], dict), "arguments must be an object"
    assert all(each.get("tool_name") for each in turns if each["role"] == "tool"), "a result names its tool"
    replies = [position for position, each in enumerate(turns) if each["role"] == "assistant"]
    return SeenWithImages(
        images=tuple(image for each in turns for image in each.get("images", ())),
        body=body,
        raw=exchange.body,
        headers={name.lower(): value for name, value in exchange.headers.items()},
        system="".join(each["content"] for each in messages if each["role"] == "system"),
        tools=[tool["function"]["name"] for tool in body.get("tools", ())],
        text="\n".join(each["content"] for each in turns),
        last="\n".join(each["content"] for each in turns[max(replies, default=-1) + 1 :]),
        turn=len(replies),
    )


def _events(message, seen, thinking):
    parts = [{"thinking": "Let me see."}] if thinking else []
    parts += [{"content": message.text[start : start + 7]} for start in range(0, len(message.text), 7)]
    # A call arrives whole or not at all.
    whole = message.calls[:-1] if message.cut_off else message.calls
    parts += [
        {"tool_calls": [{"function": {"name": call.name, "arguments": json.loads(call.arguments)}}]}
        for call in whole
    ]
    events = [{"message": {"role": "assistant", "content": "", **part}, "done": False} for part in parts]
    last = {
        "message": {"role": "assistant", "content": ""},
        "done": True,
        "done_reason": "length" if message.cut_off else "stop",
        "prompt_eval_count": len(seen.raw) // 4,
        "eval_count": 1 + len(message.text + "".join(call.arguments for call in message.calls)) // 4,
        "eval_duration": int(EVAL_SECONDS * 10**9),
    }
    return events if message.dropped else [*events, last]
