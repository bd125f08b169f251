"""Models of simulated recordings, logged by the command line and loaded by MLflow."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import mlflow
import mne
import numpy as np
import pytest
import requests
from safetensors.numpy import load_file
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import cortally
from cortally import InputError
from cortally.base.errors import CortallyWarning
from cortally.catalog import read_model, read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import load_windows
from tests.recordings import UNFILTERED, save, simulated_raw, write_task

CHANNELS = ("Fz", "C3", "Cz", "C4")
TASK = {
    "window": {"start": -0.2, "duration": 1, "baseline": [0, 0.2]},
    "preprocessing": {"highpass": 1, "sfreq": 64, "clamp": 2},
    "training": {"lr": 1e-2, "max_epochs": 3, "batch_size": 16},
}
ROOT = str(Path(__file__).parents[2])


@pytest.fixture
def lab(lab):
    for subject in range(1, 6):
        raw = simulated_raw(subject, 200, CHANNELS, seconds=30, first_samp=321)
        save(raw, lab.folder / f"patient-77{subject}.fif")
    write_task(lab.folder / "task.yaml", {"public_names": True}, **TASK)
    Path("small.yaml").write_text("kind: network\nfactory: tests.small_networks:Small")
    return lab


class Logged:
    """A run with its model, its stored predictions, and the recording of its one test subject."""

    def __init__(self, lab, name):
        printed = lab.cortally(f"train --task task.yaml -m {name} --format json --log-model")
        self.run_id = printed.json()[0]["run_id"]
        assert "logged model" not in printed.err
        self.uri, self.stored = f"runs:/{self.run_id}/model", cortally.load_predictions(self.run_id)
        self.folder = Path(mlflow.artifacts.download_artifacts(self.uri, dst_path=self.run_id))
        self.pyfunc = mlflow.pyfunc.load_model(self.uri)
        self.model = self.pyfunc.unwrap_python_model()
        (problem,) = read_task("task.yaml").problems()
        settings = problem.preprocessing(read_model(name))
        windows = load_windows(audited_splits(problem, None)[0], settings)
        self.windows = windows.take(self.stored.example)
        (self.file,) = set(self.stored.recording)
        self.raw = mne.io.read_raw(self.file, preload=True, verbose="error")
        self.onsets = self.raw.annotations.onset - self.raw.first_time

    def check(self, scores):
        np.testing.assert_allclose(scores, self.stored.y_score, rtol=1e-4, atol=1e-5)


def environment():
    paths = os.pathsep.join([ROOT, os.environ.get("PYTHONPATH", ROOT)])
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PYTHONPATH": paths, "PATH": programs}


def test_a_network_in_a_new_process_reproduces_its_predictions(lab):
    logged = Logged(lab, "small.yaml")
    mlflow.register_model(logged.uri, "decoder")
    np.save("windows.npy", logged.windows)
    other = logged.raw.copy().add_reference_channels("Oz")
    other.reorder_channels(["C4", "Oz", "Fz", "Cz", "C3"]).rename_channels({"C3": "EEG C3-REF"})
    save(other, lab.folder / "shuffled_raw.fif")
    script = """
import mlflow, mne, numpy as np
model = mlflow.pyfunc.load_model("models:/decoder/1")
raw = mne.io.read_raw("shuffled_raw.fif")
onsets = raw.annotations.onset - raw.first_time
from_raw = model.unwrap_python_model().predict_recording(raw, onsets)
np.save("scores.npy", [model.predict(np.load("windows.npy")), from_raw])
"""
    elsewhere = environment() | {"CORTALLY_CACHE": "empty"}
    done = subprocess.run([sys.executable, "-c", script], env=elsewhere, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b"mismatch" not in done.stderr
    from_windows, from_raw = np.load("scores.npy")
    logged.check(from_windows)
    logged.check(from_raw)

    files = {path.name: path.read_bytes() for path in logged.folder.iterdir()}
    described = {"MLmodel", "model.json", "requirements.txt", "conda.yaml", "python_env.yaml"}
    assert files.keys() == {"weights.safetensors", *described}
    for private in (str(lab.folder), ROOT, "patient"):
        assert not [name for name, content in files.items() if private.encode() in content]
    weights = load_file(logged.folder / "weights.safetensors")
    assert weights.keys() == logged.pyfunc.get_raw_model().state_dict().keys()
    assert f"mne=={version('mne')}" in files["requirements.txt"].decode().split()
    signature = logged.pyfunc.metadata.signature
    assert [side.inputs[0].shape for side in (signature.inputs, signature.outputs)] == [
        (-1, 4, 64),
        (-1, 2),
    ]
    assert (logged.model.classes, logged.model.channels) == (("a", "b"), ("FZ", "C3", "CZ", "C4"))
    assert lab.runs()[0].data.tags["cortally.logged_model"] == "true"


def test_an_estimator_is_served(lab):
    logged = Logged(lab, "ridge")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", lab.folder / "server.log"
    serve = f"-m mlflow models serve -m {logged.uri} --env-manager local -h 127.0.0.1 -p {port}"
    with log.open("wb") as file:
        server = subprocess.Popen(
            [sys.executable, *serve.split()], env=environment(), stderr=file, process_group=0
        )
    try:
        deadline = time.monotonic() + 300
        while "Uvicorn running" not in log.read_text():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline
            time.sleep(0.2)
        body = {"inputs": logged.model.windows(logged.file, logged.onsets).tolist()}
        answer = requests.post(f"{url}/invocations", json=body, timeout=60)
        logged.check(answer.json()["predictions"])
        volts = {"inputs": (logged.windows * 1e-5).tolist()}
        refusal = requests.post(f"{url}/invocations", json=volts, timeout=60)
        assert refusal.status_code == 400
        assert "predict_recording" in refusal.json()["message"]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.mark.quick
@pytest.mark.parametrize("name", ["handcrafted", "dummy"])
def test_baselines_reproduce_their_predictions(lab, name):
    logged = Logged(lab, name)
    logged.check(logged.pyfunc.predict(logged.windows))
    logged.check(logged.model.predict_recording(logged.raw, logged.onsets))


@pytest.mark.parametrize("objective", ["regression", "retrieval"])
def test_standardised_targets_come_back_as_they_are_stored(lab, objective):
    np.savez("v.npz", a=[1000.0, -3.0], b=[1100.0, 5.0])
    labels = {"column": "code", "embedding": {"file": "v.npz"}, "standardize": True}
    dataset = {"events": ["a", "b"], "labels": labels, "public_names": True}
    write_task(lab.folder / "task.yaml", dataset, objective=objective, **TASK)
    logged = Logged(lab, "small.yaml")
    scores = logged.model.predict_recording(logged.raw, logged.onsets)
    logged.check(scores)
    assert scores[:, 0].mean() == pytest.approx(1050 if objective == "regression" else 0, abs=50)


def test_recordings_that_do_not_fit_are_refused(lab):
    logged = Logged(lab, "ridge")
    model, raw, onsets = logged.model, logged.raw, logged.onsets
    before = raw.get_data()
    assert np.array_equal(model.windows(raw, onsets).clip(-2, 2), logged.windows)
    assert np.array_equal(raw.get_data(), before)

    blank, zeroed = raw.copy(), raw.copy()
    blank[:, :40], zeroed[:, :40] = np.nan, 0
    assert np.array_equal(model.windows(blank, onsets), model.windows(zeroed, onsets))

    fewer = raw.copy().drop_channels(["C3"])
    with pytest.warns(CortallyWarning, match="C3. They are filled with zeros"):
        filled = model.windows(fewer, onsets, missing="zeros").clip(-2, 2)
    assert np.array_equal(filled, logged.windows * np.array([1, 0, 1, 1])[:, None])
    events, _ = mne.events_from_annotations(raw, verbose="error")
    short = mne.Epochs(raw, events, tmin=0, tmax=1, baseline=None, verbose="error")
    for cause, given in {
        "lacks 1 of the model's 4 channels: C3": (fewer, onsets),
        "name the same electrode": (raw.copy().add_reference_channels("c3"), onsets),
        "NaN or infinite": (raw.copy().apply_function(lambda x: x * np.nan), onsets),
        "windows empty, as at 521. Give onsets in seconds": (raw, events[:, 0]),
        "onsets must list": (raw, events),
        "epochs reach from 0 to 1.005 s": (short,),
        "not ndarray": (before, onsets),
        "Cannot read the recording absent.edf": ("absent.edf", onsets),
    }.items():
        with pytest.raises(InputError, match=cause):
            model.windows(*given)
    with pytest.raises(InputError, match=r"shape \(n_windows, 4, 64\), at 64 Hz"):
        model.predict(logged.windows[0])
    with pytest.raises(InputError, match="Window 1 holds NaN"):
        model.predict(logged.windows[:2] * np.array([1, np.nan])[:, None, None])

    card = json.loads((logged.folder / "model.json").read_text())
    (logged.folder / "model.json").write_text(json.dumps(card | {"types": []}))
    with pytest.raises(InputError, match=r"model\.json does not list"):
        mlflow.pyfunc.load_model(logged.folder)


@pytest.mark.quick
def test_windows_in_another_unit_are_refused_and_artefacts_are_not(lab):
    logged = Logged(lab, "ridge")
    volts = np.float32([logged.raw.get_data(start=200 * s, stop=200 * s + 64) for s in range(9)])
    for wrong, size in ((volts, "smaller"), (volts * 1e6, "larger")):
        with pytest.raises(InputError, match=f"These windows .* {size} .*predict_recording"):
            logged.pyfunc.predict(wrong)
    with pytest.raises(InputError, match=r"Window 2 has .*predict_recording"):
        logged.pyfunc.predict(np.vstack([logged.windows[:2], volts[:1], logged.windows]))

    untidy = logged.windows[:4].copy()
    untidy[0, 1:], untidy[1], untidy[2, 0], untidy[3, :, 10:30] = 0, 0.3, 1e3 * untidy[2, 0], 1e3
    alone = [logged.pyfunc.predict(window[None])[0] for window in untidy]
    np.testing.assert_allclose(logged.pyfunc.predict(untidy), alone, atol=1e-6)
    jolted = logged.raw.copy()
    jolted[:, :1000] = jolted.get_data(stop=1000) * 300
    assert len(logged.model.predict_recording(jolted, logged.onsets)) == len(logged.onsets)


def test_the_crop_and_the_unit_of_unscaled_recordings_are_kept(lab):
    dataset = {"crop": [3, 25], "unit": "mV", "public_names": True}
    settings = TASK | {"preprocessing": UNFILTERED | {"sfreq": None, "factor": 1e8}}
    write_task(lab.folder / "task.yaml", dataset, **settings)
    logged = Logged(lab, "ridge")
    model, raw = logged.model, logged.raw
    inside = logged.onsets[(logged.onsets > 3) & (logged.onsets < 25)]
    logged.check(model.predict_recording(raw, inside, unit="mV"))
    whole = model.windows(raw, logged.onsets, unit="mV", crop=False)
    epochs = mne.Epochs(raw, tmin=-0.5, tmax=1, baseline=None, verbose="error")
    np.testing.assert_allclose(model.windows(epochs, unit="mV", crop=False), whole, atol=1e-6)
    with pytest.raises(InputError, match="Say which unit"):
        model.windows(raw, inside)
    with pytest.raises(InputError, match=r"times larger .* Say which unit"):
        model.predict_recording(raw, inside, unit="V")
    with pytest.raises(InputError, match="crop=False"):
        model.windows(raw, logged.onsets, unit="mV")
    with pytest.raises(InputError, match="trained at 200 Hz without resampling"):
        model.windows(raw.copy().resample(100, verbose="error"), inside, unit="mV")


def with_a_lambda():
    return make_pipeline(FunctionTransformer(lambda x: x.mean(axis=2)), RidgeClassifier())


def test_a_model_that_does_not_come_back_whole_is_reported(lab, monkeypatch):
    monkeypatch.setattr("cortally.mlproject.training.check_on_task", lambda *_: None)
    line = "train --task task.yaml --log-model -m"
    Path("odd.yaml").write_text("kind: network\nfactory: tests.small_networks:Forgetful")
    assert "does not give the run's predictions again" in lab.cortally(line, "odd.yaml").err
    Path("odd.yaml").write_text(f"kind: estimator\nfactory: {__name__}:with_a_lambda")
    lab.cortally(line, "odd.yaml").refused("cannot be saved and loaded", "without --log-model")
    assert [run.info.status for run in lab.runs()] == ["FINISHED", "FAILED"]
