"""EMG as the modality of a user's task, on simulated and on real gestures."""

from pathlib import Path

import mlflow
import mne
import numpy as np
import pytest
import yaml

from cortally.catalog import read_model, read_task
from cortally.mlproject.models.handcrafted import time_domain_features
from tests.planted import fit, planted

EXAMPLE = Path(__file__).parents[2] / "examples" / "myo_emg.yaml"
RUN = "run --seeds 1 --workers 1 --no-figures --format json"


def write_task(**keys):
    dataset = {
        "source": {"pattern": "{subject}_{label}_raw.fif"},
        "labels": {"files": ["weak", "strong"]},
    }
    task = {"modality": "emg", "window": {"duration": 0.2, "stride": 0.2}}
    Path("grip.yaml").write_text(yaml.safe_dump(task | {"datasets": {"arm": dataset}} | keys))


def grip(volts, seed):
    """A file of one gesture, which shows only in the amplitude between 150 and 400 Hz."""
    rng = np.random.default_rng(seed)
    band = mne.filter.filter_data(rng.normal(size=(2, 8000)), 1000, 150, 400, verbose="error")
    info = mne.create_info(["flexor", "extensor"], 1000, "emg")
    return mne.io.RawArray(volts * band, info, verbose="error")


def test_hudgins_features_equal_a_hand_calculation():
    window = np.array([[[1.0, -1, -3, 2, 4, 1]]])
    assert time_domain_features(window).tolist() == [[2, 14, 2, 2]]


@pytest.mark.parametrize(
    ("model", "kind", "metric"),
    [("hudgins_lda", "multilabel", "f1_score_macro"), ("hudgins_ridge", "regression", "pearsonr")],
)
def test_hudgins_pipelines_learn_labels_and_numbers(model, kind, metric):
    assert fit(model, planted(kind)).test.scores()[metric] > 0.9


def test_gestures_keep_their_band_and_amplitude_up_to_the_logged_model(lab):
    for subject in range(5):
        grip(1e-4, subject).save(f"{subject}_weak_raw.fif")
        grip(2e-4, subject + 10).save(f"{subject}_strong_raw.fif")
    write_task()
    assert lab.cortally(RUN, "grip.yaml", "--log-model").by_model("mean_score") == {
        "handcrafted": 1
    }
    run = lab.runs("train")[0]
    assert run.data.tags["cortally.modality"] == "emg"
    assert "emg" in run.data.tags["cortally.applies_to"].split()
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model").unwrap_python_model()
    assert model.card.layout.sfreq == 1000
    scores = model.predict_recording(grip(2e-4, 99), [1, 2, 3])
    assert {model.classes[k] for k in scores.argmax(axis=1)} == {"strong"}
    lab.cortally(RUN, "grip.yaml", "-m", "labram").refused("not for emg")


@pytest.mark.parametrize(
    ("stated", "factor"), [({}, 1e4), ({"scaler": "robust"}, 1), ({"factor": 1}, 1)]
)
def test_only_unscaled_emg_is_multiplied(lab, stated, factor):
    write_task(preprocessing=stated)
    setup = read_task("grip.yaml").problems()[0].setup(read_model("eegnet"))
    assert setup.preprocessing.factor == factor


def test_real_gestures_of_new_people_beat_dummy(lab, real_data):
    flags = ["--task", EXAMPLE, "--data", real_data / "myo_emg", "--fold", 0, "--format", "json"]
    scores = {
        model: lab.cortally("train -m", model, *flags).json()[0]["score"]
        for model in ("handcrafted", "dummy")
    }
    assert scores["dummy"] == pytest.approx(1 / 7)
    assert scores["handcrafted"] > 0.6
