"""The intervals, tests and gate behind a leaderboard, against SciPy's t-tests."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from cortally.analyses.intervals import differences, subject_tests
from cortally.scores.unit_errors import Sample
from tests.tables import by_model, frame

pytestmark = pytest.mark.quick

NOISE = np.array([-0.01, 0, 0.01])
A = np.array([0.9, 0.72, 0.8, 0.84, 0.66, 0.78])
B = np.array([0.7, 0.68, 0.62, 0.74, 0.6, 0.5])
C = np.array([0.52, 0.6, 0.4, 0.5, 0.56, 0.46])
ENDS = ["CI_low", "CI_high"]
FROM_A_FIFTH = {"norm_ref_low": 0.2, "norm_ref_high": 0.7}


def people(scores, name="d", column="subject", task=None):
    """Make one dataset's rows of {model: [a score, or its seeds' scores, for each person]}."""
    rows = frame(scores)
    return rows.assign(**{column: name + rows["dataset"]}, task=task or name, dataset=name)


def load(*tables, **options):
    return cortally.load_df(pd.concat(tables, ignore_index=True), **options)


def ends(result, row=0):
    return result.table[ENDS].iloc[row].tolist()


def interval(values, confidence=0.95):
    return pytest.approx(list(stats.ttest_1samp(values, 0).confidence_interval(confidence)))


def assert_is_drawn(result, value):
    (ax,) = result.figure().axes
    assert pytest.approx(value) in [x for line in ax.lines for x in line.get_xdata()]


def test_the_gate_reports_the_paired_test_in_its_table_and_sentence():
    bench = load(frame({"new": A, "old": B, "other": C}))
    gate = bench.gate("new", "old", "better", rope=0.05, alpha=0.2)
    low, high = stats.ttest_rel(A, B).confidence_interval(0.8)
    p_better, p_not_worse = (
        stats.ttest_1samp(A - B, edge, alternative="less").pvalue for edge in (0.05, -0.05)
    )
    assert gate.table.to_dict("records") == [
        pytest.approx(
            {"model": "new", "baseline": "old", "difference": 0.86 / 6}
            | {"CI_low": low, "CI_high": high}
            | {"p_not_worse": p_not_worse, "p_better": p_better, "passed": True}
        )
    ]
    assert gate.sentence == (
        f"The gate passed: the probability that new is better than old is {str(p_better)[:5]}, "
        "and 0.95 is required. On 6 datasets, its normalised score differs by 0.143 (80% interval "
        f"{low:.3f} to {high:.3f}, for new datasets like these)."
    )
    assert_is_drawn(gate, 0.86 / 6)
    assert "above 0.05 counts as better, and one above -0.05 as not worse" in gate.method
    assert gate.settings == {
        **{"require": "better", "rope": 0.05, "passed": True, "level": "tasks"},
        **{"covers": "new datasets like these", "unit": "dataset"},
        **{"n_units": 6, "n_with_subjects": 0},
    }


@pytest.mark.parametrize(("probability", "shown"), [(0.9499, "0.949"), (0.9501, "0.950")])
def test_the_gate_turns_at_its_probability_and_never_rounds_up_to_it(probability, shown):
    gaps = A - B - (A - B).mean() - 0.01 + stats.t.ppf(probability, 5) * stats.sem(A - B)
    gate = load(frame({"new": B + gaps, "old": B})).gate("new", "old")
    assert gate.passed is gate.table["passed"].item() is (probability > 0.95)
    assert gate.sentence.startswith("The gate passed" if gate.passed else "The gate failed")
    assert f"new is not worse than old is {shown}," in gate.sentence


def test_a_gate_beyond_all_doubt_has_a_probability_of_one():
    gate = load(frame({"new": B + 0.2 + A / 10_000, "old": B})).gate("new", "old")
    assert "new is not worse than old is 1.000," in gate.sentence


def test_the_gate_uses_the_datasets_that_both_models_have():
    rows = frame({"new": A[:4], "old": B[:5], "other": C})
    gate = load(rows, missing="ignore").gate("new", "old")
    assert ends(gate) == interval((A - B)[:4])
    assert "On only 4 of 5 datasets," in gate.sentence
    assert "new and old are compared without d0004" in gate.notes[-1]
    floored = load(rows, missing="floor").gate("new", "old")
    assert ends(floored) == interval([*(A - B)[:4], -B[4], 0])
    apart = frame({"new": [0.7], "old": [np.nan, 0.6]}).dropna()
    with pytest.raises(cortally.TooFewScoresError, match="no dataset in common"):
        load(apart, missing="ignore").gate("new", "old")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (("a", ""), "both a candidate and a baseline"),
        (("a", "a"), "Both models are 'a'"),
        (("a", "b", "best"), "Unknown requirement 'best'"),
    ],
)
def test_a_gate_that_asks_nothing_clear_is_refused(arguments, phrase):
    with pytest.raises(cortally.InputError, match=phrase):
        load(frame({"a": A, "b": B})).gate(*arguments)


@pytest.mark.parametrize(
    ("flattering", "reason"),
    [
        ({}, "That difference never varies"),
        ({"overlap": True}, "that it did not see in pretraining"),
        ({"failed_seeds": "1"}, "on which none of its seeds failed"),
    ],
)
def test_a_gate_that_cannot_decide_fails_and_says_why(flattering, reason):
    new = frame({"new": A if flattering else B + 0.1}).assign(**flattering)
    gate = load(new, frame({"old": B})).gate("new", "old")
    assert gate.passed is False
    assert reason in gate.sentence


def test_every_interval_gives_a_vote_to_the_unit_that_was_asked_for():
    bench = load(frame({"a": A, "b": B}, tasks="ttuuvv"))
    assert ends(bench.differences()) == interval((A - B).reshape(3, 2).mean(axis=1))
    assert ends(bench.differences(unit="dataset")) == interval(A - B)
    assert ends(bench.gate("a", "b", unit="dataset")) == interval(A - B)
    assert ends(bench.rank_intervals(unit="dataset")) == interval(A)


def test_a_pair_that_shares_one_task_keeps_the_whole_tables_unit():
    rows = frame({"a": A[:4], "b": B}, tasks="ttttuv")
    gate = load(rows, missing="ignore").gate("a", "b")
    assert ends(gate) == interval((A - B)[:4])


@pytest.mark.parametrize("leader", ["a", "z"])
def test_a_pretrained_models_interval_ends_where_its_unseen_datasets_put_it(leader):
    rows = frame({leader: A, "m": B})
    rows["overlap"] = (rows["model"] == leader) & (rows["dataset"] == "d0005")
    bench = load(rows)
    whole, unseen = stats.ttest_rel(A, B), stats.ttest_rel(A[:5], B[:5])
    low, high = unseen.confidence_interval().low, whole.confidence_interval().high
    assert low < whole.confidence_interval().low
    for pair, expected in {(leader, "m"): [low, high], ("m", leader): [-high, -low]}.items():
        result = bench.differences(pairs=[pair])
        assert ends(result) == pytest.approx(expected)
        assert result.table["p_value"].item() == pytest.approx(unseen.pvalue)
        assert result.table["significant"].item()


def test_a_model_that_saw_every_dataset_has_no_lower_end_and_no_chance_of_being_first():
    bench = load(frame({"a": A}).assign(overlap=True), frame({"b": B}))
    row = bench.differences().table.iloc[0]
    high = stats.ttest_rel(A, B).confidence_interval().high
    assert list(row[[*ENDS, "p_value", "p_value_corrected"]]) == pytest.approx(
        [-np.inf, high, 1, 1]
    )
    assert np.isnan(by_model(bench.rank_intervals(), "p_first")["a"])


def test_named_pairs_are_corrected_for_their_own_number():
    bench = load(frame({"a": A, "b": B, "c": C, "gap": C[:3]}), missing="ignore")
    against = bench.differences("c", alpha=0.1)
    assert against.table[["model_a", "model_b"]].to_numpy().tolist() == [["c", "a"], ["c", "b"]]
    assert ends(against, 1) == interval(C - B, 1 - 0.1 / 2)
    assert "90% intervals" in against.method
    assert "over 2 pairs" in against.method
    assert against.settings["alpha"] == 0.1
    assert_is_drawn(against, (C - B).mean())
    named = bench.differences(pairs=[("c", "b")])
    assert ends(named) == interval(C - B)
    with pytest.raises(cortally.TooFewScoresError, match="gap lacks some dataset"):
        bench.differences(pairs=[("a", "gap")])


def test_the_posterior_divides_students_distribution_at_the_rope(tmp_path):
    bench = load(frame({"a": B + (A - B) / 5 - 0.02, "b": B}))
    summary = bench.report(tmp_path, figures=False, n_bootstrap=0, n_draws=10)
    posterior = stats.t(5, (A - B).mean() / 5 - 0.02, stats.sem(A - B) / 5)
    below, above = posterior.cdf(-0.01), posterior.sf(0.01)
    row = summary.results["bayesian_comparison"].table.iloc[0]
    assert list(row[["p_a_better", "p_equiv", "p_b_better"]]) == pytest.approx(
        [above, 1 - above - below, below]
    )


def test_the_probability_of_being_first_is_that_of_a_multivariate_t():
    scores = np.array([B + 0.02, C + 0.16, A - 0.11])
    bench = load(frame(dict(zip("abc", scores, strict=True))))
    result = bench.rank_intervals(random_state=3)
    p_first = by_model(result, "p_first")
    for place, model in enumerate("abc"):
        behind = np.delete(scores, place, axis=0) - scores[place]
        posterior = stats.multivariate_t(behind.mean(axis=1), np.cov(behind) / 6, df=5, seed=0)
        assert p_first[model] == pytest.approx(posterior.cdf([0, 0]), abs=0.006)
    assert by_model(bench.rank_intervals(random_state=3), "p_first") == p_first
    assert by_model(bench.rank_intervals(), "p_first") != p_first


def test_a_pretrained_models_chance_of_being_first_is_that_on_its_unseen_datasets():
    gaps = np.array([0.03, -0.02, 0.04, 0.01, 0.08, 0.07])
    rows = frame({"a": B + gaps, "b": B})
    rows["overlap"] = (rows["model"] == "a") & (rows["dataset"] > "d0003")
    expected = {
        "a": stats.ttest_1samp(gaps[:4], 0, alternative="less").pvalue,
        "b": stats.ttest_1samp(gaps, 0, alternative="greater").pvalue,
    }
    p_first = by_model(load(rows).rank_intervals(random_state=1), "p_first")
    assert p_first == pytest.approx(expected, abs=0.005)
    assert by_model(load(rows).rank_intervals(), "p_first")["a"] != p_first["a"]


def test_an_unknown_error_hides_the_chance_of_being_first_only_between_contenders():
    def p_first(scores):
        return by_model(load(frame(scores)).rank_intervals(n_draws=1000), "p_first")

    twins = p_first({"a": A, "twin": A, "c": C - 0.3})
    assert twins == pytest.approx({"a": 0.5, "twin": 0.5, "c": 0}, abs=0.01)
    behind = p_first({"a": A, "c": C - 0.3, "d": C - 0.35})
    assert behind == pytest.approx({"a": 1, "c": 0, "d": 0}, abs=0.01)
    assert np.isnan(list(p_first({"a": A, "b": A - 0.01, "c": C}).values())).all()


def test_the_spread_of_seeds_is_on_the_normalised_scale():
    rows = frame({"a": [0.6 + NOISE, 0.5 + 2 * NOISE], "b": [0.4 + NOISE, 0.3]})
    spread = by_model(load(rows, **FROM_A_FIFTH).rank_intervals(), "seed_sd")
    expected = {"a": np.hypot(0.02, 0.04) / 2, "b": np.nan}
    assert spread == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("marked", ["deterministic", "floor"])
def test_a_score_that_no_seed_can_move_has_no_error_from_seeds(marked):
    seeds = np.array([0.7, 0.74, 0.69])
    if marked == "floor":
        bench = load(frame({"a": [seeds, [0.5, 0.5]], "b": [[0.6, 0.6]]}), missing="floor")
        gaps = (seeds - 0.6 + 0.5) / 2
    else:
        bench = load(frame({"a": [seeds]}), frame({"b": [0.6]}).assign(deterministic=True))
        gaps = seeds - 0.6
    assert ends(bench.differences(level="seeds")) == interval(gaps)


@pytest.mark.parametrize(
    ("metric", "direction", "size", "limits"),
    [
        ("acc", "max", 1, [-0.4, 1.6]),
        ("rmse", "min", 1, [-np.inf, 1.4]),
        ("ours", "max", 1000, [-np.inf, np.inf]),
        ("ours", "min", 1000, [-np.inf, np.inf]),
    ],
)
def test_an_interval_is_cut_only_where_its_metric_ends(metric, direction, size, limits):
    rows = frame({"a": size * np.array([0.05, 0.45, 0.85])}, metric)
    bounds = {name: size * bound for name, bound in FROM_A_FIFTH.items()}
    result = load(rows, metric_direction={metric: direction}, **bounds).rank_intervals()
    # The scores normalise to these, whichever way the metric runs.
    uncut = stats.ttest_1samp([-0.3, 0.5, 1.3], 0).confidence_interval()
    assert ends(result) == pytest.approx(np.clip(uncut, *limits))


def test_the_variance_is_divided_between_seeds_people_and_tasks():
    gaps = np.array([0.3, 0.1, -0.1])
    tables = [
        people({"a": (B + gap + (A - A.mean()) / 2)[:, None] + NOISE, "b": np.c_[B, B]}, name)
        for name, gap in zip("xyz", gaps, strict=True)
    ]
    seeds, subjects = stats.sem(NOISE) ** 2 / 3, stats.sem(A / 2) ** 2 / 3
    row = load(*tables).differences().table.iloc[0]
    assert row.filter(like="share").to_dict() == pytest.approx(
        {"share_seeds": seeds / (seeds + subjects), "share_subjects": subjects / (seeds + subjects)}
    )
    row, total = load(*tables).differences(level="tasks").table.iloc[0], stats.sem(gaps) ** 2
    assert row.filter(like="share").to_dict() == pytest.approx(
        {"share_seeds": seeds / total, "share_subjects": subjects / total}
        | {"share_tasks": 1 - (seeds + subjects) / total}
    )


@pytest.mark.parametrize(("column", "level"), [("subject", "subjects"), ("recording", "trials")])
def test_a_share_that_one_seed_cannot_show_is_blank(column, level):
    bench = load(people({"a": A[:, None] + NOISE, "b": B}, column=column))
    shares = bench.rank_intervals().table.set_index("model").filter(like="share")
    seeds = stats.sem(NOISE) ** 2 / (stats.sem(NOISE) ** 2 + stats.sem(A) ** 2)
    expected = {"share_seeds": seeds, f"share_{level}": 1 - seeds}
    assert shares.loc["a"].to_dict() == pytest.approx(expected)
    assert shares.loc["b"].isna().all()
    assert bench.differences().table[list(expected)].isna().all(axis=None)


def test_without_people_their_share_is_blank():
    row = load(frame({"a": A, "b": B})).differences().table.iloc[0]
    expected = {"share_seeds": np.nan, "share_subjects": np.nan, "share_tasks": 1}
    assert row.filter(like="share").to_dict() == pytest.approx(expected, nan_ok=True)


def test_subject_tests_are_paired_and_corrected_for_every_pair_on_every_task():
    scores = {"x": {"a": B, "b": A, "c": C}, "y": {"a": C, "b": A - 0.1, "c": B - 0.2}}
    tables = [people(of_task, task) for task, of_task in scores.items()]
    bench = load(*tables, frame({"a": [0.5], "b": [0.6], "c": [0.4]}), **FROM_A_FIFTH)
    result = bench.subject_tests(alpha=0.1)
    keys = ["task", "model_a", "model_b"]
    assert ["".join(key) for key in result.table[keys].to_numpy()] == ["xba", "xbc", "yba", "ybc"]
    assert list(result.table)[:3] == keys
    assert list(result.table)[-2:] == ["share_seeds", "share_subjects"]
    assert [list(result.table.index), list(result.per_subject.index)] == [[*range(4)], [*range(24)]]
    assert_is_drawn(result, (A - B)[0] / 0.5)
    for place, (task, a, b) in enumerate(result.table[keys].to_numpy()):
        gaps = (scores[task][a] - scores[task][b]) / 0.5
        assert ends(result, place) == interval(gaps, 1 - 0.1 / 6)
        points = result.per_subject.query("task == dataset == @task and model_b == @b")
        assert points["difference"].to_numpy() == pytest.approx(gaps)
    assert result.per_subject["difference"].dtype == float
    assert result.method.endswith("over all 6 tests, of which the best model's are shown.")
    assert [result.settings[name] for name in ("alpha", "n_tests", "n_with_subjects")] == [
        0.1,
        6,
        2,
    ]

    pairs = [("c", "a"), ("c", "b"), ("a", "b")]
    assert list(bench.subject_tests(pairs=pairs).table["model_a"]) == [*"ccacca"]
    against = bench.subject_tests("c")
    assert ends(against) == interval((C - B) / 0.5, 1 - 0.05 / 4)
    assert against.method.endswith("over all 4 tests.")


def test_subject_tests_need_people_on_every_dataset_of_a_task():
    scores, lone = {"a": A, "b": B}, frame({"a": [0.7], "b": [0.6]})
    bench = load(people(scores, "x", task="t"), lone.assign(task="t"), lone.assign(dataset="u"))
    with pytest.raises(cortally.TooFewScoresError, match="No task has three test subjects"):
        bench.subject_tests()
    assert ends(bench.subject_tests(unit="dataset")) == interval(A - B)
    with pytest.raises(cortally.TooFewScoresError, match="No task has three test subjects"):
        load(people(scores, column="recording")).subject_tests()


def test_a_floored_model_scores_zero_for_every_person():
    bench = load(people({"a": A}, "x"), people({"a": A, "b": B}, "y"), missing="floor")
    result = bench.subject_tests()
    assert ends(result) == interval(A, 1 - 0.05 / 2)
    assert result.per_subject["difference"].to_numpy() == pytest.approx([*A, *(A - B)])
    assert bench.differences().settings["level"] == "subjects"


def test_a_report_on_people_also_gives_the_intervals_for_new_tasks(tmp_path):
    gaps = np.array([0.05, 0, -0.1])
    tables = [people({"a": A + gap, "b": B}, name) for name, gap in zip("xyz", gaps, strict=True)]
    options = {"figures": False, "n_bootstrap": 0, "n_draws": 10, "alpha": 0.2, "random_state": 4}
    results = load(*tables).report(tmp_path, unit="task", **options).results
    new_tasks = results["rank_intervals_new_tasks"]
    assert results["rank_intervals"].settings["covers"].startswith("new people on these tasks")
    assert ends(new_tasks) == interval(A.mean() + gaps, 0.8)
    used = [new_tasks.settings[name] for name in ("n_draws", "random_state", "unit")]
    assert used == [10, 4, "task"]
    assert "rank_intervals_new_tasks" not in load(*tables[:2]).report(tmp_path, **options).results


def with_people_for(scores, models, n_datasets):
    """Give only some models their people, as when the others logged no predictions."""
    cells = {m: [x.mean(), x.mean(), x[0]][:n_datasets] for m, x in scores.items()}
    data = load(frame(cells))._scores()
    sample = Sample(
        kind="subjects",
        shares=dict.fromkeys("uvwxyz", 1 / 6),
        values={m: list((scores[m] - scores[m].mean()) / np.sqrt(6 * 5)) for m in models},
        seed_noise={},
        count=6,
        df=5,
    )
    return replace(data, errors={label: [sample] for label in data.grid.labels})


def test_a_model_without_people_takes_no_interval_from_the_others():
    scores = {"a": A, "b": B, "c": C}
    result = differences(with_people_for(scores, "ab", 1))
    assert ends(result) == interval(A - B, 1 - 0.05 / 3)
    assert result.table[ENDS][1:].isna().all(axis=None)
    assert "log the predictions of c on d0000" in result.method
    assert differences(with_people_for(scores, "a", 1)).settings["level"] is None
    assert differences(with_people_for(scores, "ab", 3)).settings["level"] == "tasks"
    assert differences(with_people_for(scores, "abc", 3)).settings["level"] == "subjects"
    named = differences(with_people_for(scores, "ab", 3), pairs=[("a", "b")])
    assert named.settings["level"] == "subjects"


def test_a_model_without_people_on_one_task_is_tested_on_the_other():
    some, every = (with_people_for({"a": A, "b": B, "c": C}, models, 2) for models in ("ab", "abc"))
    result = subject_tests(replace(some, errors=some.errors | {"d0001": every.errors["d0001"]}))
    assert list(result.table["task"]) == ["d0001"] * 2
    assert ends(result, 1) == interval(A - C, 1 - 0.05 / 3)


def test_recordings_that_all_models_have_come_before_people_that_only_some_have():
    some, every = (with_people_for({"a": A, "b": B, "c": C}, models, 1) for models in ("ab", "abc"))
    recordings = every.errors["d0000"][0].model_copy(update={"kind": "recordings"})
    result = differences(replace(some, errors={"d0000": [*some.errors["d0000"], recordings]}))
    assert result.settings["level"] == "trials"
    assert ends(result, 1) == interval(A - C, 1 - 0.05 / 3)


def test_scores_that_chose_an_epoch_have_no_interval_at_any_level():
    bench = load(people({"a": A}).assign(optimistic=True), people({"b": B}))
    gate = bench.gate("a", "b")
    assert gate.passed is False
    assert "The validation scores of a may be the best of several tries" in gate.sentence
    with pytest.raises(cortally.TooFewScoresError, match="best of several tries"):
        bench.subject_tests()


def test_tiers_are_given_for_up_to_two_hundred_models_and_intervals_for_more():
    scores = np.random.default_rng(0).uniform(0.4, 0.6, (201, 3))
    bench = load(frame({f"m{place}": x for place, x in enumerate(scores)}))
    many = bench.rank_intervals(n_draws=1).table
    assert many["CI_low"].notna().all()
    assert many["tier"].isna().all()
    assert bench.drop_models(["m0"]).rank_intervals(n_draws=1).table["tier"].notna().all()


def test_a_table_of_standings_has_whole_ranks_and_the_settings_in_force():
    bench = load(frame({"a": A, "b": C}))
    result = bench.rank_intervals(n_draws=1)
    assert list(result.table) == [
        *("model", "score", "CI_low", "CI_high", "rank", "rank_low", "rank_high", "p_first"),
        *("tier", "seed_sd", "share_seeds", "share_subjects", "share_tasks"),
    ]
    ranks = result.table[["rank_low", "rank_high", "tier"]]
    assert ranks.to_csv(index=False, header=False).split() == ["1,1,1", "2,2,2"]
    assert [result.settings[name] for name in ("alpha", "n_draws", "random_state")] == [0.05, 1, 0]
    assert bench.rank_intervals(n_draws=1, random_state=7).settings["random_state"] == 7
    with pytest.raises(cortally.InputError, match="n_draws must be from 1 to"):
        bench.rank_intervals(n_draws=0)


def test_every_draw_counts_when_there_are_too_many_for_one_batch():
    scores = np.random.default_rng(0).uniform(0.4, 0.6, (12, 5))
    bench = load(frame({f"m{place}": x for place, x in enumerate(scores)}))
    assert bench.rank_intervals(n_draws=100_000).table["p_first"].sum() == pytest.approx(1)


def test_leaving_out_a_seen_dataset_never_narrows_an_interval():
    scores = np.array([*A[:5], 0.3])
    rows = frame({"a": scores, "b": B})
    rows["overlap"] = (rows["model"] == "a") & (rows["dataset"] == "d0005")
    low, high = stats.ttest_rel(scores, B).confidence_interval()
    assert low < 0 < stats.ttest_rel(A[:5], B[:5]).confidence_interval().low
    result = load(rows).differences(pairs=[("a", "b")])
    assert ends(result) == pytest.approx([low, high])
    assert ends(load(rows).differences("b")) == pytest.approx([-high, -low])


def test_an_unknown_error_on_the_unseen_datasets_hides_only_that_models_chance():
    rows = frame({"a": [*(B[:5] + 0.01), 0.7], "b": B, "c": C - 0.3})
    rows["overlap"] = (rows["model"] == "a") & (rows["dataset"] == "d0005")
    table = load(rows).rank_intervals(n_draws=10).table
    assert list(table["tier"]) == [1, 1, 2]
    assert list(table["p_first"].isna()) == [True, False, False]


def test_a_dataset_without_a_scale_is_left_out_of_the_means():
    rows = frame({"a": A, "b": B, "dummy": [1, 0.2, 0.2, 0.2, 0.2, 0.2]})
    assert ends(load(rows).differences(pairs=[("a", "b")])) == interval((A - B)[1:] / 0.8)


def test_what_flatters_a_model_with_gaps_does_not_touch_the_others():
    gap = frame({"gap": C[:2]}).assign(overlap=True, optimistic=True)
    bench = load(frame({"a": A, "b": B}), gap, missing="ignore")
    assert ends(bench.differences()) == interval(A - B)


@pytest.mark.parametrize("names", [["x", "y", "z"], ["123", "123", "123"]])
def test_datasets_are_independent_unless_they_test_the_same_one_or_two_people(names):
    tables = [
        frame({"a": [A[place]], "b": [B[place]]}).assign(task=place, dataset=place, subject=name)
        for place, of_dataset in enumerate(names)
        for name in of_dataset
    ]
    assert ends(load(*tables).differences(level="tasks")) == interval((A - B)[:3])


def test_cohorts_stay_with_their_datasets_where_both_models_are_floored():
    rows = frame({"a": [np.nan, *A[1:4]], "b": [np.nan, *B[1:4]], "c": C[:4]}).dropna()
    rows["cohort"] = np.where(rows["dataset"] > "d0001", "same", None)
    gaps = np.array([0, *(A - B)[1:4]])
    without = np.array([gaps[1:].mean(), gaps[[0, 2, 3]].mean(), gaps[:2].mean()])
    error, df = np.sqrt(2 / 3 * ((without - gaps.mean()) ** 2).sum()), 16 / (1 + 1 + 4) - 1
    gate = load(rows, missing="floor").gate("a", "b")
    assert ends(gate) == pytest.approx(stats.t.interval(0.95, df, gaps.mean(), error))


@pytest.mark.parametrize(
    ("tasks", "cohorts", "source"),
    [
        ("ttuuvw", None, "4 tasks."),
        ("tttuuu", None, "6 datasets."),
        ("ttuuvw", [*"aabbcc"] * 2, "4 tasks, by a jackknife of 3 groups that share no people."),
    ],
)
def test_the_method_counts_the_units_that_the_errors_come_from(tasks, cohorts, source):
    bench = load(frame({"a": A, "b": B}, tasks=tasks).assign(cohort=cohorts))
    assert f"Errors are from the spread of {source}" in bench.rank_intervals(n_draws=1).method


@pytest.mark.parametrize(
    ("column", "n_seeds", "covers"),
    [
        ("subject", 2, "new people on this dataset"),
        ("subject", 1, "new people on this dataset, with the models as they were trained here"),
        ("recording", 2, "new sessions or recordings of this dataset"),
        ("fold", 1, "more data like that of this dataset"),
    ],
)
def test_an_interval_says_what_it_holds_for(column, n_seeds, covers):
    rows = people({"a": A[:, None] + NOISE[:n_seeds]}, column=column)
    assert load(rows).rank_intervals(n_draws=1).settings["covers"] == covers


def test_a_corrected_p_value_ends_at_one():
    assert stats.ttest_rel(C + 0.13, B).pvalue > 1 / 3
    table = load(frame({"a": A, "b": B, "c": C + 0.13})).differences().table
    assert table["p_value_corrected"].max() == 1


def test_a_tiny_error_still_leaves_doubt_about_who_is_first():
    gaps = np.array([3, -2, 4, 1, -3, 2]) / 100_000
    p_first = by_model(load(frame({"a": B + gaps, "b": B})).rank_intervals(), "p_first")
    ahead = stats.ttest_1samp(gaps, 0, alternative="less").pvalue
    assert p_first["a"] == pytest.approx(ahead, abs=0.005)
