"""What one editor can do to another's work. Ann is the user ``editor``, and Bob a second one."""

import re
import uuid
from types import SimpleNamespace

import mlflow
import pytest
import requests
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

import cortally
from cortally.server.database import runs_database
from cortally.server.users import ROLES, Accounts
from cortally.tracking.outbox.entries import OutboxEntry, RunRecord, waiting_entries
from cortally.tracking.schema import Tag
from cortally.tracking.search import search_runs
from cortally.tracking.store import open_store
from tests.encoders import Patches
from tests.lab import Lab
from tests.nightly import log_night
from tests.recordings import write_folder, write_task

ANN, BOB = "editor", "bob"
SWEEP = "run demo/simulated --dataset simulated-1 --seeds 1 --no-figures"


@pytest.fixture
def team(stack, monkeypatch):
    """Returns a client, after logging this process in as that user."""
    if not (stack.folder / "logins" / f"{BOB}.env").exists():
        assert stack.call("add-user", BOB, "--role", "editor").status == 0

    def log_in(user):
        stack.log_in(monkeypatch, user)
        return MlflowClient(stack.uri, stack.uri)

    return log_in


def new_name():
    return f"team-{uuid.uuid4().hex[:8]}"


def finished_run(client, experiment_id, **tags):
    tags |= {"cortally.metric": "test/bal_acc", "cortally.model": "ridge", "arm": "a"}
    run_id = client.create_run(experiment_id, tags=tags).info.run_id
    client.log_metric(run_id, "test/bal_acc", 0.9)
    client.log_metric(run_id, "test/auroc", 0.95)
    client.log_text(run_id, "hers", "predictions.npz")
    client.set_terminated(run_id)
    return run_id


@pytest.fixture
def anns(team):
    """An experiment of Ann's, with a finished run of hers that logged a model."""
    client, name = team(ANN), new_name()
    experiment_id = client.create_experiment(name)
    run_id = finished_run(client, experiment_id)
    model_id = client.create_logged_model(experiment_id, source_run_id=run_id).model_id
    return SimpleNamespace(name=name, experiment_id=experiment_id, run_id=run_id, model_id=model_id)


def refused(phrase):
    return pytest.raises(MlflowException, match=re.escape(phrase))


def changes(anns):
    """Return the requests that would change the run, or its model. The first word is the method."""
    run, files = {"run_id": anns.run_id}, f"{anns.experiment_id}/{anns.run_id}/artifacts"
    point = {"key": "test/bal_acc", "value": 0.1, "timestamp": 2**41}
    model = f"mlflow/logged-models/{anns.model_id}"
    return [
        ("POST mlflow/runs/log-metric", run | point),
        ("POST mlflow/runs/log-metric", run | point | {"key": "test/auroc"}),
        ("POST mlflow/runs/log-metric", run | point | {"key": "ceiling"}),
        ("POST mlflow/runs/log-batch", run | {"metrics": [point]}),
        ("POST mlflow/runs/log-batch", run | {"params": [{"key": "lr", "value": "1"}]}),
        ("POST mlflow/runs/log-batch", run | {"tags": [{"key": "cortally.model", "value": "x"}]}),
        ("POST mlflow/runs/log-parameter", run | {"key": "seed", "value": "1"}),
        ("POST mlflow/runs/set-tag", run | {"key": "cortally.metric", "value": "test/auroc"}),
        ("POST mlflow/runs/set-tag", run | {"key": "cortally.control", "value": "x"}),
        ("POST mlflow/runs/set-tag", run | {"key": "cortally.floor_only", "value": "true"}),
        ("POST mlflow/runs/set-tag", run | {"key": "cortally.superseded_by", "value": "x"}),
        ("POST mlflow/runs/set-tag", run | {"key": "mlflow.user", "value": BOB}),
        ("POST mlflow/runs/set-tag", run | {"key": "arm", "value": "b"}),
        ("POST mlflow/runs/delete-tag", run | {"key": "cortally.metric"}),
        ("POST mlflow/runs/log-inputs", run | {"datasets": []}),
        ("POST mlflow/runs/update", run | {"run_name": "other"}),
        (f"PUT mlflow-artifacts/artifacts/{files}/predictions.npz", {}),
        (f"PUT mlflow-artifacts/artifacts/{anns.experiment_id}/models/{anns.model_id}/a", {}),
        (f"PATCH {model}/tags", {"tags": [{"key": "cortally.model", "value": "x"}]}),
        (f"POST mlflow-artifacts/mpu/create/{files}", {"path": "predictions.npz", "num_parts": 1}),
        (f"DELETE mlflow-artifacts/artifacts/{files}/predictions.npz", {}),
        (f"DELETE {model}", {}),
        ("POST mlflow/runs/update", {"run_uuid": anns.run_id, "status": "FAILED"}),
        ("POST mlflow/runs/delete", run),
        ("POST mlflow/runs/restore", run),
    ]


def send(stack, user, request, prefix="api"):
    (method, route), body = request[0].split(), request[1]
    url = f"{stack.uri}/{prefix}/2.0/{route}"
    return requests.request(method, url, json=body, auth=stack.auth(user), timeout=60)


def test_only_its_author_or_an_admin_changes_a_finished_run(stack, team, anns):
    before = team(ANN).get_run(anns.run_id).to_dictionary()
    # Bob has MLflow's fullest permission on the experiment, so only the gate stands in his way.
    grant = {"username": BOB, "resource_type": "experiment", "resource_id": anns.experiment_id}
    requests.post(
        f"{stack.uri}/api/3.0/mlflow/users/permissions/grant",
        json=grant | {"permission": "MANAGE"},
        auth=stack.auth(ANN),
        timeout=60,
    ).raise_for_status()
    upload = (f"POST mlflow/upload-artifact?run_uuid={anns.run_id}&path=predictions.npz", {})
    signed = ("POST mlflow/artifacts/presigned-upload-url", {"run_id": anns.run_id, "path": "a"})
    tried = [(each, prefix) for each in [*changes(anns), signed] for prefix in ("api", "ajax-api")]
    for request, prefix in [*tried, (upload, "ajax-api")]:
        answer = send(stack, BOB, request, prefix)
        assert answer.status_code == 403, request
        assert f"belongs to {ANN}, and only its author or an admin" in answer.text, request
    everything = (f"DELETE mlflow-artifacts/artifacts/{anns.experiment_id}", {})
    assert "whole experiment" in send(stack, BOB, everything).text
    assert team(ANN).get_run(anns.run_id).to_dictionary() == before
    files = stack.objects(f"{anns.experiment_id}/{anns.run_id}/artifacts/")
    assert files == {"predictions.npz": b"hers"}

    assert send(stack, "admin", changes(anns)[0]).status_code == 200
    for request in changes(anns):
        assert send(stack, ANN, request).status_code == 200, request


def test_an_editor_withdraws_their_own_runs_and_no_others(team, anns):
    bob = team(BOB)
    his = finished_run(bob, anns.experiment_id, **{"mlflow.user": ANN})
    assert bob.get_run(his).info.user_id == BOB
    bob.delete_run(his)
    assert bob.get_run(his).info.lifecycle_stage == "deleted"
    with refused(f"belongs to {BOB}"):
        team(ANN).restore_run(his)
    team(BOB).restore_run(his)
    assert bob.get_run(his).info.lifecycle_stage == "active"
    with refused(f"belongs to {BOB}"):
        team(ANN).delete_run(his)


def test_a_run_that_0_1_0_stored_belongs_to_the_user_that_it_names(stack, team, anns):
    """That release stored the client's word for it, which MLflow takes from the login."""
    for author, allowed in ((BOB, BOB), ("unknown", "admin")):
        statement = "UPDATE runs SET user_id = %s WHERE run_uuid = %s RETURNING run_uuid"
        runs_database(stack.state).query(statement, author, anns.run_id)
        with refused(f"belongs to {author}"):
            team(ANN).log_metric(anns.run_id, "test/bal_acc", 0.1)
        team(allowed).log_metric(anns.run_id, "test/bal_acc", 0.1)


def test_an_experiment_is_its_creator_s_until_it_holds_another_s_run(team, anns):
    for action in ("delete", "rename"):
        with refused(f"Only whoever created the experiment {anns.name}, or an admin, can {action}"):
            bob, new = team(BOB), [new_name()] if action == "rename" else []
            getattr(bob, f"{action}_experiment")(anns.experiment_id, *new)
    ann = team(ANN)
    ann.delete_experiment(anns.experiment_id)
    ann.restore_experiment(anns.experiment_id)
    finished_run(team(BOB), anns.experiment_id)
    with refused(f"holds runs of {BOB}, so only an admin can delete it"):
        team(ANN).delete_experiment(anns.experiment_id)
    ann.rename_experiment(anns.experiment_id, f"{anns.name}-renamed")
    team("admin").delete_experiment(anns.experiment_id)


def test_the_default_experiment_belongs_to_no_editor(stack, team):
    ann = team(ANN)
    found = ann.get_experiment_by_name("cortally")
    default = found.experiment_id if found else ann.create_experiment("cortally")
    with refused("is the whole team's, so only an admin can rename it"):
        ann.rename_experiment(default, new_name())
    with refused("is the whole team's, so only an admin can delete it"):
        ann.delete_experiment(default)
    shut_out = {"resource_type": "experiment", "resource_id": default, "permission": "DENY"}
    answer = requests.post(
        f"{stack.uri}/api/3.0/mlflow/users/permissions/grant",
        json=shut_out | {"username": BOB},
        auth=stack.auth(ANN),
        timeout=60,
    )
    assert (answer.status_code, "the whole team's" in answer.text) == (403, True)


def test_a_colleague_closes_a_dead_run_and_one_that_lacks_only_its_status(team, anns):
    ann = team(ANN)
    tags = {"cortally.kind": "train", "cortally.heartbeat": "x alive until 2020-01-01T00:00:00Z"}
    dead = ann.create_run(anns.experiment_id, tags=tags).info.run_id
    done = ann.create_run(anns.experiment_id, tags=tags | {"cortally.metric": "m"}).info.run_id
    bob = team(BOB)
    open_store(anns.name)
    assert [bob.get_run(run_id).info.status for run_id in (dead, done)] == ["FAILED", "FINISHED"]
    assert "cortally.heartbeat" not in bob.get_run(done).data.tags


@pytest.mark.parametrize("status", ["RUNNING", "FAILED", "KILLED"])
def test_a_colleague_s_script_cannot_resume_or_score_an_unfinished_run(team, anns, status):
    """A failed seed that became FINISHED would no longer be held against its model."""
    ann = team(ANN)
    run_id = ann.create_run(anns.experiment_id, tags={"cortally.kind": "train"}).info.run_id
    ann.update_run(run_id, status)
    before, bob = ann.get_run(run_id).to_dictionary(), team(BOB)
    for change in (
        lambda: bob.update_run(run_id, "RUNNING"),
        lambda: bob.set_terminated(run_id),
        lambda: bob.log_metric(run_id, "test/bal_acc", 0.1, step=99),
        lambda: bob.log_param(run_id, "lr", 1),
        lambda: bob.log_text(run_id, "his", "predictions.npz"),
    ):
        with pytest.raises(Exception, match=f"belongs to {ANN}"):
            change()
    assert bob.get_run(run_id).to_dictionary() == before


def test_a_colleague_delivers_a_kept_result_that_replaces_another(team, anns):
    ann = team(ANN)
    store = open_store(anns.name)
    tags = {"cortally.kind": "train", "cortally.supersedes": anns.run_id}
    run_id = ann.create_run(anns.experiment_id, tags=tags).info.run_id
    record = RunRecord(
        store=store.identity,
        experiment=anns.name,
        name="kept",
        run_id=run_id,
        status="FINISHED",
        end_time=2**41,
        tags=tags | {"cortally.metric": "test/bal_acc"},
        metrics=[("test/bal_acc", 0.8, 1, 0)],
        supersedes=[anns.run_id],
    )
    team(BOB)
    for _ in range(2):  # The second time, the run has finished already.
        OutboxEntry.new().save(record)
        (counting,) = search_runs(open_store(anns.name))
        assert (counting.run_id, counting.value("test/bal_acc")) == (run_id, 0.8)
        assert not waiting_entries()
    assert counting.tags["cortally.delivered_by"] == BOB
    with refused(f"belongs to {ANN}"):
        team(BOB).log_metric(run_id, "test/bal_acc", 0.1)


def test_a_colleague_adds_to_a_finished_run_what_decides_no_rank(team, anns):
    team(ANN).set_tag(anns.run_id, "cortally.floor_only", "true")
    bob = team(BOB)
    bob.log_metric(anns.run_id, "test/f1", 0.7)
    added = {"seen": "yes", Tag.DESCRIPTION: "Fine.", Tag.AT_CHANCE: "true", Tag.COHORT: "a"}
    added |= {Tag.CATEGORY: "Motor", Tag.OVERLAP: "true"}
    for tag, value in added.items():
        bob.set_tag(anns.run_id, str(tag), value)
    bob.delete_tag(anns.run_id, "cortally.floor_only")
    data = bob.get_run(anns.run_id).data
    assert (data.metrics["test/f1"], added.items() <= data.tags.items()) == (0.7, True)
    assert "cortally.floor_only" not in data.tags
    with refused("change its tag cortally.cohort"):
        bob.set_tag(anns.run_id, "cortally.cohort", "b")


def test_a_run_that_is_not_there_is_called_missing(team):
    """Only then does a kept result get a new run, after a restore of an earlier backup."""
    with pytest.raises(MlflowException) as raised:
        team(BOB).get_run("0" * 32)
    assert raised.value.error_code == "RESOURCE_DOES_NOT_EXIST"


@pytest.mark.long
def test_a_colleague_continues_rescores_and_corrects_a_sweep(team, tmp_path, capsys):
    lab, name = SimpleNamespace(capsys=capsys), new_name()

    def run(user, line):
        team(user)
        return Lab.cortally(lab, f"{line} --experiment {name}")

    def ridge():
        table = cortally.load_runs(name).table
        (run_id,) = table.loc[table["model"] == "ridge", "run_id"]
        return team(BOB).get_run(run_id).info

    def rescore(user, function):
        team(user)
        options = {"name": "mine", "takes": "labels", "better": "higher", "force": True}
        return cortally.rescore(function, experiment=name, **options).set_index("model")["score"]

    assert run(ANN, f"{SWEEP} -m ridge logistic").status == 0
    hers = ridge()
    printed = run(BOB, f"{SWEEP} -m ridge dummy")
    assert (printed.status, "0 runs to train" in printed.err) == (0, True), printed.err

    # Her task has another headline metric than his, and reusing her run would change it.
    assert run(BOB, f"{SWEEP} -m handcrafted").status == 0
    trained = f"tags.cortally.kind = 'train' AND attributes.user_id = '{BOB}'"
    (own,) = team(BOB).search_runs([hers.experiment_id], trained)
    both = (own.info.run_id, hers.run_id)
    for run_id in both:
        team("admin").set_tag(run_id, "cortally.metric", "test/auroc")
    printed = run(BOB, f"{SWEEP} -m handcrafted ridge")
    printed.refused(f"belongs to {ANN}", "from test/auroc to test/bal_acc", "--metric", status=1)
    assert team(BOB).get_run(both[0]).data.tags["cortally.metric"] == "test/auroc"
    assert run("admin", f"{SWEEP} -m handcrafted ridge").status == 0
    team(BOB).delete_run(own.info.run_id)

    # The task's category has changed since she ran it.
    team(ANN).set_tag(hers.run_id, "cortally.category", "Former")
    assert run(BOB, f"{SWEEP} -m ridge").status == 0

    assert rescore(BOB, lambda truth, predicted: 0.25)["ridge"] == 0.25
    assert rescore(BOB, lambda truth, predicted: 0.5)["ridge"] == 0.5

    assert run(BOB, f"{SWEEP} -m ridge --force").status == 0
    his = ridge()
    assert (hers.user_id, his.user_id) == (ANN, BOB)
    assert team(BOB).get_run(hers.run_id).data.tags["cortally.superseded_by"] == his.run_id

    # Bob may not replace what Ann adds to her runs, and then he replaces it on none.
    rescore(ANN, lambda truth, predicted: 0.75)
    with pytest.raises(cortally.CortallyError, match=f"belongs to {ANN}.*metric test/mine"):
        rescore(BOB, lambda truth, predicted: 1.0)
    assert set(cortally.load_runs(name, metric="mine").table["score"]) == {0.75}

    team(BOB).delete_run(his.run_id)
    assert ridge().run_id == hers.run_id


@pytest.mark.long
def test_a_colleague_s_run_is_found_by_its_uri_and_gains_it_when_it_is_reused(team, tmp_path):
    name, model = new_name(), tmp_path / "enc.yaml"
    model.write_text("kind: encoder\nfactory: tests.encoders:Patches\ntraining: {max_epochs: 1}")
    task = write_task(write_folder(tmp_path) / "task.yaml")
    uri = f"models:/{log_night(team(ANN), 600, None, state=Patches(3).state_dict()).model_id}"

    def evaluate(user, **options):
        team(user)
        Patches.n_seen = 0  # A variable of the class is part of its key.
        quick = {"n_seeds": 1, "figures": False, "experiment": name}
        return cortally.run(task, [model, "ridge"], checkpoints=uri, **quick, **options).benchmark

    (hers,) = evaluate(ANN).table.dropna(subset="model_uri")["run_id"]
    for tag in (Tag.MODEL_URI, Tag.MODEL_ID):  # As 0.1.0 left it.
        team(ANN).delete_tag(hers, tag)
    team(BOB)
    assert cortally.load_runs(name, models=uri).models_ == ["enc@encoder:600"]
    his = evaluate(BOB, candidate=uri, baseline="ridge").table
    assert his.loc[his["model_uri"] == uri, "run_id"].tolist() == [hers]
    assert team(BOB).get_run(hers).data.tags[Tag.MODEL_URI] == uri


def test_the_roles_cover_the_registry_also_where_0_1_0_made_them(stack, team, anns):
    accounts = Accounts.of(stack.state)
    stack.login("reader")
    for role in accounts._call("GET", "3.0/mlflow/roles/list", workspace="default")["roles"]:
        for grant in role.get("permissions", []) if role["name"] in ROLES else ():
            if grant["resource_type"] != "experiment":
                route = "3.0/mlflow/roles/permissions/remove"
                accounts._call("DELETE", route, role_permission_id=grant["id"])
    ann, name = team(ANN), new_name()
    source = ann.get_run(anns.run_id).info.artifact_uri
    ann.create_registered_model(name)
    ann.create_model_version(name, source, run_id=anns.run_id)
    ann.set_registered_model_alias(name, "champion", 1)
    assert name not in [model.name for model in team("reader").search_registered_models()]

    assert stack.call("up").status == 0
    for user in (BOB, "reader"):
        client = team(user)
        assert name in [model.name for model in client.search_registered_models()]
        assert client.get_model_version_by_alias(name, "champion").run_id == anns.run_id
    with refused("is a reader"):
        client.set_registered_model_alias(name, "champion", 1)
    bob = team(BOB)
    assert int(mlflow.register_model(f"models:/{anns.model_id}", name).version) == 2
    bob.set_registered_model_alias(name, "champion", 2)
    with refused("Only whoever created the registered model"):
        bob.rename_registered_model(name, new_name())
    team(ANN).rename_registered_model(name, new_name())


def test_a_version_of_a_model_belongs_to_whoever_registered_it(stack, team, anns):
    name, client = new_name(), team(ANN)
    source = client.get_run(anns.run_id).info.artifact_uri
    client.create_registered_model(name)
    for user in (ANN, BOB, ANN):
        made = team(user).create_model_version(name, source, anns.run_id, tags={"arm": "a"})
        assert made.tags == {"arm": "a", "cortally.registered_by": user}
    with refused(f"Version 2 of the model {name} belongs to {BOB}"):
        team(ANN).delete_registered_model(name)
    with refused(f"belongs to {BOB}"):
        team(ANN).delete_model_version(name, "2")
    with refused(f"belongs to {ANN}"):
        team(BOB).delete_model_version(name, "1")
    team("admin").delete_model_version_tag(name, "3", "cortally.registered_by")  # As 0.1.0 left it.
    with refused("Only whoever created the registered model"):
        team(BOB).delete_model_version(name, "3")
    team(BOB).delete_model_version(name, "2")
    team(ANN).delete_model_version(name, "3")
    assert [int(v.version) for v in client.search_model_versions(f"name = '{name}'")] == [1]
    team(ANN).delete_registered_model(name)


@pytest.mark.long
def test_what_a_colleague_declares_of_weights_reaches_runs_that_are_not_theirs(
    team, tmp_path, monkeypatch, capsys
):
    import torch

    from tests.encoders import Patches

    lab, anns, bobs = SimpleNamespace(capsys=capsys), new_name(), new_name()
    monkeypatch.chdir(tmp_path)
    write_task(write_folder(tmp_path) / "task.yaml", training={"max_epochs": 1})
    (tmp_path / "enc.yaml").write_text("kind: encoder\nfactory: tests.encoders:Patches")
    torch.save(Patches(3).state_dict(), "step_1.pt")

    def is_marked(user, line):
        team(user)
        Patches.n_seen = 0  # A variable of the class is part of its key.
        printed = Lab.cortally(lab, f"{line} --no-figures")
        assert printed.status == 0, printed.err
        return "n_overlap" in printed.out

    sweep = "run task.yaml -m enc.yaml -c step_1.pt --seeds 1 -w linear_probe_mean --experiment"
    report = f"benchmark --no-log --output out --experiment {anns}"
    assert not is_marked(ANN, f"{sweep} {anns}")
    assert is_marked(BOB, f"{sweep} {bobs} --pretraining-datasets ours")
    assert is_marked("reader", report)
    assert is_marked(ANN, f"{sweep} {anns}")  # Her run now has the tag, which Bob cannot remove.
    assert not is_marked(BOB, f"{sweep} {anns} --pretraining-datasets none")
    assert not is_marked("reader", report)
