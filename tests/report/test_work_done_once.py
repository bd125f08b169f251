"""A table is prepared once, and an analysis run once, on the way to a report."""

import sys
from collections import Counter

import mlflow
import pandas as pd
import pytest

import cortally
from cortally.analyses.options import TableOptions
from cortally.analyses.preparation import prepare
from cortally.scores.grid import make_grid
from cortally.stats.bayesian import compare_pairs
from cortally.stats.profiles import performance_profiles
from tests.tables import frame

FAST = {"figures": False, "n_bootstrap": 0, "n_draws": 10}
SCORES = {"a": {"t": [0.7], "u": [0.6]}, "b": {"t": [0.9], "u": [0.4]}}


def count_calls(monkeypatch, *functions):
    """Count the calls from every module that has imported one of these."""
    calls = Counter()

    def counting(function):
        def counted(*args, **kwargs):
            calls[function.__name__] += 1
            return function(*args, **kwargs)

        return counted

    import cortally.loading  # noqa: F401
    import cortally_evaluators.arguments  # noqa: F401

    modules = [module for name, module in sys.modules.items() if name.startswith("cortally")]
    for function in functions:
        for module in modules:
            if vars(module).get(function.__name__) is function:
                monkeypatch.setattr(module, function.__name__, counting(function))
    return calls


def by_command(lab):
    assert lab.cortally("benchmark --no-figures --candidate a --baseline b").status == 1


def by_method(lab):
    cortally.load_runs().log(**FAST)


def by_mlflow(lab):
    query = pd.DataFrame({"experiment": ["cortally"]})
    mlflow.models.evaluate(data=query, model_type="cortally-benchmark", evaluator_config=FAST)


@pytest.mark.parametrize("judge", [by_command, by_method, by_mlflow])
def test_a_table_is_prepared_once_on_its_way_through_the_plugin(lab, monkeypatch, judge):
    lab.log_all(SCORES)
    calls = count_calls(monkeypatch, prepare, make_grid)
    judge(lab)
    assert calls == {"prepare": 1, "make_grid": 1}
    assert len(lab.runs("summary")) == 2


def test_a_selection_is_logged_as_its_replay_will_make_it(lab):
    scores = frame({"a": [0.9, 0.5], "b": [0.8, 0.4], "c": [0.7, 0.6], "d": [0.6, 0.7]})
    bench = cortally.load_df(scores, reference_models=["a", "b", "c"]).drop_models(["c"])
    bench.log(output="first", **FAST)
    assert lab.cortally("benchmark --replay first --no-log --output again").status == 0
    first, again = ((lab.folder / name / "report.html").read_text() for name in ("first", "again"))
    assert "The references are a, b. " in first
    assert first == again


def test_the_report_command_compares_models_once(lab, monkeypatch):
    # So many datasets get the signed-rank test.
    scores = {"a": [0.6 + i / 200 for i in range(30)], "b": [0.5 + i / 90 for i in range(30)]}
    frame(scores).to_csv("scores.csv", index=False)
    calls = count_calls(monkeypatch, compare_pairs, performance_profiles)
    assert lab.cortally("report scores.csv --no-figures --output out").status == 0
    assert calls == {"compare_pairs": 1, "performance_profiles": 1}
    name = "bayesian_comparison.csv"
    assert (lab.folder / "out" / name).read_text() == (lab.folder / "out/stats" / name).read_text()


def test_a_note_with_a_flag_and_the_same_with_a_keyword_count_once():
    stored = "Load them with --missing ignore."
    notes = (stored, "Load them with `missing='ignore'`.")
    scores = prepare(frame({"a": [0.9, 0.5], "b": [0.8, 0.4]}), TableOptions(), notes)
    assert [note for note in scores.notes if note.startswith("Load")] == [stored]
