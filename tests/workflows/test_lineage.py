"""Sweeps that start from MLflow's logged models and make new ones. The data is simulated."""

from pathlib import Path
from statistics import fmean

import mlflow
import mlflow.cli
import pytest

import cortally
from tests import pretrained
from tests.lab import Lab
from tests.registered import register

TEST = "test/bal_acc"


@pytest.fixture
def lab(lab):
    pretrained.write_task(n_subjects=6, n_trials=20)
    pretrained.write_model()
    return lab


def sweep(*checkpoints, **options):
    options = {"n_seeds": 1, "figures": False} | options
    return cortally.run("bursts.yaml", "filters.yaml", checkpoints=list(checkpoints), **options)


def runs_of_filters(lab):
    runs = (lab.client.get_run(run.info.run_id) for run in lab.runs("train"))
    return [run for run in runs if "cortally.checkpoint" in run.data.tags]


def scores_of(lab, model_id):
    return {m.key: m.value for m in lab.client.get_logged_model(model_id).metrics or ()}


def train(lab, *flags):
    printed = lab.cortally("train --task bursts.yaml -m ridge --log-model --format json", *flags)
    run = lab.client.get_run(printed.json()[0]["run_id"])
    (output,) = run.outputs.model_outputs
    return run, lab.client.get_logged_model(output.model_id)


@pytest.mark.quick
def test_a_registered_checkpoint_and_its_runs_lead_to_each_other(lab):
    model = register()
    unrelated = mlflow.set_active_model(model_id=register("other").model_id)
    with unrelated:
        result = sweep("models:/nightly/1", n_seeds=2, log_model=True)
    assert scores_of(lab, unrelated.model_id) == {}
    runs = runs_of_filters(lab)
    assert [[m.model_id for m in run.inputs.model_inputs] for run in runs] == [[model.model_id]] * 2
    assert scores_of(lab, model.model_id) == {
        key: pytest.approx(fmean(run.data.metrics[key] for run in runs))
        for key in (TEST, "val_fair/bal_acc")
    }
    link, score = (v for _, v in sorted(lab.client.get_model_version("nightly", "1").tags.items()))
    assert link == result.run_url
    assert float(score) == pytest.approx(result.leaderboard["mean_normalized"][0], abs=1e-5)

    trained = mlflow.search_logged_models([runs[0].info.experiment_id], output_format="list")
    assert {m.source_run_id for m in trained} == {run.info.run_id for run in runs}
    assert {m.params["cortally.model_uri"] for m in trained} == {"models:/nightly/1"}


def test_a_reused_run_gains_its_model_input(lab):
    model = register()
    sweep(f"@mae:5={pretrained.write_checkpoint('mae.pt')}")
    (before,) = runs_of_filters(lab)
    assert not before.inputs.model_inputs
    copy = lab.client.create_logged_model("0")
    lab.client.log_model_artifact(copy.model_id, "mae.pt")
    sweep(f"@mae:5={copy.model_uri}")
    (after,) = runs_of_filters(lab)
    assert [m.model_id for m in after.inputs.model_inputs] == [copy.model_id]
    assert scores_of(lab, copy.model_id)[TEST] == before.data.metrics[TEST]
    assert scores_of(lab, model.model_id) == {}


@pytest.mark.quick
def test_a_trained_model_is_a_logged_model_with_its_scores(lab):
    run, model = train(lab)
    assert (model.name, model.status, model.source_run_id) == ("model", "READY", run.info.run_id)
    assert model.params.items() >= run.data.params.items()
    assert (model.params["cortally.model"], model.params["cortally.dataset"]) == ("ridge", "one")
    stages = ("test/", "val_fair/")
    assert scores_of(lab, model.model_id) == {
        key: value for key, value in run.data.metrics.items() if key.startswith(stages)
    }
    assert {m.dataset_name for m in model.metrics} == {"one"}
    assert len(lab.client.get_metric_history(run.info.run_id, TEST)) == 1
    assert len(list(lab.folder.rglob("estimator.skops"))) == 1

    mlflow.register_model(f"runs:/{run.info.run_id}/model", "decoder")
    for uri in (f"runs:/{run.info.run_id}/model", model.model_uri, "models:/decoder/1"):
        loaded = mlflow.pyfunc.load_model(uri).metadata
        assert (loaded.model_id, loaded.run_id) == (model.model_id, run.info.run_id)

    # A registered model outlives the run that made it, also when another has replaced that.
    _, newer = train(lab, "--force")
    lab.client.delete_run(run.info.run_id)
    mlflow.cli.gc.main(["--backend-store-uri", lab.uri], standalone_mode=False)
    assert mlflow.pyfunc.load_model("models:/decoder/1").metadata.model_id == model.model_id
    lab.client.delete_logged_model(newer.model_id)
    mlflow.cli.gc.main(["--backend-store-uri", lab.uri], standalone_mode=False)
    assert len(list(lab.folder.rglob("estimator.skops"))) == 1
    assert len(cortally.load_runs().table) == 1

    again, _ = train(lab)
    assert again.info.run_id != newer.source_run_id
    assert train(lab)[0].info.run_id == again.info.run_id


@pytest.mark.parametrize("flag", ["--debug", "--shuffle-labels"])
def test_the_model_of_a_control_or_a_debug_run_has_no_scores(lab, flag):
    _, model = train(lab, flag)
    assert (model.status, model.metrics) == ("READY", None)


@pytest.mark.long
def test_a_trained_model_keeps_its_own_score_when_it_is_trained_further(lab):
    Path("small.yaml").write_text("kind: network\nfactory: tests.small_networks:Small")
    options = {"n_seeds": 1, "figures": False}
    cortally.run("bursts.yaml", "small.yaml", log_model=True, **options)
    (model,) = mlflow.search_logged_models([lab.runs()[0].info.experiment_id], output_format="list")
    own = scores_of(lab, model.model_id)
    uri = f"runs:/{model.source_run_id}/model"
    cortally.run("bursts.yaml", "small.yaml", checkpoints=uri, **options)
    (further,) = runs_of_filters(lab)
    assert scores_of(lab, model.model_id) == own | {"seen_in_pretraining": 1} | {
        f"{key}.finetuned": further.data.metrics[key] for key in (TEST, "val_fair/bal_acc")
    }


@pytest.mark.long
def test_a_logged_model_moves_with_its_store(lab, tmp_path_factory, monkeypatch, capsys):
    run, _ = train(lab)
    new = tmp_path_factory.mktemp("moved")
    (new / "mlflow.db").write_bytes(Path("mlflow.db").read_bytes())
    Path("mlartifacts").rename(new / "mlartifacts")
    monkeypatch.chdir(new)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Lab(new, capsys).uri)
    cortally.load_runs()
    assert mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model").metadata.run_id
