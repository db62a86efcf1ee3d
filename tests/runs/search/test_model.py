import os
import subprocess
import sys
import threading
from dataclasses import replace

import huggingface_hub
import pytest

from forgeai.search_variables import SearchVariables
from runs.search import model_source
from runs.search.embedding import Embedder
from runs.search.model_source import SUGGESTED_MODEL
from runs.search.models import Index
from tests.runs.search.test_syncing import LONG_AGO
from tests.support.repositories import commit_files


def use_model(settings, name):
    settings.FORGEAI = replace(settings.FORGEAI, search_model=str(name))
    return model_source.model_source()


def test_the_real_model_finds_what_shares_no_word(connect, settings, monkeypatch):
    project = connect()
    assert project.sync().ranking == "keywords"
    assert project.paths_for("billing a customer's account") == []
    source = use_model(settings, SUGGESTED_MODEL)
    source.current()
    if source.download:
        source.download.join(300)
    embedder, why_none = source.current()
    if embedder is None:
        pytest.skip(f"{SUGGESTED_MODEL} cannot be had: {why_none}")

    # From here on as a folder, and with no way to a hub.
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    use_model(settings, embedder.tokenizer.parent)
    assert project.paths_for("billing a customer's account")[0] == "shop/pay.go"
    assert (project.sync().model, project.index.notice) == (embedder.key, "")

    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    commit_files(project.remote, {"z.py": "def shrink_photo(picture):\n    return picture.resize(64)\n"})
    project.sync()
    results = project.search("making image thumbnails")

    assert (results.ranking, results.notice, results.items[0].path) == ("hybrid", "", "z.py")
    assert [text.partition(":")[0] for text in embedded if ":" in text] == ["shrink photo"]


def test_keywords_serve_during_a_download_and_after_it_fails(connect, settings, monkeypatch):
    project, may_fail, tries = connect(), threading.Event(), []

    def download(*arguments, **_):
        tries.append(arguments)
        may_fail.wait(60)
        raise OSError("no network")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    source = use_model(settings, "acme/embedder")
    assert (project.sync().state, project.paths_for("vat")) == ("ready", ["shop/tax.py"])
    assert "acme/embedder is being downloaded" in project.index.notice and project.index.due_at

    may_fail.set()
    source.download.join(60)
    Index.objects.update(due_at=LONG_AGO)

    assert "acme/embedder cannot be used" in project.do_chores().notice
    assert (project.index.due_at, project.paths_for("vat"), len(tries)) == (None, ["shop/tax.py"], 1)


@pytest.mark.parametrize(
    ("fault", "said"), [("empty", "finds no"), ("broken", "cannot be used"), ("no extra", "forgeai[search]")]
)
def test_keywords_serve_and_say_why(connect, settings, tmp_path, monkeypatch, fault, said):
    project = connect()
    if fault != "empty":
        for name in ("model.onnx", "tokenizer.json"):
            (tmp_path / name).write_text("broken")
    if fault == "no extra":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    use_model(settings, tmp_path)

    results = project.search("vat")

    assert (results.ranking, results.items[0].name) == ("keywords", "vat_of")
    assert said in results.notice and said in project.sync().notice


@pytest.mark.parametrize("name", ["models/../x", "./model", "minilm", "https://example.com/a/b", "a/b\n"])
def test_a_model_is_a_hub_name_or_a_full_path(name):
    with pytest.raises(ValueError, match="OWNER/NAME"):
        SearchVariables(search_model=name)


def test_search_loads_none_of_the_extra_until_a_model_is_set():
    program = (
        "import sys, django; django.setup(); import runs.search.extensions, runs.search.syncing as syncing;"
        f"syncing.model_source().current(); print([n for n in {model_source.LIBRARIES} if n in sys.modules])"
    )
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}

    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"[]\n"
