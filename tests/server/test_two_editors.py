"""Two editors share work on the team's server, where neither may change the other's runs."""

import json
import uuid

import pytest
from mlflow import MlflowClient

import cortally
from cortally.tracking.outbox.entries import OutboxEntry, waiting_entries
from cortally.tracking.schema import Kind
from cortally.tracking.store import open_store
from cortally.tracking.writer import open_run
from tests.server.harness import read_login
from tests.tuning.toys import tags, write_all


def new_editor(stack, name):
    assert stack.call("add-user", name, "--role", "editor").status == 0
    return read_login(stack.folder / "logins" / f"{name}.env")


def test_a_groups_outbox_drops_what_its_author_had_delivered(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("CORTALLY_STATE", str(tmp_path))
    experiment = uuid.uuid4().hex
    store = open_store(experiment, stack.uri, create=True)
    with monkeypatch.context() as patch:
        patch.setattr(OutboxEntry, "discard", lambda _: None)  # As if it died just before.
        with open_run(store, "delivered", Kind.TRAIN) as run:
            run.log_json("config.json", {})
    assert len(waiting_entries()) == 1
    for variable, value in new_editor(stack, f"ben-{experiment[:6]}").items():
        monkeypatch.setenv(variable, value)
    client = open_store(experiment, stack.uri).client
    assert not waiting_entries()
    assert [one.info.run_id for one in client.search_runs([store.experiment_id])] == [run.run_id]


@pytest.mark.long
@pytest.mark.parametrize("shares_storage", [False, True])
def test_budgets_that_are_smaller_equal_and_larger(lab, stack, monkeypatch, shares_storage):
    write_all(lab.folder)
    experiment, client = uuid.uuid4().hex, MlflowClient(stack.uri)
    name = f"ben-{experiment[:6]}"
    logins = {"editor": stack.login(), name: new_editor(stack, name)}
    monkeypatch.setenv("MLFLOW_TRACKING_URI", stack.uri)

    def tune(person, n_trials):
        """Return the author, the budget and the validation score of the run that counts."""
        for variable, value in logins[person].items():
            monkeypatch.setenv(variable, value)
        storage = "team.db" if shares_storage else f"{person}.db"
        line = f"tune task.yaml -m noisy.yaml --seeds 1 --no-figures --trials {n_trials}"
        printed = lab.cortally(line, "--storage", storage, "--experiment", experiment)
        assert printed.status == 0, printed.err
        table = cortally.load_runs(experiment).table
        run = client.get_run(table[table["model"] == "noisy+tuned"]["run_id"].item())
        return run.info.user_id, tags(run, "tuning_trials"), run.data.metrics["val_best/auroc"]

    first = tune("editor", 2)
    assert first[:2] == ("editor", "2")
    assert tune(name, 1) == tune(name, 2) == first
    better = tune(name, 3)
    assert better[:2] == (name, "3")
    assert better[2] > first[2]
    assert tune("editor", 2) == better
    assert tune("editor", 4) == ("editor", "4", better[2])

    ids = [client.get_experiment_by_name(experiment).experiment_id]
    assert len(client.search_runs(ids, "tags.`cortally.kind` = 'trial'")) == 4
    lengths = {}
    for run in client.search_runs(ids, "tags.`cortally.kind` = 'study'"):
        path = client.download_artifacts(run.info.run_id, "trials.json", lab.folder)
        lengths[run.info.user_id] = len(json.loads((lab.folder / path).read_text()))
    assert lengths == {"editor": 4, name: 3}
