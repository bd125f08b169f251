import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from sklearn.metrics import balanced_accuracy_score

import cortally
from cortally.metrics import chance_bound
from tests.models.test_architectures import COUNTS, SMALL

EXAMPLES = Path(__file__).parents[2] / "examples"
MOTOR_IMAGERY = "eeg motor_imagery --dataset physionet_left_right --format json"
RUN = "run --seeds 1 --no-figures --format json"


def margins_over_chance(lab, alpha):
    """How far each model's pooled predictions lie above what shuffled ones reach."""
    stored, margins = {}, {}
    for run in lab.runs("train"):
        own = cortally.load_predictions(run.info.run_id)
        stored.setdefault(run.data.tags["cortally.model"], []).append(
            (own.y_true, own.y_score, own.recording)
        )
    for model, parts in stored.items():
        y_true, y_score, recordings = map(np.concatenate, zip(*parts, strict=True))
        bound = chance_bound(y_true, y_score, recordings, alpha=alpha)
        margins[model] = balanced_accuracy_score(y_true, y_score.argmax(axis=1)) - bound
    return margins


def test_motor_imagery_across_subjects(lab, real_data):
    flags = ["--data", real_data / "eegmmidb", "-m", "eegnet", "handcrafted", "dummy"]
    scores = lab.cortally(MOTOR_IMAGERY, *flags).by_model("mean_score")
    assert scores["eegnet"] >= 0.70
    assert scores["dummy"] == 0.5
    split = json.loads(lab.artifact(lab.runs("train")[0], "split.json"))
    assert split["test"]["subjects"] == ["1", "2", "12", "15"]
    assert split["val"]["subjects"] == ["5", "11", "16"]
    predictions = cortally.load_predictions(lab.runs("train")[0].info.run_id)
    assert np.unique(predictions.subject, return_counts=True)[1].tolist() == [45] * 4


def test_with_shuffled_labels_every_model_is_at_chance(lab, real_data):
    flags = ["--data", real_data / "eegmmidb", "--seeds", 1, "--shuffle-labels"]
    flags += ["-m", "all_baseline", "eegnet", "shallow_fbcsp_net"]
    assert len(lab.cortally(MOTOR_IMAGERY, *flags).json()) == 7
    assert max(margins_over_chance(lab, alpha=0.05 / 7).values()) <= 0


@pytest.mark.parametrize(
    ("task", "folder", "models", "reference"),
    [
        ("mental_arithmetic.yaml", "eegmat", ["handcrafted"], 0.688),
        ("muse_p300.yaml", "muse", ["handcrafted", "ridge"], 0.71),
        pytest.param("muse_p300.yaml", "muse", ["eegnet"], 0.71, marks=pytest.mark.long),
        ("muse_ssvep.yaml", "muse", ["handcrafted"], 0.99),
        ("haxby.yaml --folds 6", "haxby", ["logistic"], 0.656),
        ("haxby.yaml --folds 3 --dataset face_or_house", "haxby", ["logistic"], 0.972),
    ],
)
def test_the_examples_come_near_their_references(lab, real_data, task, folder, models, reference):
    name, *flags = task.split()
    flags += ["--data", real_data / folder, "-m", *models]
    scores = lab.cortally(RUN, EXAMPLES / name, *flags).by_model("mean_score")
    assert max(scores.values()) >= reference - 0.10
    margins = margins_over_chance(lab, alpha=0.05)
    assert min(margins[model] for model in models) > 0 >= margins["dummy"]


@pytest.mark.long
def test_every_architecture_beats_dummy_on_flicker(lab, real_data):
    task = yaml.safe_load((EXAMPLES / "muse_ssvep.yaml").read_text())
    task["training"] |= {"max_epochs": 20}
    task["models"] = {name: {"arguments": small} for name, small in SMALL.items()}
    Path("task.yaml").write_text(yaml.safe_dump(task))
    for name in COUNTS:
        line = f"train --task task.yaml --fold 0 --format json -m {name} --data"
        assert lab.cortally(line, real_data / "muse").json()[0]["score"] > 0.5, name
    assert min(margins_over_chance(lab, alpha=0.05).values()) > 0


def test_the_faulty_n170_recordings_run_once_the_faults_are_left_out(lab, real_data):
    flags = ["--data", real_data / "muse", "-m", "ridge"]
    (row,) = lab.cortally(RUN, EXAMPLES / "muse_n170.yaml", *flags).json()
    assert row["mean_score"] == pytest.approx(0.54, abs=0.10)


def test_unseen_codes_are_retrieved_among_all_twenty(lab):
    subprocess.run([sys.executable, EXAMPLES / "cvep_codes.py"], check=True)
    flags = ["--data", lab.folder, "-m", "lagged_ridge"]
    assert lab.cortally(RUN, EXAMPLES / "cvep_retrieval.yaml", *flags).json()[0]["mean_score"] > 0.5
    # A fold's own metric has only its four codes as candidates.
    codes, hits, tested = np.load("cvep_codes.npy"), [], []
    for run in lab.runs("train"):
        if run.data.tags["cortally.model"] == "lagged_ridge":
            own = cortally.load_predictions(run.info.run_id)
            shown = (own.vectors[own.y_true] @ codes.T).argmax(axis=1)
            hits += list((own.y_score @ codes.T).argmax(axis=1) == shown)
            tested += set(shown)
    assert (sorted(tested), len(hits)) == (list(range(20)), 500)
    assert np.mean(hits) == pytest.approx(0.94, abs=0.10)


@pytest.mark.long
def test_the_brightness_of_a_frame_is_regressed(lab):
    line = "train -m ridge --fold 0 --format json --task"
    (row,) = lab.cortally(line, EXAMPLES / "cvep_regression.yaml").json()
    assert (row["metric"], row["score"]) == ("pearsonr", pytest.approx(0.42, abs=0.10))
