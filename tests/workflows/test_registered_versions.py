"""Sweeps that start from a nightly pretraining's versions, on simulated recordings and weights."""

from pathlib import Path

import pytest

import cortally
from cortally import InputError
from cortally.tracking.failures import NotAllowedError
from cortally.workflows import run as sweeps
from tests.encoders import Patches
from tests.nightly import log_night
from tests.recordings import write_folder, write_task

pytestmark = pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")

CHAMPION, CHALLENGER = "models:/nightly@champion", "models:/nightly@challenger"
V1, V2, V3 = "enc@nightly-v1:600", "enc@nightly-v2:600", "enc@nightly-v3:900"
QUICK = {"n_seeds": 1, "figures": False, "n_bootstrap": 20, "n_draws": 50}


@pytest.fixture
def night(lab):
    write_task(write_folder(lab.folder) / "task.yaml", training={"max_epochs": 1})
    Path("enc.yaml").write_text("kind: encoder\nfactory: tests.encoders:Patches")
    return lambda step, **how: log_night(lab.client, step, state=Patches(3).state_dict(), **how)


def evaluate(*checkpoints, **options):
    Patches.n_seen = 0  # A variable of the class is part of its key.
    return cortally.run("task.yaml", "enc.yaml", checkpoints=list(checkpoints), **QUICK | options)


@pytest.mark.quick
def test_versions_of_one_step_are_ranked_one_after_the_other_and_together(lab, night, monkeypatch):
    night(600, alias="champion"), night(600, alias="challenger"), night(900)
    assert evaluate(CHAMPION).benchmark.models_ == [V1]

    def execute_while_the_alias_moves(*arguments, execute=sweeps.execute, **options):
        lab.client.set_registered_model_alias("nightly", "challenger", "3")
        return execute(*arguments, **options)

    monkeypatch.setattr(sweeps, "execute", execute_while_the_alias_moves)
    uris = (CHAMPION, CHALLENGER, "models:/nightly/latest")
    result = evaluate(*uris, candidate=CHALLENGER, baseline=CHAMPION)
    assert result.benchmark.models_ == cortally.load_runs().models_ == [V1, V2, V3]
    params = lab.client.get_run(result.run_id).data.params
    assert (params["cortally.candidate"], params["cortally.baseline"]) == (V2, V1)
    assert result.benchmark.gate(CHALLENGER, CHAMPION).table["model"][0] == V3
    trained = [run.data.tags.get("cortally.model_uri") for run in lab.runs("train")]
    assert sorted(filter(None, trained)) == [f"models:/nightly/{n}" for n in (1, 2, 3)]


def test_names_are_checked_before_any_training(lab, night):
    night(600, alias="champion"), night(600, alias="challenger")
    both = {"adaptations": ["finetune_mean", "linear_probe_mean"]}
    for options, fault in (
        ({"reference_models": CHALLENGER}, "which is models:/nightly/2, is not among these"),
        ({"candidate": CHAMPION, "baseline": "ridge"}, "Unknown model 'ridge'"),
        ({"candidate": CHAMPION, "baseline": "dummy"}, "Unknown model 'dummy'"),
        ({"candidate": CHAMPION, "baseline": V1, **both}, "several rows"),
        ({"estimate": "models:/nightly/7"}, "There is no models:/nightly/7"),
    ):
        with pytest.raises(InputError, match=fault):
            evaluate(CHAMPION, **options)
    with pytest.raises(InputError, match="is not among these"):
        cortally.tune("task.yaml", "enc.yaml", checkpoints=CHAMPION, reference_models=CHALLENGER)
    assert not lab.client.get_experiment_by_name("cortally")


def test_logged_models_of_one_name_keep_their_runs_and_gain_their_tags(lab, night, monkeypatch):
    first, second = night(600, name=None), night(600, name=None)
    uris = [f"models:/{one.model_id}" for one in (first, second)]
    rows = [f"enc@encoder~{one.sha256[:8]}:600" for one in (first, second)]
    assert evaluate(uris[0]).benchmark.models_ == ["enc@encoder:600"]
    (run,) = (run for run in lab.runs("train") if "cortally.model_id" in run.data.tags)
    for tag in ("model_uri", "model_id"):  # As 0.1.0 left it.
        lab.client.delete_tag(run.info.run_id, f"cortally.{tag}")
    assert cortally.load_runs(models=uris[0]).models_ == ["enc@encoder:600"]

    def refuse(store, run, tags):
        if "cortally.model_uri" in tags:
            raise NotAllowedError("It is a colleague's run.")

    with monkeypatch.context() as patch:
        patch.setattr("cortally.mlproject.training.retag", refuse)
        table = evaluate(uris[0], reference_models=uris[0]).benchmark.table
    assert table.loc[table["model_uri"] == uris[0], "run_id"].tolist() == [run.info.run_id]

    n_runs = len(lab.runs("train"))
    result = evaluate(*uris, candidate=uris[1], baseline=uris[0])
    assert len(lab.runs("train")) == n_runs + 1
    assert lab.client.get_run(run.info.run_id).data.tags["cortally.model_uri"] == uris[0]
    assert f"whether {rows[1]}" in result.answers[0] or f"that {rows[1]}" in result.answers[0]
    cached = evaluate(*uris, plot_cached=True).benchmark
    assert result.benchmark.models_ == cached.models_ == sorted(rows)
    assert cortally.load_runs().models_ == sorted(rows)
