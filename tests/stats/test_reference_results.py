"""The results of evaluma, rliable, baycomp and others on real score tables."""

import pytest

import cortally
from tests.tables import by_model, by_pair, reference

POSTERIOR = ("p_a_better", "p_equiv", "p_b_better")


@pytest.fixture(scope="module", params=["geobench", "atari_dopamine", "benavoli_cv"])
def case(request, real_tables):
    rows, expected = reference(real_tables, request.param)
    options = {k: v for k, v in expected.pop("input")["load"].items() if k != "seed"}
    bench = cortally.load_df(rows, normalization="bounds", **options)
    return bench, {name: entry["value"] for name, entry in expected.items()}


def assert_close(ours, theirs, tolerance):
    assert ours.keys() == theirs.keys()
    for name, value in theirs.items():
        assert ours[name] == pytest.approx(value, abs=tolerance), name


def assert_intervals(result, theirs, share):
    ours = result.table.set_index("model")[["CI_low", "CI_high"]]
    for model, (low, high) in theirs.items():
        assert list(ours.loc[model]) == pytest.approx([low, high], abs=share * (high - low)), model


def test_ranks_and_iqm(case):
    bench, expected = case
    assert_close(by_model(bench.mean_ranks()), expected["mean_rank"], 1e-9)
    uncorrected = bench.iqm_ranking(interval="uncorrected")
    assert_close(by_model(uncorrected), expected["iqm"], 1e-9)
    assert_intervals(uncorrected, expected["iqm_interval"], 0.10)
    assert_intervals(uncorrected, expected["iqm_interval_evaluma"], 0.15)
    wide = bench.iqm_ranking(interval="datasets")
    assert_intervals(wide, expected["iqm_interval_datasets_too"], 0.10)


def test_signed_rank(case):
    bench, expected = case
    assert_close(by_pair(bench.bayesian_comparison(), *POSTERIOR), expected["signed_rank"], 0.015)
