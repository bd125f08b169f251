"""Builds a model from the ``module:name`` and the arguments in its YAML file."""

import inspect
import pkgutil
import warnings
from typing import Any

from cortally.base.errors import InputError
from cortally.catalog import ModelSetup


def build(setup: ModelSetup, required: dict[str, Any], offered: dict[str, Any]) -> Any:
    """Call the factory with its arguments, ``required``, and those of ``offered`` it names."""
    with warnings.catch_warnings():
        # braindecode's notices about its own future are nothing that a user can act on.
        warnings.filterwarnings("ignore", "Montage name|Parameter 'final_layer_with_constraint")
        try:
            factory = pkgutil.resolve_name(setup.spec.factory)
        except (ImportError, AttributeError, OSError) as error:
            raise InputError(
                f"Cannot import {setup.spec.factory} for the model {setup.name!r}: {error}. "
                "Install its package, or correct 'factory'."
            ) from error
        named = inspect.signature(factory).parameters
        taken = {name: value for name, value in offered.items() if name in named}
        try:
            return factory(**taken | setup.arguments | required)
        except (TypeError, ValueError, RuntimeError) as error:
            given = ", ".join(f"{k}={v!r}" for k, v in (setup.arguments | required).items())
            cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
            raise InputError(
                f"Cannot build the model {setup.name!r} with {given or 'no arguments'}: "
                f"{cause}. Correct its 'arguments', or "
                "lengthen the window if that is too short for it."
            ) from error
