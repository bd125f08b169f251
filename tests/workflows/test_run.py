import shutil
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import cortally
from tests.recordings import save, simulated_raw, write_folder, write_task

RUN = "run task.yaml --data data --seeds 2 --format json --no-figures -m ridge"


@pytest.fixture(autouse=True)
def task(lab):
    write_folder(lab.folder / "data")
    return write_task(lab.folder / "task.yaml")


def write_broken_model(lab):
    (lab.folder / "broken.yaml").write_text("kind: estimator\nfactory: sklearn.svm:LinearSVC\n")


def test_only_what_changed_is_trained_and_it_is_judged_by_itself(lab):
    def trained(*flags):
        before = len(lab.runs("train"))
        score = lab.cortally(RUN, *flags).by_model("mean_score")["ridge"]
        return len(lab.runs("train")) - before, score

    n_runs, score = trained()
    assert n_runs == 6
    assert trained() == (0, score)
    shutil.move(lab.folder / "data", lab.folder / "moved")
    assert trained("--data", "moved") == (0, score)
    shutil.move(lab.folder / "moved", lab.folder / "data")

    write_task(lab.folder / "task.yaml", window={"start": 0.7, "duration": 0.6})
    n_runs, without_signal = trained()
    assert n_runs == 6
    assert without_signal < 0.75 < score
    lab.cortally("benchmark").refused("mix protocols")

    write_task(lab.folder / "task.yaml", models={"ridge": {"preprocessing": {"lowpass": 20}}})
    assert trained()[0] == 2
    write_task(lab.folder / "task.yaml", metric="auroc")
    assert trained() == (0, lab.runs("train")[0].data.metrics["test/auroc"])

    write_task(lab.folder / "task.yaml")
    save(simulated_raw(99), lab.folder / "data/patient-773.edf")
    assert trained()[0] == 6


def test_force_retrains_to_the_same_score_and_supersedes(lab):
    write_task(lab.folder / "task.yaml", training={"max_epochs": 2})
    line = "train --task task.yaml --data data --model eegnet --seed 5 --format json"
    first, reused, forced = (lab.cortally(line + more).json()[0] for more in ("", "", " --force"))
    assert first["run_id"] == reused["run_id"] != forced["run_id"]
    scores = [cortally.load_predictions(row["run_id"]).y_score for row in (first, forced)]
    assert np.array_equal(*scores)
    assert cortally.load_runs().table["run_id"].tolist() == [forced["run_id"]]


def test_a_run_at_chance_says_so_and_suggests_a_recipe(lab):
    window = {"start": 0.7, "duration": 0.6}
    write_task(lab.folder / "task.yaml", window=window, training={"max_epochs": 1})
    printed = lab.cortally("train --task task.yaml --data data --model eegnet")
    assert "did not beat chance" in printed.err
    assert "lr: 3e-3" in printed.err
    assert "lr: 3e-3" in lab.runs()[0].data.tags["mlflow.note.content"]


def test_one_failure_does_not_stop_the_rest(lab):
    write_broken_model(lab)
    line = "run task.yaml --data data --seeds 1 -m broken.yaml ridge"
    lab.cortally(line).refused("1 run failed", "broken ours seed 33: ValueError", status=1)
    statuses = {run.info.run_name.split()[0]: run.info.status for run in lab.runs()}
    assert statuses.pop("broken") == statuses.pop("benchmark") == "FAILED"
    assert statuses == dict.fromkeys(["ridge", "dummy", "chance"], "FINISHED")
    printed = lab.cortally(line, "--missing", "drop-models")
    assert printed.status == 1
    assert "1 run to train" in printed.err
    assert "Failed, and so missing: broken ours seed 33" in printed.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eeg motor_imagry", "Did you mean 'eeg/motor_imagery'"),
        ("run motor_imagery", "Did you mean 'eeg/motor_imagery'"),
        ("run task.yaml -m EEGNe", "Did you mean 'eegnet'"),
        ("run task.yaml --dataset our", "Did you mean 'ours'"),
        ("run absent.yaml", "Cannot read absent.yaml"),
        ("run task.yaml --data nowhere", "Cannot list nowhere"),
        ("run task.yaml --seeds 0", "--seeds"),
        ("run task.yaml --data data --rope -1", "rope"),
        ("run task.yaml --data data --output task.yaml", "Cannot write to the folder"),
        ("train --task demo/simulated --model dummy", "Name one dataset"),
        ("run task.yaml --data data --metric-direction our:min", "Did you mean 'ours'"),
        ("rnu", "Did you mean 'run'"),
    ],
)
def test_bad_input_opens_no_run(lab, line, message):
    lab.cortally(line).refused(message)
    assert not lab.runs()


@pytest.mark.parametrize("content", [b"", b"not a recording" * 100])
def test_an_unreadable_recording_is_named(lab, content):
    (lab.folder / "data/patient-774.edf").write_bytes(content)
    lab.cortally(RUN).refused("Cannot read the recording patient-774.edf")
    assert not lab.runs()


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, pytest.param(signal.SIGHUP, marks=pytest.mark.long)]
)
def test_termination_leaves_no_run_running(lab, number):
    write_task(lab.folder / "task.yaml", training={"max_epochs": 5000, "patience": 5000})
    command = [sys.executable, "-m", "cortally", *RUN.split(), "eegnet"]
    heed = partial(signal.signal, number, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        try:
            next(line for line in process.stderr if line.startswith("[2/8]"))
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(2)
        finally:
            process.send_signal(number)
        # Interrupted inside exec(), Python ends by SIGINT, which a shell also shows as 130.
        assert process.wait(60) in (130, -signal.SIGINT)
    statuses = [run.info.status for run in lab.runs()]
    assert statuses == ["KILLED", "FINISHED", "FINISHED", "KILLED"]


def test_each_dataset_is_read_from_its_own_root(lab):
    def write(roots):
        labels = {"events": ["a", "b"]}
        sources = [{"pattern": "patient-{subject}.edf", "root": root} for root in roots]
        datasets = {f"site-{i}": {"source": s, "labels": labels} for i, s in enumerate(sources)}
        write_task(lab.folder / "task.yaml", datasets=datasets)

    write_folder(lab.folder / "data/other", 3)
    write([".", "other"])
    printed = lab.cortally(RUN)
    assert "site-0: 5 recordings of 5 subjects" in printed.err
    assert "site-1: 3 recordings of 3 subjects" in printed.err
    write([".", "absent"])
    lab.cortally(RUN).refused("absent")
    write([".", "."])
    lab.cortally(RUN).refused("are the same recordings")


def test_the_floor_fits_even_a_very_short_window(lab):
    write_task(lab.folder / "task.yaml", window={"start": 0.2, "duration": 0.2})
    printed = lab.cortally(RUN)
    assert printed.by_model("mean_score")["ridge"] > 0.9
    assert {run.info.status for run in lab.runs("train")} == {"FINISHED"}
    assert len(lab.runs("train")) == 6
