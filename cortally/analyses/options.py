"""The choices that a benchmark is made with. They are also the plugin's ``evaluator_config``.

The parser imports this module, so it states the choices that ``stats`` takes and does not import
them.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from cortally.base.errors import InputError
from cortally.base.options import Flag, OptionalPath, Options, Several

COLUMNS = (
    *("model", "task", "dataset", "metric", "score"),
    *("seed", "fold", "subject", "recording", "cohort"),
)
"""The columns of a score table for which a user may name another column, or a field of runs."""
_MAX_DRAWS = 1_000_000
_GATE = "gate: exit with 1 unless the posterior supports the claim"
_BOUNDS = ("norm_ref_low", "norm_ref_high", "metric_type_bounds")

_Name = Annotated[str, Field(min_length=1, max_length=200)]
_Model = Annotated[str, Field(min_length=1, max_length=1024)]  # A row's name, or a models:/ URI.
_Bound = float | str | dict[str, float | str] | None
_Missing = Literal["raise", "drop-models", "drop-datasets", "floor", "ignore"]
_Scheme = Literal["auto", "ceiling", "dummy", "max", "minmax", "bounds"]


def _directions(words: list[str]) -> dict[str, str]:
    directions = {}
    for word in words:
        name, _, direction = word.rpartition(":")
        if not name or direction not in ("min", "max"):
            raise InputError(f"`metric_direction` takes NAME:min or NAME:max; got {word!r}.")
        directions[name] = direction
    return directions


class TableOptions(Options):
    """How a score table is read. ``models`` are ranked, and set the scale; ``keep_models`` and
    ``keep_datasets`` then narrow the result without changing the scale. ``modality`` is the
    only one to rank, or ``pooled``; without it, each is ranked separately. Only
    ``reference_models`` move ranks and scale; by default they are all but the checkpoints."""

    heading = "analysis"

    missing: Annotated[_Missing, Flag("what to do where a model has no score (default: raise)")] = (
        "raise"
    )
    normalization: Annotated[
        _Scheme,
        Flag(
            "what 0 and 1 mean (default: auto, from dummy or else the metric's range)",
            choices=("auto", "ceiling", "dummy", "max", "minmax"),
        ),
    ] = "auto"
    norm_ref_low: _Bound = None
    norm_ref_high: _Bound = None
    metric_type_bounds: dict[str, tuple[float | str, float | str]] | None = None
    metric_direction: Annotated[
        dict[str, Literal["min", "max"]],
        Flag(
            "say which way a metric, or a dataset's metric, is better; may be repeated",
            metavar="NAME:min|max",
            is_repeated=True,
            parse=_directions,
        ),
    ] = Field(default_factory=dict)
    protocol: Annotated[
        Several[_Name],
        Flag(
            "choose among mixed protocols or configurations; may be repeated",
            metavar="latest|HASH",
            is_repeated=True,
        ),
    ] = ()
    modality: Annotated[
        Annotated[str, StringConstraints(to_lower=True)] | None,
        Flag(
            "rank only this modality, or all as one (default: each separately)",
            metavar="NAME|pooled",
        ),
    ] = None
    models: Annotated[
        Several[_Model] | None,
        Flag(
            "rank only these, by name or models:/ URI; dummy and chance still set the floor",
            "-m --models",
            metavar="MODEL",
        ),
    ] = None
    reference_models: Annotated[
        Several[_Model],
        Flag(
            "rank every other model against these alone, or 'all' (default: all but checkpoints)",
            metavar="MODEL",
        ),
    ] = ()
    keep_models: Several[_Model] | None = None
    keep_datasets: Several[_Name] | None = None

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

    heading = "analysis"

    rope: Annotated[
        float, Field(ge=0), Flag("normalised differences up to this are equivalent (default: 0.01)")
    ] = 0.01
    ties: Annotated[
        Literal["average", "min"], Flag("the rank that tied models share (default: average)")
    ] = "average"
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    step_down: Literal["step_down", "naive"] | None = None
    all_analyses: Annotated[bool, Flag("add Elo, win rates and the rest")] = False
    figures: Annotated[bool, Flag("draw no figures")] = True
    unit: Annotated[
        Literal["task", "dataset"] | None,
        Flag("what has one vote (default: the task, or the dataset if there is one task)"),
    ] = None
    n_bootstrap: Annotated[int, Field(ge=0, le=_MAX_DRAWS)] = 10_000
    n_draws: Annotated[int, Field(ge=1, le=_MAX_DRAWS)] = 50_000
    random_state: Annotated[
        int, Field(ge=0), Flag("seeds the statistics (default: 0)", metavar="N")
    ] = 0
    level: Annotated[
        Literal["seeds", "trials", "subjects", "tasks"] | None,
        Flag(
            "what the intervals and the gate generalise to (default: subjects if every dataset "
            "has three, else tasks if there are three, else later trials)"
        ),
    ] = None
    candidate: Annotated[
        _Model | None,
        Flag("the name or models:/ URI that the claim is about", metavar="MODEL", group=_GATE),
    ] = None
    baseline: Annotated[
        _Model | None, Flag("the model that it is held against", metavar="MODEL", group=_GATE)
    ] = None
    require: Annotated[
        Literal["not-worse", "better"] | None, Flag("the claim (default: not-worse)", group=_GATE)
    ] = None
    estimate: Several[_Model] | None = None

    @model_validator(mode="after")
    def _a_gate_has_two_models(self) -> Self:
        if (self.candidate or self.baseline or self.require) and not (
            self.candidate and self.baseline
        ):
            raise ValueError("give the gate both a candidate and a baseline")
        return self


class Judging(Options):
    """How scores become a benchmark, and the folder that also gets its files."""

    heading = "analysis"

    output: Annotated[OptionalPath, Flag("write the files here", metavar="DIR")] = None
    table: TableOptions = Field(default_factory=TableOptions)
    report: ReportOptions = Field(default_factory=ReportOptions)


class TableConfig(BaseModel):
    """The keys of a ``--config`` file: evaluma's, and those of our further flags."""

    model_config = Options.model_config

    model: _Name | None = None
    task: _Name | None = None
    dataset: _Name | None = None
    metric: _Name | None = None
    score: _Name | None = None
    seed: _Name | None = None
    fold: _Name | None = None
    subject: _Name | None = None
    recording: _Name | None = None
    cohort: _Name | None = None
    metric_direction: dict[str, Literal["min", "max"]] | None = None
    metric_type_bounds: dict[str, tuple[float | str, float | str]] | None = None
    norm_ref_low: _Bound = None
    norm_ref_high: _Bound = None
    normalization: _Scheme | None = None
    missing: _Missing | None = None
    modality: _Name | None = None
    reference_models: Several[_Model] | None = None
