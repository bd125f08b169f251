"""What weights saw in pretraining stays with them. All recordings and weights are simulated."""

import hashlib
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pytest
import torch
import yaml
from mlflow.models import Model

import cortally
from cortally.base.errors import CortallyWarning, InputError
from cortally.catalog import ModelSetup, read_model, read_task
from cortally.catalog.pretrained import Checkpoint
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan_cells
from cortally.mlproject.pretraining import Planned, aliases_tag, find_overlap
from cortally.scores.runs import read_runs
from cortally.scores.table import flags
from cortally.tracking.store import open_store
from tests.encoders import Patches
from tests.recordings import write_folder, write_task

pytestmark = pytest.mark.quick

MODEL = "kind: encoder\nfactory: tests.encoders:Patches\n"
SHA, OTHER_SHA = "a" * 64, "b" * 64
DATASETS = {
    "first": {"seed": 1},
    "second": {"seed": 2},
    "third": {"seed": 3},
    "renamed": {"seed": 1},
}


def write_simulated(path, names, **more):
    datasets = {
        name: {"source": {"kind": "simulated"} | DATASETS[name], "labels": {"events": ["1", "2"]}}
        | more
        for name in names
    }
    Path(path).write_text(yaml.safe_dump({"window": {"duration": 1}, "datasets": datasets}))
    return read_task(path).problems()


class Team:
    """Commands that plan and train nothing, on a real store."""

    def __init__(self, lab):
        self.lab = lab
        self.problems = write_simulated("task.yaml", ["first", "second", "third"])

    def command(self, *declared, sha=SHA, listed=(), source=None, experiment="cortally"):
        """Return the datasets on which the command's new runs would be marked."""
        spec = read_model("eegnet").model_copy(update={"pretraining_datasets": listed})
        checkpoint = Checkpoint(sha, Path, family="f", datasets=declared or None, source_run=source)
        setup = ModelSetup(spec, {}, None, None, checkpoint=checkpoint)
        planned = [Planned(setup, problem) for problem in self.problems]
        found = find_overlap(planned, open_store(experiment, create=True), write=True)
        return {p.dataset_name for p, seen in zip(self.problems, found, strict=True) if seen}

    def log_runs(self, marked=(), sha=SHA):
        """Log runs as 0.1.0 did, with only a tag for a mark."""
        for name in ("first", "second", "third"):
            overlap = "true" if name in marked else None
            self.lab.log("enc", "task", 0.7, dataset=name, checkpoint=sha, overlap=overlap)
            self.lab.log("ridge", "task", 0.6, dataset=name)

    def benchmark(self):
        """Return the datasets that a benchmark marks."""
        table = read_runs(open_store())
        seen = table[flags(table, "overlap")]
        assert set(seen["model"]) <= {"enc"}
        return set(seen["dataset"])


@pytest.fixture
def team(lab):
    return Team(lab)


def log_input(name, context=None):
    """MLflow logs one name and digest only once in a run."""
    samples = np.array([len(context or "")])
    mlflow.log_input(mlflow.data.from_numpy(samples, name=name, source="x.npy"), context)


def test_a_declaration_marks_earlier_runs_and_stays_until_none(team, capsys):
    team.log_runs()
    assert team.command() == team.benchmark() == set()
    assert not team.lab.runs("pretraining")
    assert team.command("first", experiment="scratch") == {"first"}
    team.lab.client.delete_experiment(open_store("scratch").experiment_id)
    assert team.command() == team.benchmark() == {"first"}
    assert team.command(sha=OTHER_SHA) == set()

    assert team.command("Second") == team.benchmark() == {"first", "second"}
    assert "also saw 'first'" in capsys.readouterr().err
    with pytest.warns(CortallyWarning, match="'none' withdraws.*saw 'first'\\."):
        assert team.command("none", "Second") == {"second"}
    assert team.command() == team.benchmark() == {"second"}
    with pytest.warns(CortallyWarning, match="saw 'Second'"):
        assert team.command("none") == team.command() == team.benchmark() == set()
    assert team.command("f*") == team.command() == team.benchmark() == {"first"}


@pytest.mark.parametrize("declared", [("first",), ("none",), ("none", "first"), ()])
def test_a_repeated_command_adds_no_run(team, declared):
    team.command(*declared, listed=("second",))
    team.command(*declared, listed=("second",))
    assert len(team.lab.runs("pretraining")) == 1


def test_a_model_files_datasets_stay_with_the_weights(team):
    assert team.command(listed=("first",)) == team.command() == {"first"}
    assert team.command("third", listed=("first",)) == {"first", "third"}
    with pytest.warns(CortallyWarning, match="withdraws"):
        assert team.command("none") == team.command(listed=("first",)) == set()
    assert team.command(listed=("first", "second")) == {"second"}
    # What is declared at once takes the place of the model's list, also for later commands.
    assert team.command("third", sha=OTHER_SHA, listed=("first",)) == {"third"}
    assert team.command(sha=OTHER_SHA, listed=("first",)) == {"third"}


def test_marks_of_the_first_release_reach_new_runs_and_yield_to_none(team):
    team.log_runs(marked=["second"])
    assert team.command(experiment="other") == team.benchmark() == {"second"}
    assert team.command("first") == team.benchmark() == {"first", "second"}
    with pytest.warns(CortallyWarning, match="saw 'first', 'second'"):
        assert team.command("none") == team.command() == team.benchmark() == set()


@pytest.mark.filterwarnings("ignore:.*(dataset source|Failed to determine)")
def test_the_inputs_of_the_run_that_made_the_weights_count_whenever_they_are_logged(team):
    team.log_runs()
    with mlflow.start_run() as run:
        log_input("first")
        log_input("second", "eval")
        log_input("third", "pretraining_validation")
        log_input("private corpus", "training")
    source = run.info.run_id
    with pytest.warns(CortallyWarning, match="no known dataset is called 'private corpus', so"):
        assert team.command(source=source) == {"first"}
    assert team.command() == team.benchmark() == {"first"}  # The same weights, as a file.

    cortally.log_pretraining_data("second", run_id=source)
    assert team.benchmark() == {"first", "second"}
    with pytest.warns(CortallyWarning, match="withdraws"):
        assert team.command("none") == team.command(source=source) == team.benchmark() == set()
    with mlflow.start_run(source):
        log_input("third", "train+val")
    assert team.benchmark() == team.command() == {"third"}


def test_weights_that_a_run_trained_saw_its_dataset_and_all_that_its_checkpoint_saw(team):
    made = team.lab.log("enc", "task", 0.7, dataset="second", checkpoint=OTHER_SHA, key="k")
    assert team.command(source=made) == {"second"}
    team.command("first", sha=OTHER_SHA)
    assert team.command() == {"first", "second"}
    assert team.command(sha=OTHER_SHA) == {"first"}
    with pytest.warns(CortallyWarning) as caught:
        assert team.command("none") == {"second"}
    assert "trained eegnet on 'second', so that mark stays" in str(caught[-1].message)
    assert team.command() == {"second"}


def test_trained_weights_stay_marked_if_another_run_logs_them_again(team):
    team.lab.log("enc", "task", 0.7, dataset="second", key="k", trained_weights=SHA, kind="train")
    with mlflow.start_run() as run:
        assert team.command(source=run.info.run_id) == {"second"}
        assert team.command(source=run.info.run_id, sha=OTHER_SHA) == set()


def test_a_downloaded_model_is_marked_by_its_run_and_by_its_metadata(team):
    def command(*declared):
        selection = Selection(
            tasks=["task.yaml"],
            datasets=["first", "second", "third"],
            models=["enc.yaml"],
            checkpoints=["copy"],
            pretraining_datasets=declared,
        )
        cells = plan_cells(selection, add_floor=False)
        planned = [Planned(cell.setup, cell.problem) for cell in cells]
        found = find_overlap(planned, open_store(create=True), write=True)
        return {one.problem.dataset_name for one, seen in zip(planned, found, strict=True) if seen}

    Path("enc.yaml").write_text(MODEL)
    Path("copy").mkdir()
    torch.save(Patches(3).state_dict(), "copy/weights.pt")
    Model(run_id="0" * 32).save("copy/MLmodel")  # It was logged to another store.
    assert command() == set()
    with mlflow.start_run() as run:
        cortally.log_pretraining_data("first")
    metadata = {"cortally": {"pretraining_datasets": ["second"]}}
    Model(run_id=run.info.run_id, metadata=metadata).save("copy/MLmodel")
    assert command("third") == {"first", "second", "third"}
    with pytest.warns(CortallyWarning, match="withdraws.*'first', 'second', 'third'"):
        assert command("none") == command() == set()
    Path("copy/MLmodel").write_text("{")
    with pytest.warns(CortallyWarning, match="pretraining data cannot be read"):
        command()


def test_the_same_people_are_recognised_under_another_name(team):
    team.lab.log("ridge", "task", 0.6, dataset="elsewhere", cohort="Lab", kind="train")
    team.problems = write_simulated("a.yaml", ["first"], cohort="Lab")
    team.problems += write_simulated("b.yaml", ["second"], cohort="Clinic")
    assert team.command("elsewhere") == {"first"}

    values = read_task("eeg/motor_imagery").spec.model_dump(mode="json", exclude_unset=True)
    values["datasets"] = {"mine": values["datasets"]["physionet_left_right"]}
    Path("mine.yaml").write_text(yaml.safe_dump(values | {"core": None}))
    team.problems = [
        *read_task("mine.yaml").problems(["mine"]),
        *read_task("eeg/pathology").problems(),
    ]
    assert team.command("Schalk2004Bci2000", sha=OTHER_SHA) == {"mine"}


def test_a_task_file_is_recognised_by_its_recordings(lab):
    tasks = {"pretraining": (1, 2), "renamed": (2, 3, 4), "strangers": (3, 4)}
    write_folder(lab.folder, 4)
    for name, subjects in tasks.items():
        path = write_task(Path(f"{name}.yaml"), {"where": {"subject": [770 + s for s in subjects]}})
        path.write_text(path.read_text().replace("ours:", f"{name}:"))
    with mlflow.start_run() as run:
        cortally.log_pretraining_data("pretraining.yaml")
    (used,) = lab.client.get_run(run.info.run_id).inputs.dataset_inputs
    assert (used.dataset.name, used.tags[0].value) == ("pretraining", "pretraining")
    assert "patient" not in used.dataset.source
    assert str(lab.folder) not in used.dataset.source

    team = Team(lab)
    for name in ("renamed", "strangers"):
        aliases = aliases_tag(gather_examples(read_task(f"{name}.yaml").problems()[0], None))
        lab.log("enc", name, 0.7, checkpoint=SHA, dataset_aliases=aliases)
    assert team.command(source=run.info.run_id) == set()
    assert team.benchmark() == {"renamed"}


def test_a_long_declaration_is_stored_whole(team):
    names = [f"corpus {number:04} of the archive" for number in range(400)]
    with pytest.warns(CortallyWarning, match="and 390 more"):
        team.command(*names, "third")
    assert team.command() == {"third"}


@pytest.mark.parametrize(
    ("datasets", "phrase"),
    [
        ((), "Name the datasets"),
        ((["first"],), "of the type list"),
        (("--",), "no name of a dataset"),
        (("x" * 501,), "at most 500"),
        (("eeg/pathology",), "is a task"),
        (("absent.yaml",), "absent.yaml"),
        (tuple(map(str, range(1001))), "over 1,000"),
    ],
)
def test_the_line_for_scripts_refuses_what_is_no_dataset(lab, datasets, phrase):
    with pytest.raises(InputError, match="No MLflow run is active"):
        cortally.log_pretraining_data(*datasets)
    with mlflow.start_run() as run, pytest.raises(InputError, match=phrase):
        cortally.log_pretraining_data(
            "TUAB", *datasets
        ) if datasets else cortally.log_pretraining_data()
    assert not lab.client.get_run(run.info.run_id).inputs.dataset_inputs


@pytest.mark.long
def test_the_line_for_scripts_loads_no_heavy_library():
    code = "import sys, cortally; cortally.log_pretraining_data; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert {"torch", "mne", "sklearn", "braindecode"}.isdisjoint(loaded.stdout.split())


@pytest.fixture
def sweep(lab):
    write_task(write_folder(lab.folder) / "task.yaml", training={"max_epochs": 1})
    Path("enc.yaml").write_text(MODEL)
    torch.save(Patches(3).state_dict(), "step_100.pt")
    Patches.n_seen = 0  # A variable of the class is part of its key.
    return "run task.yaml -m enc.yaml --seeds 1 -w linear_probe_mean --no-figures"


def test_without_checkpoints_a_declaration_describes_the_users_own_weights(sweep):
    Path("enc.yaml").write_text(f"{MODEL}weights: {{source: step_100.pt}}")
    selection = Selection(tasks=["task.yaml"], models=["enc.yaml"], pretraining_datasets=["ours"])
    (cell,) = plan_cells(selection, add_floor=False)
    assert find_overlap([Planned(cell.setup, cell.problem)], None, write=False) == [True]
    with pytest.raises(InputError, match="describes the weights of `checkpoints`"):
        plan_cells(selection.replace(models=("labram",)))


def marks(lab):
    runs = [run.data.tags for run in lab.runs("train") if "cortally.checkpoint" in run.data.tags]
    return [tags.get("cortally.overlap") for tags in runs]


@pytest.mark.slow
def test_a_command_that_trains_nothing_erases_no_mark(lab, sweep):
    line = f"{sweep} -c step_100.pt"
    assert lab.cortally(line, "--pretraining-datasets", "ours", "--dry-run").status == 0
    assert not lab.runs()
    assert "n_overlap" in lab.cortally(line, "--pretraining-datasets", "ours").out
    Patches.n_seen = 0  # A variable of the class is part of its key.
    again = lab.cortally(line, "--output", "out")
    assert "0 runs to train" in again.err
    assert marks(lab) == ["true"]
    description = lab.runs("benchmark")[-1].data.tags["mlflow.note.content"].replace("\\", "")
    for shown in (again.out, description, Path("out/report.html").read_text()):
        assert "n_overlap" in shown
    (stated,) = lab.runs("pretraining")
    sha256 = hashlib.sha256(Path("step_100.pt").read_bytes()).hexdigest()
    assert sha256 in stated.data.tags["cortally.statements.0"]

    Patches.n_seen = 0
    cleared = lab.cortally(line, "--pretraining-datasets", "none")
    assert "'none' withdraws" in cleared.err
    assert "n_overlap" not in cleared.out
    assert marks(lab) == [None]


@pytest.mark.long
def test_weights_that_a_models_code_loads_keep_their_mark(lab, sweep):
    for listed, is_marked in (("[ours]", True), ("[]", True), ("[none]", False)):
        Patches.n_seen = 0
        Path("enc.yaml").write_text(f"{MODEL}loads_weights: true\npretraining_datasets: {listed}")
        assert ("n_overlap" in lab.cortally(sweep).out) is is_marked


@pytest.mark.long
def test_a_copy_of_a_logged_models_weights_is_marked_for_both_of_its_trainings(lab, sweep):
    line = "train --task task.yaml -m enc.yaml --format json -c"
    printed = lab.cortally(line, "step_100.pt", "--log-model", "--pretraining-datasets", "second")
    folder = mlflow.artifacts.download_artifacts(f"runs:/{printed.json()[0]['run_id']}/model")
    sha256 = hashlib.sha256(Path(folder, "weights.safetensors").read_bytes()).hexdigest()
    own = read_task("task.yaml").problems()
    team = Team(lab)
    team.problems += own
    assert team.command(sha=sha256) == {"ours", "second"}


def test_a_task_file_that_says_less_erases_nothing_of_a_finished_run(lab):
    line = "train --task task.yaml -m ridge"
    write_folder(lab.folder)
    stated = {"cohort": "Lab", "citation": "Doe (2020)", "pretraining_overlap": ["ridge"]}
    write_task(Path("task.yaml"), stated, category="Motor", core="ours")
    assert lab.cortally(line).status == 0
    (run,) = lab.runs("train")
    caveat = "The site alone explains the label."  # Only one copy of the recordings shows it.
    lab.client.set_tag(run.info.run_id, "cortally.caveat", caveat)
    before = lab.runs("train")[0].data.tags
    kept = {f"cortally.{tag}" for tag in ("cohort", "citation", "overlap", "category", "core")}
    assert kept <= before.keys()

    write_task(Path("task.yaml"))
    assert lab.cortally(line).status == 0
    assert [run.data.tags for run in lab.runs("train")] == [before]
    write_task(Path("task.yaml"), {"cohort": "Clinic"})
    lab.cortally(line)
    assert lab.runs("train")[0].data.tags == before | {"cortally.cohort": "Clinic"}
