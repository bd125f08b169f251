"""A fitted estimator as a skops file, which unlike a pickle names what it is made of."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import skops.io

from cortally.base.errors import InputError, describe
from cortally.mlproject.logged.card import Answer, Card
from cortally.mlproject.models.estimators import classify, numbers

FILE = "estimator.skops"


def write(estimator: Any, folder: Path) -> list[str]:
    """Save it, and return the types in it that skops does not trust by itself."""
    skops.io.dump(estimator, folder / FILE)
    types = sorted(skops.io.get_untrusted_types(file=folder / FILE))
    local = [name for name in types if name.startswith("__main__.")]
    if local:
        raise InputError(f"{local[0]} exists only in this process. Put it in a module")
    return types


def read(card: Card, folder: Path) -> tuple[Any, Answer]:
    """Return the estimator, and the way from windows to its answers."""
    try:
        estimator = skops.io.load(folder / FILE, trusted=card.types)
    except (OSError, zipfile.BadZipFile, TypeError, ImportError, AttributeError) as error:
        raise InputError(
            f"The model's {FILE} is damaged, or holds a class or function that cannot be imported "
            f"by name or that model.json does not list. {describe(error)}"
        ) from error

    def answer(batches: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
        is_blind, layout = not card.setup.spec.uses_samples, card.layout
        samples = (np.zeros((len(b), 1)) if is_blind else b.astype(np.float64) for b in batches)
        if card.classes:
            return classify(estimator, samples, layout.objective, layout.n_outputs)
        return np.concatenate([numbers(estimator, batch) for batch in samples]), None

    return estimator, answer
