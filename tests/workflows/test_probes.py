"""ridge_probe and --layers from the command line, on simulated recordings."""

import os
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import cortally
from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.tracking.predictions import load_predictions
from tests import pretrained
from tests.models.test_programs import Transformer

N_SUBJECTS, N_TRIALS = 9, 20
RUN = "run bursts.yaml -m deep.yaml -c mae/step_5.pt --no-figures"
ROW = "deep@mae:5+ridge_probe"


class Deep(nn.Module):
    """Its first layer has the true features, and its last has lost them."""

    def __init__(self):
        super().__init__()
        self.early, self.blind = pretrained.Filters(), nn.Linear(pretrained.WIDTH, 3)

    def forward(self, x):
        with Path(os.environ["CORTALLY_TEST_BATCHES"]).open("a") as file:
            file.write(f"{len(x)}\n")
        return self.blind(self.early(x))


@pytest.fixture
def batches(lab, monkeypatch):
    """Prepare the files, and return a function that counts the windows of full batches so far."""
    monkeypatch.setenv("CORTALLY_TEST_BATCHES", str(lab.folder / "batches"))
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "cache"))
    pretrained.write_task(n_subjects=N_SUBJECTS, n_trials=N_TRIALS)
    Path("deep.yaml").write_text(f"name: deep\nkind: encoder\nfactory: {__name__}:Deep\n")
    torch.manual_seed(0)
    encoder = Deep()
    encoder.early = pretrained.encoder()
    nn.init.zeros_(encoder.blind.weight)
    Path("mae").mkdir()
    torch.save(encoder.state_dict(), "mae/step_5.pt")
    return lambda: (lab.folder / "batches").read_text().split().count("16")


def runs_of(lab, start):
    return [run for run in lab.runs("train") if run.data.tags["cortally.model"].startswith(start)]


def test_each_layer_is_a_row_and_validation_chooses_one(lab, batches):
    printed = lab.cortally(f"{RUN} --layers all --seeds 2 --from-scratch --output out")
    assert printed.status == 0, printed.err
    assert f"{ROW}[early], chosen on validation among 2 layers" in printed.out
    table = pd.read_csv("out/stats/layer_curves.csv").query("dataset == 'one' and layer.notna()")
    assert list(table["layer"]) == ["early", "blind"] * 2
    early, blind = table[table["curve"] == ROW].itertuples()
    assert (early.best, blind.best, blind.score) == (True, False, 0.5)
    assert 0.5 < early.CI_low < early.score

    own, twins = (runs_of(lab, f"{row}[early]") for row in (ROW, "deep-random+ridge_probe"))
    assert [run.data.tags.get("cortally.deterministic") for run in own + twins] == [
        *("true", "true", None, None)
    ]
    assert own[0].data.metrics["training_time_s"] == own[1].data.metrics["training_time_s"]
    assert {"penalty", "val_fair/bal_acc"} <= own[0].data.metrics.keys()
    assert "cortally.lr" not in own[0].data.params

    n_runs, n_batches = len(lab.runs("train")), batches()
    for again in ("--layers ear*", "--layers blind --plot-cached"):
        assert lab.cortally(f"{RUN} --seeds 2 {again}").status == 0
    assert (len(lab.runs("train")), batches()) == (n_runs, n_batches)
    lab.cortally(f"{RUN} --layers erly").refused("Did you mean 'early'")
    lab.cortally(f"{RUN} --layers all -w all").refused("--layers reads a frozen encoder")


def test_a_logged_probe_of_a_layer_predicts_as_its_run_did(lab, batches):
    line = "train --task bursts.yaml -m deep.yaml -c mae/step_5.pt --layers early --log-model"
    printed = lab.cortally(f"{line} --train-fraction 0.5")
    assert printed.status == 0, printed.err
    (run,) = lab.runs("train")
    (problem,) = read_task("bursts.yaml").problems()
    windows = load_windows(audited_splits(problem, None)[0], problem.preprocessing())
    stored = load_predictions(run.info.run_id, tracking_uri=lab.uri)
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert np.ptp(stored.y_score) > 0.5
    np.testing.assert_allclose(
        model.predict(windows.take(stored.example)), stored.y_score, atol=1e-5
    )


def test_a_validation_score_that_chose_a_penalty_is_known_to_flatter(lab):
    for model in ("probe", "estimator"):
        run_id = lab.log(model, "eeg/p3", 0.7, key=model)
        lab.client.log_metric(run_id, "val_best/bal_acc", 0.8)
        if model == "probe":
            lab.client.log_metric(run_id, "penalty", 0.1)
    table = cortally.load_runs(tracking_uri=lab.uri, split="val").table
    assert list(table.loc[table["optimistic"].eq(True), "model"]) == ["probe"]


@pytest.mark.long
def test_workers_share_one_pass_for_all_layers_seeds_and_fractions(lab, batches):
    line = f"{RUN} --layers all -w ridge_probe linear_probe_mean --train-fraction 0.5 1"
    printed = lab.cortally(f"{line} --seeds 2 --workers 2")
    assert printed.status == 0, printed.err
    assert len(runs_of(lab, "deep")) == 16
    # A run of half the labels may come first, and leave the rest to a second pass.
    assert N_SUBJECTS * N_TRIALS // 16 - 1 <= batches() <= N_SUBJECTS * N_TRIALS // 16


@pytest.mark.long
def test_tuning_varies_only_what_a_ridge_probe_uses(lab, batches):
    line = f"tune {RUN.removeprefix('run ')} --layers early --seeds 2 --trials 2"
    printed = lab.cortally(line)
    assert printed.status == 0, printed.err
    assert f"no 'search' to tune: {ROW}[early]" in printed.err
    with Path("deep.yaml").open("a") as file:
        file.write("search: {training: {lr: [0.1, 0.2], class_weights: [true, false]}}\n")
    printed = lab.cortally(line)
    assert printed.status == 0, printed.err
    trials = lab.runs("trial")
    assert len(trials) == 2
    assert not any("lr" in name for trial in trials for name in trial.data.params)
    tuned = runs_of(lab, f"{ROW}[early]+tuned")
    assert [run.data.metrics["val_fair/bal_acc"] > 0.6 for run in tuned] == [True, True]


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
def test_a_registered_program_is_probed_as_its_module_is(lab):
    pretrained.write_task(n_subjects=N_SUBJECTS, n_trials=N_TRIALS)
    Path("enc.yaml").write_text(f"kind: encoder\nfactory: {Transformer.__module__}:Transformer\n")
    mlflow.set_tracking_uri(lab.uri)
    with mlflow.start_run(experiment_id="0"):
        torch.manual_seed(0)
        mlflow.pytorch.log_model(
            Transformer().eval(),
            name="encoder",
            registered_model_name="night",
            pip_requirements=["torch"],
            input_example=np.ones((2, pretrained.N_CHANNELS, pretrained.N_TIMES), np.float32),
        )
    mlflow.set_tracking_uri(None)
    for model in ("models:/night/1", "enc.yaml -c models:/night/1"):
        printed = lab.cortally(f"run bursts.yaml -m {model} --layers all --seeds 1 --no-figures")
        assert printed.status == 0, printed.err
    probes = [run for run in lab.runs("train") if "cortally.layer" in run.data.tags]
    assert [run.data.tags["cortally.layer"] for run in probes] == ["blocks.0", "blocks.1"] * 2
    scores = [load_predictions(run.info.run_id, tracking_uri=lab.uri).y_score for run in probes]
    between_layers = np.abs(scores[0] - scores[1]).max()
    assert np.abs(np.subtract(scores[:2], scores[2:])).max() < between_layers / 10
