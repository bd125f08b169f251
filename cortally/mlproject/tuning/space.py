"""A model's search space on one problem, in Optuna's terms."""

import inspect
import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes
from cortally.base.phrases import unknown
from cortally.catalog import ModelSetup, Problem, Recipe
from cortally.catalog.own.models import is_instance
from cortally.catalog.search import DEFAULT_SEARCH, Dimension, SearchSpace
from cortally.mlproject.checks import check_settings
from cortally.mlproject.models.factories import factory_of

Params = dict[str, Any]
"""A value for each name, such as ``training.lr``. A choice is JSON text, as it may be a list."""

_FROM_DATA = ("n_chans", "n_times", "n_outputs")
_ABSENT = inspect.Parameter.empty


def search_of(problem: Problem, setup: ModelSetup) -> SearchSpace:
    """Return the task's space for the model, or else the model's own, or else the default."""
    entry = problem.task.models.get(setup.spec.name)
    default = DEFAULT_SEARCH if setup.recipe else SearchSpace()
    search = (entry and entry.search) or setup.spec.search or default
    if not setup.is_closed_form:
        return search
    training = {key: values for key, values in search.training.items() if key in setup.recipe_keys}
    return search.model_copy(update={"training": training})


@dataclass(frozen=True)
class Space:
    """What may be drawn, and those of the model's own values that lie within it."""

    distributions: dict[str, BaseDistribution]
    untuned: Params

    @classmethod
    def of(cls, problem: Problem, setup: ModelSetup) -> "Space":
        """Translate the space, and refuse one that the model or the task cannot take."""
        search, distributions, untuned = search_of(problem, setup), {}, {}
        _check_training(problem, setup, search)
        current = {"training": dict(setup.recipe or ()), "arguments": _arguments(setup, search)}
        for group, values in current.items():
            for key, dimension in sorted(getattr(search, group).items()):
                name, value = f"{group}.{key}", values.get(key, _ABSENT)
                distributions[name] = _distribution(dimension, _whole(group, key, dimension, value))
                param = _as_param(distributions[name], value)
                if param is not None:
                    untuned[name] = param
        return cls(distributions, untuned)

    @property
    def size(self) -> float:
        """How many different settings there are."""
        return math.prod(map(_size, self.distributions.values()))

    def identity(self) -> dict[str, Any]:
        """Return the space for hashing."""
        fields = ("choices", "low", "high", "log", "step")
        return {
            name: [getattr(distribution, field, None) for field in fields]
            for name, distribution in self.distributions.items()
        }

    def settings(self, params: Params) -> dict[str, Any]:
        """Return the values as a model takes them."""
        chosen = ((name, params[name]) for name in self.distributions)
        return {name: json.loads(v) if isinstance(v, str) else v for name, v in chosen}

    def params(self, settings: Mapping[str, Any]) -> Params:
        """Undo :meth:`settings`. Values that the space does not hold raise a ValueError."""
        params = {
            name: _as_param(distribution, settings.get(name, _ABSENT))
            for name, distribution in self.distributions.items()
        }
        if None in params.values():
            raise ValueError("these settings are outside the search space")
        return params

    def applied(self, setup: ModelSetup, params: Params) -> ModelSetup:
        """Lay the values over a setup."""
        groups: dict[str, dict[str, Any]] = {"training": {}, "arguments": {}}
        for name, value in self.settings(params).items():
            group, _, key = name.partition(".")
            groups[group][key] = value
        recipe = setup.recipe and setup.recipe.overlaid(Recipe(**groups["training"]))
        return replace(setup, recipe=recipe, arguments=setup.arguments | groups["arguments"])

    def describe(self, params: Params) -> str:
        """Return the values for people, as ``lr=0.00123, F1=8``."""
        words = []
        for name, value in self.settings(params).items():
            shown = f"{value:.3g}" if isinstance(value, float) else value
            words.append(f"{name.partition('.')[2]}={shown}")
        return ", ".join(words)


def tidy(distribution: BaseDistribution, value: Any) -> Any:
    """Spell a drawn number one way: three steps of 0.1 are 0.3."""
    if not isinstance(distribution, FloatDistribution):
        return value
    if distribution.step:
        value = round(value, 12 - math.floor(math.log10(distribution.step))) + 0.0
    return min(max(float(f"{value:.12g}"), distribution.low), distribution.high)


def _check_training(problem: Problem, setup: ModelSetup, search: SearchSpace) -> None:
    for key, dimension in search.training.items():
        if setup.recipe is None:
            raise InputError(
                f"{setup.name} is not trained by a recipe, so its 'search' cannot vary {key!r} "
                "under 'training'. List its settings under 'arguments'."
            )
        recipes = [setup.recipe.overlaid(Recipe(**{key: v})) for v in dimension.landmarks]
        with collect_notes(quiet=True):
            check_settings(problem, [replace(setup, recipe=recipe) for recipe in recipes])


def _arguments(setup: ModelSetup, search: SearchSpace) -> dict[str, Any]:
    """Return the untuned value of each argument, which may be the factory's default."""
    if not search.arguments:
        return {}
    factory = factory_of(setup)
    if is_instance(factory):
        defaults = factory.get_params() if hasattr(factory, "get_params") else {}
        known = set(defaults)
        refused = [key for key in search.arguments if key not in known]
    else:
        parameters = inspect.signature(factory).parameters.values()
        defaults = {parameter.name: parameter.default for parameter in parameters}
        known = defaults.keys() - set(_FROM_DATA)
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        refused = [
            key for key in search.arguments if key in _FROM_DATA or not (key in known or takes_any)
        ]
    if refused:
        fault = unknown("argument", refused[0], known)
        raise InputError(f"In the 'search' of {setup.name}: {fault}")
    return defaults | setup.arguments


def _whole(group: str, key: str, dimension: Dimension, untuned: Any) -> bool:
    if group == "training":
        return isinstance(getattr(Recipe(**{key: dimension.landmarks[0]}), key), int)
    return not any(isinstance(value, float) for value in (*dimension.landmarks, untuned))


def _distribution(dimension: Dimension, whole: bool) -> BaseDistribution:
    if dimension.choices:
        return CategoricalDistribution([json.dumps(c, sort_keys=True) for c in dimension.choices])
    low, high, step = dimension.landmarks[0], dimension.landmarks[-1], dimension.step
    if whole:
        return IntDistribution(int(low), int(high), dimension.log, int(step or 1))
    return FloatDistribution(low, high, dimension.log, step)


def _as_param(distribution: Any, value: Any) -> Any:
    """Return None for a value outside the distribution."""
    if isinstance(distribution, CategoricalDistribution):
        with suppress(TypeError, ValueError):  # A default need not be JSON.
            choices = {hash_json(json.loads(str(text))): text for text in distribution.choices}
            return choices.get(hash_json(value))
        return None
    if not (isinstance(value, int | float) and distribution.low <= value <= distribution.high):
        return None
    n_steps = (value - distribution.low) / distribution.step if distribution.step else 0
    if not math.isclose(n_steps, round(n_steps), rel_tol=1e-11, abs_tol=1e-9):
        return None
    return int(value) if isinstance(distribution, IntDistribution) else float(value)


def _size(distribution: Any) -> float:
    if isinstance(distribution, CategoricalDistribution):
        return len(distribution.choices)
    step = distribution.step
    return round((distribution.high - distribution.low) / step) + 1 if step else math.inf
