"""The choice among checkpoints and layers on validation scores, in simulated score tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from benchmarks.checkpoint_choice import (
    BETTER,
    DESIGNS,
    GAIN,
    REFERENCE,
    Design,
    draw,
    judge,
    judge_on_test,
)
from cortally.analyses.choice import choices
from cortally.loading import read_inputs
from cortally.scores.model_variants import alternatives
from cortally.tracking.schema import named_key
from tests.tables import by_model, frame

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")]


def named(rows):
    """Fill the columns that runs with these names would have."""
    parts = rows["model"].str.extract(r"^(\w+@[a-z]+)?[^:]*?(?::(\d+))?[^:]*?(?:\[(.+)\].*)?$")
    has_hash = rows["model"].where(parts[0].notna())
    return rows.assign(family=parts[0], step=parts[1], layer=parts[2], checkpoint_hash=has_hash)


def with_validation(test, validation, **options):
    return named(frame(test, **options)).assign(val_score=frame(validation)["score"])


def test_steps_versions_and_layers_are_alternatives_and_nothing_else_is():
    sets = {
        "m@x": ["m@x:1", "m@x-v2:1", "m@x-v3"],
        "m@x+probe": ["m@x:1+probe", "m@x:1+probe[a.1]", "m@x:2+probe[b]"],
        "m+probe+tuned": ["m+probe[a]+tuned", "m+probe[b]+tuned"],
    }
    alone = ["m", "m@y:1", "m@x:1+tuned", "m@x:1 (lr=1)", "m@x:1 (lr=2)", "m-random+probe[a]"]
    models = [*alone, *(model for members in sets.values() for model in members)]
    rows = alternatives(named(frame(dict.fromkeys(models, (0.5,)))))
    assert {name: list(same.index) for name, same in rows.groupby("alternative_of")} == sets
    own = frame({"low": [0.5], "high": [0.6], "other": [0.6]})
    own = own.assign(base_model=["m", "m", "n"], layer=[1, 2, 2])
    assert alternatives(own)["alternative_of"].to_dict() == {"low": "m", "high": "m"}


def test_validation_scores_are_averaged_and_scaled_as_test_scores_are():
    test = {"dummy": [0.5, 0.5, 0.2], "m@x:1": [0.9] * 3, "m@x:2": [0.6] * 3}
    validation = {"dummy": [0.5] * 3, "m@x:1": [0.9, 0.8, 0.2], "m@x:2": [0.6, 0.5, 0.8]}
    rows = with_validation(test, validation, tasks=["a", "a", "b"])
    (choice,) = choices(cortally.load_df(rows)._data)
    # (0.2 + 0) / 4 + 0.75 / 2, and (0.8 + 0.6) / 4 + 0 / 2.
    assert choice.validation.to_dict() == pytest.approx({"m@x:2": 0.425, "m@x:1": 0.35})
    assert (choice.chosen, choice.among) == ("m@x:2", "2 checkpoints")
    assert choices(cortally.load_df(rows)._data, "dataset")[0].chosen == "m@x:1"
    errors = cortally.load_df(rows.assign(metric="rmse", score=2 - rows["score"]))
    assert choices(errors._data)[0].chosen == "m@x:1"


def test_only_rows_with_validation_scores_of_their_own_are_candidates():
    test = {"m@x:1": [0.6, 0.6], "m@x:2": [0.7, 0.7], "m@x:3": [0.9, 0.9]}
    rows = with_validation(test, {"m@x:1": [0.8, 0.8], "m@x:2": [0.7, 0.7], "m@x:3": [0.9, None]})

    def candidates(table, **options):
        return [list(c.validation.index) for c in choices(cortally.load_df(table, **options)._data)]

    assert candidates(rows) == [["m@x:1", "m@x:2"]]
    assert candidates(rows, reference_models=["m@x:2"]) == []
    assert candidates(rows.assign(val_score=rows["score"])) == []
    assert candidates(rows.assign(val_score=pd.NA)) == []


QUICKLY = {"figures": False, "n_bootstrap": 0, "n_draws": 200}
CHOSEN, LUCKY = "encoder@run:1", "encoder@run:2"


def misleading(design=DESIGNS["Other people validate"], n_checkpoints=4):
    """One checkpoint has the best validation score, and another by far the best test score."""
    rows = draw(np.random.default_rng(0), design, n_checkpoints=n_checkpoints)
    rows["score"] += 0.1 * (rows["model"] == CHOSEN) + 0.17 * (rows["model"] == LUCKY)
    rows["val_score"] += 0.15 * (rows["model"] == CHOSEN)
    return rows


def by_hand(rows, model, other=None, n_tests=1, unit="subject"):
    scores = rows.pivot_table("score", unit, "model")
    values = scores[model] - (scores[other] if other else 0)
    return pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(1 - 0.05 / n_tests))


def interval(table, *key):
    index = ["model_a", "model_b"] if len(key) == 2 else ["model"]
    row = table[(table[index] == list(key)).all(axis=1)]
    return tuple(row[["CI_low", "CI_high"]].iloc[0])


def test_the_report_and_its_replay_name_the_best_on_validation_and_crown_no_other(tmp_path):
    rows = misleading().assign(training_time_s=1.0)
    rows = pd.concat([rows, rows.assign(dataset="e")])
    summary = cortally.load_df(rows).report(tmp_path, **QUICKLY)
    board = summary.leaderboard.set_index("model")
    assert board["mean_normalized"].idxmax() == LUCKY
    assert summary.verdict[0].startswith(f"{CHOSEN} (chosen from 4 checkpoints on validation")
    assert summary.verdict[1].startswith(f"{CHOSEN} leads {REFERENCE} by")
    assert "needs no correction" in summary.methods
    assert list(board.index[:2]) == [CHOSEN, REFERENCE]
    assert board["chosen"].dropna().sum() == board.loc[CHOSEN, "chosen"] == 1
    assert board[["tier", "p_first"]].dropna(how="all").index.tolist() == [CHOSEN, REFERENCE]
    assert board[["mean_normalized_low", "rank_low", "rank_high"]].notna().all(axis=None)
    assert board["val_normalized"].iloc[2:].is_monotonic_decreasing
    assert LUCKY not in " ".join([*summary.verdict, *summary.answers, *summary.notes])
    for name in ("robustness", "subject_tests", "bayesian_comparison", "pareto_front"):
        assert LUCKY not in summary.results[name].table.to_csv()
    for name in ("normalized", "mean_ranks", "iqm_ranking"):
        assert summary.results[name].table["model"].iloc[0] == CHOSEN
    drawn = summary.results["iqm_ranking"].figure().axes[0].get_yticklabels()
    assert [text.get_text() for text in drawn] == [CHOSEN, REFERENCE]
    for path in (tmp_path / "core").glob("*.csv"):
        assert LUCKY not in path.read_text()
    assert CHOSEN in (tmp_path / "core/core_rank_table.csv").read_text()
    benchmark, _ = read_inputs(tmp_path / "inputs.json")
    assert benchmark.report(tmp_path / "again", **QUICKLY).verdict == summary.verdict


def test_a_choice_on_other_people_leaves_the_plain_t_intervals():
    rows = misleading()
    bench = cortally.load_df(rows)
    standings, pairs = bench.rank_intervals(n_draws=1).table, bench.differences().table
    assert interval(standings, CHOSEN) == by_hand(rows, CHOSEN)
    assert interval(standings, LUCKY) == by_hand(rows, LUCKY)
    assert interval(pairs, CHOSEN, REFERENCE) == by_hand(rows, CHOSEN, REFERENCE)
    # That pair, and three more checkpoints with each of the two.
    assert interval(pairs, LUCKY, REFERENCE) == by_hand(rows, LUCKY, REFERENCE, n_tests=7)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows.assign(val_same_people=True), "from the same people"),
        (lambda rows: misleading(Design("same")), "from the same people"),
        (lambda rows: misleading(Design("same", "dataset")), "of the same tasks"),
    ],
)
def test_a_choice_that_shares_the_tests_luck_is_corrected_for_all(change, reason):
    rows = change(misleading())
    bench, unit = cortally.load_df(rows), "subject" if "subject" in rows else "dataset"
    result = bench.rank_intervals(n_draws=1)
    assert reason in result.method
    assert interval(result.table, CHOSEN) == by_hand(rows, CHOSEN, None, 4, unit)
    assert interval(result.table, REFERENCE) == by_hand(rows, REFERENCE, None, 1, unit)
    pairs = bench.differences().table
    assert interval(pairs, CHOSEN, REFERENCE) == by_hand(rows, CHOSEN, REFERENCE, 4, unit)


def test_folds_cohorts_and_lucky_seeds_count_as_tries():
    def tries(rows):
        return cortally.load_df(rows).rank_intervals(n_draws=1).error_model.tries[CHOSEN]

    rows = misleading()
    others = rows.assign(dataset="e", subject=rows["subject"] + "b")
    assert tries(misleading(Design("folds"))) == 4
    assert tries(pd.concat([rows, others])) == 1
    assert tries(pd.concat([rows, others]).assign(cohort="clinic")) == 4
    assert tries(pd.concat([rows, rows.assign(dataset="e")]).assign(cohort="clinic")) == 1
    # Two seeds lie 0.02 below and above each score. The squared errors add up.
    seeds = pd.concat(
        rows.assign(seed=n, score=rows["score"] + x) for n, x in enumerate([-0.02, 0.02])
    )
    scores = rows[rows["model"] != REFERENCE].pivot_table("score", "subject", "model")
    of_people, luck = (scores.sub(scores.mean(axis=1), axis=0).sem() ** 2).sum(), 3 * 0.02**2
    assert tries(seeds) == pytest.approx(4 ** np.sqrt(luck / (luck + of_people)))


def test_without_validation_scores_all_compete_and_are_corrected_for():
    rows = misleading().drop(columns="val_score")
    bench = cortally.load_df(rows)
    standings = bench.rank_intervals(n_draws=1).table
    assert "chosen" not in standings
    assert interval(standings, LUCKY) == by_hand(rows, LUCKY, n_tests=4)
    pairs = bench.differences().table
    assert interval(pairs, LUCKY, REFERENCE) == by_hand(rows, LUCKY, REFERENCE, n_tests=10)


def test_a_checkpoint_that_is_passed_over_moves_nothing_of_the_contenders():
    rows = misleading(n_checkpoints=300)
    few = rows[rows["model"].isin([REFERENCE, CHOSEN])]
    many, two = (cortally.load_df(x).rank_intervals(n_draws=500).table for x in (rows, few))
    pd.testing.assert_frame_equal(many[two.columns].head(2), two)
    assert many["CI_low"].notna().all()


@pytest.mark.parametrize("floor_only", [True, False])
def test_checkpoints_and_a_floor_give_a_verdict(tmp_path, floor_only):
    rows = misleading().replace({"model": {REFERENCE: "dummy"}})
    rows["floor_only"] = floor_only & (rows["model"] == "dummy")
    summary = cortally.load_df(rows).report(tmp_path, **QUICKLY)
    assert summary.verdict[0].startswith(CHOSEN)
    assert "chosen from 4 checkpoints on validation scores" in summary.verdict[0]
    assert "95% interval" in summary.verdict[1]
    others = summary.results["differences"].table.query("model_b == @CHOSEN and significant")
    assert dict(zip(others["model_a"], others["difference"] > 0, strict=True))[LUCKY]
    assert f"it is better than {len(others) - 1}, is worse than 1 and" in summary.answers[0]
    assert not any("Left out bayesian" in note for note in summary.notes)


def test_a_floor_alone_leaves_the_top_of_a_scale_to_the_checkpoints():
    rows = named(frame({"dummy": [0.5], "m@x:1": [0.6], "m@x:2": [0.9]}))
    scores = by_model(cortally.load_df(rows, normalization="max").rank_intervals(), "score")
    assert scores == pytest.approx({"m@x:2": 1, "m@x:1": 0.25, "dummy": 0})


def test_curves_have_the_leaderboards_intervals_the_choice_and_the_overlap():
    rows = misleading()
    dummy = rows[rows["model"] == REFERENCE].assign(model="dummy", score=0.5)
    rows = pd.concat([rows, dummy]).assign(overlap=lambda rows: rows["model"] == LUCKY)
    bench = cortally.load_df(rows)
    result = bench.checkpoint_curves()
    assert interval(result.table, CHOSEN) == interval(bench.rank_intervals().table, CHOSEN)
    assert interval(result.per_task, CHOSEN) == by_hand(rows, CHOSEN)
    overall = result.plot().axes[0]
    stars = [x for line in overall.lines if line.get_marker() == "*" for x in line.get_xdata()]
    hollow = [x for line in overall.lines if line.get_mfc() == "white" for x in line.get_xdata()]
    assert (stars, hollow) == ([1], [2])
    band = overall.collections[0].get_paths()[0].vertices
    assert set(band[band[:, 0] == 1, 1]) == set(interval(result.table, CHOSEN))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Other people validate", "The same people validate"])
def test_among_equal_checkpoints_the_named_one_is_not_flattered(name):
    rng = np.random.default_rng(0)
    tables = [draw(rng, DESIGNS[name]) for _ in range(30)]
    leads, covers = np.sum([judge(table)[1:] for table in tables], axis=0)
    naive_covers = sum(judge_on_test(table, DESIGNS[name])[1] for table in tables)
    assert leads <= 3
    assert covers >= 26 > naive_covers
    assert judge(draw(rng, DESIGNS[name], 2 * GAIN))[:2] == (BETTER, True)


def test_runs_bring_their_fair_validation_scores_and_the_benchmark_run_marks_the_choice(lab):
    # The test scores, and the scores that chose an epoch, both favour the first.
    for step, test, best, fair in [(1, 0.9, 0.95, 0.6), (2, 0.8, 0.75, 0.7)]:
        run_id = lab.log(f"m@x:{step}", "t", test, family="m@x", step=step)
        lab.client.log_metric(run_id, "val_best/bal_acc", best)
        lab.client.log_metric(run_id, "val_fair/bal_acc", fair)
        lab.client.log_param(run_id, "cortally.split", ["cross_subject", "random"][step - 1])
    bench = cortally.load_runs()
    rows = bench._data.table[["val_score", "val_same_people"]]
    assert rows.to_numpy().tolist() == [[0.6, False], [0.7, True]]
    assert choices(cortally.load_runs(split="val")._data) == []
    bench.log(**QUICKLY)
    (run,) = lab.runs("benchmark")
    assert [run.data.metrics[named_key("chosen", f"m@x:{step}")] for step in (1, 2)] == [0, 1]
    assert run.data.tags["mlflow.note.content"].startswith("m@x:2 is chosen from 2 checkpoints")
