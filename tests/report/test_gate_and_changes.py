import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.models import MetricThreshold
from mlflow.models.evaluation.validation import ModelValidationFailedException
from scipy import stats

import cortally
from tests.tables import frame

pytestmark = pytest.mark.quick

NOISE = np.array([-0.002, 0, 0.002])
SCORES = {"old": 0.7 + NOISE, "same": 0.701 + NOISE, "good": 0.75 + NOISE, "bad": 0.65 + NOISE}
BENCHMARK = "benchmark --no-figures --level seeds --baseline old --candidate"


def test_the_gates_posterior_is_that_of_welchs_test():
    a, b = np.array([0.7, 0.74, 0.69]), np.array([0.62, 0.7, 0.68, 0.61])
    bench = cortally.load_df(frame({"a": [a], "b": [b]}), norm_ref_low=0, norm_ref_high=1)
    for candidate, baseline, x, y in (("a", "b", a, b), ("b", "a", b, a)):
        row = bench.gate(candidate, baseline, level="seeds").table.iloc[0]
        for name, edge in (("p_not_worse", -0.01), ("p_better", 0.01)):
            test = stats.ttest_ind(x - edge, y, equal_var=False, alternative="less")
            assert row[name] == pytest.approx(test.pvalue)
    assert bench.gate("a", "b", level="seeds").passed
    assert not bench.gate("a", "b", "better", level="seeds").passed
    assert not bench.gate("a", "b").passed


def test_across_tasks_one_bad_task_fails_the_gate():
    old = [0.7 + NOISE] * 5
    scores = {
        "old": old,
        "new": [0.73 + NOISE] * 4 + [0.6 + NOISE],
        "near": 0.7 + np.arange(5) / 1000,
    }
    bench = cortally.load_df(frame(scores), norm_ref_low=0, norm_ref_high=1)
    assert bench.gate("near", "old").passed
    assert bench.gate("new", "old", level="seeds").passed
    assert not (found := bench.gate("new", "old")).passed
    assert "for new datasets like these" in found.sentence


def test_a_candidate_whose_seeds_collapse_on_half_the_tasks_fails_the_gate():
    new = [0.7 + NOISE] * 5 + [[0.7, 0.7, 0.1]] * 5
    bench = cortally.load_df(frame({"old": [0.7 + NOISE] * 10, "new": new}), normalization="auto")
    assert bench.gate("new", "old").table["p_not_worse"].item() < 0.1


def by_subject(n_people, lead, **columns):
    """The candidate's lead is larger by 0.2 on every other person, and smaller on the rest."""
    gaps = {"old": np.zeros(n_people), "new": lead + np.resize([0.2, -0.2], n_people)}
    about = {"task": "t", "dataset": "d", "metric": "acc", "seed": 0} | columns
    return pd.DataFrame(
        about | {"model": model, "subject": f"s{person}", "score": 0.5 + gap}
        for model in gaps
        for person, gap in enumerate(gaps[model])
    )


def test_the_gate_names_its_people_and_a_remedy_only_where_more_might_pass_it():
    def sentence(*tables):
        bench = cortally.load_df(pd.concat(tables), norm_ref_low=0, norm_ref_high=1)
        return bench.gate("new", "old", "better").sentence

    few = sentence(by_subject(4, 0.15))
    assert few.startswith("The gate failed")
    assert "It rests on 4 test subjects, and so few" in few
    assert few.endswith("raise 'test' in the task's split.")
    assert sentence(by_subject(10, 0.15)).endswith("It rests on 10 test subjects.")
    assert sentence(by_subject(10, -0.25)).endswith("It rests on 10 test subjects.")
    assert sentence(by_subject(20, 0)).endswith("It rests on 20 test subjects.")
    for cohort, n_people in (("a", 6), ("b", 10)):
        tables = by_subject(4, 0, cohort="a"), by_subject(6, 0, dataset="e", cohort=cohort)
        assert f"It rests on {n_people} test subjects" in sentence(*tables)


def test_the_gate_says_what_it_leaves_out():
    rows = frame({"old": [0.7 + NOISE] * 2, "new": [0.8 + NOISE]})
    words = cortally.load_df(rows, missing="drop-datasets", normalization="auto").gate("new", "old")
    assert "On only 1 of 2 datasets" in words.sentence
    assert words.sentence.startswith("The gate failed: it cannot decide whether new is not worse")
    with pytest.raises(cortally.InputError, match="new has scores, but is not ranked"):
        cortally.load_df(rows, missing="drop-models").gate("new", "old")


@pytest.mark.slow
def test_the_command_exits_with_the_gates_verdict(lab):
    lab.log_all({model: {"t": seeds} for model, seeds in SCORES.items()})
    cases = {"same": 0, "same --require better": 1, "good --require better": 0, "bad": 1}
    for flags, status in cases.items():
        done = lab.cortally(f"{BENCHMARK} {flags}")
        assert done.status == status, done.err
        assert ("\nThe gate failed" in done.out) == bool(status)
    runs = lab.runs("benchmark")
    assert [run.data.metrics["gate/passed"] for run in runs] == [1, 0, 1, 0]
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert (
        lab.cortally("benchmark --no-log --output out --replay", runs[-1].info.run_id).status == 1
    )

    lab.cortally(f"{BENCHMARK} god").refused("Did you mean 'good'")
    lab.cortally(f"{BENCHMARK} old").refused("two different")
    lab.cortally("benchmark --require better").refused("both a candidate and a baseline")
    assert len(lab.runs("benchmark")) == 4


def test_the_gate_on_validation_scores_reads_no_test_score(lab):
    for model, test, val in (("old", "good", "bad"), ("new", "bad", "good")):
        for seed in range(3):
            run_id = lab.log(model, "t", SCORES[test][seed], seed)
            lab.client.log_metric(run_id, "val_fair/bal_acc", SCORES[val][seed])
    line = f"{BENCHMARK} new --require better --no-log --output out"
    assert [lab.cortally(line, "--split", split).status for split in ("val", "test")] == [0, 1]


def test_the_gate_fails_on_validation_scores_that_chose_an_epoch(lab):
    for model, val in (("old", "bad"), ("new", "good")):
        for seed in range(3):
            run_id = lab.log(model, "t", 0.5, seed)
            lab.client.log_metric(run_id, "val_best/bal_acc", SCORES[val][seed])
    done = lab.cortally(f"{BENCHMARK} new --split val")
    assert done.status == 1
    assert "--force" in done.out
    logged = lab.runs("benchmark")[0].data.metrics
    assert {key: x for key, x in logged.items() if key.startswith("gate/p")} == {"gate/passed": 0}


def test_mlflow_validates_the_same_gate(lab):
    lab.log_all({model: {"t": seeds} for model, seeds in SCORES.items()})
    result = mlflow.models.evaluate(
        data=pd.DataFrame({"experiment": ["cortally"]}),
        model_type="cortally-benchmark",
        evaluator_config={
            "candidate": "same",
            "baseline": "old",
            "figures": False,
            "level": "seeds",
        },
    )
    sure = MetricThreshold(threshold=0.95, greater_is_better=True)
    mlflow.validate_evaluation_results({"gate/p_not_worse": sure}, result)
    with pytest.raises(ModelValidationFailedException, match="gate/p_better"):
        mlflow.validate_evaluation_results({"gate/p_better": sure}, result)


def test_each_change_of_rank_goes_to_its_cause(lab):
    before = frame({"a": [0.9, 0.9, 0.9], "b": [0.8, 0.8, 0.8]})
    after = frame({"a": [0.9, 0.7, 0, 0.5], "b": [0.8, 0.8, 0, 0.5], "c": [0.85, 0.9, 0, 0.1]})
    after = after[after["dataset"] != "d0002"]
    after.loc[after["score"] == 0.7, "seed"] = 5
    cortally.load_df(before).report("before", figures=False)
    cortally.load_df(after).report("after", figures=False, ties="min")

    # Among a and b: a's ranks go from 1, 1 to 1, 2, and it ties on the new dataset.
    table = pd.DataFrame(lab.cortally("diff before after --format json").json()).set_index("model")
    assert list(table.loc["a"]) == pytest.approx([1, 5 / 3, 2 / 3, 1 / 3, -1 / 6, 0.5, 0])
    assert list(table.loc["b"]) == pytest.approx([2, 2, 0, 2 / 3, -1 / 6, -0.5, 0])
    assert table.loc["c"].dropna().to_dict() == {"after": 2}
    listed = lab.cortally("diff before after/inputs.json --changes --format json").json()
    assert [(row["what"], row["cause"]) for row in listed] == [
        ("ties", "set otherwise"),
        ("c", "came"),
        ("d0002", "went"),
        ("d0003", "came"),
        ("a on d0001", "other seeds"),
    ]
    assert (
        "a moved most, from 1.00 to 1.67, mainly by changed"
        in lab.cortally("diff before after").out
    )
    assert "have the same models" in lab.cortally("diff after after").out
    lab.cortally("diff before nothing").refused("no run 'nothing'")
    found = cortally.load_df(after).changes_since(cortally.load_df(before))
    assert found.figure().axes[0].images[0].get_array().shape == (2, 4)


@pytest.mark.parametrize("option", [{"missing": "floor"}, {"metric_direction": {"d0000": "min"}}])
def test_how_scores_are_read_is_an_option_and_no_change_of_score(option):
    rows = frame({"a": [0.9], "b": [0.8, 0.8]})
    before, after = (cortally.load_df(rows, **{"missing": "ignore"} | own) for own in ({}, option))
    for table in (after.changes_since(before).table, before.changes_since(after).table):
        assert table["change"].any()
        assert list(table["by_options"]) == list(table["change"])


def test_the_published_table_opens_with_a_verdict_and_its_methods(real_tables, tmp_path):
    path = real_tables / "neuralbench_published.csv"
    bench = cortally.load_csv(path, missing="ignore", normalization="auto")
    summary = bench.report(tmp_path, figures=False, n_draws=500, n_bootstrap=100)
    board, reve = summary.leaderboard.set_index("model"), bench.scores_.loc["REVE"]
    assert summary.verdict[0].startswith("These data cannot separate REVE, ")
    assert board["mean_normalized"].iloc[0] == pytest.approx(reve.mean())
    pairs = summary.results["differences"].table.set_index(["model_a", "model_b"])
    for best in board.index[:6]:
        assert all(pairs.loc[(best, worst), "significant"] for worst in ("BDTCN", "Chance"))
    for phrase in ("500 draws", "26 groups", "Bonferroni"):
        assert phrase in summary.methods
    page = (tmp_path / "report.html").read_text()
    assert page.index("These data cannot") < page.index("Methods.") < page.index("<h2>")
    assert json.loads((tmp_path / "stats/summary.json").read_text())["methods"] == summary.methods
