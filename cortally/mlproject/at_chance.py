"""Runs that do not beat chance, and what to try next."""

import math

from cortally.catalog import Recipe
from cortally.metrics import Predictions, chance_test
from cortally.mlproject.plan import Job
from cortally.tracking.schema import FLOOR_MODELS


def chance_verdict(job: Job, predictions: Predictions, scores: dict[str, float]) -> str | None:
    """Return what is said of a run that did not beat chance."""
    if job.debug or job.setup.name in FLOOR_MODELS:
        return None
    test = chance_test(predictions, scores)
    if test is None or test.passed:
        return None
    verdict = "This run did not beat chance: " + (
        "it predicts a constant."
        if math.isnan(test.score)
        else f"its {test.what} is {test.score:.3f}, and shuffled labels reach {test.bound:.3f} "
        "one time in 20."
    )
    return verdict if job.problem.shuffle_labels else f"{verdict} {advice(job)}"


def advice(job: Job) -> str:
    """Suggest what to change after a run that did not beat chance."""
    recipe = job.setup.recipe
    if recipe is None:
        return (
            "Check the labels, the window and the band. This model's features may also not hold "
            "the signal."
        )
    if job.setup.adaptation and job.setup.adaptation.training:
        return (
            "Check the labels and the window. Probes and LoRA have their own 'lr': set it under "
            f"'models: {job.setup.spec.name}: training' in the task file, and choose by the "
            "validation score."
        )
    if recipe.lr <= Recipe().lr:
        return (
            "The protocol's recipe is made for far larger datasets. On a few hundred windows, try "
            "'training: {lr: 3e-3, max_epochs: 30, patience: 10}' in the task file, and choose by "
            "the validation score."
        )
    return (
        "Check the labels and the window. Then try more 'max_epochs' and 'patience', or another "
        "'lr', under 'training' in the task file, and choose by the validation score."
    )
