"""What a benchmark tells logged models, registered versions and its summary runs.

The scores are made up, and there is no floor, so a normalised score is the balanced accuracy.
"""

import mlflow
import pytest

import cortally
from tests.tracking.evaluated import (
    judge,
    linked,
    log_run,
    new_version,
    registered,
    version_scores,
)

TEST, VAL = "test/bal_acc", "val_fair/bal_acc"


@pytest.fixture
def client(lab):
    return lab.client


def best_first(key, dataset="d"):
    order = {"field_name": f"metrics.{key}", "dataset_name": dataset, "ascending": False}
    return list(mlflow.search_logged_models(["0"], order_by=[order])["model_id"])


@pytest.mark.quick
def test_checkpoints_are_ordered_by_their_means_and_not_by_their_last_runs(lab, client):
    steady, lucky = new_version(client), new_version(client)
    for version, scores in ((steady, [0.8, 0.7, 0.7, 0.6]), (lucky, [0.4, 0.5, 0.6, 0.9])):
        for number, score in enumerate(scores):
            log_run(client, version, score, seed=number // 2, fold=number % 2)
    n_rows = len(cortally.load_runs().table)
    judge()
    assert linked(client, steady) == {("d", TEST): 0.7, ("d", VAL): 0.8}
    assert linked(client, lucky) == {("d", TEST): 0.6, ("d", VAL): 0.7}
    assert best_first(TEST) == best_first(VAL) == [steady["model_id"], lucky["model_id"]]

    judge()
    assert len(lab.runs("mean")) == 2
    assert len(client.get_logged_model(steady["model_id"]).metrics) == 2
    assert len(cortally.load_runs().table) == n_rows
    mapped = cortally.load_runs(model="tags.cortally.model_uri", score=f"metrics.{TEST}")
    assert len(mapped.table) == n_rows


def test_each_way_to_use_a_checkpoint_has_its_own_key(lab, client):
    version = new_version(client)
    name, probe = version["model"], {"adaptation": "linear_probe_mean"}
    log_run(client, version, 0.8)
    log_run(client, version, 0.5, train_fraction=0.25)
    log_run(client, version, 0.6, model=f"{name}+linear_probe_mean", **probe)
    log_run(client, version, 0.4, model=f"{name}+linear_probe_mean[b.2]", layer="b.2", **probe)
    log_run(client, version, 0.7, model=f"{name}+tuned", tuning_trials=5)
    log_run(client, version, 0.1, seed=1, kind="debug")
    log_run(client, version, 0.2, seed=2, control="shuffled_labels")
    judge()
    assert {key: x for (_, key), x in linked(client, version).items() if "test" in key} == {
        TEST: 0.8,
        f"{TEST}.fraction_0.25": 0.5,
        f"{TEST}.linear_probe_mean": 0.6,
        f"{TEST}.linear_probe_mean.layer_b.2": 0.4,
        f"{TEST}.tuned": 0.7,
    }
    assert version_scores(client, version) == [
        ("test/t", 0.8),
        ("test/t/linear_probe_mean", 0.6),
        ("test/t/linear_probe_mean.layer_b.2", 0.4),
        ("test/t/tuned", 0.7),
    ]


def test_a_mean_follows_new_seeds_whatever_a_benchmark_selects(client):
    version = new_version(client)
    log_run(client, version, 0.9)
    judge()
    log_run(client, version, 0.5, seed=1)
    judge(filter="tags.cortally.seed = '0'")
    assert linked(client, version) == {("d", TEST): 0.7, ("d", VAL): 0.8}
    assert len(client.get_logged_model(version["model_id"]).metrics) == 2
    judge()
    judge(filter="tags.cortally.seed = '0'")
    assert version_scores(client, version) == [("test/t", 0.7)]


def test_the_seeds_that_survive_give_no_mean_until_the_failed_one_has_finished(client):
    version = new_version(client)
    log_run(client, version, 0.9)
    log_run(client, version, 0.0, seed=1, status="FAILED")
    judge(filter="attributes.status = 'FINISHED'")
    assert (linked(client, version), version_scores(client, version)) == ({}, [])
    log_run(client, version, 0.5, seed=1)
    judge()
    assert linked(client, version)["d", TEST] == 0.7


def test_a_dataset_name_stands_for_one_task_and_protocol(client, capsys):
    first, second = new_version(client), new_version(client)
    log_run(client, first, 0.6)
    judge()
    for version, score in ((first, 0.7), (second, 0.8)):
        log_run(client, version, score, protocol="q" * 64)
    judge(protocol="latest")
    ((name, _), *_) = linked(client, second)
    assert name.startswith("t/d#")
    assert name in capsys.readouterr().err
    assert {at: x for (at, key), x in linked(client, first).items() if key == TEST} == {
        "d": 0.6,
        name: 0.7,
    }
    assert len({m.dataset_digest for m in client.get_logged_model(first["model_id"]).metrics}) == 2
    assert best_first(TEST, name) == [second["model_id"], first["model_id"]]
    assert version_scores(client, first) == [("test/t", 0.6), ("test/t", 0.7)]


@pytest.mark.quick
def test_a_version_says_what_its_score_is_and_keeps_its_owners_description(lab, client):
    version = new_version(client)
    client.update_model_version("nightly", "1", "Masked *autoencoder*.\n\n- my list")
    log_run(client, version, 0.6)
    log_run(client, version, 0.8, task="u", dataset="e")
    judge(filter="tags.cortally.task = 't'")
    both = judge()
    again = judge(filter="tags.cortally.task = 't'")
    assert version_scores(client, version) == [("test/2_tasks", 0.7), ("test/t", 0.6)]
    stored = registered(client, version)
    links = {url[-32:] for key, url in stored.tags.items() if "benchmark_run" in key}
    assert links == {both, again}
    owners, lines = stored.description.rsplit("\n\n", 1)
    assert owners == "Masked *autoencoder*.\n\n- my list"
    of_both, of_one = lines.splitlines()
    assert "test score of 0.700 on t, u (d, e; 1 seed)" in of_both
    assert f"[Benchmark run](#/experiments/1/runs/{again} " in of_one


def test_only_test_scores_of_the_stores_own_runs_reach_a_version(lab, client):
    version = new_version(client)
    log_run(client, version, 0.6)
    log_run(client, version, 0.2, control="shuffled_labels", protocol="s" * 64)
    first = judge()
    before, scores = registered(client, version), linked(client, version)
    judge(split="val")
    judge(filter="tags.cortally.control = 'shuffled_labels'")
    assert lab.cortally(f"benchmark --replay {first}").status == 0
    cortally.load_df(cortally.load_runs().table.assign(score=0.99)).log(figures=False)
    log_run(client, version, 0.99, kind="import", experiment="imported")
    judge("imported")
    after = registered(client, version)
    assert (after.tags, after.description) == (before.tags, before.description)
    assert linked(client, version) == scores


def test_a_benchmark_of_validation_scores_brings_no_test_score_to_light(client):
    version = new_version(client)
    log_run(client, version, 0.6)
    judge(split="val")
    assert linked(client, version) == {("d", VAL): 0.7}
    judge()
    log_run(client, version, 0.4, seed=1)
    judge(split="val")
    assert linked(client, version) == {("d", TEST): 0.5, ("d", VAL): 0.6}


def test_a_score_on_what_was_seen_in_pretraining_is_marked_until_that_is_taken_back(client):
    def marks(version):
        tags = registered(client, version).tags
        in_tags = [tags[key] for key in tags if key.startswith("cortally.seen_in_pretraining/test")]
        return linked(client, version).get(("d", "seen_in_pretraining")), in_tags

    clean, flattered = new_version(client), new_version(client)
    log_run(client, clean, 0.6)
    run_id = log_run(client, flattered, 0.9, overlap="true")
    judge()
    assert (marks(clean), marks(flattered)) == ((None, []), (1, ["1"]))
    assert "1 dataset seen in pretraining" in registered(client, flattered).description
    client.delete_tag(run_id, "cortally.overlap")
    judge()
    assert marks(flattered) == (0, ["0"])


def test_a_model_that_has_gone_costs_no_benchmark_and_its_successor_gets_no_score(client, capsys):
    gone = new_version(client)
    log_run(client, gone, 0.6)
    client.delete_logged_model(gone["model_id"])
    client.delete_registered_model("nightly")
    assert client.get_run(judge()).info.status == "FINISHED"
    assert capsys.readouterr().err.count("The benchmark is complete without that") == 2
    successor = new_version(client)
    judge()
    assert successor["model_uri"] == gone["model_uri"]
    assert registered(client, successor).tags == {}


def test_summary_runs_have_the_params_that_tell_models_apart(lab, client):
    version = new_version(client)
    shared = "max_epochs=5, head={lr=1, width=8}"
    log_run(client, version, 0.6, step=600, settings=f"lr=0.01, {shared}")
    log_run(client, {"model": "eegnet"}, 0.5, settings=shared)
    judge()
    params = {
        run.info.run_name: {k.removeprefix("cortally."): v for k, v in run.data.params.items()}
        for run in lab.runs("summary")
    }
    assert params["enc@nightly-v1"] == {
        "base_model": "enc",
        "family": "enc@nightly",
        "step": "600",
        "version": "1",
        "adaptation": "finetune_mean",
        "lr": "0.01",
    }
    absent = dict.fromkeys(["family", "step", "version", "adaptation"], "none")
    assert params["eegnet"] == absent | {"base_model": "eegnet", "lr": "default"}
