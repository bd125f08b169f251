import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

import cortally
from cortally.metrics import chance_bound

EXAMPLES = Path(__file__).parents[2] / "examples"
MOTOR_IMAGERY = "eeg motor_imagery --dataset physionet_left_right --format json"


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
    flags = ["--data", real_data / "eegmmidb", "-m", "all", "--seeds", 1, "--shuffle-labels"]
    assert len(lab.cortally(MOTOR_IMAGERY, *flags).json()) == 6
    assert max(margins_over_chance(lab, alpha=0.05 / 6).values()) <= 0


@pytest.mark.parametrize(
    ("task", "folder", "models"),
    [
        ("mental_arithmetic.yaml", "eegmat", ["handcrafted", "shallow_fbcsp_net"]),
        ("muse_p300.yaml", "muse", ["handcrafted", "ridge", "eegnet"]),
    ],
)
def test_the_examples_beat_dummy(lab, real_data, task, folder, models):
    flags = ["--data", real_data / folder, "--seeds", 1, "-m", *models]
    assert lab.cortally("run", EXAMPLES / task, *flags).status == 0
    margins = margins_over_chance(lab, alpha=0.05)
    assert min(margins[model] for model in models) > 0 >= margins["dummy"]
