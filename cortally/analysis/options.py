"""The choices that a benchmark is made with. They are also the plugin's ``evaluator_config``."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError

from cortally.base.errors import InputError, unknown
from cortally.catalog.settings import Names, Spec
from cortally.scores.gaps import Missing
from cortally.stats.common import MAX_DRAWS
from cortally.stats.normalization import Scheme
from cortally.stats.units import Unit

_Bound = float | str | dict[str, float | str] | None


class Options(Spec):
    """A group of keyword arguments."""

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        """Check the values, and name the first that is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                raise InputError(unknown("option", name, cls.model_fields)) from None
            raise InputError(f"{name}: {fault['msg']}; got {fault['input']!r}.") from None


class TableOptions(Options):
    """How a score table is read. ``models`` are ranked, and set the scale; ``keep_models`` and
    ``keep_datasets`` then narrow the result without changing the scale."""

    missing: Missing = "raise"
    normalization: Scheme = "auto"
    norm_ref_low: _Bound = None
    norm_ref_high: _Bound = None
    metric_direction: dict[str, Literal["min", "max"]] = Field(default_factory=dict)
    protocol: Names = ()
    models: Names | None = None
    keep_models: Names | None = None
    keep_datasets: Names | None = None


class ReportOptions(Options):
    """How the analyses of a report are run."""

    rope: Annotated[float, Field(ge=0)] = 0.01
    unit: Unit | None = None
    n_bootstrap: Annotated[int, Field(ge=0, le=MAX_DRAWS)] = 10_000
    n_draws: Annotated[int, Field(ge=1, le=MAX_DRAWS)] = 50_000
    random_state: Annotated[int, Field(ge=0)] = 0
