"""The semantic extra. STATEARK_TEST_MODEL names the model to try, or its folder."""

import importlib.util
import json
import os
import subprocess

import pytest

from stateark_core import Settings, State, Store
from support import STATEARK, stateark, unavailable

PRICE = "The app is a one-time purchase at $12"
QUESTION = "how much do customers pay?"


@pytest.fixture
def app(store):
    store.project("app").save(State(decisions=["Contour lines every 20 m", PRICE, "Crash reports go to Sentry"]))


@pytest.fixture
def extra():
    if not all(map(importlib.util.find_spec, ["onnxruntime", "tokenizers", "huggingface_hub"])):
        unavailable("The semantic extra is not installed.")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not (model := os.environ.get("STATEARK_TEST_MODEL")):
        unavailable("Set STATEARK_TEST_MODEL=Xenova/all-MiniLM-L6-v2 to download and try a model.")
    home = tmp_path_factory.mktemp("model-home")
    own = {name: value for name, value in os.environ.items() if not name.startswith(("STATEARK_", "XDG_"))}
    variables = own | {"HOME": str(home), "USERPROFILE": str(home)}
    subprocess.run([*STATEARK, "semantic", "install", model], env=variables, check=True)
    return home / ".stateark-model"


def test_a_model_finds_what_was_said_in_other_words(root, app, installed):
    assert Store(root).search(QUESTION) == ()
    store = Store(Settings(root, variables={"STATEARK_MODEL_FOLDER": str(installed)}))
    assert store.search(QUESTION)[0].snippet == PRICE
    assert store.search("sentry")[0].snippet == "Crash reports go to Sentry"
    assert store.search("walrus") == ()


def test_a_running_server_uses_a_model_that_is_installed_from_a_folder(serve, app, installed, home):
    server = serve()
    assert PRICE not in server.call("search", query=QUESTION).text
    stateark("semantic", "install", installed)
    assert PRICE in server.call("search", query=QUESTION).text
    assert "works, with 384 dimensions" in stateark("semantic", "status").stdout
    stateark("semantic", "remove")
    assert not (home / ".stateark-model").exists()


def test_a_model_that_does_not_work_is_not_installed(extra, tmp_path, home):
    assert "needs tokenizer.json" in stateark("semantic", "install", tmp_path, status=1).stderr
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_bytes(b"rubbish")
    assert "tokenizer.json is damaged" in stateark("semantic", "install", tmp_path, status=1).stderr
    assert list((home / ".stateark-model").iterdir()) == []


def test_a_model_whose_files_are_gone_gives_one_notice(store, app, home):
    (home / ".stateark-model").mkdir()
    (home / ".stateark-model/stateark-model.json").write_text(json.dumps({"source": "a", "digest": "b"}), "utf-8")
    first, second = store.search("sentry"), store.search("sentry")
    assert len(first) == len(second) == 1
    assert ["stateark semantic status" in each.text for each in (first, second)] == [True, False]
    assert "semantic install" in stateark("semantic", "status", status=1).stderr


def test_without_a_model_nothing_is_said_or_fetched(store, app, home):
    assert store.search("sentry").text.startswith("1 hit")
    assert list(home.iterdir()) == []
