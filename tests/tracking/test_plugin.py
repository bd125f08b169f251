import json
import re
import subprocess
import sys

import mlflow
import pandas as pd
import pytest

import cortally
from tests.tables import frame

SCORES = {
    "dummy": {"t": [0.5, 0.5], "u": [0.2, 0.2]},
    "a": {"t": [0.7, 0.8], "u": [0.6, 1.0]},
    "b+": {"t": [0.9, 0.9], "u": [0.4, 0.4]},
}


def evaluate(data, **config):
    return mlflow.models.evaluate(
        data=data, model_type="cortally-benchmark", evaluator_config=config
    )


@pytest.mark.quick
def test_evaluate_queries_the_runs_and_logs_the_parent(lab):
    lab.log_all(SCORES)
    result = evaluate(pd.DataFrame({"experiment": ["cortally"]}), rope=0.02)
    (parent,) = lab.runs("benchmark")
    assert (parent.info.run_name, parent.info.status) == ("benchmark", "FINISHED")
    assert parent.info.run_id == result.run_id
    assert parent.data.metrics == result.metrics
    assert parent.data.params["cortally.rope"] == "0.02"

    # a's normalised runs are 0.4, 0.6, 0.5 and 1, and b's 0.8, 0.8, 0.25 and 0.25.
    children = {run.info.run_name: run for run in lab.runs("summary")}
    metrics = pd.DataFrame({name: run.data.metrics for name, run in children.items()})
    assert metrics.loc["iqm"].to_dict() == pytest.approx({"a": 0.55, "b+": 0.525, "dummy": 0})
    assert metrics.loc["mean_rank"].to_dict() == {"a": 1.5, "b+": 1.5, "dummy": 3}
    assert metrics.loc["score/u"].to_dict() == {"a": 0.8, "b+": 0.4, "dummy": 0.2}
    assert {run.data.tags["mlflow.parentRunId"] for run in children.values()} == {result.run_id}
    assert result.metrics["iqm/a"] == metrics.loc["iqm", "a"]

    files = {file.path for file in lab.client.list_artifacts(result.run_id, "stats")}
    for stem in ("normalized", "iqm_ranking", "bayesian_comparison", "performance_profiles"):
        assert {f"stats/{stem}.csv", f"stats/{stem}.png"} <= files
    assert result.artifacts["leaderboard"].content["model"].tolist() == ["a", "b+", "dummy"]

    members = {row["run_id"] for row in json.loads(lab.artifact(parent, "inputs.json"))["runs"]}
    description = parent.data.tags["mlflow.note.content"]
    assert re.search(r"^\| a \| 0\.625 .*\| 1\.500 \| 4 \|$", description, re.M)
    found = lab.client.search_runs(["1"], description.splitlines()[-1].strip("` "))
    assert {run.info.run_id for run in found} == members
    assert len(members) == 12
    assert not [run for run in found if "mlflow.parentRunId" in run.data.tags]


def test_every_way_in_goes_through_evaluate_and_agrees(lab, monkeypatch):
    lab.log_all(SCORES)
    calls, real = [], mlflow.models.evaluate
    monkeypatch.setattr(mlflow.models, "evaluate", lambda **kw: calls.append(1) or real(**kw))
    bench = cortally.load_runs()
    bench.log(figures=False)
    assert lab.cortally("benchmark --no-figures").status == 0
    evaluate(bench.table, figures=False)
    first, *others = (run.data.metrics for run in lab.runs("benchmark"))
    assert len(calls) == 3
    assert others == [first, first]


def test_no_log_writes_files_and_removes_those_that_are_out_of_date(lab):
    lab.log_all(SCORES)
    line = "benchmark --no-figures --no-log --output out"
    assert lab.cortally(line).status == 0
    comparison, mine = lab.folder / "out/stats/robustness.csv", lab.folder / "out/stats/x"
    assert comparison.exists()
    mine.write_text("kept")
    printed = lab.cortally(line, "--filter", "tags.`cortally.task` = 't'")
    assert printed.status == 0
    assert mine.exists()
    assert not comparison.exists()
    assert not lab.runs("benchmark")


@pytest.mark.parametrize(
    ("data", "config", "message"),
    [
        ({"experiment": ["cortally"]}, {"rop": 1}, "Did you mean 'rope'"),
        ({"experiment": ["cortally"]}, {"rope": -1}, "rope: "),
        ({"name": ["cortally"]}, {}, "one row that names the runs"),
    ],
)
def test_a_bad_call_is_explained(lab, data, config, message):
    with pytest.raises(cortally.InputError, match=message):
        evaluate(pd.DataFrame(data), **config)


def test_a_training_run_is_not_overwritten(lab):
    lab.log_all(SCORES)
    with cortally.start_run(task="t", model="c", seed=0) as run:
        with pytest.raises(cortally.InputError, match="already holds other results"):
            evaluate(pd.DataFrame({"experiment": ["cortally"]}))
        run.log_score(0.5)


def test_other_peoples_calls_are_left_alone_and_cost_no_import(lab):
    program = """
import sys, mlflow, pandas
data = pandas.DataFrame({"y": [1.0, 2.0], "p": [1.0, 4.0]})
result = mlflow.models.evaluate(data=data, targets="y", predictions="p", model_type="regressor")
print(result.metrics["mean_absolute_error"])
print(*sorted(m for m in sys.modules if m.startswith(("cortally", "torch", "mne"))))
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert printed.stdout.splitlines() == ["1.0", "cortally_evaluators cortally_evaluators.plugin"]
    assert not [tag for tag in lab.runs()[0].data.tags if tag.startswith("cortally")]


def test_a_model_without_all_of_a_tasks_datasets_has_no_raw_score_on_it(lab):
    scores = frame({"a": [0.9, 0.5, 0.6], "b": [0.8, 0.4, 0.7]}, tasks=["t", "t", "u"])
    evaluate(scores[scores["score"] != 0.4], missing="ignore", figures=False, n_bootstrap=0)
    a, b = (run.data.metrics for run in sorted(lab.runs("summary"), key=lambda r: r.info.run_name))
    assert (a["score/t"], b["score/u"]) == pytest.approx((0.7, 0.7))
    assert "score/t" not in b
