"""Metrics that installed packages add."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import cortally
from cortally import InputError
from cortally.metrics.own import stated_info
from cortally.metrics.registry import definitions
from cortally.mlproject.ceilinged.decoding import TaskBenchmark
from cortally.mlproject.models import fit_model
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan, plan_cells
from cortally.tracking.predictions import load_leave_out
from cortally.tracking.schema import Stage
from cortally.tracking.store import open_store
from cortally.workflows.cached import CachedSweep
from tests.recordings import windows_of, write_folder, write_task
from tests.tables import by_model

pytestmark = pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")

ROOT = Path(__file__).parents[2]
# By its name, top_hit_rate would be a share that rises. It is a squared error times 1000.
MODULE = """
import numpy as np
from cortally import Metric

def squared_error(y_true, y_score):
    y_score -= y_true
    return {factor} * np.mean(y_score**2)

def correlation(y_true, y_score):
    return np.corrcoef(y_true, y_score)[0, 1] if np.ptp(y_score) else np.nan

two = dict(takes="scores", objectives=["binary", "multiclass"])
ERROR = Metric(squared_error, worst={factor}, perfect=0, **two)
AGREEMENT = Metric(correlation, worst=-1, perfect=1, needs_variation=True, **two)
FAILING = Metric(lambda *_: 1 / 0, worst=0, perfect=1, **two)
BITS = Metric(correlation, worst=0, perfect=np.inf, **two)
NUMERIC = Metric(correlation, takes="scores", worst=-1, perfect=1, objectives=["regression"])
"""
ENTRY_POINTS = """
[cortally.metrics]
top_hit_rate = lab_metrics:ERROR
agreement = lab_metrics:AGREEMENT
failing = lab_metrics:FAILING
numeric = lab_metrics:NUMERIC
bits = lab_metrics:BITS
bal_acc = nowhere:BAL_ACC
lost = nowhere:LOST
bare = lab_metrics:correlation
"""
WITH_WORKERS = "task.yaml --seeds 1 --workers 2 --no-figures --format json -m"
NAME = "top_hit_rate"
NETWORK = {"lr": 1e-2, "max_epochs": 3, "batch_size": 16}


@pytest.fixture
def install(lab, monkeypatch):
    """Put one version of the package where Python finds it, or with None no version."""
    write_folder(lab.folder)
    path = list(sys.path)

    def install(factor, version=1, files=()):
        sys.modules.pop("lab_metrics", None)
        site = Path(tempfile.mkdtemp(dir=lab.folder), "site-packages")
        monkeypatch.setattr(sys, "path", [str(site), *path])
        if factor:
            (site / "lab-1.dist-info").mkdir(parents=True)
            (site / "lab-1.dist-info/METADATA").write_text(f"Name: lab\nVersion: {version}\n")
            record = [f"{file},sha256={digest},1" for file, digest in files]
            (site / "lab-1.dist-info/RECORD").write_text("\n".join(record))
            for file, _ in files:
                (site / file).parent.mkdir(exist_ok=True)
                (site / file).touch()
            (site / "lab-1.dist-info/entry_points.txt").write_text(ENTRY_POINTS)
            (site / "lab_metrics.py").write_text(MODULE.format(factor=factor))

    install(1000)
    yield install
    sys.modules.pop("lab_metrics", None)


def train(lab, model, **settings):
    task = write_task(lab.folder / "task.yaml", **settings)
    return lab.cortally(f"train -m {model} --format json --task", task)


def is_cached(model):
    cell = plan_cells(Selection(tasks=["task.yaml"], models=[model]))[0]
    return CachedSweep([cell], [33], [1.0], open_store(None, None)).is_finished(cell)


def brier(run_id):
    stored = cortally.load_predictions(run_id)
    return metrics.brier_score_loss(stored.y_true, stored.y_score[:, 1])


def test_runs_are_ranked_by_it_where_the_plugin_is_not_installed(lab, install):
    (floor,) = train(lab, "dummy").json()
    assert train(lab, "dummy", metric=NAME).json()[0]["run_id"] == floor["run_id"]
    (row,) = train(lab, "ridge", metric=NAME).json()
    assert row["score"] == pytest.approx(1000 * brier(row["run_id"]))
    assert NAME not in cortally.load_scores(row["run_id"])["test"]

    install(None)
    bench = cortally.load_runs()
    expected = 1 - brier(row["run_id"]) / brier(floor["run_id"])
    assert by_model(bench.normalized_scores(), "normalized")["ridge"] == pytest.approx(expected)
    assert by_model(cortally.load_runs(split="val").mean_ranks())["ridge"] == 1
    bounded = cortally.load_runs(metric_type_bounds={}).normalized_scores()
    assert by_model(bounded, "normalized")["ridge"] == pytest.approx(1 - brier(row["run_id"]))
    train(lab, "ridge", metric=NAME).refused(f"Unknown metric '{NAME}'")


def test_a_score_of_ones_own_loop_has_the_plugins_direction(lab, install):
    for model, score in {"low": 100.0, "high": 400.0}.items():
        with cortally.start_run(task="t", model=model, seed=0, metric=NAME) as run:
            run.log_score(score)
    install(None)
    assert by_model(cortally.load_runs().mean_ranks()) == {"low": 1, "high": 2}


def test_a_changed_plugin_scores_finished_runs_again(lab, install):
    (floor,) = train(lab, "dummy", metric=NAME).json()
    (old,) = train(lab, "ridge", metric=NAME).json()
    before = {run.info.run_id: run.data.metrics for run in lab.runs()}[old["run_id"]]
    assert set(cortally.rescore(NAME)["status"]) == {"already there"}
    assert is_cached("ridge")

    install(10)
    assert not is_cached("ridge")
    printed = train(lab, "ridge", metric=NAME)
    assert "has changed" in printed.err
    (new,) = printed.json()
    assert (new["run_id"], new["score"]) == (old["run_id"], pytest.approx(old["score"] / 100))
    after = {run.info.run_id: run.data.metrics for run in lab.runs()}[old["run_id"]]
    assert after[f"val_fair/{NAME}"] == pytest.approx(before[f"val_fair/{NAME}"] / 100)
    assert math.isnan(after[f"val_best/{NAME}"])

    with pytest.raises(InputError, match="computed in several ways"):
        cortally.load_runs().mean_ranks()
    with pytest.raises(InputError, match="not what its plugin computes now"):
        cortally.rescore(NAME)
    scores = cortally.rescore(NAME, force=True).set_index("model")["score"]
    assert scores["dummy"] == pytest.approx(10 * brier(floor["run_id"]))
    assert by_model(cortally.load_runs().mean_ranks())["ridge"] == 1


def test_the_whole_package_defines_a_metric_and_its_place_does_not(install):
    def defined(**package):
        install(1000, **package)
        return definitions([NAME])[NAME]

    files = {"helpers.py": "a", "lab_data/costs.csv": "a"}
    first = defined(files=files.items())
    local = ["../script", "lab-1.dist-info/direct_url.json", "__editable___lab_finder.py"]
    assert defined(files=(files | dict.fromkeys(local, "b")).items()) == first
    changed = [defined(files=(files | {file: "b"}).items()) for file in files]
    assert len({first, *changed, defined(files=files.items(), version=2)}) == 4


def test_a_rescored_run_has_an_error_once_the_plugin_is_installed(lab, install):
    (row,) = train(lab, "ridge").json()
    (score,) = cortally.rescore(NAME)["score"]
    arguments = (row["run_id"], Stage.TEST, NAME, score, open_store(None, None).uri)
    install(None)
    assert load_leave_out(*arguments) is None
    install(1000)
    assert load_leave_out(*arguments).score == pytest.approx(1000 * brier(row["run_id"]))


def test_rescore_adds_it_where_it_applies_and_dummy_may_lack_it(lab, install):
    train(lab, "dummy").json()
    train(lab, "ridge").json()
    train(lab, "logistic").json()
    assert set(cortally.rescore("numeric")["status"]) == {"not applicable"}
    assert set(cortally.rescore("failing")["status"]) == {"failed"}
    table = cortally.rescore("agreement").set_index("model")
    stored = cortally.load_predictions(table["run_id"]["ridge"])
    expected = np.corrcoef(stored.y_true, stored.y_score[:, 1])[0, 1]
    assert table["score"]["ridge"] == pytest.approx(expected)
    assert math.isnan(table["score"]["dummy"])
    ranks = by_model(cortally.load_runs(metric="agreement").mean_ranks())
    assert ranks[table["score"].idxmax()] == 1
    with pytest.raises(InputError, match="cannot name your metric"):
        cortally.rescore(metrics.f1_score, name="agreement", takes="labels")


def test_a_monitor_chooses_the_epoch_and_is_part_of_the_key(lab, install):
    def planned(**settings):
        task = write_task(lab.folder / "task.yaml", **settings)
        return plan(Selection(tasks=[task], models=["fmri_linear.yaml"], n_seeds=1))[0]

    Path("fmri_linear.yaml").write_text("factory: cortally.mlproject.models.fmri:FmriLinear")
    watching = {"training": NETWORK | {"monitor": NAME}}
    job, headlined = planned(**watching), planned(training=NETWORK, metric=NAME)
    assert headlined.key == planned(training=NETWORK).key

    curve, windows = [], windows_of(lab.folder)
    fit = fit_model(job.setup, windows, 33, lambda _, __, scores: curve.append(scores[NAME]))
    assert fit.usage["best_epoch"] == np.argmin(curve) != np.argmax(curve)
    expected = 1000 * metrics.brier_score_loss(fit.val.y_true, fit.val.y_score[:, 1])
    assert min(curve) == pytest.approx(expected, rel=1e-5)

    install(10)
    assert planned(**watching).key != job.key
    assert planned(training=NETWORK, metric=NAME).key == headlined.key
    for factor in (1, None):  # A worker has another version, or none.
        install(factor)
        for setup in (job.setup, headlined.setup):
            with pytest.raises(InputError, match="not the one that the run was planned with"):
                fit_model(setup, windows, 33, lambda *_: None)


def test_a_study_seeks_its_direction_and_starts_again_when_it_changes(lab, install):
    def tune():
        lab.cortally(
            "tune task.yaml -m logistic --trials 2 --seeds 1 --no-figures --format json"
        ).json()
        return lab.runs("trial")

    write_task(lab.folder / "task.yaml", metric=NAME)
    scores = [trial.data.metrics[f"val_best/{NAME}"] for trial in tune()]
    (study,) = lab.runs("study")
    assert study.data.metrics[f"val_best/{NAME}"] == min(scores) < max(scores)
    install(10)
    assert len(tune()) == 4


def test_a_metric_without_a_perfect_value_gives_a_benchmark_no_ceiling(lab, install):
    assert TaskBenchmark(write_task(lab.folder / "task.yaml", metric="agreement")).ceiling == 1
    with pytest.raises(InputError, match="bits is perfect at inf"):
        TaskBenchmark(write_task(lab.folder / "task.yaml", metric="bits"))


def test_a_broken_metric_is_reported_and_stops_no_other(lab, install):
    printed = lab.cortally("list metrics --format json")
    added = {row["metric"]: row["worst"] for row in printed.json() if row["package"] == "lab 1"}
    assert added == {NAME: "1000", "agreement": "-1", "failing": "0", "numeric": "-1", "bits": "0"}
    for phrase in ("'lost' of the package lab 1 cannot", "is not a cortally.Metric", "is ignored"):
        assert phrase in " ".join(printed.err.split())
    listed = {row["name"]: row["adds"] for row in lab.cortally("list plugins --format json").json()}
    assert listed["lost"] == "metric"

    train(lab, "dummy", metric="lost").refused("'lost' of the package lab 1", "Repair or uninstall")
    train(lab, "dummy", metric="numeric").refused("numeric is for regression")
    assert not lab.runs()
    assert "The metric 'failing' failed" in train(lab, "dummy", metric="failing").err
    printed = train(lab, "dummy", metric="bal_acc")
    assert printed.json()[0]["score"] == 0.5
    assert "'bal_acc' of the package lab 1 is ignored" in " ".join(printed.err.split())


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        ({"takes": "logits"}, "takes"),
        ({"worst": 1}, "different numbers"),
        ({"perfect": math.nan}, "different numbers"),
        ({"objectives": "binary"}, "must be a list"),
    ],
)
def test_a_metric_refuses_bad_settings(fault, phrase):
    fine = {"takes": "labels", "worst": 0, "perfect": 1, "objectives": ["binary"]}
    with pytest.raises(InputError, match=phrase):
        cortally.Metric(metrics.f1_score, **fine | fault)


@pytest.mark.parametrize(("worst", "perfect"), [(math.inf, 0), (-math.inf, -1e-7), (0.1, 1e20)])
def test_the_range_survives_the_tag(worst, perfect):
    metric = cortally.Metric(
        metrics.f1_score, takes="labels", worst=worst, perfect=perfect, objectives=["binary"]
    )
    info = stated_info(metric.definition([]))
    assert (info.worst, info.perfect) == (worst, perfect)


@pytest.mark.long
def test_the_example_package_scores_and_tunes_on_workers(lab):
    def python(*words):
        folders = [str(site), str(ROOT), str(ROOT / "evaluators")]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
        done = subprocess.run([sys.executable, *words], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    source, site = shutil.copytree(ROOT / "examples/plugin", "plugin"), lab.folder / "site-packages"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    python("-m", "pip", "install", *offline, "--target", str(site), f"./{source}")
    write_folder(lab.folder)
    training = NETWORK | {"monitor": "clinical_cost"}
    write_task(Path("task.yaml"), objective="binary", metric="clinical_cost", training=training)
    common = WITH_WORKERS.split()
    rows = json.loads(python("-m", "cortally", "run", *common, "tiny_conv", "log_variance"))
    assert {"tiny_conv", "log_variance"} <= {row["model"] for row in rows}
    python("-m", "cortally", "tune", *common, "tiny_conv", "--trials", "2")
    assert len(lab.runs("train")) == 5
    for run in lab.runs("train"):
        stored = cortally.load_predictions(run.info.run_id)
        (_, false_alarms), (misses, _) = metrics.confusion_matrix(stored.y_true, stored.predicted)
        expected = (5 * misses + false_alarms) / len(stored.y_true)
        assert run.data.metrics["test/clinical_cost"] == pytest.approx(expected)
