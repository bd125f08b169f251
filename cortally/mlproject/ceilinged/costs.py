"""The memory that the metrics of encoding take. ``benchmarks/memory_estimates.py`` checks it."""

from cortally.mlproject.ceilinged.resampling import CHUNK

# Copies in float64 of the design, of its matrix of inner products, and of the responses.
_COPIES = {"ridge": (1.2, 1, 2), "ridgecv": (3.0, 4, 7), "pls": (3.0, 3, 5)}
_CHUNKS = 3 * 8 * CHUNK


def encoding_bytes(metric: str, n_rows: int, n_features: int, n_units: int) -> float:
    """Return the peak beyond the features themselves."""
    if metric not in _COPIES:
        return _CHUNKS + 8 * ((6 if metric == "rsa" else 3) * n_rows**2 + 2 * n_rows * n_units)
    of_design, of_products, of_responses = _COPIES[metric]
    width = min(n_features, n_rows)  # More features than rows are first rotated into as many.
    numbers = of_design * n_rows * width + of_products * width**2 + of_responses * n_rows * n_units
    return _CHUNKS + 8 * numbers
