"""Rules that all analyses share."""

from numbers import Integral

import numpy as np
import pandas as pd

from cortally.base.errors import InputError

DECIMALS = 12
MAX_DRAWS = 1_000_000
_BLOCK_VALUES = 2**19


def rounded(values: np.ndarray) -> np.ndarray:
    """Round before comparing: in floating point 0.81 - 0.80 exceeds 0.01."""
    return np.round(values, DECIMALS) + 0.0


def best_first(table: pd.DataFrame, column: str, *, higher_is_better: bool = True) -> pd.DataFrame:
    """Sort a table of models by one column; equal values go by name, and NaN goes last."""
    keys = pd.DataFrame({"value": rounded(table[column].to_numpy(float)), "model": table["model"]})
    order = keys.sort_values(["value", "model"], ascending=[not higher_is_better, True]).index
    return table.loc[order].reset_index(drop=True)


def generator(seed: int | None) -> np.random.Generator:
    """Return a private generator. No seed means seed 0, so that results always repeat."""
    if seed is not None and (not isinstance(seed, Integral) or seed < 0):
        raise InputError(f"A random seed must be a whole number, 0 or more; got {seed!r}.")
    return np.random.default_rng(seed or 0)


def check_draws(name: str, count: int, *, least: int = 0) -> None:
    """Refuse a number of replicates that is not a count within the limit."""
    if not isinstance(count, Integral) or not least <= count <= MAX_DRAWS:
        raise InputError(f"{name} must be from {least} to {MAX_DRAWS:,}; got {count!r}.")


def check_alpha(alpha: float) -> None:
    """Refuse a significance level that is not a probability."""
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, such as 0.05; got {alpha!r}.")


def holm(p_values: np.ndarray) -> np.ndarray:
    """Return Holm's corrected p-values. Each row is one family."""
    order, corrected = p_values.argsort(kind="stable"), np.empty_like(p_values)
    raised = np.sort(p_values) * np.arange(p_values.shape[-1], 0, -1)
    np.put_along_axis(corrected, order, np.maximum.accumulate(raised, axis=-1), axis=-1)
    return corrected.clip(max=1)


def blocks(n_draws: int, width: int) -> list[int]:
    """Split draws of ``width`` values each into batches that fit in a processor's cache."""
    size = max(1, _BLOCK_VALUES // width)
    return [min(size, n_draws - start) for start in range(0, n_draws, size)]
