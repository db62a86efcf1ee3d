import json
from dataclasses import replace

import pytest

from forgeai.cli.serve import web_environment
from forgeai.config import load_config
from policy import OutageError, StoppedError, UserError
from runs.providers import (
    AccountError,
    ContextOverflowError,
    Image,
    ModelRequest,
    Sampling,
    Stop,
    UserTurn,
    check_model,
    endpoints_from,
    is_cloud_model,
    list_models,
    open_model,
    pull_model,
    window_of,
)
from tests.runs.providers.asking import TASK, TOOLS, results_for
from tests.support.loopback_server import CannedServer
from tests.support.model_server import call, calls, cut_off, dropped, http_error, in_order, say
from tests.support.ollama_server import EVAL_SECONDS, LINES, Held, OllamaServer, lines
from tests.support.waiting import free_port


@pytest.fixture
def ollama():
    with OllamaServer(thinking=True) as running:
        yield running


def ask(server, *turns, model="coder:7b", endpoint=None, **options):
    opened = open_model(f"ollama:{model}", {"ollama": endpoint or server.endpoint()})
    request = ModelRequest("Be brief.", turns or (TASK,), TOOLS, **options)
    return opened.complete(request, should_stop=lambda: False)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("gpu", "http://gpu:11434"),
        ("10.1.2.3:8080", "http://10.1.2.3:8080"),
        (":8080", "http://127.0.0.1:8080"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("[::]:8080", "http://[::1]:8080"),
        ("::1", "http://[::1]:11434"),
        ("[fd00::1]", "http://[fd00::1]:11434"),
        ("http://gpu", "http://gpu:80"),
        ("https://gpu.example.com/ollama/", "https://gpu.example.com:443/ollama"),
        (" 'localhost:11434' ", "http://localhost:11434"),
        ("http://localhost:11434/v1", "http://localhost:11434"),
    ],
)
def test_the_host_is_read_as_ollama_reads_it(host, url):
    assert endpoints_from({"OLLAMA_HOST": host})["ollama"].base_url == url


@pytest.mark.parametrize(
    "host",
    ["gpu:99999", "gpu:x", "ftp://gpu", "me:hunter2@gpu", "gpu/?a", "a b", "[1]", "https://Ollama.com."],
)
def test_a_wrong_or_hosted_address_stops_only_those_who_ask_for_ollama(host):
    config = load_config({"OLLAMA_HOST": host, "ANTHROPIC_API_KEY": "key"})
    [warning] = config.warnings
    assert (list(config.endpoints), "ollama is off. OLLAMA_HOST" in warning) == (["anthropic"], True)
    with pytest.raises(UserError, match=r"^OLLAMA_HOST") as raised:
        load_config({"OLLAMA_HOST": host, "FORGEAI_MODEL": "ollama:qwen3"})
    assert "hunter2" not in f"{raised.value}{warning}"
    with pytest.raises(UserError, match=r"^FORGEAI_PROVIDER_OLLAMA_URL"):
        load_config({"FORGEAI_PROVIDER_OLLAMA_URL": host})


@pytest.mark.parametrize("variable", ["FORGEAI_MODEL", "FORGEAI_EXPLORER_MODEL", "FORGEAI_FALLBACK_MODELS"])
def test_naming_a_model_is_enough_for_a_worker_and_gives_the_web_process_nothing(variable):
    environment = {variable: "ollama:qwen3"}
    assert load_config(environment).endpoints["ollama"].base_url == "http://127.0.0.1:11434"
    assert load_config(web_environment(environment)).endpoints == {}


def test_the_file_gives_the_address_and_a_key_for_a_proxy(tmp_path):
    (file := tmp_path / "forgeai.yaml").write_text("providers: {ollama: {url: 'gpu:1', key: '${KEY}'}}")
    config = load_config({"FORGEAI_CONFIG": str(file), "OLLAMA_HOST": "0.0.0.0", "KEY": "Key-0123456789"})
    endpoint = config.endpoints["ollama"]
    assert (endpoint.protocol, endpoint.base_url) == ("ollama", "http://gpu:1")
    assert config.secrets == (endpoint.api_key,)


def test_a_conversation_goes_back_in_ollamas_form(ollama):
    ollama.script = in_order(calls(say("Reading."), call("read_file", path="é.py")), say("Done."))
    first = ask(ollama, window=16_384, sampling=Sampling(top_k=5, temperature=0), max_output_tokens=99)
    assert (first.text, first.stop, first.calls[0].arguments) == (
        "Reading.",
        Stop.TOOL_USE,
        '{"path": "é.py"}',
    )
    assert first.tokens_per_second == first.usage.output_tokens / EVAL_SECONDS
    ask(ollama, TASK, first, results_for(first))
    opening, second = (seen.body for seen in ollama.requests)
    assert opening["options"] == {"temperature": 0, "top_k": 5, "num_ctx": 16_384, "num_predict": 99}
    assert opening["truncate"] is opening["shift"] is False
    *_, replayed, result = second["messages"]
    assert replayed["thinking"] == "Let me see."
    assert replayed["tool_calls"][0]["function"] == {"name": "read_file", "arguments": {"path": "é.py"}}
    assert (result["tool_name"], result["content"]) == ("read_file", "It says 42.")
    assert ollama.paths.count("/api/show") == 1
    assert "authorization" not in ollama.requests[0].headers


def test_the_window_is_the_setting_within_what_the_model_has(ollama):
    endpoints = {"ollama": ollama.endpoint()}
    models = ("coder:7b", "plain:1b", "absent")
    assert [window_of(f"ollama:{name}", endpoints, {}) for name in models] == [32_768, 8192, 32_768]
    assert [window_of(f"ollama:{name}", endpoints, {"": 65_536}) for name in models[:2]] == [65_536, 8192]
    ask(ollama, model="plain:1b", window=65_536)
    assert ollama.requests[0].body["options"]["num_ctx"] == 8192


def test_a_cut_or_broken_stream_is_no_reply(ollama):
    after_200 = http_error(200, lines({"message": {"content": "Hal"}}, {"error": "runner stopped"}), LINES)
    ollama.script = in_order(after_200, dropped(say("Half")), cut_off(calls(call("finish"), call("finish"))))
    assert ask(ollama).stop == Stop.TOKEN_LIMIT
    ollama.script = in_order(after_200)
    with pytest.raises(OutageError, match="runner stopped"):
        ask(ollama)


def test_a_line_ends_only_at_a_line_feed(ollama):
    line = {"message": {"content": "a\x85b\u2028c"}, "done": True, "done_reason": "stop"}
    ollama.script = in_order(http_error(200, json.dumps(line, ensure_ascii=False), LINES))
    assert ask(ollama).text == "a\x85b\u2028c"


@pytest.mark.parametrize(
    ("status", "said", "kind", "remedy"),
    [
        (400, "the input length exceeds the context length", ContextOverflowError, "FORGEAI_CONTEXT_WINDOW"),
        (500, "model requires more system memory (9 GiB)", UserError, "smaller model"),
        (404, "404 page not found", UserError, "OLLAMA_HOST is not Ollama"),
        (401, "unauthorized", AccountError, "FORGEAI_PROVIDER_OLLAMA_KEY"),
    ],
)
def test_what_waiting_cannot_mend_stops_with_the_remedy(ollama, status, said, kind, remedy):
    ollama.script = in_order(http_error(status, {"error": said}))
    with pytest.raises(kind, match=remedy):
        ask(ollama)
    assert len(ollama.requests) == 1


def test_a_stopped_ollama_is_an_outage_that_says_how_to_start_it():
    with pytest.raises(OutageError, match="ollama serve"):
        check_model("ollama:x", endpoints_from({"OLLAMA_HOST": f":{free_port()}"}))


def test_only_a_model_that_reads_images_gets_them_and_the_others_are_told(ollama):
    ollama.models["eyes:1b"] = Held(("completion", "tools", "vision"))
    turn = UserTurn(text="Look.", images=(Image(media_type="image/png", data="AAAA"),))
    ask(ollama, turn, model="eyes:1b")
    ask(ollama, turn)
    assert [(seen.images, "left out" in seen.text) for seen in ollama.requests] == [
        (("AAAA",), False),
        ((), True),
    ]


def test_no_prompt_goes_to_a_disguised_cloud_model_or_one_that_cannot_chat(ollama):
    remote = Held(remote_host="https://ollama.com:443")
    ollama.models |= {"mine:1b": remote, "big:120b-cloud": remote, "embed:1b": Held(("embedding",))}
    for name, cause in [("mine:1b", "under a local name"), ("embed:1b", "cannot chat"), ("no", "Pull it")]:
        with pytest.raises(UserError, match=cause):
            ask(ollama, model=name)
    assert "/api/chat" not in ollama.paths
    assert ask(ollama, model="big:120b-cloud").text == "OK"
    names = ["a:cloud", "a:1b-CLOUD", "cloud", "a-cloud:1b", "a:cloudy"]
    assert [is_cloud_model(f"ollama:{name}") for name in names] == [True, True, False, False, False]


def test_ollama_on_this_machine_is_never_reached_through_a_proxy(ollama, monkeypatch):
    with CannedServer(502) as proxy:
        for name, value in {"http_proxy": proxy.url, "no_proxy": ""}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        # An endpoint that no earlier test has made a client for.
        assert ask(ollama, endpoint=replace(ollama.endpoint(), idle_seconds=301)).text == "OK"
    assert proxy.requests == []


def test_the_list_says_what_each_model_can_do(ollama):
    ollama.models |= {"mine:1b": Held(remote_host="https://ollama.com:443"), "bad name:1": Held()}
    listed = [
        (each.name, each.has_tools, each.window, each.is_cloud) for each in list_models(ollama.endpoint())
    ]
    assert listed == [
        ("coder:7b", True, 131_072, False),
        ("mine:1b", True, 131_072, True),
        ("plain:1b", False, 8192, False),
    ]


def test_a_pull_reports_its_bytes_over_all_layers(ollama):
    ollama.registry["new:1b"], seen = Held(layers=(600, 400)), []
    ollama.pace_pulls()

    def watch(progress):
        seen.append((progress.completed_bytes, progress.total_bytes))
        if progress.completed_bytes:
            ollama.finish_pulls()

    pull_model(ollama.endpoint(), "new:1b", watch)
    assert (300, 600) in seen and seen[-1] == (1000, 1000)
    assert "new:1b" in ollama.models


def test_a_cancelled_pull_hangs_up(ollama):
    ollama.pace_pulls()
    with pytest.raises(StoppedError):
        pull_model(ollama.endpoint(), "new:1b", lambda _: None, should_stop=ollama.hanging.is_set)
    assert ollama.hung_up.wait(30)
    assert "new:1b" not in ollama.models


def test_a_pull_whose_progress_passes_the_limit_on_an_answer_can_go_on(ollama, monkeypatch):
    monkeypatch.setattr("runs.providers.clients.MOST_STREAM_BYTES", 10)
    with pytest.raises(OutageError, match="goes on where it stopped"):
        pull_model(ollama.endpoint(), "new:1b", lambda _: None)


def test_only_success_ends_a_pull_well(ollama):
    ollama.registry["full:1b"] = Held(pull_error="no space left on device")
    for name, kind, cause in [
        ("full:1b", OutageError, "no space left"),
        ("absent", UserError, "registry has no model absent"),
        ("a b", UserError, "no spaces"),
    ]:
        with pytest.raises(kind, match=cause):
            pull_model(ollama.endpoint(), name, lambda _: None)
    with (
        CannedServer(200, lines({"status": "writing manifest"}), LINES) as cut,
        pytest.raises(OutageError, match="broke off"),
    ):
        pull_model(replace(ollama.endpoint(), base_url=cut.url), "new:1b", lambda _: None)
