"""An effect and its p-value point the same way, or their row says why not."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from cortally.stats.meta_analysis import meta_analysis

pytestmark = pytest.mark.quick


def test_a_row_says_when_one_subject_turns_the_effect():
    gains = np.array([*np.linspace(0.01, 0.03, 21), -0.6])
    rows = pd.DataFrame(
        {"model": model, "dataset": "d", "subject": subject, "score": 0.7 + gain * weight}
        for model, weight in [("a", 1), ("b", 0)]
        for subject, gain in enumerate(gains)
    )
    first, second = cortally.load_df(rows).meta_analysis().table.to_dict("records")
    assert first["effect"] == pytest.approx(gains.mean() / gains.std(ddof=1))
    assert first["p_value"] == pytest.approx(stats.wilcoxon(gains, alternative="greater").pvalue)
    assert first["note"].startswith("The p-value favours model_a, and the effect does not")
    assert "uses their ranks" in second["note"]
    assert set(cortally.load_df(rows[rows["subject"] < 21]).meta_analysis().table["note"]) == {""}


def test_exactly_the_rows_that_conflict_have_a_reason():
    rng, reasons = np.random.default_rng(0), set()
    for _ in range(300):
        sizes = rng.choice([3, 5, 8, 22], rng.integers(1, 4))
        result = meta_analysis([rng.standard_t(2, size).round(1) for size in sizes], 0)
        assert bool(result.conflict) == ((result.effect > 0) != (result.p_value < 0.5))
        reasons.add(result.conflict.partition(": ")[2])
    assert len(reasons) == 4
