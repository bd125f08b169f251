"""The recipe in docs/architecture.md: a metric is one family and one line of the registry."""

import math

import pytest
from sklearn import metrics

import cortally
from cortally.catalog.labels import ONE_CLASS
from cortally.metrics.family import Family, MetricInfo
from cortally.metrics.registry import FAMILIES
from tests.recipes import recipe
from tests.recordings import write_folder, write_task
from tests.tables import by_model, frame

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")]


@pytest.fixture
def register():
    before = list(FAMILIES)
    yield FAMILIES.append
    FAMILIES[:] = before


def test_runs_compute_it_tasks_rank_by_it_and_older_runs_get_it(lab, register):
    def train(model, **settings):
        task = write_task(lab.folder / "task.yaml", **settings)
        return lab.cortally(f"train -m {model} --format json --task", task)

    write_folder(lab.folder)
    (old,) = train("dummy").json()
    train("chance").json()
    train("dummy", metric="brier").refused("Unknown metric 'brier'")
    register(recipe("Adding a metric")["BRIER"])

    assert train("dummy", metric="brier").json()[0]["run_id"] == old["run_id"]
    (new,) = train("logistic", metric="brier").json()
    assert cortally.load_scores(new["run_id"])["test"]["brier"] == new["score"]
    table = cortally.rescore("brier").set_index("model")
    assert table["status"].to_dict() == {
        "dummy": "already there",
        "chance": "new",
        "logistic": "already there",
    }
    for row in table.itertuples():
        stored = cortally.load_predictions(row.run_id)
        expected = 2 * metrics.brier_score_loss(stored.y_true, stored.y_score[:, 1])
        assert row.score == pytest.approx(expected)

    bench = cortally.load_runs(metric="brier")
    assert by_model(bench.mean_ranks())["logistic"] == 1
    normalized = by_model(bench.normalized_scores(), "normalized")
    assert normalized["logistic"] == pytest.approx(1 - new["score"] / table["score"]["dummy"])


def test_without_a_perfect_value_the_scale_ends_at_the_best_model(register):
    register(Family(ONE_CLASS, {"bits": MetricInfo(0, math.inf)}, lambda p: {}))
    scores = frame({"dummy": [1], "a": [3], "b": [5]}, "bits")
    bench = cortally.load_df(scores, normalization="auto")
    assert by_model(bench.normalized_scores(), "normalized") == {"b": 1, "a": 0.5, "dummy": 0}
