"""A run is replaced only for as long as its replacement stands."""

import mlflow
import mlflow.cli
import pytest

import cortally
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import open_store
from cortally.tracking.superseding import supersede


def scores(lab):
    """Return the scores of ridge that count, after checking that every reader agrees."""
    table = cortally.load_runs(tracking_uri=lab.uri).table.query("model == 'ridge'")
    store = open_store(tracking_uri=lab.uri)
    assert [run.run_id for run in runs_by_key(store, ["k"])["k"]] == list(table["run_id"])
    export = lab.folder / "runs.csv"
    mlflow.search_runs([store.experiment_id]).to_csv(export)
    exported = cortally.load_csv(export).table.query("model == 'ridge'")
    assert list(exported["score"]) == list(table["score"])
    return list(table["score"])


def chain(lab, tags, n_others=0):
    """Log three runs, each of which replaces the one before by these tags."""
    for number in range(n_others):
        lab.log(f"other{number}", "t", 0.5)
    runs = [lab.log("ridge", "t", 0.6, key="k")]
    for score in (0.7, 0.8):
        old = runs[-1]
        runs.append(lab.log("ridge", "t", score, key="k"))
        if "supersedes" in tags:
            lab.client.set_tag(runs[-1], "cortally.supersedes", old)
        if "superseded_by" in tags:
            lab.client.set_tag(old, "cortally.superseded_by", runs[-1])
    return runs


@pytest.mark.parametrize("n_others", [0, 3])
@pytest.mark.parametrize(
    "tags",
    [["supersedes", "superseded_by"], ["supersedes"], ["superseded_by"]],
    ids=["both tags", "older run untouched", "as 0.1.0 wrote"],
)
def test_deleting_and_restoring_in_a_chain_of_three(lab, tags, n_others):
    _, second, third = chain(lab, tags, n_others)
    assert scores(lab) == [0.8]
    lab.client.delete_run(third)
    assert scores(lab) == [0.7]
    lab.client.delete_run(second)
    assert scores(lab) == [0.6]
    lab.client.restore_run(third)
    assert scores(lab) == [0.8]
    lab.client.restore_run(second)
    assert scores(lab) == [0.8]


def test_an_export_that_lacks_a_replacement_says_so(lab):
    _, second, third = chain(lab, ["supersedes", "superseded_by"])
    runs, export = mlflow.search_runs(experiment_names=["cortally"]), lab.folder / "runs.csv"
    runs.to_csv(export)
    assert not any("replacement" in note for note in cortally.load_csv(export).notes)
    runs[runs["run_id"] != third].to_csv(export)
    (note,) = (note for note in cortally.load_csv(export).notes if "replacement" in note)
    assert second in note


def test_a_replacement_that_was_removed_for_good_is_as_one_that_is_deleted(lab):
    _, second, third = chain(lab, ["supersedes", "superseded_by"])
    for run_id, left in ((second, 0.8), (third, 0.6)):
        lab.client.delete_run(run_id)
        mlflow.cli.gc.main(["--backend-store-uri", lab.uri], standalone_mode=False)
        assert scores(lab) == [left]


@pytest.mark.parametrize("status", ["RUNNING", "FAILED", "KILLED"])
def test_only_a_finished_run_replaces_another(lab, status):
    old = lab.log("ridge", "t", 0.6, key="k")
    new = lab.log("ridge", "t", 0.7, key="k", status=status, supersedes=old)
    assert list(cortally.load_runs().table["score"]) == [0.6]
    lab.client.set_terminated(new)
    assert scores(lab) == [0.7]


def test_a_study_replaces_runs_while_it_is_extended(lab):
    old, older = (lab.log("tuned", "t", 0.6, seed, key=f"k{seed}") for seed in (0, 1))
    lab.log("ridge", "t", 0.7)
    study = lab.log("tuned", "t", None, metric=None, kind="study", status="RUNNING")
    for run_id in (older, old):
        supersede(open_store(), study, [run_id])
    assert lab.client.get_run(study).data.tags["cortally.supersedes"] == f"{older} {old}"
    assert set(cortally.load_runs().table["model"]) == {"ridge"}
    lab.client.delete_run(study)
    assert set(cortally.load_runs().table["model"]) == {"ridge", "tuned"}


def test_an_imported_score_counts_again_when_its_correction_is_deleted(lab):
    table = lab.folder / "scores.csv"
    for score in (0.6, 0.7):
        table.write_text(f"model,task,metric,score\nridge,t,bal_acc,{score}\n")
        assert lab.cortally("import", table).status == 0
    old, new = lab.runs("import")
    assert new.data.tags["cortally.supersedes"] == old.info.run_id
    assert list(cortally.load_runs().table["score"]) == [0.7]
    lab.client.delete_run(new.info.run_id)
    assert list(cortally.load_runs().table["score"]) == [0.6]
