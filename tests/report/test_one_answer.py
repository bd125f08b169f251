"""The verdict, the leaderboard, the pairwise table and the logged metrics never disagree."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cortally
from cortally.analyses.intervals import signed_text
from cortally.analyses.options import ReportOptions
from cortally.report.contents import summarize

FAST = {"figures": False, "n_bootstrap": 20, "n_draws": 4000}


def random_table(seed):
    """Tables of every design, whose gaps lie near what can just be told apart."""
    rng = np.random.default_rng(seed)
    unit = rng.choice(["subject", "recording", "fold", ""])
    n_datasets = rng.choice([1, 2, 3, 6, 11])
    shape = (rng.integers(2, 6), n_datasets, rng.integers(2, 7) if unit else 1, rng.integers(1, 3))
    skills = 0.6 + rng.normal(0, rng.choice([0, 0.02, 0.06]), (shape[0], 1, 1, 1))
    noise = rng.normal(0, 0.03, (*shape[:3], 1)) + rng.normal(0, 0.01, shape)
    rows = pd.DataFrame(np.ndindex(shape), columns=["model", "dataset", unit or "none", "seed"])
    rows = rows.assign(metric="acc", score=(skills + noise).round(rng.choice([2, 6])).ravel())
    if rng.random() < 0.3:
        rows["overlap"] = (rng.random(shape[:2]) < 0.2)[rows["model"], rows["dataset"]]
    if rng.random() < 0.3:
        rows["cohort"] = rows["dataset"] // 2
    if rng.random() < 0.3:
        rows["task"] = rows["dataset"] % 3
    return rows.assign(model="m" + rows["model"].astype(str))


def check(board, pairs, verdict):
    assert board["mean_normalized"].is_monotonic_decreasing
    board = board.set_index("model")
    low, score, high = (board[f"mean_normalized{end}"] for end in ("_low", "", "_high"))
    assert ((low >= 0) & (low <= score) & (score <= high) & (high <= 1) | low.isna()).all()
    assert board[["iqm_low", "iqm_high"]].isna().all(axis=None)

    gaps = score[pairs["model_a"]].to_numpy() - score[pairs["model_b"]].to_numpy()
    assert list(pairs["difference"]) == pytest.approx(gaps, abs=1e-9)
    apart = pairs[pairs["significant"]]
    assert list(pairs["significant"]) == list((pairs["CI_low"] > 0) | (pairs["CI_high"] < 0))
    assert list(pairs["significant"]) == list(pairs["p_value"] * len(pairs) < 0.05)
    assert list(pairs["significant"]) == list(pairs["p_value_corrected"] < 0.05)

    leader = board.index[0]
    beaten = set(apart["model_b"][apart["model_a"] == leader])
    wins = len(beaten) == len(board) - 1
    if board["tier"].isna().all():
        assert apart.empty
        assert board[["p_first", "rank_low", "mean_normalized_low"]].isna().all(axis=None)
    else:
        assert wins == ((board["tier"] == 1).sum() == 1)
        for model, row in board.iterrows():
            assert row["rank_low"] == 1 + (apart["model_b"] == model).sum()
            assert row["rank_high"] == len(board) - (apart["model_a"] == model).sum()
        for _, tier in board.groupby("tier"):
            below = set(board.index[board["tier"] > tier["tier"].iloc[0]])
            behind = set(apart["model_b"][apart["model_a"] == tier.index[0]])
            assert below <= behind
            assert tier.index[-1] not in behind
        assert board["tier"].is_monotonic_increasing
        assert not (wins and board["p_first"].iloc[0] < 0.9)
        assert not (board["p_first"][list(set(apart["model_b"]))] > 0.1).any()

    assert 2 <= len(verdict) <= 4
    assert all(len(sentence) < 170 and ". " not in sentence for sentence in verdict)
    if wins:
        assert verdict[0].startswith(f"{leader} is best, with a mean normalised score of")
        assert f"{score[leader]:.3f}" in verdict[0]
    else:
        named = set(re.findall(r"m\d", verdict[0]))
        assert verdict[0].startswith(f"These data cannot separate {leader}")
        assert named == set(board.index) - beaten or "more" in verdict[0]
    a, b = re.findall(r"m\d", verdict[1])
    pair = pairs.set_index(["model_a", "model_b"]).loc[a, b]
    assert (a, pair["significant"]) == (leader, wins)
    if np.isfinite([pair["CI_low"], pair["CI_high"]]).all():
        assert f"{signed_text(pair['CI_low'])} to {signed_text(pair['CI_high'])}" in verdict[1]
    return apart


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_a_random_table_has_one_answer(seed):
    bench = cortally.load_df(random_table(seed))
    summary = summarize(bench._scores(), ReportOptions.of(FAST))
    apart = check(summary.leaderboard, summary.results["differences"].table, summary.verdict)
    for row in summary.results["bayesian_comparison"].verdicts.itertuples():
        pair = apart[apart["model_a"].isin(row[1:3]) & apart["model_b"].isin(row[1:3])]
        assert row.verdict != "equivalent" or (pair["difference"] <= 0.01).all()
        if row.verdict.endswith("better"):
            better = apart[apart["model_a"] == row.verdict.split()[0]]
            assert {row.model_a, row.model_b} & set(better["model_b"])
    if "robustness" in summary.results:
        assert summary.results["robustness"].settings["leader"] == summary.leaderboard["model"][0]


@pytest.mark.parametrize("seed", range(4))
def test_a_random_store_has_one_answer(lab, seed):
    rng = np.random.default_rng(seed)
    n_subjects, n_tasks = [(1, 1), (2, 3), (5, 2), (8, 1)][seed]
    y_true, subjects = np.arange(60 * n_subjects) % 2, np.arange(n_subjects).repeat(60)
    for model, task in np.ndindex(3, n_tasks):
        right = rng.random(len(y_true)) < rng.normal(0.6 + 0.12 * model, 0.04, n_subjects)[subjects]
        with cortally.start_run(task=f"t{task}", model=f"m{model}", seed=0) as run:
            run.log_predictions(y_true, np.eye(2)[y_true ^ ~right], subjects=subjects)
    result = cortally.load_runs().log(**FAST)
    board, pairs = (result.artifacts[name].content for name in ("leaderboard", "differences"))
    verdict = result.artifacts["summary"].content["verdict"]
    check(board, pairs, verdict)

    (parent,) = lab.runs("benchmark")
    children = {run.data.tags["cortally.model"]: run.data.metrics for run in lab.runs("summary")}
    assert parent.data.tags["mlflow.note.content"].startswith(" ".join(verdict))
    for row in (
        board.set_index("model").filter(regex="normalized|tier|first|rank|iqm_").itertuples()
    ):
        for column, value in list(row._asdict().items())[1:]:
            expected = None if pd.isna(value) else value
            assert parent.data.metrics.get(f"{column}/{row.Index}") == expected
            assert children[row.Index].get(column) == expected
