"""Bayesian comparisons of pairs of models across tasks or datasets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cortally.base.errors import TooFewScoresError
from cortally.base.notes import warn
from cortally.stats.common import check_draws
from cortally.stats.pairs import PROBABILITIES, check_rope, pair_table
from cortally.stats.sign import sign_test
from cortally.stats.signed_rank import signed_rank
from cortally.stats.units import Units

TESTS = {"signed_rank": signed_rank, "sign": sign_test}
# With fewer, the signed-rank test calls one of two equal models better too often.
FEWEST_CALIBRATED = 10


def compare_pairs(
    units: Units,
    pairs: Sequence[tuple[int, int]],
    *,
    test: str = "signed_rank",
    rope: float = 0.01,
    n_draws: int = 50_000,
    seed: int | None = 0,
) -> tuple[pd.DataFrame, list[int]]:
    """Return ``model_a, model_b, p_a_better, p_equiv, p_b_better``, and each pair's unit count.

    A pair is compared on the units that both have; with fewer than two it gets NaN.
    """
    check_rope(rope)
    check_draws("n_draws", n_draws, least=1)
    differences = [d[~np.isnan(d)] for d in (units.cells[a] - units.cells[b] for a, b in pairs)]
    counts = [len(d) for d in differences]
    if max(counts) < 2:
        raise TooFewScoresError(
            f"A test across {units.unit}s needs at least two on which both models have a score. "
            "Add a task or a dataset."
        )
    if min(counts) < FEWEST_CALIBRATED:
        warn(
            f"Some Bayesian comparisons rest on fewer than {FEWEST_CALIBRATED} {units.unit}s, "
            "where the test is too sure of itself. Read them as descriptions."
        )
    rows = [row for row, count in enumerate(counts) if count >= 2]
    probabilities = np.full((len(pairs), 3), np.nan)
    probabilities[rows] = TESTS[test]([differences[row] for row in rows], rope, n_draws, seed)
    return pair_table(units.models, pairs, probabilities, PROBABILITIES), counts
