"""Builds a model from its class, function or instance, and the arguments in its YAML file."""

import logging
import pkgutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cortally.base.errors import InputError
from cortally.base.imports import collector_paused
from cortally.base.keywords import without_keywords
from cortally.catalog import ModelSetup
from cortally.catalog.own.importing import importing_from
from cortally.catalog.own.models import fresh_copy, is_instance, taken
from cortally.mlproject.models.stored import CannotRunError


def factory_of(setup: ModelSetup) -> Any:
    """Return the class, function or instance of a model."""
    if setup.spec.own:
        return setup.spec.own.target
    try:
        with _without_notices(), collector_paused():
            return pkgutil.resolve_name(setup.spec.factory)
    except (ImportError, AttributeError, OSError) as error:
        raise InputError(
            f"Cannot import {setup.spec.factory} for the model {setup.name!r}: {error}. "
            "Install its package, or correct 'factory'."
        ) from error


def build(setup: ModelSetup, shape: dict[str, Any], offered: dict[str, Any]) -> Any:
    """Call the factory with its arguments, and those of ``shape`` and ``offered`` that it takes.

    An instance is copied, so no run sees what another has learnt.
    """
    factory, own = factory_of(setup), setup.spec.own
    with importing_from(own.imported_from if own else None), _without_notices():
        if is_instance(factory):
            made = _with_arguments(fresh_copy(factory, setup.name), setup)
        else:
            shape = taken(factory, shape, also_unnamed=True)
            made = _call(factory, taken(factory, offered), setup.arguments | shape, setup.name)
            made = fresh_copy(made, setup.name) if own and own.holds_instance else made
    if "random_state" in offered and hasattr(made, "get_params"):
        unseeded = [k for k, v in made.get_params().items() if v is None and _is_seed(k)]
        if unseeded:
            made.set_params(**dict.fromkeys(unseeded, offered["random_state"]))
    return made


def _call(factory: Any, offered: dict[str, Any], given: dict[str, Any], name: str) -> Any:
    try:
        return factory(**offered | given)
    except CannotRunError as error:
        raise error.of(name) from error
    except (TypeError, ValueError, RuntimeError) as error:
        listed = ", ".join(f"{key}={value!r}" for key, value in given.items())
        cause = without_keywords(str(error).partition("\n")[0].partition(". ")[0].rstrip("."))
        raise InputError(
            f"Cannot build the model {name!r} with {listed or 'no arguments'}: {cause}. Correct "
            "its 'arguments', or lengthen the window if that is too short for it."
        ) from error


def _with_arguments(instance: Any, setup: ModelSetup) -> Any:
    try:
        return instance.set_params(**setup.arguments) if setup.arguments else instance
    except (AttributeError, ValueError) as error:
        raise InputError(
            f"{setup.name} is an instance, which does not take the 'arguments' "
            f"{sorted(setup.arguments)}. Pass its class, or leave them out."
        ) from error


def _is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] == "random_state"


@contextmanager
def _without_notices() -> Iterator[None]:
    """braindecode's notices about its own future are nothing that a user can act on.

    It also sends its warnings to MNE's log, which writes to standard output.
    """

    def unless_warning(record: logging.LogRecord) -> bool:
        return record.levelno > logging.WARNING

    log = logging.getLogger("mne")
    log.addFilter(unless_warning)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Montage name|Parameter 'final_layer_with_constraint")
            yield
    finally:
        log.removeFilter(unless_warning)
