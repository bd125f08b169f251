"""Encoding benchmarks, on simulated responses of known noise and on real c-VEP recordings."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from torch import nn

from cortally import CortallyWarning, InputError
from cortally.benchmarks import (
    EncodingBenchmark,
    Layers,
    load_benchmark,
    predictivity,
    score_benchmark,
)
from cortally.mlproject.ceilinged import ceilings
from cortally.mlproject.ceilinged.encoding import lagged
from cortally.mlproject.ceilinged.features import layer_names

pytestmark = pytest.mark.quick

RNG = np.random.default_rng(0)
FEATURES, UNRELATED = RNG.normal(size=(2, 600, 4))
MIXING = RNG.normal(size=(4, 20))
SIGNAL = FEATURES @ (MIXING / np.linalg.norm(MIXING, axis=0))


def responses(n_repetitions=8, seed=1):
    """Signal of variance 1 under noise of variance 4."""
    return SIGNAL[:, None] + np.random.default_rng(seed).normal(0, 2, (600, n_repetitions, 20))


@pytest.mark.parametrize("metric", ["ridge", "ridgecv", "pls"])
def test_the_generating_model_reaches_the_ceiling_and_an_unrelated_one_zero(metric):
    benchmark = EncodingBenchmark("sim", responses(), metric=metric, folds=10)
    ceiling, true, unrelated = benchmark.ceiling, benchmark(FEATURES), benchmark(UNRELATED)
    assert ceiling.bounds == "variance"
    assert max(ceiling.error, true.error, unrelated.error) < 0.03
    assert abs(ceiling - 2 / 3) < 2 * ceiling.error
    assert abs(true - 1) < 2 * true.error
    assert true.raw == pytest.approx(0.816, abs=0.02)
    assert abs(unrelated) < 0.01
    assert benchmark("dummy") == 0


@pytest.mark.parametrize("metric", ["rsa", "cka"])
def test_similarities_are_divided_by_their_own_reliability(metric):
    benchmark = EncodingBenchmark("sim", responses()[:200], metric=metric)
    assert benchmark(SIGNAL[:200]) == pytest.approx(1, abs=0.07)
    assert benchmark(UNRELATED[:200]) == pytest.approx(0, abs=0.02)


def test_cka_has_a_true_ceiling_under_heavy_noise():
    noisy = SIGNAL[:300, None] + np.random.default_rng(1).normal(0, 4, (300, 4, 20))
    score = EncodingBenchmark("sim", noisy, metric="cka")(SIGNAL[:300])
    assert score.raw < 0.6
    assert score == pytest.approx(1, abs=0.12)


def test_a_fixed_test_set_has_its_own_ceiling():
    uneven = responses(32)
    uneven[100:, 2:] = np.nan
    benchmark = EncodingBenchmark("sim", uneven, test=list(range(100)))
    assert benchmark.ceiling == pytest.approx(1 / (1 + 4 / 32), abs=0.02)
    assert benchmark(FEATURES) == pytest.approx(1, abs=0.04)


def test_a_ceiling_across_subjects_is_the_same_in_volts():
    each = [
        {name: responses(1, seed) * unit for seed, name in enumerate("ab")} for unit in (1, 1e-6)
    ]
    plain, volts = (EncodingBenchmark("sim", own, metric="ridge").ceiling for own in each)
    assert plain == pytest.approx(volts)


def test_features_at_another_rate_are_named():
    courses, settings = FEATURES.reshape(6, 100, 4), {"lags": (0, 0.1), "sfreq": 50, "folds": 3}
    measured = responses().reshape(6, 100, 8, 20).swapaxes(1, 2)
    benchmark = EncodingBenchmark("sim", measured, stimuli=courses, **settings)
    assert benchmark("stimulus") == pytest.approx(1, abs=0.05)
    with pytest.raises(InputError, match="200 frames, and the stimuli 100"):
        benchmark(courses.repeat(2, axis=1))
    with pytest.warns(CortallyWarning, match="rate may be wrong"):
        EncodingBenchmark("sim", measured, **settings)(courses.repeat(2, axis=1))


def test_absent_repetitions_lower_the_ceiling_as_they_should():
    some = responses()
    some[:, 4:] = np.nan
    assert EncodingBenchmark("sim", some).ceiling == pytest.approx(1 / (1 + 4 / 4), abs=0.03)


def test_without_repetitions_the_other_subjects_set_the_ceiling():
    subjects = {name: responses(1, seed) for seed, name in enumerate("abcd")}
    found = {
        way: EncodingBenchmark("sim", subjects, folds=5, ceiling=way).ceiling
        for way in ("auto", "extrapolated")
    }
    assert found["auto"].bounds == "correlation"
    # The signal itself correlates at the root of 1 / 5.
    assert 0.3 < found["auto"] < found["extrapolated"] < 0.2**0.5 + 0.03
    similar = EncodingBenchmark("sim", {n: r[:80] for n, r in subjects.items()}, metric="rsa")
    assert 0 < similar.ceiling.lower < similar.ceiling


def test_a_ceiling_is_computed_once_for_its_data(monkeypatch):
    first = EncodingBenchmark("sim", responses(seed=7)).ceiling
    assert EncodingBenchmark("sim", responses(seed=8)).ceiling != first
    monkeypatch.delattr(ceilings, "reliability")
    again = EncodingBenchmark("other", responses(seed=7)).ceiling
    assert (again, again.error) == (first, first.error)


def test_unreliable_responses_and_wrong_shapes_are_named():
    opposed = np.stack([SIGNAL, -SIGNAL], axis=1)
    with pytest.raises(InputError, match="The ceiling of ann in sim is -1"):
        EncodingBenchmark("sim", {"bob": responses(2), "ann": opposed})(FEATURES)
    with pytest.raises(InputError, match="repetitions"):
        EncodingBenchmark("sim", SIGNAL)
    with pytest.raises(InputError, match="needs two or more"):
        EncodingBenchmark("sim", responses(1))
    benchmark = EncodingBenchmark("sim", responses())
    with pytest.raises(InputError, match=r"shape \(4, 600\), and there are 600"):
        benchmark(FEATURES.T)
    with pytest.raises(InputError, match="NaN or an infinity, first in row 3"):
        benchmark(np.where(np.arange(600)[:, None] == 3, np.nan, FEATURES))


def test_named_features_are_matched_in_any_order(tmp_path):
    names = [f"picture {number}" for number in range(600)]
    benchmark = EncodingBenchmark("sim", responses(), names=names, metric="ridge")
    np.savez(tmp_path / "f.npz", items=names[::-1], vectors=FEATURES[::-1].reshape(600, 2, 2))
    by_name = dict(zip(names[::-1], FEATURES[::-1], strict=True))
    assert benchmark(tmp_path / "f.npz") == pytest.approx(benchmark(FEATURES))
    assert benchmark(by_name) == benchmark(FEATURES)
    assert benchmark(pd.DataFrame(FEATURES, names)[::-1]) == benchmark(FEATURES)
    (tmp_path / "cut.npz").write_bytes((tmp_path / "f.npz").read_bytes()[:900])
    with pytest.raises(InputError, match=r"cut\.npz is cut short"):
        benchmark(tmp_path / "cut.npz")


def test_a_file_of_features_is_scored_as_it_was_hashed(tmp_path):
    benchmark = EncodingBenchmark("sim", responses(), metric="ridge")
    values = FEATURES.astype(np.float32)
    np.save(tmp_path / "f.npy", values)
    named = benchmark.named(tmp_path / "f.npy")
    (tmp_path / "f.npy").unlink()
    assert (named.name, named.config) == ("f", benchmark.named(values).config)
    assert score_benchmark(benchmark, named.candidate) == benchmark(values)


def test_a_benchmarks_function_can_import_what_lies_beside_it(tmp_path):
    (tmp_path / "beside_it.py").write_text("VALUE = 7")
    (tmp_path / "making.py").write_text("def make():\n import beside_it\n return beside_it.VALUE")
    assert load_benchmark(f"{tmp_path / 'making.py'}:make") == 7


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.sampled_from([3, 40, 300]))
def test_any_number_of_features_gives_scikit_learns_ridge(seed, n_features):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(30, n_features)) + 5, rng.normal(size=(30, 1))
    predicted = Ridge(2).fit(x[10:], y[10:, 0]).predict(x[:10])
    found = predictivity(x, y, metric="ridge", alpha=2, test=list(range(10)))
    assert found == pytest.approx(np.corrcoef(predicted, y[:10, 0])[0, 1])


def test_a_layer_is_read_before_the_next_changes_it():
    network = nn.Sequential(nn.Linear(4, 4), nn.ReLU(inplace=True), nn.Dropout())
    benchmark = EncodingBenchmark("sim", responses(), stimuli=FEATURES, metric="ridge")
    with torch.no_grad():
        hidden = network[0](torch.tensor(FEATURES).float()).numpy()
    assert benchmark(Layers(network, "0")) == pytest.approx(benchmark(hidden), abs=1e-5)
    assert benchmark(network) == pytest.approx(benchmark(hidden.clip(0)), abs=1e-5)
    assert network.training
    with pytest.raises(InputError, match="Unknown layer '7'"):
        benchmark(Layers(network, "7"))


def test_layers_are_also_named_by_patterns_and_as_all():
    network = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4), nn.Tanh())
    stimuli = EncodingBenchmark("sim", responses(), stimuli=FEATURES, metric="ridge").stimuli
    assert layer_names(network, ["all"], stimuli) == ["1", "3"]
    assert layer_names(network, ["2", "[01]"], stimuli) == ["0", "1", "2"]
    with pytest.raises(InputError, match="`layers` needs a network"):
        layer_names(FEATURES, ["all"], stimuli)


def test_lags_look_back():
    course, rows = np.arange(1.0, 7).reshape(1, 6, 1), np.array([[0, 0], [0, 3]])
    stretches = lagged(course, rows, 3, np.array([0, 2]), cyclic=False)
    assert stretches.tolist() == [[[1, 0], [2, 0], [3, 1]], [[4, 2], [5, 3], [6, 4]]]
    assert lagged(course, rows[:1], 6, np.array([2]), cyclic=True).ravel().tolist()[:3] == [5, 6, 1]


def test_the_c_vep_recordings_give_their_reference_values():
    benchmark = load_benchmark("cvep-encoding")
    subjects = benchmark("stimulus").subjects.values()
    assert [one.raw for one in subjects] == pytest.approx([0.46, 0.31, 0.37, 0.39], abs=0.007)
    assert [one.ceiling for one in subjects] == pytest.approx([0.86, 0.62, 0.74, 0.71], abs=0.005)
