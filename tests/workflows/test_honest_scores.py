"""Users' networks and estimators, from ``run`` to the stored predictions, on simulated data."""

import mlflow
import numpy as np
import pytest
import torch
from mne.decoding import Vectorizer
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from torch import nn

import cortally
from cortally.catalog import ModelSetup, Preprocessing, Recipe
from cortally.mlproject import model_check
from cortally.mlproject.data.splits import Split
from cortally.mlproject.models import fit_model
from tests.models.test_contract import Net
from tests.planted import KINDS, changed, planted
from tests.recordings import windows_of, write_folder, write_task

pytestmark = pytest.mark.filterwarnings("ignore::cortally.base.errors.CortallyWarning")
QUICK = {"n_seeds": 1, "workers": 1, "figures": False}


class Sound(nn.Module):
    def __init__(self, n_chans, n_times, n_outputs, trait=None):
        super().__init__()
        self.trait = trait
        self.first = nn.LazyLinear(8) if trait == "lazy" else nn.Linear(n_chans * n_times, 8)
        self.norm = nn.BatchNorm1d(8) if trait == "norm" else nn.Dropout(0.1)
        self.head = nn.Linear(8, n_outputs)
        self.hidden = [nn.Linear(8, 8).requires_grad_(False), self.head]

    def forward(self, x):
        if self.trait == "noise" and self.training:
            x = x + 0.1 * np.random.default_rng().normal()
        outputs = self.head(self.norm(self.hidden[0](self.first(x.flatten(1)))))
        if self.trait == "skip" and torch.rand(1) < 0.2:
            outputs = 0 * outputs
        if self.trait == "offset":
            outputs = outputs + torch.tensor([0.0, 500.0])
        return outputs.squeeze(0) if self.trait == "squeeze" else outputs


def setup_of(network, **arguments):
    recipe = Recipe(lr=1e-2, max_epochs=5, batch_size=16)
    return ModelSetup(cortally.define_model(network), arguments, Preprocessing(), recipe)


@pytest.fixture
def task(lab):
    write_folder(lab.folder)
    return write_task(lab.folder / "task.yaml", training={"max_epochs": 2})


@pytest.mark.parametrize("trait", ["norm", "squeeze", "lazy"])
def test_a_last_batch_of_one_window_is_trained_and_tested(trait):
    train, val, test = np.split(np.arange(195), [129, 162])
    windows = changed(planted("binary"), split=Split(train, val, test, np.union1d(train, val)))
    fit = fit_model(setup_of(Sound, trait=trait), windows, 33, lambda *_: None)
    assert fit.test.scores()["bal_acc"] == fit.val.scores()["bal_acc"] == 1


def test_a_network_that_takes_one_window_still_gets_it():
    windows, sizes = planted("binary", n_windows=55), []
    with nn.modules.module.register_module_forward_pre_hook(
        lambda module, x: sizes.append(len(*x)) if isinstance(module, Sound) else None
    ):
        fit_model(setup_of(Sound), windows, 33, lambda *_: None)
    assert sizes[:4] == [16, 16, 1, 11]


def test_a_networks_large_logits_keep_their_order():
    windows = planted("binary")
    fit = fit_model(setup_of(Sound, trait="offset"), windows, 33, lambda *_: None)
    logits = fit.model(torch.from_numpy(windows.take(windows.split.test))).detach().numpy()
    assert np.diff(logits).min() > 100
    expected = roc_auc_score(fit.test.y_true, np.diff(logits)[:, 0])
    assert fit.test.scores()["auroc"] == pytest.approx(expected, abs=1e-3)


def test_logged_logits_keep_their_order_when_rescored(lab):
    y_true = np.arange(200) % 2
    margins = np.random.default_rng(0).normal(size=200) + y_true + 900
    with cortally.start_run(task="t", model="m", seed=0, metric="auroc") as run:
        scores = run.log_predictions(y_true, np.column_stack([0 * margins, margins]))
    cortally.rescore(roc_auc_score, name="again", takes="scores", better="higher")
    again = lab.client.get_run(run.run_id).data.metrics["test/again"]
    assert [scores["auroc"], again] == pytest.approx([roc_auc_score(y_true, margins)] * 2)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("dropout", "or is random"),
        ("seed", "or is random"),
        ("batch", "depends on the others of its batch"),
        ("state", "state_dict does not restore it"),
        ("list", "never trained"),
        ("softmax", "last softmax"),
    ],
)
def test_the_trial_finds_each_silent_fault(fault, message):
    with pytest.raises(cortally.InputError, match=message):
        model_check.check_on_task(setup_of(Net, fault=fault), planted("multiclass"))


def test_the_trial_finds_a_layer_that_is_seldom_skipped():
    with pytest.raises(cortally.InputError, match="or is random"):
        model_check.check_on_task(setup_of(Sound, trait="skip"), planted("multiclass"))


def test_reports_say_which_estimator_is_transductive(task):
    models = {
        name: make_pipeline(Covariances(), TangentSpace(tsupdate=update), LogisticRegression())
        for name, update in (("adapts", True), ("fixed", False))
    }
    result = cortally.run(task, models, **QUICK)
    notes = [
        note
        for note in result.benchmark.report("report", figures=False).notes
        if "transductive" in note
    ]
    assert [note.split()[0] for note in notes] == ["adapts"]
    reused = cortally.run(task, models, **QUICK).benchmark.report("again", figures=False)
    assert [note for note in reused.notes if "transductive" in note] == notes


@pytest.mark.parametrize("kind", KINDS)
def test_the_trial_passes_sound_networks(kind):
    for trait in (None, "lazy", "norm", "squeeze", "noise"):
        model_check.check_on_task(setup_of(Sound, trait=trait), planted(kind, n_windows=40))


def test_run_tries_each_new_network_once_and_opens_no_run_for_a_faulty_one(lab, task, monkeypatch):
    faulty = cortally.define_model(Net, arguments={"fault": "dropout"})
    with pytest.raises(cortally.InputError, match="Net has faults"):
        cortally.run(task, [Sound, faulty], **QUICK)
    assert not lab.runs()
    tried = []
    monkeypatch.setattr(
        "cortally.mlproject.training.check_on_task", lambda setup, _: tried.append(setup.name)
    )
    for n_seeds in (1, 2):
        cortally.run(task, [Sound], **QUICK | {"n_seeds": n_seeds})
    assert tried == ["Sound"]
    for run in lab.runs("train"):  # As release 0.1.0 left them.
        if "cortally.checked" in run.data.tags:
            lab.client.delete_tag(run.info.run_id, "cortally.checked")
    for _ in range(2):
        cortally.run(task, [Sound], **QUICK)
    assert tried == ["Sound"] * 2


def test_a_threshold_reaches_the_stored_predictions_and_the_logged_model(lab, task):
    head = FixedThresholdClassifier(LogisticRegression(C=1e-3), threshold=0.82)
    models = {"strict": make_pipeline(Vectorizer(), head)}
    cortally.run(task, models, log_model=True, **QUICK)
    run_id = lab.runs("train")[0].info.run_id
    stored, model = (
        cortally.load_predictions(run_id),
        mlflow.pyfunc.load_model(f"runs:/{run_id}/model"),
    )
    windows = windows_of(lab.folder).take(stored.example)
    expected = model.get_raw_model().predict(windows.astype(float))
    assert (expected != stored.y_score.argmax(axis=1)).any()
    assert np.array_equal(stored.predicted, expected)
    assert np.array_equal(model.predict(windows, params={"decide": True}), np.eye(2)[expected])
    np.testing.assert_allclose(model.predict(windows), stored.y_score)
    assert cortally.load_scores(run_id)["test"]["acc"] == accuracy_score(stored.y_true, expected)
