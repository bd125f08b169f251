"""Which pairs of models to compare, and how a posterior becomes a verdict."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.phrases import unknown

Requirement = Literal["not-worse", "better"]
VERDICT_PROBABILITY = 0.95
PROBABILITIES = ["p_a_better", "p_equiv", "p_b_better"]


def choose_pairs(
    models: Sequence[str],
    reference: str | None = None,
    pairs: Sequence[Sequence[str]] | None = None,
) -> list[tuple[int, int]]:
    """Return positions: of ``pairs``, else of ``reference`` and each other, else of all pairs."""
    if pairs is None and reference is not None:
        pairs = [(reference, model) for model in models if model != reference]
    if pairs is None:
        pairs = list(combinations(models, 2))
    index = {model: i for i, model in enumerate(models)}
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"A pair is two model names, as in [('a', 'b')]; got {pair!r}.")
        strange = [name for name in pair if name not in index]
        if strange:
            raise InputError(unknown("model", str(strange[0]), models))
    if not pairs:
        raise TooFewScoresError("A comparison needs at least two models. Add one.")
    return [(index[a], index[b]) for a, b in pairs]


def pair_table(
    models: Sequence[str], pairs: Sequence[tuple[int, int]], rows: Any, columns: list[str]
) -> pd.DataFrame:
    """Return ``model_a, model_b``, followed by a row of values for each pair."""
    names = pd.DataFrame([(models[a], models[b]) for a, b in pairs], columns=["model_a", "model_b"])
    return names.join(pd.DataFrame(rows, columns=columns))


def check_rope(rope: float) -> None:
    """Refuse a region of practical equivalence that is not a half-width."""
    if not (math.isfinite(rope) and rope >= 0):
        raise InputError(f"rope is a half-width, so it must be 0 or more; got {rope!r}.")


def shares_of_largest(thetas: np.ndarray) -> np.ndarray:
    """Count, over (3, n_draws) values, the draws in which each is the largest; ties are split."""
    wins = thetas >= thetas.max(axis=0) - 1e-12
    return (wins / wins.sum(axis=0)).sum(axis=1)


def verdict(model_a: str, model_b: str, probabilities: Sequence[float]) -> str:
    """Name the outcome that has at least 95% of the posterior, or say ``undecided``."""
    outcomes = (f"{model_a} better", "equivalent", f"{model_b} better")
    sure = [o for o, p in zip(outcomes, probabilities, strict=True) if p >= VERDICT_PROBABILITY]
    return sure[0] if sure else "undecided"
