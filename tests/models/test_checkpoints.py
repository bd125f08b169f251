"""Finding and naming checkpoints: on disk, on a loopback hub, and in a real MLflow store."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import mlflow
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortally import CortallyWarning, InputError
from cortally.base.errors import CortallyError
from cortally.catalog import ModelSetup, read_model, read_task
from cortally.catalog.pretrained import Checkpoint
from cortally.mlproject.checkpoints import FoundCheckpoint, find
from cortally.mlproject.checkpoints.names import naming
from cortally.mlproject.options import Selection
from cortally.mlproject.pretraining import Planned, find_overlap
from cortally.mlproject.weights import initial_weights

pytestmark = pytest.mark.quick

OLD, NEW = "a" * 40, "b" * 40


def sha256(body):
    return hashlib.sha256(body).hexdigest()


def write(*names):
    """Each file holds its own name, since nothing here reads the weights."""
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(path))


def labels(*checkpoints, models=("labram",), **choices):
    found = initial_weights(
        [*map(read_model, models)], Selection(checkpoints=checkpoints, **choices)
    )
    return [start.name for model in models for start in found(model)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("mae/step_1000.pt", "mae:1000"),
        ("mae/checkpoints/step-2.5k.ckpt", "mae:2500"),
        ("mae/checkpoint-500/model.safetensors", "mae:500"),
        ("mae/epoch=3-step=1200-val_loss=0.25.ckpt", "mae:1200"),
        ("mae/epoch_7.pth", "mae-epoch:7"),
        ("mae/000900.pt", "mae:900"),
        ("mae/best.pt", "mae-best"),
        ("runs/large_20ksteps.pt", "large:20000"),
        ("runs/vit16.pt", "vit16"),
        ("runs/it's, a+b.pt", "it-s-a-b"),
    ],
)
def test_a_path_gives_the_family_and_step(path, label):
    write(path)
    assert labels(path) == [f"labram@{label}"]


@given(st.integers(0, 10**9), st.sampled_from(["step_{}", "step={:09}", "iter{}", "ckpt-{}"]))
def test_any_step_is_read_back(step, pattern):
    found = FoundCheckpoint(Checkpoint("", Path), "", ("lab", "mae", pattern.format(step)))
    name = naming(found, "labram", None, None)
    assert (name.family, name.step) == ("mae", step)


def test_a_glob_is_in_step_order_and_a_label_does_not_depend_on_the_others():
    write("mae/step_900.pt", "mae/step_10000.pt", "mae/step_2000.pt", "mae/notes.txt")
    with pytest.warns(CortallyWarning, match="no checkpoints: notes.txt"):
        found = labels("mae/*")
    assert found == ["labram@mae:900", "labram@mae:2000", "labram@mae:10000"]
    assert labels("mae/step_2000.pt") == found[1:2]


def test_a_checkpoint_can_be_named_and_given_to_one_of_several_models():
    write("a.pt", "b.pt")
    found = labels("labram@x:5=a.pt", "eegnet=b.pt", models=["labram", "eegnet", "ridge"])
    assert found == ["labram@x:5", "eegnet@b", "ridge"]


def test_random_weights_have_another_name_and_need_no_download():
    assert labels(models=["labram", "eegnet"], random_weights=True) == ["labram-random", "eegnet"]


@pytest.mark.parametrize(
    ("given", "options", "phrase"),
    [
        (["absent.pt"], {}, "There is no checkpoint absent.pt"),
        (["absent/*.pt"], {}, "matches no checkpoint"),
        (["a/mae"], {}, "holds several checkpoints"),
        (["https://ann:secret@127.0.0.1/a.pt"], {}, r"weights from https://(?!.*secret)"),
        (["*/mae/step_1.pt"], {}, "both would be called labram@mae:1"),
        (["a/mae/step_2.pt", "b/mae/step_1.pt"], {}, "different folders or runs"),
        (["step_1_step_2.pt"], {}, "several steps: 1, 2"),
        (["a/mae/step_1.pt"], {"models": ["labram", "luna"]}, "any of labram, luna"),
        (["a/mae/step_1.pt"], {"models": ["ridge"]}, "needs a network"),
        ([], {"models": ["eegnet"], "random_weights": True}, "is for pretrained models"),
    ],
)
def test_what_is_absent_or_ambiguous_is_refused(given, options, phrase):
    write("a/mae/step_1.pt", "a/mae/step_2.pt", "b/mae/step_1.pt", "step_1_step_2.pt")
    with pytest.raises(InputError, match=phrase):
        labels(*given, **options)


def test_an_encoder_without_weights_is_an_error():
    spec = read_model("labram").model_copy(update={"weights": None})
    with pytest.raises(InputError, match=r"has no weights.*labram-random"):
        initial_weights([spec], Selection())("labram")


def test_a_file_that_is_overwritten_after_planning_is_not_loaded():
    write("last.pt")
    (found,) = find("last.pt", None)
    assert found.checkpoint.sha256 == sha256(b"last.pt")
    Path("last.pt").write_text("a later step")
    with pytest.raises(InputError, match="has changed"):
        found.checkpoint.fetch()


@pytest.mark.parametrize(
    ("model", "datasets", "overlap"),
    [
        ("biot", None, True),
        ("biot", ("none",), False),
        ("biot", ("Sleep-EDF",), False),
        ("eegnet", None, False),
        ("eegnet", ("TUAB",), True),
        ("eegnet", ("tueg",), True),
        ("eegnet", ("Lopez*",), True),
    ],
)
def test_overlap_follows_what_a_checkpoint_declares(model, datasets, overlap):
    problem = read_task("eeg/pathology").problems()[0]
    checkpoint = Checkpoint("0" * 64, Path, datasets=datasets)
    setup = ModelSetup(read_model(model), {}, None, None, checkpoint=checkpoint)
    assert bool(find_overlap([Planned(setup, problem)], None, write=False)[0]) is overlap


def test_a_misspelt_pretraining_dataset_is_warned_of():
    spec = read_model("eegnet").model_copy(update={"pretraining_datasets": ("TUAB", "TUBA")})
    planned = Planned(ModelSetup(spec, {}, None, None), read_task("eeg/p3").problems()[0])
    with pytest.warns(CortallyWarning, match="no known dataset is called 'TUBA', so"):
        assert find_overlap([planned], None, write=False) == [None]


class Hub(BaseHTTPRequestHandler):
    """One repository with two commits. The server's ``main`` says which is the newest."""

    def do_HEAD(self):
        self.server.agent = self.headers["User-Agent"]
        if self.server.n_busy:
            self.server.n_busy -= 1
            self.send_error(503)
            return b""
        repo, _, rest = self.path.partition("/resolve/")
        revision, _, file = rest.partition("/")
        commit = self.server.main if revision == "main" else revision
        faults = {
            "GatedRepo": repo == "/lab/gated",
            "RepoNotFound": repo != "/lab/net",
            "RevisionNotFound": commit not in (OLD, NEW),
            "EntryNotFound": file not in self.server.files,
        }
        fault = next((name for name, holds in faults.items() if holds), None)
        self.send_response(404 if fault else 200)
        headers = {"X-Repo-Commit": commit, "ETag": sha256(commit.encode())}
        for header in ({"X-Error-Code": fault} if fault else headers).items():
            self.send_header(*header)
        self.send_header("Content-Length", "0" if fault else "40")
        self.end_headers()
        return b"" if fault else (self.server.sent or commit).encode()

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.main, server.sent, server.files = OLD, None, {"model.safetensors"}
        server.n_busy = 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        yield server
        server.shutdown()


def test_the_hub_is_pinned_to_the_commit_that_was_planned(hub):
    (found,) = find("hf://lab/net", None)
    hub.main = NEW
    assert (found.checkpoint.revision, found.checkpoint.sha256) == (OLD, sha256(OLD.encode()))
    assert found.checkpoint.fetch().read_text() == OLD
    assert find("hf://lab/net", None)[0].checkpoint.revision == NEW
    assert labels("hf://lab/net", f"hf://lab/net@{OLD}") == ["labram@net", "labram@net-aaaaaaa"]


def test_a_known_checkpoint_needs_no_hub(hub):
    find("hf://lab/net", None)[0].checkpoint.fetch()
    hub.shutdown()
    hub.server_close()
    with pytest.warns(CortallyWarning, match="known commit aaaaaaa"):
        (found,) = find("hf://lab/net", None)
    assert found.checkpoint.fetch().read_text() == OLD


@pytest.mark.parametrize(
    ("uri", "phrase"),
    [
        ("hf://lab/gated", "Accept its terms"),
        ("hf://lab/other", "no repository lab/other"),
        ("hf://lab/net@v9", "no such branch"),
        ("hf://lab/net/other.pt", "has no other.pt"),
        ("hf://net", "not of the form"),
    ],
)
def test_the_hubs_refusals_are_explained(hub, uri, phrase):
    with pytest.raises(InputError, match=phrase):
        find(uri, None)


def test_a_busy_hub_is_asked_again(hub):
    hub.n_busy = 2
    assert find("hf://lab/net", None)[0].checkpoint.revision == OLD
    assert hub.agent.startswith("cortally/")


def test_the_hubs_config_is_read_and_remembered(hub):
    assert find("hf://lab/net", None)[0].config() is None
    hub.main, hub.files = NEW, {"pytorch_model.bin", "config.json"}
    (found,) = find("hf://lab/net", None)
    assert found.checkpoint.origin == "hf://lab/net/pytorch_model.bin"
    assert found.config().name == "config.json"
    hub.files = set()
    assert found.config().read_text() == NEW


def test_weights_whose_config_cannot_be_had_are_refused(hub):
    hub.files.add("config.json")
    (found,) = find("hf://lab/net", None)
    found.checkpoint.fetch()
    offline = patch("huggingface_hub.constants.HF_HUB_OFFLINE", new=True)
    with offline, pytest.raises(CortallyError, match=r"config\.json of hf://lab/net.*a connection"):
        found.config()
    path = found.config()
    with offline:
        assert found.config() == path


def test_bendrs_two_files_are_one_checkpoint(hub):
    write(*(f"run/{half}_epoch_{n}.0.pt" for half in ("encoder", "contextualizer") for n in (1, 2)))
    assert labels("run/*", models=["bendr"]) == ["bendr@run-epoch:1", "bendr@run-epoch:2"]
    write("one/encoder.pt", "one/contextualizer.pt", "alone/encoder.pt")
    (found,) = find("one", None)
    assert found.checkpoint == find("one/contextualizer.pt", None)[0].checkpoint
    assert find("alone", None)[0].checkpoint.sha256 == sha256(b"alone/encoder.pt")
    Path("one/contextualizer.pt").write_text("a later step")
    with pytest.raises(InputError, match="has changed"):
        found.checkpoint.fetch()

    hub.files = {"encoder.pt", "contextualizer.pt"}
    path = find("hf://lab/net/encoder.pt", None)[0].checkpoint.fetch()
    assert {file.name for file in path.parent.iterdir()} == hub.files


def test_a_runs_artifacts_bring_their_partner_and_config(lab):
    client = lab.client
    run = client.create_run(client.create_experiment("pretraining"), run_name="mae").info.run_id
    write("all/pair/encoder_epoch_4.0.pt", "all/pair/contextualizer_epoch_4.0.pt")
    write("all/saved/model.safetensors", "all/saved/config.json")
    client.log_artifacts(run, "all")
    client.set_terminated(run)
    assert labels(f"runs:/{run}/pair/*", models=["bendr"]) == ["bendr@pair-epoch:4"]
    (pair,), (saved,) = (find(f"runs:/{run}/{name}", lab.uri) for name in ("pair", "saved"))
    assert pair.checkpoint.sha256 == find("all/pair", None)[0].checkpoint.sha256
    assert (pair.config(), saved.config().read_text()) == (None, "all/saved/config.json")


def test_a_download_with_another_hash_is_refused(hub):
    hub.sent = NEW
    with pytest.raises(CortallyError, match="does not have the hash"):
        find("hf://lab/net", None)[0].checkpoint.fetch()


def test_checkpoints_come_from_runs_logged_models_and_the_registry(lab):
    client = lab.client
    experiment = client.create_experiment("pretraining")
    run = client.create_run(experiment, run_name="mae").info.run_id
    write("ckpt/step_10.pt", "ckpt/step_20.pt", "one/model.safetensors")
    client.log_artifacts(run, "ckpt", "checkpoints")
    model = client.create_logged_model(experiment, "encoder", source_run_id=run).model_id
    client.log_model_artifacts(model, "one")
    client.log_outputs(run, [mlflow.entities.LoggedModelOutput(model, 30)])
    client.set_terminated(run)
    client.create_registered_model("ours")
    client.create_model_version("ours", f"models:/{model}", run)
    client.set_registered_model_alias("ours", "best", "1")

    assert labels(f"runs:/{run}/checkpoints/step_*") == ["labram@mae:10", "labram@mae:20"]
    assert labels(f"models:/{model}") == labels(f"runs:/{run}/encoder") == ["labram@encoder:30"]
    for uri in ("models:/ours/1", "models:/ours/latest", "models:/ours@best"):
        (found,) = find(uri, lab.uri)
        assert found.checkpoint.origin == found.checkpoint.model_uri == "models:/ours/1"
        assert (found.checkpoint.model_id, found.checkpoint.source_run) == (model, run)
        assert labels(uri) == ["labram@ours-v1:30"]
        assert labels(f"@new={uri}") == ["labram@new-v1:30"]
        assert found.checkpoint.fetch().read_text() == "one/model.safetensors"
    for uri, phrase in {
        f"runs:/{run}/other": "has no checkpoint",
        f"runs:/{run}/checkpoints": "holds several",
        f"runs:/{'0' * 32}/model": "There is no runs:/",
        "models:/ours/2": "There is no models:/",
        "models:/ours": "not of the form",
    }.items():
        with pytest.raises(InputError, match=phrase):
            find(uri, lab.uri)
