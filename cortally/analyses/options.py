"""The choices that a benchmark is made with. They are also the plugin's ``evaluator_config``."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from cortally.base.validation import checked
from cortally.catalog.settings import Name, Names, Spec
from cortally.scores.gaps import Missing
from cortally.stats.common import MAX_DRAWS
from cortally.stats.normalization import Scheme
from cortally.stats.pairs import Requirement
from cortally.stats.ranks import Ties
from cortally.stats.step_down import Method
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level

_Bound = float | str | dict[str, float | str] | None
_BOUNDS = ("norm_ref_low", "norm_ref_high", "metric_type_bounds")


class Options(Spec):
    """A group of keyword arguments."""

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        """Check the values, and name the first that is wrong."""
        return checked(cls, values, "option")


class TableOptions(Options):
    """How a score table is read. ``models`` are ranked, and set the scale; ``keep_models`` and
    ``keep_datasets`` then narrow the result without changing the scale. ``modality`` is the
    only one to rank, or ``pooled``; without it, each is ranked separately. Only
    ``reference_models`` move ranks and scale; by default they are all but the checkpoints."""

    missing: Missing = "raise"
    normalization: Scheme = "auto"
    norm_ref_low: _Bound = None
    norm_ref_high: _Bound = None
    metric_type_bounds: dict[str, tuple[float | str, float | str]] | None = None
    metric_direction: dict[str, Literal["min", "max"]] = Field(default_factory=dict)
    protocol: Names = ()
    modality: Annotated[str, StringConstraints(to_lower=True)] | None = None
    models: Names | None = None
    reference_models: Names = ()
    keep_models: Names | None = None
    keep_datasets: Names | None = None

    @classmethod
    def for_tables(cls, values: dict[str, Any]) -> Self:
        """Check evaluma's arguments: None is the default, and a Series is a mapping."""
        given = {
            name: value.to_dict() if hasattr(value, "to_dict") else value
            for name, value in values.items()
            if value is not None
        }
        return cls.of(given)

    @model_validator(mode="before")
    @classmethod
    def _bounds_choose_their_scheme(cls, values: dict[str, Any]) -> dict[str, Any]:
        given = [name for name in _BOUNDS if values.get(name) is not None]
        if "metric_type_bounds" in given and len(given) > 1:
            raise ValueError("give metric_type_bounds, or norm_ref_low and norm_ref_high, not both")
        if given and values.get("normalization", "bounds") != "bounds":
            raise ValueError(f"give {given[0]} or a normalization, not both")
        return values | {"normalization": "bounds"} if given else values


class ReportOptions(Options):
    """How the analyses of a report are run. ``candidate`` and ``baseline`` add a gate, and
    ``estimate`` names unranked models whose mean rank is estimated from a partial grid."""

    rope: Annotated[float, Field(ge=0)] = 0.01
    ties: Ties = "average"
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    step_down: Method | None = None
    all_analyses: bool = False
    figures: bool = True
    unit: Unit | None = None
    n_bootstrap: Annotated[int, Field(ge=0, le=MAX_DRAWS)] = 10_000
    n_draws: Annotated[int, Field(ge=1, le=MAX_DRAWS)] = 50_000
    random_state: Annotated[int, Field(ge=0)] = 0
    level: Level | None = None
    candidate: Name | None = None
    baseline: Name | None = None
    require: Requirement | None = None
    estimate: Names | None = None

    @model_validator(mode="after")
    def _a_gate_has_two_models(self) -> Self:
        if (self.candidate or self.baseline or self.require) and not (
            self.candidate and self.baseline
        ):
            raise ValueError("give the gate both a candidate and a baseline")
        return self


class TableConfig(Options):
    """The keys of a ``--config`` file: evaluma's, and those of our further flags."""

    model: Name | None = None
    task: Name | None = None
    dataset: Name | None = None
    metric: Name | None = None
    score: Name | None = None
    seed: Name | None = None
    fold: Name | None = None
    subject: Name | None = None
    recording: Name | None = None
    cohort: Name | None = None
    metric_direction: dict[str, Literal["min", "max"]] | None = None
    metric_type_bounds: dict[str, tuple[float | str, float | str]] | None = None
    norm_ref_low: _Bound = None
    norm_ref_high: _Bound = None
    normalization: Scheme | None = None
    missing: Missing | None = None
    modality: Name | None = None
    reference_models: Names | None = None
