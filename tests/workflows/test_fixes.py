"""Simulated fixes, from the key to the ranking, in a real store."""

import numpy as np
import pytest
from mne.decoding import Vectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import cortally
from cortally.base.errors import InputError, MixedProtocolsError
from cortally.benchmarks import EncodingBenchmark
from cortally.catalog.fixes import FIXES, Fix
from cortally.mlproject.data.windows import cutting
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.plan import plan
from cortally.tracking.store import open_store
from tests.recordings import write_folder, write_task

pytestmark = pytest.mark.filterwarnings("ignore::cortally.base.errors.CortallyWarning")
LOGISTIC = "cortally.mlproject.models.linear:sample_logistic"


@pytest.fixture
def lab(lab, monkeypatch):
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "cache"))
    write_folder(lab.folder)
    write_task(lab.folder / "task.yaml", preprocessing={"highpass": 1})
    n_before = len(FIXES)
    yield lab
    del FIXES[n_before:]


def register(**fix):
    FIXES.append(Fix(name="made-up", summary="It was wrong.", **fix))


def sweep(*models):
    """Return the IDs of the runs that had to be trained, by model."""
    jobs = plan(Selection(tasks="task.yaml", models=models, n_seeds=1), add_floor=False)
    done = execute(check_jobs(jobs, open_store(create=True), Training(), Compute(workers=1)))
    assert not done.failures
    return {o.job.setup.name: o.run_id for o in done.finished if not o.reused}


def ranked(column="run_id", **options):
    return cortally.load_runs(**options).table.set_index("model")[column].dropna().to_dict()


def test_a_fix_of_one_model_replaces_only_its_runs(lab):
    old = sweep("ridge", "logistic")
    register(stage="model", when={"model.factory": LOGISTIC})
    with pytest.raises(MixedProtocolsError, match=r"logistic on ours .* fix .* It was wrong"):
        ranked()
    assert ranked(models=["ridge"])["ridge"] == old["ridge"]
    status = lab.cortally("run task.yaml -m ridge logistic --seeds 1 --plot-cached")
    assert "No finished run of logistic on ours" in status.err
    new = sweep("ridge", "logistic")
    assert new.keys() == {"logistic"}
    assert ranked() == old | new
    assert not sweep("ridge", "logistic")


def test_a_fix_of_preprocessing_remakes_the_cache_and_leaves_no_old_run_ranked(lab, monkeypatch):
    unscaled = cortally.define_model("ridge", name="raw", preprocessing={"scaler": None})
    with monkeypatch.context() as fault:
        noise = np.random.default_rng(0).normal
        right = cutting.preprocess
        fault.setattr(
            cutting, "preprocess", lambda *given: noise(size=right(*given).shape).astype("f4")
        )
        sweep("ridge", "logistic")
    sweep(unscaled)
    assert ranked("score")["ridge"] < 0.75
    register(stage="preprocessing", when={"preprocessing.scaler": "robust"})
    assert sweep("ridge", unscaled).keys() == {"ridge"}
    with pytest.raises(MixedProtocolsError, match="The runs of logistic on ours are from before"):
        ranked(protocol="latest")
    assert cortally.load_runs(missing="drop-models").models_ == ["raw", "ridge"]
    sweep("logistic")
    assert min(ranked("score").values()) > 0.9


def test_a_corrected_value_replaces_old_runs_although_the_protocol_differs(lab):
    sweep("ridge")
    write_task(lab.folder / "task.yaml", preprocessing={"highpass": 1}, window={"duration": 0.5})
    register(stage="settings", when={"window.duration": 1})
    new = sweep("ridge")
    assert ranked() == new


def test_a_user_who_states_the_former_default_keeps_their_runs(lab):
    old = sweep("ridge")
    register(stage="settings", when={"preprocessing.highpass": 1})
    assert not sweep("ridge")
    assert ranked() == old


@pytest.mark.parametrize("n_recordings", [5, 6])
def test_a_fix_can_depend_on_the_data(lab, n_recordings):
    old = sweep("ridge", "logistic")
    register(stage="split", when={}, in_data=lambda data: len(data.recordings) == n_recordings)
    if n_recordings == 5:
        assert sweep("ridge")
        with pytest.raises(MixedProtocolsError, match="logistic on ours"):
            ranked()
    else:
        assert not sweep("ridge")
        assert ranked() == old


def test_a_fix_of_a_newer_release_is_refused(lab):
    register(stage="metric", when={})
    sweep("ridge")
    FIXES.pop()
    with pytest.raises(InputError, match=r"'made-up' of a newer cortally.*Update"):
        ranked()


@pytest.mark.parametrize("is_former_release", [False, True])
def test_a_fix_reaches_scoring_runs(lab, is_former_release):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40, 3))
    responses = (features @ rng.normal(size=(3, 4)))[:, None] + rng.normal(size=(40, 4, 4)) / 3
    benchmark = EncodingBenchmark("simulated", {"ann": responses})

    def score(**candidates):
        scores = cortally.score(benchmark, candidates)
        return scores.set_index("model")["run_id"].drop("dummy", errors="ignore").to_dict()

    old = score(a=features, b=features[:, :2])
    for run in lab.runs() if is_former_release else ():
        lab.client.delete_tag(run.info.run_id, "cortally.libraries")
    register(stage="metric", when={"scoring.metric": "ridgecv"})
    assert score(a=features)["a"] != old["a"]
    with pytest.raises(MixedProtocolsError, match="b on simulated"):
        ranked()
    new = score(a=features, b=features[:, :2])
    assert ranked().items() >= new.items()


def test_the_runs_of_an_earlier_release_are_reused_unless_a_real_fix_affects_them(lab):
    own = cortally.define_model(make_pipeline(Vectorizer(), SVC()), name="svm")
    known = list(FIXES)
    FIXES.clear()
    try:
        old = sweep("ridge", own)
    finally:
        FIXES[:] = known
    with pytest.raises(MixedProtocolsError, match="not what it predicts"):
        ranked()
    new = sweep("ridge", own)
    assert new.keys() == {"svm"}
    assert ranked() == old | new
