import numpy as np
import pytest
from sklearn import metrics

import cortally

Y = np.arange(12) % 2
# "sure" is right more often, and wildly wrong once.
P = {
    "sure": np.where(np.arange(12) == 0, 1 - 1e-9, 0.1 + 0.8 * Y),
    "shy": np.linspace(0.4, 0.6, 12),
}
LOSS = "rescore sklearn.metrics:log_loss --takes scores --name surprise"


@pytest.fixture
def lab(lab):
    for model, y_score in P.items():
        with cortally.start_run(task="t", model=model, seed=0, metric="acc") as run:
            run.log_predictions(Y, y_score)
    return lab


def test_a_function_is_logged_once_and_ranks_in_its_direction(lab):
    losses = {model: metrics.log_loss(Y, p) for model, p in P.items()}
    lab.cortally(LOSS).refused("--better higher or lower")
    found = lab.cortally(f"{LOSS} --better lower --format json").by_model("score")
    assert found == pytest.approx(losses, rel=0.3)
    assert found["shy"] == pytest.approx(losses["shy"])
    board = "benchmark --no-figures --no-log --output out --format json"
    assert lab.cortally(board).by_model("mean_rank") == {"sure": 1, "shy": 2}
    assert lab.cortally(board, "--metric", "surprise").by_model("mean_rank") == {
        "shy": 1,
        "sure": 2,
    }

    assert list(cortally.load_csv("out/scores.csv").mean_ranks().table["model"]) == ["shy", "sure"]
    assert "2 already there" in lab.cortally(f"{LOSS} --better lower").out
    other = "rescore sklearn.metrics:brier_score_loss --takes scores --name surprise --better lower"
    lab.cortally(other).refused("log_loss", "--force")
    assert lab.cortally(other, "--force", "--filter", "tags.cortally.model = 'shy'").status == 0
    lab.cortally(board, "--metric", "surprise").refused("computed in several ways")
    assert len(lab.runs()) == 2


def test_each_kind_of_argument(lab):
    lab.log("bare", "t", 0.5)
    with cortally.start_run(
        task="u", model="line", seed=0, metric="mae", objective="regression"
    ) as run:
        run.log_predictions(np.arange(5.0), np.arange(5.0) ** 2)
    table = cortally.rescore(metrics.matthews_corrcoef, name="mcc", takes="labels")
    assert list(table["status"]) == ["new", "new", "no predictions", "failed"]
    assert list(table["score"][:2]) == pytest.approx(
        [metrics.matthews_corrcoef(Y, p > 0.5) for p in P.values()]
    )
    assert cortally.rescore(metrics.max_error, takes="scores", better="lower")["score"][3] == 12

    (lab.folder / "mine.py").write_text(
        "def size(p): return len(p.y_true)\ndef rows(p): return p.y_true"
    )
    line = "--takes predictions --better higher --format json"
    assert lab.cortally(f"rescore mine.py:size {line}").by_model("score")["line"] == 5
    failed = lab.cortally(f"rescore mine.py:rows {line}")
    assert failed.status == 1
    assert "must return one number" in failed.err


def test_a_built_in_metric_that_was_not_logged(lab):
    with cortally.start_run(
        task="u", model="line", seed=0, metric="mae", objective="regression"
    ) as run:
        run.log_predictions([1.0, 1, 3, 3], [0.0, 2, 3, 5], subjects=list("aabb"))
    table = cortally.rescore("subject/rmse")
    assert list(table["status"]) == ["not applicable", "not applicable", "new"]
    assert lab.runs()[-1].data.metrics["test/subject/rmse"] == pytest.approx(np.sqrt(0.5))


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("aurok", "Did you mean 'auroc'"),
        ("sklearn.metrics:f1_score", "--takes labels"),
        ("sklearn.metrics:f1_score --takes labels --name acc", "cannot name your metric"),
        ("acc --better lower", "describe a function"),
        ("math:pi", "not a function"),
    ],
)
def test_refusals(finished, line, phrase):
    finished.cortally(f"rescore {line}").refused(phrase)
