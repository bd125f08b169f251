"""Values that Brain-Score's own code gives, and those of its formulas worked by hand."""

import numpy as np
import pytest

from cortally import InputError
from cortally.benchmarks import (
    BenchmarkBase,
    Score,
    ceil_score,
    cka,
    predictivity,
    rdm,
    rsa,
    rsa_bounds,
    score_benchmark,
    split_half,
)
from cortally.mlproject.ceilinged.ceilings import fit_saturation

pytestmark = pytest.mark.quick

X = np.array([[5, 1, 0, 2], [2, 5, 3, 0], [2, 4, 5, 5], [6, 1, 6, 0], [3, 1, 1, 4]])
Y = np.array([[4, 1, 0, 0], [3, 5, 4, 1], [4, 4, 4, 6], [8, 3, 8, 1], [2, 0, 0, 2]])
Z = np.array([[4, 0, 0, 2], [3, 7, 5, 1], [4, 3, 7, 7], [5, 1, 6, 1], [4, 0, 1, 2]])
REPETITIONS = np.array([[1, 2, 3, 4, 5], [2, 1, 4, 3, 5], [1, 3, 2, 5, 4], [3, 1, 2, 5, 3]])


def close(score, center, error=None):
    assert score == pytest.approx(center, abs=1e-6)
    assert error is None or score.error == pytest.approx(error, abs=1e-6)


def test_the_error_of_a_divided_score():
    score, ceiling = Score(0.6, 0.02), Score(0.8, 0.05)
    close(ceil_score(score, ceiling), 0.75, 0.02)
    close(ceil_score(score, ceiling, error="scaled"), 0.75, 0.025)
    close(ceil_score(score, ceiling, error="propagated"), 0.75, 0.053125)
    assert (ceil_score(score, ceiling).raw, ceil_score(score, ceiling).ceiling) == (0.6, 0.8)


def test_a_ceiling_divides_by_what_it_bounds():
    variance = Score(0.8, bounds="variance")
    close(ceil_score(0.6, variance), 0.45)
    close(ceil_score(0.6, variance, form="root"), 0.670820)
    close(ceil_score(0.6, Score(0.8, bounds="correlation")), 0.75)
    close(ceil_score(0.95, variance), 1.128125)
    close(ceil_score(-0.6, variance), -0.45)
    close(ceil_score(-0.6, variance, signed=False), 0.45)


@pytest.mark.parametrize("ceiling", [0, -0.1, np.nan])
def test_a_ceiling_at_or_below_zero_divides_nothing(ceiling):
    with pytest.raises(InputError, match="only one above zero"):
        ceil_score(0.5, ceiling)


def test_split_half():
    responses = REPETITIONS.T[:, :, None]
    close(split_half(responses[:, :2], error="splits"), 0.888889, 0)
    found = split_half(responses, error="splits")
    close(found, 0.804687, 0.032222)
    assert np.unique(found.splits.round(6)).tolist() == [0.717140, 0.801928, 0.952438]
    assert found.bounds == "variance"


def test_extrapolation_over_subjects():
    limit, tau = fit_saturation([2, 3, 4, 5], [0.20, 0.25, 0.28, 0.30])
    assert (limit[0], tau[0]) == (pytest.approx(0.3336, abs=1e-4), pytest.approx(2.180, abs=1e-3))


@pytest.mark.parametrize(
    ("metric", "center", "error"), [("ridge", 0.524419, 0.050949), ("pls", 0.492191, 0.055253)]
)
def test_predictivity(metric, center, error):
    i, j, k = np.arange(1, 101)[:, None], np.arange(1, 31), np.arange(1, 4)
    features = np.sin(i * j**2 / 7)
    responses = features @ np.cos(j[:, None] * k) + 4 * np.sin(i**2 * k)
    for unit in (1, 1e-13):
        found = predictivity(features, responses * unit, metric=metric, error="splits")
        assert (found, found.error) == pytest.approx((center, error), abs=2e-5)


def test_rsa_and_its_bounds():
    entries = [1.3706, 1.8729, 0.7590, 0.3828, 1.1132, 0.8750, 1.9074, 1.4417, 1.1571, 1.2950]
    np.testing.assert_allclose(rdm(X)[np.triu_indices(5, 1)], entries, atol=1e-4)
    close(rsa(X, Y), 0.6)
    close(rsa_bounds([X, Y, Z]), 0.810101)
    close(rsa_bounds([X, Y, Z]).lower, 0.656566)
    noise = rsa_bounds(list(np.random.default_rng(0).normal(size=(4, 60, 30))))
    assert (noise, noise.lower) == pytest.approx((0.48, 0), abs=0.03)


@pytest.mark.parametrize("unit", [1, 1e-6, 1e-13])
def test_cka_in_any_unit(unit):
    close(cka(X, Y * unit), 0.798475)
    close(cka(X, Y * unit, unbiased=False), 0.887053)


def test_only_the_biased_cka_finds_noise_alike():
    rng = np.random.default_rng(0)
    pairs = [(rng.normal(size=(50, 1000)), rng.normal(size=(50, 300))) for _ in range(10)]
    assert np.mean([cka(*pair, unbiased=False) for pair in pairs]) == pytest.approx(0.9, abs=0.01)
    assert np.mean([cka(*pair) for pair in pairs]) == pytest.approx(0, abs=0.03)


def test_the_memory_is_checked_first():
    class Large(BenchmarkBase):
        def preallocate_memory(self, candidate):
            raise MemoryError(candidate)

    with pytest.raises(MemoryError, match="giant"):
        score_benchmark(Large("large", 1, 1, "neural"), "giant")
