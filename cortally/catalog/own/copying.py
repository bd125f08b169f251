"""Copies of a user's module or estimator that share nothing with it."""

import copy
from typing import Any

from cortally.base.errors import InputError, describe
from cortally.catalog.own.fingerprint import is_module


def fresh_copy(model: Any, name: str) -> Any:
    """Return a module with the same weights, or an estimator with the same parameters."""
    try:
        if is_module(model):
            _check_closures(model)
        elif hasattr(model, "get_params"):
            from sklearn.base import clone

            return clone(model)
        return copy.deepcopy(model)
    except Exception as error:  # A user's object can raise anything.
        raise InputError(
            f"Each run needs its own copy of {name}, which cannot be copied ({describe(error)}). "
            "Pass its class, or a function that builds all of it anew."
        ) from error


def _check_closures(network: Any) -> None:
    """``deepcopy`` shares functions, so the copy's lambda would use the original's layers."""
    parts = {id(part) for part in (*network.modules(), *network.parameters(), *network.buffers())}
    for module in network.modules():
        for name, value in vars(module).items():
            several = value.values() if isinstance(value, dict) else value
            for own in several if isinstance(value, dict | list | tuple) else [value]:
                cells = getattr(own, "__closure__", None) or ()
                if not hasattr(own, "__self__") and any(
                    id(c.cell_contents) in parts for c in cells
                ):
                    raise ValueError(f"the function in {name!r} is tied to the original")
