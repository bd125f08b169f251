"""The recipe in docs/architecture.md: an analysis is one function and one entry."""

import pandas as pd
import pytest

import cortally
from cortally.analyses.declaration import Analysis
from cortally.analyses.registry import REPORTED as ANALYSES
from tests.recipes import recipe
from tests.tables import by_model, frame

pytestmark = pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")


@pytest.fixture
def bench():
    scores = frame({"a": [0.9, 0.2, 0.8], "b": [0.5, 0.6, 0.4]}, tasks=["t", "t", "u"])
    return cortally.load_df(scores, norm_ref_low=0, norm_ref_high=1)


def test_one_entry_puts_an_analysis_into_reports_and_benchmarks(bench, tmp_path, monkeypatch):
    with pytest.raises(cortally.InputError, match="Unknown analysis 'worst_case'"):
        bench.analysis("worst_case")
    worst_case = recipe("Adding an analysis")["worst_case"]
    monkeypatch.setitem(ANALYSES, "worst_case", Analysis(worst_case))

    assert by_model(bench.analysis("worst_case")) == pytest.approx({"a": 0.55, "b": 0.4})
    result = bench.analysis("worst_case", unit="dataset")
    assert by_model(result) == pytest.approx({"a": 0.2, "b": 0.4})
    assert [tick.get_text() for tick in result.figure().axes[0].get_yticklabels()] == ["b", "a"]

    bench.report(tmp_path, figures=False, n_bootstrap=0, n_draws=10, unit="dataset")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "stats/worst_case.csv"), result.table)
    assert "lowest normalised score on 3 datasets" in (tmp_path / "report.html").read_text()
