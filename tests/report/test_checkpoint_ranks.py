"""Checkpoints, adaptations and tuning budgets in a simulated score table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import cortally
from cortally import InputError
from cortally.report.leaderboard import short_leaderboard
from cortally.scores.model_variants import curves
from tests.tables import by_model, frame, random_frames

pytestmark = pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")
SCORES = {
    "a": [0.8, 0.8],
    "b": [0.6, 0.7],
    "m@x:1": [0.5, 0.7],
    "m@x:20": [0.7, 0.75],
    "m@x:300": [0.9, 0.85],
}


def with_steps(rows):
    parts = rows["model"].str.extract(r"(.+@.+):(\d+)")
    return rows.assign(family=parts[0], step=parts[1].astype(float))


def test_a_checkpoint_falls_between_the_references():
    bench = cortally.load_df(with_steps(frame(SCORES)))
    assert bench.reference_models_ == ["a", "b"]
    # The first is behind both on one dataset (2.5), and ties with b on the other (2).
    ranks = {"m@x:300": 0.5, "a": 1, "m@x:20": 1.5, "b": 2, "m@x:1": 2.25}
    assert by_model(bench.mean_ranks(), "mean_rank") == ranks
    result = bench.checkpoint_curves()
    assert list(result.table["model"]) == ["m@x:1", "m@x:20", "m@x:300", "a", "b"]
    first = result.per_task.query("dataset == 'd0000'").set_index("model")["score"]
    assert first.to_dict() == {model: scores[0] for model, scores in SCORES.items()}
    drawn = [line.get_xydata().tolist() for ax in result.plot().axes for line in ax.lines]
    assert [[1, 0.5], [20, 0.7], [300, 0.9]] in drawn


@pytest.mark.parametrize(
    ("references", "ranks"),
    [(["all"], [2, 4.25, 4.75, 3, 1]), (["b"], [0.5, 1, 1.25, 0.5, 0.5])],
)
def test_the_references_can_be_chosen(references, ranks):
    bench = cortally.load_df(with_steps(frame(SCORES)), reference_models=references)
    assert by_model(bench.mean_ranks(), "mean_rank") == dict(zip(SCORES, ranks, strict=True))


@given(random_frames())
def test_a_further_checkpoint_moves_no_other_model(rows):
    own = rows[rows["model"] == "m0"]
    first = own.assign(model="m@x:1", score=own["score"].to_numpy()[::-1])
    extreme = own.assign(model="m@x:2", score=np.where(own["dataset"] < "d0002", 0.0, 1.0))

    def figures(*more):
        bench = cortally.load_df(with_steps(pd.concat([rows, *more])), normalization="minmax")
        results = bench.mean_ranks(), bench.aggregate_ranking(), bench.win_rates()
        return {(i, m): v for i, result in enumerate(results) for m, v in by_model(result).items()}

    none, one, two = figures(), figures(first), figures(first, extreme)
    assert {key: two[key] for key in one} == pytest.approx(one)
    assert {key: one[key] for key in none} == pytest.approx(none)


def test_a_checkpoint_that_lacks_a_dataset_takes_it_from_no_one():
    rows = with_steps(frame(SCORES | {"m@x:1": [0.5]}))
    bench = cortally.load_df(rows, missing="drop-datasets")
    assert (len(bench.datasets_), "m@x:1" in bench.models_) == (2, False)


def test_steps_and_weights_that_contradict_a_name_are_refused():
    rows = with_steps(frame(SCORES))
    with pytest.raises(InputError, match="whole number"):
        cortally.load_df(rows.assign(step=rows["step"] + 0.5))
    with pytest.raises(InputError, match="more than one step"):
        cortally.load_df(rows.assign(step=rows["step"] + rows.index))
    with pytest.raises(InputError, match="files of weights under one name"):
        cortally.load_df(rows.assign(checkpoint_hash=rows["dataset"]))


def test_the_report_shows_steps_adaptations_and_unequal_budgets(tmp_path):
    rows = with_steps(frame(SCORES))
    rows["tuning_trials"] = rows["model"].map({"a": 20})
    rows["adaptation"] = rows["model"].map({"a": "finetune_mean", "b": "linear_probe_mean"})
    summary = cortally.load_df(rows).report(tmp_path)
    board = pd.read_csv(tmp_path / "stats/leaderboard.csv").set_index("model")
    assert board.loc["m@x:20", ["family", "step", "reference"]].tolist() == ["m@x", 20, False]
    assert board["tuning_trials"].to_dict() == dict.fromkeys(SCORES, 0) | {"a": 20}
    assert any("budgets differ: 20 trials for a; 0 trials for b" in n for n in summary.notes)
    for name in ("other/checkpoint_curves", "core/all_strategies/adaptation_per_task_bars"):
        assert (tmp_path / f"{name}.png").stat().st_size > 5000
    assert "Tuning budgets differ" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("references", [["dummy"], ["a", "dummy"], ["a", "b", "dummy"]])
def test_ranks_are_shown_only_among_several_references_that_learn(tmp_path, references):
    scores = SCORES | {"dummy": [0.5, 0.5]}
    rows = with_steps(frame({m: x for m, x in scores.items() if m in references or "@" in m}))
    bench = cortally.load_df(rows)
    summary = bench.report(tmp_path, figures=False, n_bootstrap=50, n_draws=200)
    board = summary.leaderboard.assign(settings=lambda b: np.where(b["model"] == "dummy", "", "x"))
    short, notes = short_leaderboard(board), " ".join(summary.notes)
    titles = [ax.get_title("left") for ax in bench.checkpoint_curves().figure().axes]
    shown = {
        "mean_rank" in short,
        "The references are" in notes,
        "have only the references" in notes,
        "Rank among the references" in titles,
        "performance_profiles" in summary.results,
        (tmp_path / "core/core_normalized_summary_task_max.csv").exists(),
    }
    assert shown == {"b" in references}
    assert "task_max" not in notes
    assert {"reference", "settings"} <= set(board) - set(short)
    assert "settings" in short_leaderboard(board.assign(settings=board["model"]))


def test_checkpoints_that_are_too_many_to_compare_keep_their_own_intervals(monkeypatch):
    bench = cortally.load_df(with_steps(frame({m: [*x, 0.6] for m, x in SCORES.items()})))
    few = bench.rank_intervals().table
    monkeypatch.setattr("cortally.analyses.error_model.MOST_MODELS", 4)
    many = bench.rank_intervals()
    assert few[["CI_low", "tier"]].notna().all(axis=None)
    assert many.table[["CI_low", "CI_high"]].equals(few[["CI_low", "CI_high"]])
    assert many.table["tier"].isna().all()
    assert "at most 4 models" in many.method
    assert bench.checkpoint_curves().table["CI_low"].notna().all()
    assert bench.differences().table["CI_low"].isna().all()


def test_versions_share_a_curve_and_nothing_else_does():
    on_curve = {
        "m@x-v9:5": "m@x",
        "m@x-v10:5": "m@x",
        "m@x-v2:70": "m@x",
        "m@x-v2:70 (lr=0.1)": "m@x (lr=0.1)",
        "m@x-v2:70+probe": "m@x+probe",
        "m@x-v2:70+probe[blocks.2]": "m@x+probe[blocks.2]",
        "m@x-v2:70+tuned": "m@x+tuned",
    }
    rows = frame(dict.fromkeys(on_curve, (0.5, 0.6)))
    rows = rows.assign(family="m@x", step=rows["model"].str.extract(r":(\d+)")[0])
    assert list(curves(rows)["curve"].items()) == list(on_curve.items())
    own = frame({"early": [0.5], "late": [0.6]}).assign(family="m", step=1)
    assert list(curves(own.assign(layer=["a", "b"]))["curve"]) == ["m[a]", "m[b]"]
    with pytest.raises(InputError, match="early, late are all step 1 of m"):
        curves(own)
