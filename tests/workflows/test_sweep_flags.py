import json

import numpy as np
import pytest
import yaml

import cortally
from tests.recordings import save, simulated_raw, write_folder, write_task

RUN = "run task.yaml --data data --seeds 1 --format json --no-figures -m"


@pytest.fixture(autouse=True)
def task(lab):
    write_folder(lab.folder / "data", 6)
    return write_task(lab.folder / "task.yaml", training={"max_epochs": 1})


def runs_of(lab, model):
    return [run for run in lab.runs("train") if run.data.tags["cortally.model"] == model]


def test_folds_test_every_window_once_and_are_averaged(lab):
    for subject in (1, 2):  # Two people whose classes are swapped, so that folds differ.
        raw = simulated_raw(subject).reorder_channels(["C4", "Cz", "C3"])
        save(
            raw.rename_channels({"C3": "C4", "C4": "C3"}),
            lab.folder / f"data/patient-77{subject}.edf",
        )
    (row,) = lab.cortally(RUN, "ridge", "--folds", 3).json()
    runs = runs_of(lab, "ridge")
    scores = [run.data.metrics["test/bal_acc"] for run in runs]
    assert [run.data.tags["cortally.fold"] for run in runs] == ["0", "1", "2"]
    assert len(set(scores)) > 1
    assert row["mean_score"] == pytest.approx(np.mean(scores))
    tested = [cortally.load_predictions(run.info.run_id).example for run in runs]
    assert sorted(np.concatenate(tested)) == list(range(6 * 28))

    one = "train --task task.yaml --data data -m ridge --folds 3 --format json"
    assert lab.cortally(one, "--fold", 1).json()[0]["run_id"] == runs[1].info.run_id
    lab.cortally(one).refused("several runs")
    lab.cortally(one, "--fold", 3).refused("The folds are 0 to 2")
    for run in lab.runs("train"):
        if run.data.tags["cortally.fold"] == "2":
            lab.client.delete_run(run.info.run_id)
    lab.cortally("benchmark").refused("has 2 of its 3 folds")
    assert "2/3" in lab.cortally(RUN, "ridge", "--folds", 3, "--plot-cached").err


def test_fractions_train_on_less_and_only_the_whole_is_ranked(lab):
    (row,) = lab.cortally(RUN, "ridge", "--train-fraction", "0.1,1", "--output", "out").json()
    whole, tenth = runs_of(lab, "ridge")
    assert [run.data.params["cortally.n_train"] for run in (whole, tenth)] == ["84", "10"]
    assert tenth.data.tags["cortally.train_fraction"] == "0.1"
    assert row["mean_score"] == whole.data.metrics["test/bal_acc"]
    assert "0.1" in (lab.folder / "out/other/data_scaling.csv").read_text()


def test_training_on_other_datasets_tests_all_of_the_held_out_one(lab, task):
    for subject in (1, 2):
        raw = simulated_raw(50 + subject, 200, channels=("C3", "Pz", "C4"))
        save(raw, lab.folder / f"data/other-{subject}.edf")
    settings = yaml.safe_load(task.read_text())
    own = settings["datasets"]["ours"] | {"public_names": True}
    settings["datasets"] = {
        "ours": own,
        "theirs": own | {"source": {"pattern": "other-{subject}.edf"}},
    }
    task.write_text(yaml.safe_dump(settings))
    (row,) = lab.cortally(RUN, "ridge", "--dataset", "theirs", "--train-on", "all").json()
    assert row["mean_score"] > 0.9
    (run,) = runs_of(lab, "ridge")
    split = json.loads(lab.artifact(run, "split.json"))
    assert (split["kind"], split["test"]["subjects"]) == ("cross_dataset", ["theirs/1", "theirs/2"])
    assert {name[:5] for part in ("train", "val") for name in split[part]["subjects"]} == {"ours/"}
    assert json.loads(lab.artifact(run, "config.json"))["dataset"]["channels"] == ["C3", "C4"]


def test_a_quick_trial_is_short_and_never_counts(lab):
    write_task(lab.folder / "task.yaml")
    (row,) = lab.cortally(RUN, "eegnet", "-d").json()
    (run,) = lab.runs()
    assert (run.info.run_id, run.data.tags["cortally.kind"]) == (row["run_id"], "debug")
    assert len(lab.client.get_metric_history(row["run_id"], "train/loss")) == 2
    assert run.data.params["cortally.batch_size"] == "8"
    assert lab.cortally("benchmark").status == 2


def test_the_grid_makes_a_model_of_each_point(lab):
    write_task(lab.folder / "task.yaml", training={"max_epochs": 1}, grid={"lr": [0.1, 0.01]})
    board = lab.cortally(RUN, "eegnet", "ridge", "-g").by_model("n_runs")
    assert set(board) == {"eegnet (lr=0.1)", "eegnet (lr=0.01)", "ridge"}
    assert runs_of(lab, "eegnet (lr=0.01)")[0].data.params["cortally.lr"] == "0.01"


def test_retry_trains_what_failed_and_nothing_new(lab):
    (lab.folder / "broken.yaml").write_text("kind: estimator\nfactory: sklearn.svm:LinearSVC\n")
    assert lab.cortally(RUN, "ridge", "broken.yaml").status == 1
    lab.cortally(RUN, "ridge", "broken.yaml", "handcrafted", "--retry")
    counts = [len(runs_of(lab, model)) for model in ("ridge", "broken", "handcrafted")]
    assert counts == [1, 2, 0]


def test_a_suite_file_names_tasks_beside_it(lab):
    write_task(lab.folder / "short.yaml", window={"duration": 0.6})
    (lab.folder / "mine.yaml").write_text("tasks: [task.yaml, short.yaml]")
    assert lab.cortally(RUN.replace("task.yaml", "--suite mine.yaml"), "ridge").status == 0
    assert [run.data.tags["cortally.task"] for run in runs_of(lab, "ridge")] == ["task", "short"]


def test_a_caveat_follows_the_scores_into_any_benchmark(lab):
    for subject in range(1, 7):
        (lab.folder / f"data/patient-77{subject}.edf").rename(
            lab.folder / f"data/{subject}_{subject % 2}.edf"
        )
    dataset = {"source": {"pattern": "{subject}_{label}.edf"}, "labels": {"files": [0, 1]}}
    split = {"kind": "within_subject", "by": "time"}
    write_task(lab.folder / "task.yaml", dataset, window={"duration": 2, "stride": 2}, split=split)
    assert "recognising the subject" in lab.cortally(RUN, "ridge").err
    assert "recognising the subject" in lab.cortally("benchmark --no-figures --output out").out
    assert "recognising the subject" in (lab.folder / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--train-fraction 5", "at most 1"),
        ("--train-fraction 5%", "numbers such as 0.05"),
        ("--folds 1", "greater than or equal to 2"),
        ("--folds 7", "7 folds need that many"),
        ("--train-on ours", "no other dataset"),
        ("--suite cor", "Did you mean 'core'"),
        ("--max-neuro-hours-per-epoch 0", "above 0"),
        ("--retry --force", "--force retrains everything"),
    ],
)
def test_bad_flags_open_no_run(lab, flags, message):
    lab.cortally(f"{RUN} ridge {flags}").refused(message)
    assert not lab.runs()
