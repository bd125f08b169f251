import mlflow
import numpy as np
import pytest

import cortally

pytestmark = pytest.mark.quick

CELL = {"task": "eeg/p3", "dataset": "mine", "model": "my-net", "seed": 0}


def test_predictions_become_a_scored_run(lab):
    with cortally.start_run(**CELL, params={"lr": 0.1}) as run:
        run.log_metrics({"train/loss": 0.7}, step=0)
        mlflow.log_param("mine", 1)
        run.log_predictions([0, 0, 0, 1], [0.1, 0.2, 0.9, 0.8], subjects=["P77", "P77", "P8", "P8"])
    assert mlflow.active_run() is None
    (row,) = cortally.load_runs().table.to_dict("records")
    assert row["score"] == pytest.approx((2 / 3 + 1) / 2)
    assert (row["run_id"], row["modality"], row["metric"]) == (run.run_id, "eeg", "bal_acc")
    assert lab.runs()[0].data.params == {"cortally.lr": "0.1", "mine": "1"}
    stored = cortally.load_predictions(run.run_id)
    assert stored.y_score[:, 1].tolist() == [0.1, 0.2, 0.9, 0.8]
    assert stored.subject[0] == stored.subject[1] != stored.subject[2]
    assert "P77" not in stored.subject[0]


def test_pseudonyms_are_stable_and_depend_on_the_key(lab, monkeypatch):
    def pseudonym(**options):
        with cortally.start_run(**CELL) as run:
            run.log_predictions([0, 1], np.eye(2), subjects=["P77", "P8"], **options)
        return cortally.load_predictions(run.run_id).subject[0]

    first = pseudonym()
    assert pseudonym() == first
    assert pseudonym(public_names=True) == "P77"
    monkeypatch.setenv("CORTALLY_PSEUDONYM_KEY", "the lab's secret")
    assert pseudonym() != first


def test_logits_and_class_names_are_accepted(lab):
    with cortally.start_run(**CELL) as run:
        scores = run.log_predictions(["up", "down"], [[3, -1], [0, 2]], classes=["up", "down"])
    assert scores["bal_acc"] == 1


@pytest.mark.parametrize(
    ("y_true", "y_score", "message"),
    [
        ([1, 2], np.eye(2), "y_true holds 2"),
        ([0, 1, 1], np.eye(2), r"shape \(3,\)"),
        ([0, 1], [0.5, np.nan], "NaN or infinite in row 1"),
        ([0, 1, 2], [0, 1, 2], "one column per class"),
    ],
)
def test_unusable_predictions_fail_the_run(lab, y_true, y_score, message):
    with pytest.raises(cortally.InputError, match=message), cortally.start_run(**CELL) as run:
        run.log_predictions(y_true, y_score)
    assert [run.info.status for run in lab.runs()] == ["FAILED"]


@pytest.mark.parametrize(("error", "status"), [(OSError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_crash_after_the_score_does_not_count(lab, error, status):
    def crash():
        with cortally.start_run(**CELL) as run:
            run.log_score(0.9)
            raise error

    with pytest.raises(error):
        crash()
    assert [run.info.status for run in lab.runs()] == [status]
    lab.cortally("runs").refused("no finished runs")


def test_a_run_without_a_score_is_an_error(lab):
    with pytest.raises(cortally.InputError, match="without a score"), cortally.start_run(**CELL):
        pass


def test_the_callers_own_run_and_experiment_are_kept(lab, monkeypatch):
    monkeypatch.setattr(mlflow.tracking.fluent, "_active_experiment_id", None)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")
    theirs = mlflow.set_experiment("theirs").experiment_id
    with mlflow.start_run() as outer:
        with cortally.start_run(**CELL) as run:
            run.log_score(0.9)
        assert mlflow.active_run().info.run_id == outer.info.run_id
    with mlflow.start_run() as later:
        assert later.info.experiment_id == theirs
    assert len(cortally.load_runs().table) == 1


def test_numbers_name_classes_that_are_spelt_in_digits(lab):
    with cortally.start_run(**CELL) as run:
        scores = run.log_predictions([1, 2], np.eye(3)[:2], classes=["1", "2", "3"])
    assert scores["bal_acc"] == 1


def test_other_test_sets_are_refused_and_other_params_are_not_averaged(lab):
    def log(model, seed, n_examples, lr):
        with cortally.start_run(
            task="t", model=model, seed=seed, params={"lr": lr, "seed": seed}
        ) as run:
            run.log_predictions(np.arange(n_examples) % 2, np.full(n_examples, 0.4))

    log("a", 0, 4, 0.1)
    log("a", 1, 4, 0.1)
    log("b", 0, 6, 0.1)
    with pytest.raises(cortally.MixedProtocolsError, match="different test sets"):
        cortally.load_runs()
    log("b", 1, 6, 0.5)
    with pytest.raises(
        cortally.MixedProtocolsError, match=r"differ in params.cortally.lr \(0.1, 0.5\)"
    ):
        cortally.load_runs()


@pytest.mark.parametrize(
    ("objective", "y_true", "y_score", "headline", "expected"),
    [
        ("multilabel", [[1, 0], [1, 1]], [[2, -1], [-3, 0.2]], "f1_score_macro", (2 / 3 + 1) / 2),
        ("regression", [1, 2, 3], [[1], [3], [2]], "pearsonr", 0.5),
        ("regression", [[0, 1], [1, 0]], [[1, 2], [4, 3]], "pearsonr", 0),
        ("retrieval", np.eye(8), np.eye(8)[[0] * 8], "full_retrieval/top5_acc_subject-agg", 1),
    ],
)
def test_every_objective_is_scored_and_can_be_rescored(
    lab, objective, y_true, y_score, headline, expected
):
    with cortally.start_run(**CELL, objective=objective) as run:
        scores = run.log_predictions(y_true, y_score)
    (row,) = cortally.load_runs().table.to_dict("records")
    assert (row["metric"], row["score"]) == (headline, pytest.approx(expected))
    assert cortally.load_predictions(run.run_id).scores() == pytest.approx(scores, nan_ok=True)
    assert cortally.load_scores(run.run_id)["test"] == pytest.approx(scores, nan_ok=True)
    assert len(lab.runs()[0].data.metrics) <= 8


def test_a_headline_with_an_equals_sign_is_logged_and_items_join_stimuli(lab):
    metric = "full_retrieval/top1_acc_size=250"
    with cortally.start_run(**CELL, objective="retrieval", metric=metric) as run:
        run.log_predictions(np.eye(3), np.eye(3)[[1, 0, 2]], items=["the", "the", "cat"])
    for chosen in (None, metric):
        assert cortally.load_runs(metric=chosen).table["score"].tolist() == [1]


def test_people_are_scored_for_the_positive_class(lab):
    with cortally.start_run(**CELL) as run:
        run.log_predictions(
            ["ill", "ill", "well"],
            [0.1, 0.9, 0.8],
            classes=["ill", "well"],
            positive="ill",
            subjects=["P1", "P2", "P3"],
        )
    (stored,) = lab.runs()
    rates = [stored.data.metrics[f"test/subject/{name}"] for name in ("sensitivity", "specificity")]
    assert rates == [0.5, 1]
    assert b"P1" not in lab.artifact(stored, "subjects.json")


@pytest.mark.parametrize(
    ("objective", "y_true", "y_score", "message"),
    [
        ("multilabel", [[0, 2]], [[0.1, 0.2]], "0 or 1"),
        ("regression", [1, np.nan], [1, 2], "y_true is NaN or infinite in row 1"),
        ("regression", [1, 2], np.eye(2), r"shape \(2, 1\)"),
        ("retrieval", [1, 2], [1, 2], "a vector in each row"),
        ("ranking", [1], [1], "Unknown objective"),
    ],
)
def test_arrays_that_do_not_fit_the_objective_are_refused(lab, objective, y_true, y_score, message):
    with (
        pytest.raises(cortally.InputError, match=message),
        cortally.start_run(**CELL, objective=objective) as run,
    ):
        run.log_predictions(y_true, y_score)


def test_folds_have_their_own_test_sets(lab):
    for fold, n_examples in enumerate([4, 6]):
        with cortally.start_run(**CELL, fold=fold, params={"fold": fold}) as run:
            run.log_predictions(np.arange(n_examples) % 2, np.full(n_examples, 0.4))
    benchmark = cortally.load_runs()
    assert benchmark.table["test_set"].nunique() == 2


def test_a_retrieval_run_is_ranked_beside_a_published_score(lab):
    vectors = np.random.default_rng(0).normal(size=(20, 8))
    with cortally.start_run(**CELL, objective="retrieval") as run:
        run.log_predictions(vectors, vectors)
    names = {"dataset": "mine", "metric": "test/top5_acc_subject-agg", "source": "published"}
    lab.log("theirs", "p3", 0.8, **names)
    ranks = cortally.load_runs().mean_ranks().table
    assert ranks["model"].tolist() == ["my-net", "theirs (published)"]
