"""A hierarchical normal model of a difference on several tasks, each with a known error."""

import numpy as np
from scipy.special import ndtr, softmax

from cortally.stats.evidence import Evidence

PRIOR_SCALE = 0.25
# Equal shares of the half-Cauchy prior on the tasks' standard deviation.
_SPREADS = PRIOR_SCALE * np.tan(np.pi / 2 * (np.arange(4000) + 0.5) / 4000)


def on_new_units(evidence: Evidence, contrasts: np.ndarray, rope: float) -> list[list[float]]:
    """Fit the model to each contrast, with every unit's error from seeds and subjects."""
    on_each = [evidence.of_unit(name).estimate(contrasts, "subjects") for name in evidence.units]
    means, errors = np.transpose([(own.mean, own.error) for own in on_each], (1, 2, 0))
    return [random_effects(*pair, rope) for pair in zip(means, errors, strict=True)]


def random_effects(differences: np.ndarray, errors: np.ndarray, rope: float) -> list[float]:
    """Return the probabilities that the mean over new tasks is above, in and below the ROPE.

    The mean has a flat prior and is integrated out exactly, so nothing is drawn.
    """
    precisions = 1 / (_SPREADS[:, None] ** 2 + errors**2)
    total = precisions.sum(axis=1)
    means = precisions @ differences / total
    misfit = (precisions * (differences - means[:, None]) ** 2).sum(axis=1)
    posterior = softmax((np.log(precisions).sum(axis=1) - np.log(total) - misfit) / 2)
    above, below = (float(posterior @ ndtr((m - rope) * np.sqrt(total))) for m in (means, -means))
    return [above, max(1 - above - below, 0), below]
