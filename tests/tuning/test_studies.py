import json
import signal
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import mne
import optuna
import pytest

import cortally
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.plan import plan
from cortally.mlproject.tuning.jobs import StudyJob
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.sharing import SharedStudy
from cortally.mlproject.tuning.storage import open_storage, storage_url
from cortally.mlproject.tuning.study import plan_studies
from cortally.mlproject.tuning.trials import TrialReport
from cortally.tracking.schema import TrialEnd
from cortally.tracking.store import open_store
from tests.recordings import inventory_of, save, simulated_raw, write_task
from tests.tuning import toys
from tests.tuning.toys import Team, settings_and_values, tags, write_all, write_model

TUNE = "tune task.yaml -m noisy.yaml --no-figures --format json"


def counting(lab, model):
    runs = (run for run in lab.runs("train") if tags(run, "model") == model)
    return [run for run in runs if not tags(run, "superseded_by")]


def test_folds_are_tuned_apart_extended_and_judged_as_one_model(lab):
    write_all(lab.folder, split={"folds": 2, "val": 0.3})
    first = lab.cortally(f"{TUNE} --trials 1 --seeds 2 --with-untuned")
    assert first.by_model("iqm")["noisy+tuned"] == first.by_model("iqm")["noisy"]
    assert [run.data.params["cortally.arguments.noise"] for run in lab.runs("trial")] == [
        "20.0"
    ] * 2
    old = counting(lab, "noisy+tuned")

    extended = lab.cortally(f"{TUNE} --trials 4 --seeds 1")
    assert "superseded 2 runs" in extended.err
    studies, trials, new = lab.runs("study"), lab.runs("trial"), counting(lab, "noisy+tuned")
    assert (len(old), len(studies), len(trials), len(new)) == (4, 2, 8, 2)
    for study, final in zip(studies, new, strict=True):
        own = [run for run in trials if run.data.tags["mlflow.parentRunId"] == study.info.run_id]
        _, noise, value = max(settings_and_values(own), key=lambda trial: trial[2])
        assert json.loads(lab.artifact(final, "config.json"))["model"]["arguments"] == {
            "noise": float(noise)
        }
        assert final.data.metrics["val_best/auroc"] == study.data.metrics["val_best/auroc"] == value
        assert tags(final, "study", "fold") == (study.info.run_id, tags(study, "fold"))
        assert len(json.loads(lab.artifact(study, "trials.json"))) == 4
        assert noise in study.data.tags["mlflow.note.content"]
    assert not [key for run in studies + trials for key in run.data.metrics if "test" in key]

    # The budget of runs that stay is brought up to date, and nothing is tried twice.
    lab.cortally(f"{TUNE} --trials 5 --seeds 1").json()
    assert "all count" in lab.cortally(f"{TUNE} --trials 2 --seeds 1").err
    assert {tags(run, "tuning_trials") for run in counting(lab, "noisy+tuned")} == {"5"}
    assert len(lab.runs("trial")) == 10
    for study, final in zip(lab.runs("study"), counting(lab, "noisy+tuned"), strict=True):
        assert final.data.metrics["val_fair/auroc"] == study.data.metrics["val_fair/auroc"]
    board = lab.cortally("benchmark --no-figures --format json").by_model("mean_rank")
    assert board == {"noisy+tuned": 1, "noisy": 2}


def test_corrupted_test_labels_change_no_trial_of_a_pruned_network(lab):
    write_all(lab.folder, metric="bal_acc")
    search = {
        "training": {"lr": {"low": 1e-5, "high": 1e-1, "log": True}},
        "arguments": {"dropout": {"low": 0, "high": 0.9}},
    }
    network = {"kind": "network", "factory": "tests.tuning.toys:linear"}
    write_model(
        lab.folder, search, **network, training={"max_epochs": 8, "patience": 8, "lr": 0.01}
    )

    def tune():
        result = cortally.tune("task.yaml", "noisy.yaml", n_trials=10, n_seeds=1, figures=False)
        runs = lab.runs("trial")[-10:]
        curves = [
            [point.value for point in lab.client.get_metric_history(run.info.run_id, "val/loss")]
            for run in runs
        ]
        score = counting(lab, "noisy+tuned")[-1].data.metrics["test/bal_acc"]
        return result.trials.drop(columns="run_id"), runs, curves, score

    trials, runs, curves, score = tune()
    assert trials.loc[0, ["training.lr", "arguments.dropout"]].tolist() == [0.01, 0]
    assert set(trials["state"]) == {"complete", "pruned"}
    for state, run, curve in zip(trials["state"], runs, curves, strict=True):
        assert (tags(run, "trial_state"), run.info.status) == (state, "FINISHED")
        assert (
            (len(curve) == 8) == ("val_best/bal_acc" in run.data.metrics) == (state == "complete")
        )
        assert lab.artifact(run, "val_predictions.npz")

    inventory = inventory_of(lab.folder, metric="bal_acc")
    (origin,) = set(inventory.examples.origins[inventory.split.test])
    subject = inventory.examples.recordings[origin].recording.subject
    raw = simulated_raw(int(subject[-1]))
    swapped = ["a" if code == "b" else "b" for code in raw.annotations.description]
    raw.set_annotations(mne.Annotations(raw.annotations.onset, 1.0, swapped))
    save(raw, lab.folder / f"patient-{subject}.edf")

    again, _, curves_again, score_again = tune()
    assert len(lab.runs("study")) == 2
    assert again.equals(trials)
    assert curves_again == curves
    assert score > 0.9
    assert score_again == pytest.approx(1 - score)


def test_a_killed_study_goes_on_as_if_it_had_not_been(lab, empty_database):
    write_all(lab.folder)
    line = "tune task.yaml -m noisy.yaml --trials 10 --seeds 1"
    assert lab.cortally(f"{line} --no-figures --storage whole.db").status == 0
    team = Team(lab.folder, empty_database)
    team.start(line, toys.die_at(9))
    assert team.finish()[0] == [-signal.SIGKILL]
    team.start(line)
    statuses, printed = team.finish()
    assert statuses[1] == 0, printed
    assert "trial 8 was interrupted" in printed
    assert settings_and_values(team.runs("trial")) == settings_and_values(lab.runs("trial"))
    assert len(team.runs("trial")) == 11
    (study,) = team.runs("study")
    assert (study.info.status, *tags(study, "tuning_trials", "error")) == ("FINISHED", "10", None)
    (stored,) = optuna.get_all_study_summaries(f"sqlite:///{lab.folder / 'optuna.db'}")
    assert stored.best_trial.value == study.data.metrics["val_best/auroc"]


@pytest.mark.parametrize(("model", "n_at_once"), [("logistic", 8), ("net.yaml", 4)])
def test_a_trial_waits_for_its_own_commands_trials_that_it_depends_on(lab, model, n_at_once):
    """The ninth is drawn from the others' results, and a network's fifth is pruned by them."""
    write_all(lab.folder)
    write_model(lab.folder, None, name="net", kind="network", factory="tests.tuning.toys:linear")
    jobs = plan(Selection(tasks=["task.yaml"], models=[model], n_seeds=1), add_floor=False)
    (study,) = plan_studies(jobs, sampler_seed=0, prune=True)
    with open_storage(storage_url("studies.db", lab.uri)) as storage:
        store = open_store(None, lab.uri, create=True)
        run = SimpleNamespace(run_id="")

        def command():
            job = StudyJob(SharedStudy(Ledger(study, storage), store), 20)
            return StudyJob.prepare([job], {}, Training(), Compute(workers=9))[job.key]

        mine, other = command(), command()
        held = [mine.next_work(run) for _ in range(n_at_once)]
        assert [work.trial.number for work in held] == list(range(n_at_once))
        for work in reversed(held):
            assert mine.next_work(run) is None
            mine.take(work, TrialReport(replace(work.trial, state=TrialEnd.PRUNED)))
        assert mine.next_work(run).trial.number == n_at_once
        assert mine.next_work(run) is None
        # Another command is there for speed, and does not wait.
        assert other.next_work(run).trial.number == n_at_once + 1
        assert other.next_work(run) is None
        mine.abandon()
        other.abandon()


def test_the_open_run_of_an_attempt_that_0_1_0_left_is_ended(lab):
    write_all(lab.folder)
    lab.cortally(f"{TUNE} --trials 1 --seeds 1").json()
    left = lab.client.create_run(lab.runs("study")[0].info.experiment_id).info.run_id
    url = f"sqlite:///{lab.folder / 'optuna.db'}"
    notes = {"number": 1, "params": {"arguments.noise": 2.0}, "run_id": left}
    stored = optuna.load_study(study_name=None, storage=url)
    stored.enqueue_trial(notes["params"], notes)
    stored.ask()
    assert "trial 1 was interrupted" in lab.cortally(f"{TUNE} --trials 2 --seeds 1").err
    run = lab.client.get_run(left)
    assert (run.info.status, tags(run, "trial_state")) == ("FAILED", "interrupted")
    assert settings_and_values(lab.runs("trial"))[1][:2] == (1, "2.0")


def test_workers_share_a_study_in_sqlite(lab, empty_database):
    write_all(lab.folder)
    toys.share_a_study(Team(lab.folder, empty_database))


@pytest.mark.quick
def test_failed_trials_use_the_budget_and_a_small_space_ends_early(lab):
    write_all(
        lab.folder, models={"noisy": {"search": {"arguments": {"fault": ["nan", None, "build"]}}}}
    )
    printed = lab.cortally(f"{TUNE} -m ridge --trials 9 --seeds 1")
    assert printed.by_model("iqm").keys() == {"noisy+tuned", "ridge"}
    for phrase in ("no such layer", "gave NaN", "(2 failed)", "all the settings", "tune: ridge"):
        assert phrase in printed.err
    ends = [(run.info.status, tags(run, "trial_state")) for run in lab.runs("trial")]
    assert ends == [("FINISHED", "complete"), ("FAILED", "failed"), ("FAILED", "failed")]
    assert tags(counting(lab, "noisy+tuned")[0], "tuning_trials") == "3"


def test_a_study_without_a_success_is_an_error_and_starts_afresh(lab, monkeypatch):
    write_all(lab.folder)

    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(sys, "before_fit", lambda: 1 / 0, raising=False)
    lab.cortally(f"{TUNE} --trials 2").refused("Every trial", "ZeroDivisionError", status=1)
    assert [run.info.status for run in lab.runs()] == ["FAILED"] * 3
    monkeypatch.setattr(sys, "before_fit", interrupt)
    assert [lab.cortally(f"{TUNE} --trials 2").status for _ in range(3)] == [130] * 3
    monkeypatch.setattr(sys, "before_fit", None)
    lab.cortally(f"{TUNE} --trials 2 --seeds 1").json()
    states = [tags(run, "trial_state") for run in lab.runs("trial")]
    assert states == ["failed"] * 2 + ["interrupted"] * 3 + ["complete"] * 2
    (study,) = lab.runs("study")
    assert (study.info.status, *tags(study, "tuning_trials", "error")) == ("FINISHED", "2", None)


def test_a_full_disk_stops_the_study_and_costs_no_trial(lab, monkeypatch):
    write_all(lab.folder)
    monkeypatch.setattr(sys, "before_fit", lambda: Path("/dev/full").write_text("x"), raising=False)
    lab.cortally(f"{TUNE} --trials 2").refused("the disk is full", status=1)
    monkeypatch.setattr(sys, "before_fit", None)
    lab.cortally(f"{TUNE} --trials 2 --seeds 1").json()
    states = [tags(run, "trial_state") for run in lab.runs("trial")]
    assert states == ["interrupted", "complete", "complete"]


def test_bad_input_opens_no_run(lab, monkeypatch):
    write_all(lab.folder)
    lab.cortally(f"{TUNE} --trials 0").refused("--trials counts")
    lab.cortally(f"{TUNE} --debug").refused("cortally run --debug")
    lab.cortally(f"{TUNE} --storage mlflow.db").refused("is MLflow's database")
    lab.cortally(f"{TUNE} --storage task.yaml").refused("not a database", status=1)
    lab.cortally(f"{TUNE} --storage .").refused("cannot hold studies")
    printed = lab.cortally(f"{TUNE} --storage postgresql://ann:s3/cret@127.0.0.1/optuna")
    printed.refused("holds a password", "CORTALLY_STUDY_STORAGE")
    with monkeypatch.context() as patch:
        patch.setenv("CORTALLY_STUDY_STORAGE", "mysql://ann:s3cret@127.0.0.1/optuna")
        other = lab.cortally(TUNE)
    other.refused("cannot hold studies")
    assert "cret" not in printed.err + other.err
    for search, phrase in [
        ({"arguments": {"nois": [1, 2]}}, "Did you mean 'noise'"),
        ({"training": {"lr": [1, 2]}}, "not trained by a recipe"),
    ]:
        write_model(lab.folder, search)
        lab.cortally(TUNE).refused(phrase)
    write_task(
        lab.folder / "task.yaml", models={"eegnet": {"search": {"training": {"monitor": ["x"]}}}}
    )
    lab.cortally("tune task.yaml").refused("Unknown monitor 'x'")
    assert lab.runs() == []
