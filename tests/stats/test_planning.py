"""Estimates from a partial grid, the order of further runs, and sample sizes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cortally
from benchmarks import adaptive_stop, rank_replay
from cortally.analyses.forecast import forecast_model
from cortally.base.validation import as_seconds
from cortally.stats.sample_size import fewest
from cortally.stats.variance_components import Spread, VarianceComponents
from tests.tables import by_model, frame, random_frames

pytestmark = pytest.mark.quick

LADDER = {name: [score] * 6 for name, score in zip("abcd", (0.9, 0.8, 0.7, 0.6), strict=True)}


def load(rows, **options):
    return cortally.load_df(rows, missing="ignore", norm_ref_low=0, norm_ref_high=1, **options)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")
@given(random_frames(), st.booleans(), st.integers(1, 4))
def test_an_estimate_stays_possible_and_ends_at_the_true_rank(rows, as_guest, n_hidden):
    rows = pd.concat([rows, rows[rows["model"] == "m0"].assign(model="twin")])
    options = {"reference_models": sorted(set(rows["model"]) - {"m1"})} if as_guest else {}
    whole = load(rows, **options)
    truth = pd.Series(by_model(whole.mean_ranks())).round(9)
    final = whole.plan("m1")
    row, place = final.estimates.iloc[0], truth.rank(method="min")["m1"]
    assert final.table.empty
    assert list(row[1:6]) == pytest.approx([truth["m1"]] * 3 + [place] * 2)

    hidden = (rows["model"] == "m1") & (rows["dataset"] < f"d{n_hidden:04d}")
    partial = load(rows[~hidden], **options).plan("m1")
    assert sorted(partial.table["dataset"]) == sorted(set(rows["dataset"][hidden]))
    assert partial.table["half_width"].is_monotonic_decreasing
    assert partial.table["half_width"].iloc[-1] == 0
    order = "0.5 <= CI_low <= estimated_mean_rank + 1e-9 and estimated_mean_rank <= CI_high + 1e-9"
    assert partial.estimates.eval(f"{order} and 1 <= place_low <= place_high <= n_models").all()


def test_costs_follow_the_others_and_the_models_own_pace():
    rows = frame(LADDER | {"new": [0.85]})
    costs = dict(zip(sorted(set(rows["dataset"])), [10, 500, 40, 20, 80, 160], strict=True))
    paces = {"a": 1, "b": 2, "c": 0.5, "d": 1, "new": 3}
    rows["training_time_s"] = rows["dataset"].map(costs) * rows["model"].map(paces)
    found = load(rows).plan("new", "8min")
    assert list(found.table["dataset"]) == ["d0003", "d0002", "d0004"]
    assert found.notes[-1].endswith("of the budget: 2 datasets.")
    assert list(found.table["total_seconds"]) == pytest.approx([60, 180, 420])
    assert found.figure().axes[0].lines[0].get_xdata()[-1] == pytest.approx(420 / 3600)
    with pytest.raises(cortally.InputError, match="no budget applies"):
        load(frame(LADDER)).plan("new", 60)
    with pytest.raises(cortally.InputError, match="two other models"):
        load(frame({"a": [0.5], "dummy": [0.4], "new": [0.6]})).plan("new")


def test_a_report_marks_a_partial_model_as_an_estimate(tmp_path):
    rows = frame(LADDER | {"new": [0.95] * 4})
    kept = load(rows).report(tmp_path, figures=False)
    assert list(kept.leaderboard.query("partial")["model"]) == ["new"]
    dropped = cortally.load_df(rows, missing="drop-models").report(tmp_path, figures=False)
    assert "new" not in set(dropped.leaderboard["model"])
    (estimate,) = (note for note in kept.notes if note.startswith("Estimated from 4 of 6 datasets"))
    assert "(95% interval 1.00 to " in estimate
    assert estimate in dropped.notes
    assert "Estimated" not in " ".join(kept.verdict)
    alone = load(rows[rows["model"].isin(["a", "new"])]).report(tmp_path, figures=False)
    assert list(alone.leaderboard.query("partial")["model"]) == ["new"]


@pytest.mark.slow
def test_the_replay_of_the_published_table(real_tables):
    table = pd.read_csv(real_tables / "neuralbench_published.csv")
    cases = [rank_replay.hold_out(table, model) for model in rank_replay.learned(table)]
    assert len(cases) == 14
    spoilt = table.assign(mean=table["mean"].mask(table["model"] == "ATCNet", 0))
    blind, hidden, _ = rank_replay.hold_out(spoilt, "ATCNet")
    assert hidden.mean() > cases[0].hidden.mean()
    np.testing.assert_equal(vars(blind), vars(cases[0].forecast))
    found = rank_replay.replay(cases, 20)
    for costs, most in (("equal", 0.6), ("simulated", 0.3)):
        error, coverage, plain = found[costs]
        assert error < min(most, plain)
        assert coverage >= 0.9


@pytest.mark.slow
def test_the_interval_at_an_adaptive_stop_allows_for_the_stopping():
    rng = np.random.default_rng(0)
    assert np.mean([adaptive_stop.replicate(rng) for _ in range(250)]) >= 0.93


def test_only_a_settled_estimate_has_the_wider_interval():
    """A report reads the same scores later, and must give the interval of the sweep's stop."""
    ladder = {name: [scores[0]] * 12 for name, scores in LADDER.items()}
    # With 4 + 10 degrees of freedom, t is 2.977 at 0.995 and 2.145 at 0.975.
    for n_done, is_settled, factor in ((2, False, 1), (10, True, 2.977 / 2.145)):
        bench = load(frame(ladder | {"new": [0.75] * n_done}))
        forecast = forecast_model(bench._data, "new", None).forecast
        assert forecast.is_settled() == is_settled
        row = bench.rank_estimates().estimates.iloc[0]
        above = row["CI_high"] - row["estimated_mean_rank"]
        assert above == pytest.approx(forecast.half_width * factor, rel=1e-3)


def test_seeds_needed_are_those_of_the_two_sample_t_test():
    """Cohen's tables give 17 for each group at d = 1, and 64 at d = 0.5."""
    bench = load(frame({"a": [[0.6, 0.7, 0.8]], "b": [[0.5, 0.6, 0.7]]}))
    for difference, needed in ((0.1, 17), (0.05, 64)):
        found = bench.sample_size(difference, "a", "b")
        assert found.table["seeds_needed"].item() == needed
    assert found.table["subjects_needed"].isna().all()
    assert "the test is at the level of seeds" in found.method
    with pytest.raises(cortally.InputError, match="above 0"):
        bench.sample_size(0, "a", "b")


def subjects_needed(differences, count, difference):
    """Of two models on one dataset, from their differences on each subject or group of them."""
    n, none = len(differences), np.zeros((2, 1))
    values = np.outer([1, 0], differences) / np.sqrt(n * (n - 1))
    spread = Spread(tuple(map(str, range(n))), np.full(n, 1 / n), values, np.zeros(2), count, n - 1)
    evidence = VarianceComponents(
        ("a", "b"), none, none, none + 2, none > 0, (spread,), {"t": [0]}, (None,), "subjects"
    )
    return fewest(evidence, np.array([1, -1]), difference, 0.05, 0.8)


def test_subjects_needed_are_those_of_the_paired_t_test():
    """The paired test needs 34 at d = 0.5, and no number of seeds makes up for having 3."""
    assert subjects_needed([-0.1, 0, 0.1], 3, 0.05) == (np.inf, 34)


def test_subjects_needed_are_people_and_not_their_groups():
    """Groups of ten vary a tenth as much as their members. The normal test needs 785 at d = 0.1."""
    groups = np.resize([-1, 1], 50) * np.sqrt(0.098)
    assert 785 < subjects_needed(groups, 500, 0.1)[1] < 785 * 1.05


def test_durations():
    assert [as_seconds(t, "x") for t in (5, "90s", "1.5 H", "30min", "2d")] == [
        *(5, 90, 5400, 1800, 172800)
    ]
    for bad in ("30", "1,5h", "-1h", "0s", "nan", float("inf")):
        with pytest.raises(cortally.InputError, match="with its unit"):
            as_seconds(bad, "budget")
