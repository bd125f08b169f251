"""Ann pretrains and registers, and Bob evaluates, on the team's server."""

import shutil

import mlflow
import pytest
from mlflow.entities import LoggedModelInput
from playwright.sync_api import expect

import cortally
from cortally.server.users import Accounts
from docs.screenshots import browse
from tests import pretrained
from tests.registered import register
from tests.server.harness import unavailable
from tests.server.test_colleagues import ANN, BOB, new_name, refused, team  # noqa: F401
from tests.tracking.evaluated import judge, linked, log_run, new_version, registered, version_scores

TEST = "test/bal_acc"


@pytest.fixture
def log_in(team, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    return team


def test_one_registers_and_another_evaluates(log_in, stack):
    name, ann = new_name(), log_in(ANN)
    pretrained.write_task(n_subjects=6, n_trials=20)
    pretrained.write_model()
    model = register(name)
    options = {"n_seeds": 1, "figures": False, "experiment": name}
    weights = mlflow.artifacts.download_artifacts(f"{model.artifact_location}/weights.pt")
    cortally.run("bursts.yaml", "filters.yaml", checkpoints=f"@{name}-v1={weights}", **options)

    bob = log_in(BOB)
    options |= {"n_seeds": 2, "checkpoints": f"models:/{name}/1"}
    result = cortally.run("bursts.yaml", "filters.yaml", **options)
    table = result.benchmark.table.dropna(subset="model_id")
    runs = [bob.get_run(run_id) for run_id in table["run_id"]]
    assert sorted(run.info.user_id for run in runs) == [BOB, ANN]
    assert {run.inputs.model_inputs[0].model_id for run in runs} == {model.model_id}
    scores = linked(bob, {"model_id": model.model_id})
    assert scores["one", TEST] == pytest.approx(table["score"].mean())
    assert result.run_url in ann.get_model_version(name, "1").tags.values()

    cortally.run("bursts.yaml", "ridge", n_seeds=1, figures=False, experiment=name, log_model=True)
    experiment_id = runs[0].info.experiment_id
    (trained,) = bob.search_logged_models([experiment_id])
    assert trained.status == "READY"
    assert sum("estimator.skops" in path for path in stack.objects(f"{experiment_id}/")) == 1

    ann = log_in(ANN)
    assert mlflow.pyfunc.load_model(f"runs:/{trained.source_run_id}/model")
    hers = ann.create_run(experiment_id).info.run_id
    with refused(f"belongs to {BOB}"):
        ann.log_metric(hers, TEST, 0.01, model_id=trained.model_id)
    with refused(f"belongs to {BOB}"):
        ann.create_logged_model(experiment_id, "model", trained.source_run_id)
    with refused(f"belongs to {BOB}"):
        ann.delete_logged_model(trained.model_id)
    ann.log_metric(hers, "latency", 0.01, model_id=trained.model_id)
    ann.set_terminated(hers)
    log_in(BOB).delete_logged_model(trained.model_id)


def test_a_colleague_updates_scores_only_by_a_benchmark_of_their_own(log_in, capsys, tmp_path):
    name, ann = new_name(), log_in(ANN)
    version, other = new_version(ann, name), new_version(ann, name)
    run_id = log_run(ann, version, 0.9, experiment=name)
    ann.log_inputs(run_id, models=[LoggedModelInput(version["model_id"])])
    anns = judge(name)

    bob = log_in(BOB)
    link, score, _ = sorted(registered(bob, version).tags)
    for key, value in ((score, "0.1"), (link, anns), (link, "elsewhere")):
        with refused("only by the author of the benchmark run"):
            bob.set_model_version_tag(name, "1", key, value)
    with refused("Only an admin can change it"):
        bob.set_model_version_tag(name, "1", "cortally.registered_by", BOB)
    with refused("Only an admin can change it"):
        bob.set_logged_model_tags(version["model_id"], {"cortally.logged_by": BOB})
    bob.set_model_version_tag(name, "1", "remark", "fine")
    (tmp_path / "weights.pt").write_text("others")
    for change in (
        lambda: bob.log_inputs(run_id, models=[LoggedModelInput(other["model_id"])]),
        lambda: bob.set_tag(run_id, "cortally.model_id", other["model_id"]),
        lambda: bob.log_metric(run_id, "test/new", 0.1, model_id=version["model_id"]),
    ):
        with refused(f"belongs to {ANN}"):
            change()
    with pytest.raises(Exception, match="403"):
        bob.log_model_artifact(version["model_id"], "weights.pt")

    log_run(bob, version, 0.5, seed=1, experiment=name)
    judge(name)
    assert linked(bob, version) == {("d", TEST): 0.7, ("d", "val_fair/bal_acc"): 0.8}
    (listed,) = bob.search_logged_models(["0"], f"model_id = '{version['model_id']}'")
    assert len(listed.metrics) == 2
    assert "goes on showing" not in capsys.readouterr().err
    assert version_scores(bob, version) == [("test/t", 0.7)]
    with refused("only by the author of the benchmark run"):
        log_in(ANN).delete_model_version_tag(name, "1", score)


@pytest.mark.long
def test_a_login_that_may_not_change_models_still_gets_its_benchmark(log_in, stack, capsys):
    name, ann = new_name(), log_in(ANN)
    version = new_version(ann, name)
    experiment_id = ann.create_experiment(name)
    # The guest has no role. They may read the models, and write to one experiment.
    assert stack.call("add-user", name, "--role", "reader").status == 0
    admin = Accounts.of(stack.state)
    role_id = admin.update_roles()["reader"]
    admin._call("DELETE", "3.0/mlflow/roles/unassign", username=name, role_id=role_id)
    for kind, identifier, permission in (
        ("experiment", experiment_id, "MANAGE"),
        ("experiment", "0", "READ"),
        ("registered_model", name, "READ"),
    ):
        grant = {"resource_type": kind, "resource_id": identifier, "permission": permission}
        admin._call("POST", "3.0/mlflow/users/permissions/grant", username=name, **grant)
    client = log_in(name)
    log_run(client, version, 0.6, experiment=name)
    assert client.get_run(judge(name)).info.status == "FINISHED"
    assert capsys.readouterr().err.count("The benchmark is complete without that") == 2
    assert (linked(client, version), version_scores(client, version)) == ({}, [])
    assert not client.search_runs([experiment_id], "tags.cortally.kind = 'mean'")


@pytest.mark.long
def test_the_pages_show_the_present_means_and_lead_to_the_benchmark(log_in, tmp_path):
    if not shutil.which("chromium"):
        unavailable("not installed: chromium")
    name, ann = new_name(), log_in(ANN)
    experiment_id = ann.create_experiment(name)
    versions = [new_version(ann, name, experiment_id) for _ in range(2)]
    ann.update_model_version(name, "1", "A masked autoencoder.")
    for seed, scores in enumerate([(0.875, 0.5), (0.625, 0.75)]):
        for version, score in zip(versions, scores, strict=True):
            log_run(ann, version, score, seed, experiment=name, step=version["model"][-1] + "00")
            log_run(ann, version, score / 4, seed, experiment=name, train_fraction=0.25)
        run_id = judge(name)
    with browse(ann.get_run(run_id)) as tour:
        page = tour.page
        page.set_viewport_size({"width": 2400, "height": 800})
        page.goto(f"/#/experiments/{experiment_id}/models")
        column = page.locator(f"[role=gridcell][col-id*='{TEST}&quot;']")
        expect(column).to_have_text(["0.625", "0.75"])
        page.screenshot(path=tmp_path / "models.png")
        page.set_viewport_size({"width": 1400, "height": 800})
        page.goto(f"/#/models/{name}/versions/1")
        expect(page.get_by_text("A masked autoencoder.")).to_be_visible()
        page.get_by_text("Tags", exact=True).click()
        expect(page.get_by_text("cortally.mean_normalized/test/t/")).to_be_visible()
        page.screenshot(path=tmp_path / "version.png")
        link = page.get_by_role("link", name="Benchmark run")
        page.goto(f"/{link.get_attribute('href')}")
        expect(page.get_by_text("Child runs", exact=True)).to_be_visible()
        assert run_id in page.url
