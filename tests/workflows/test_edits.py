"""Runs under different edits of a task, and cells under different versions of a library."""

from contextlib import suppress

import pytest
from mlflow.exceptions import MlflowException
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import cortally
from cortally.base.errors import MixedProtocolsError
from cortally.catalog import read_model, read_task
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.plan import jobs_of, plan_cells
from cortally.mlproject.record import installed_versions
from cortally.tracking.environment import describe_environment, library_names
from cortally.tracking.store import open_store
from tests.recordings import write_folder, write_task

pytestmark = pytest.mark.filterwarnings("ignore::cortally.base.errors.CortallyWarning")
SMALL = "tests.small_networks:Small"


@pytest.fixture
def lab(lab):
    write_folder(lab.folder)
    return lab


def sweep(lab, models, /, seeds=(33,), floors=False, **task):
    """Return how many runs had to be trained."""
    task = {"training": {"max_epochs": 1}} | task
    task["preprocessing"] = {"highpass": 1} | task.get("preprocessing", {})
    path = write_task(lab.folder / "task.yaml", **task)
    cells = plan_cells(Selection(tasks=path, models=models), add_floor=floors)
    cells = [cell for cell in cells if cell.setup.name != "chance"]
    jobs = [job for seed in seeds for job in jobs_of(cells, Selection(seed=seed))]
    done = execute(check_jobs(jobs, open_store(create=True), Training(), Compute(workers=1)))
    assert not done.failures
    return sum(not outcome.reused for outcome in done.finished)


def as_first_release(lab):
    """Remove the tags that 0.1.0 did not write."""
    for run in lab.runs():
        for name in ("settings", "task_settings", "libraries"):
            with suppress(MlflowException):
                lab.client.delete_tag(run.info.run_id, f"cortally.{name}")


def settings():
    return cortally.load_runs().table.set_index("model")["settings"].dropna().to_dict()


def test_two_peoples_code_is_one_model_only_if_it_is_the_same(lab):
    def train(user, task, estimator):
        before = {run.info.run_id for run in lab.runs()}
        sweep(lab, [cortally.define_model(estimator, name="mine")], floors=True, name=task)
        for run_id in {run.info.run_id for run in lab.runs()} - before:
            lab.client.set_tag(run_id, "mlflow.user", user)

    def pipeline(**settings):
        return make_pipeline(Covariances("oas"), TangentSpace(), LogisticRegression(**settings))

    train("ann", "t", pipeline())
    train("bo", "u", pipeline())
    assert cortally.load_runs().models_ == ["mine"]
    train("cy", "v", pipeline(C=0.1))
    for protocol in ((), "latest"):
        with pytest.raises(MixedProtocolsError, match="two people's different models"):
            cortally.load_runs(protocol=protocol)
    assert cortally.load_runs(ignore="tags.mlflow.user").models_ == ["mine"]
    apart = cortally.load_runs(model="tags.cortally.model,tags.mlflow.user", missing="ignore")
    assert set(apart.table["model"]) == {
        "dummy",
        *(f"mine (user={u})" for u in ("ann", "bo", "cy")),
    }


@pytest.mark.parametrize("is_old", [False, True])
def test_models_under_two_edits_of_the_preprocessing_are_never_mixed(lab, is_old):
    edit = {"preprocessing": {"lowpass": 15}, "floors": True}
    sweep(lab, ["ridge"], floors=True)
    sweep(lab, ["logistic"], **edit)
    if is_old:
        as_first_release(lab)
    for options in ({}, {"protocol": "latest"}):
        with pytest.raises(MixedProtocolsError, match=r"ridge on ours had lowpass=75, .*=15"):
            cortally.load_runs(**options)
    assert cortally.load_runs(missing="drop-models").models_ == ["logistic"]
    assert cortally.load_runs(models=["ridge"]).models_ == ["ridge"]
    assert sweep(lab, ["ridge", "logistic"], **edit) == 1
    assert cortally.load_runs(protocol="latest").models_ == ["logistic", "ridge"]


def test_the_refusal_names_a_way_back_to_an_edit_that_all_models_have(lab):
    sweep(lab, ["ridge", "logistic"])
    first = {run.info.run_id for run in lab.runs()}
    sweep(lab, ["logistic"], preprocessing={"lowpass": 15})
    with pytest.raises(MixedProtocolsError, match="earlier edit") as refusal:
        cortally.load_runs()
    choice = str(refusal.value).partition("`protocol='")[2][:12]
    assert set(cortally.load_runs(protocol=choice).table["run_id"]) == first


def test_an_edit_of_the_recipe_concerns_only_networks(lab):
    first, second = (cortally.define_model(SMALL, name=name) for name in ("first", "second"))
    edit = {"training": {"max_epochs": 1, "lr": 0.01}}
    sweep(lab, ["ridge"])
    sweep(lab, [first], **edit)
    assert cortally.load_runs().models_ == ["first", "ridge"]
    sweep(lab, [second])
    with pytest.raises(MixedProtocolsError, match=r"first on ours had lr=0.01, .* lr=0.0001\."):
        cortally.load_runs()


@pytest.mark.parametrize("is_old", [False, True])
def test_a_models_own_settings_are_ranked_and_shown(lab, is_old):
    narrow = cortally.define_model("ridge", name="narrow", preprocessing={"lowpass": 15})
    entries = {"models": {"logistic": {"preprocessing": {"clamp": 5}}}, "floors": True}
    sweep(lab, [narrow, "logistic"], **entries)
    if is_old:
        as_first_release(lab)
    sweep(lab, ["ridge"], **entries)
    assert settings() == {"narrow": "lowpass=15", "logistic": "clamp=5"}


def test_a_model_does_not_take_from_the_task_what_it_states_itself(tmp_path):
    (problem,) = read_task(write_task(tmp_path / "task.yaml")).problems()
    of_task, of_model = problem.settings_by_origin(problem.setup(read_model("labram")))
    assert "lowpass" not in of_task | of_model  # It states the task's own 75 Hz.
    assert (of_task["lr"], of_model["sfreq"]) == (1e-4, 200)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_cell_keeps_to_one_minor_version_of_its_library(lab, monkeypatch, is_old):
    def install(version):
        monkeypatch.setitem(describe_environment()["packages"], "pyriemann", version)

    models = ["handcrafted", "ridge"]
    install("0.12")
    sweep(lab, models)
    install("0.12.1")
    assert sweep(lab, models, [33, 34]) == 2
    if is_old:
        as_first_release(lab)
    assert len(cortally.load_runs().table) == 4
    install("0.13.0")
    assert sweep(lab, models, [33, 34]) == 0
    assert sweep(lab, models, [35]) == 2
    with pytest.raises(MixedProtocolsError, match=r"handcrafted on ours mix .* 0\.12.* 0\.13"):
        cortally.load_runs()
    assert cortally.load_runs(missing="drop-models").models_ == ["ridge"]
    planned = lab.cortally("run task.yaml -m handcrafted --dry-run --format json").json()
    statuses = [row["status"] for row in planned if row["model"] == "handcrafted"]
    assert statuses == ["to train", "to train", "done"]
    assert sweep(lab, models, [33, 34, 35]) == 2
    assert len(cortally.load_runs().table) == 6
    install("0.14.0")
    assert sweep(lab, models, [33, 34, 35, 36]) == 4 + 1


def test_the_defining_libraries_are_those_that_the_model_uses():
    pipeline = make_pipeline(Covariances(), TangentSpace(), LogisticRegression())
    for model, libraries in (
        ("eegnet", ["braindecode"]),
        ("labram", ["braindecode"]),
        ("ridge", ["scikit-learn"]),
        ("dummy", []),
        (SMALL, ["torch"]),
        (pipeline, ["pyriemann", "scikit-learn"]),
    ):
        assert library_names(installed_versions(read_model(model))) == libraries
