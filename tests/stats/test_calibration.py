"""A quick version of benchmarks/calibration.py, which holds the figures to their targets."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import calibration
from cortally.scores.unit_errors import effective_df

N_REPLICATES = 16
EVERY = [*calibration.SCENARIOS, calibration.GATE, calibration.ADAPTIVE]


def test_equal_models_are_seldom_separated_in_any_scenario(real_tables):
    found = {name: calibration.measure(name, N_REPLICATES) for name in EVERY}
    assert not [name for name in EVERY if not calibration.meets_target(name, found[name], 0.2)]
    # Together the scenarios have enough replicates for the targets themselves.
    claimed = [own for own in found.values() if "scores" in own]
    n_false = round(N_REPLICATES * sum(own["false"] for own in claimed))
    assert stats.binomtest(n_false, N_REPLICATES * len(claimed), 0.05, "greater").pvalue > 0.02
    assert np.median([own["scores"] for own in claimed]) >= calibration.LEAST_SCORES


@pytest.mark.parametrize("name", ["4 models on 5 tasks", "20 subjects, 1 tasks, 1 seeds"])
def test_intervals_are_not_merely_wide(name):
    found = calibration.measure_power(name, 12)
    assert found["width / t"] <= 1.25
    assert found["power"] >= found["Bonferroni's"] > 0


def test_a_large_subject_leaves_few_degrees_of_freedom():
    assert effective_df(np.ones(5)) == pytest.approx(4)
    assert effective_df(np.array([1, 1, 2, 4])) == pytest.approx(64 / 22 - 1)
