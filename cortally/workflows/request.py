"""What a user asks for. The commands, the Python functions and ``Experiment`` all build it.

A ``Form`` says which of a request's options one command takes. The parser imports this module, so
it imports MLflow only within functions.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from cortally.analyses.options import COLUMNS, Judging
from cortally.base.errors import InputError
from cortally.base.options import Flag, Option, Options, options_of
from cortally.base.phrases import unknown
from cortally.mlproject.options import Compute, ScoringOptions, Selection, Training, Tuning

if TYPE_CHECKING:
    import pandas as pd

    from cortally.tracking.store import Store

MAPPED = (*COLUMNS, "ignore")
"""What ``Query.fields`` may name a field of the runs for."""
FROM_SCRATCH = "from-scratch"
"""As a promotion's baseline, the challenger's twin with random weights."""


class Destination(Options):
    """A store and experiment. Under ``mlflow run``, ``launched`` is the run that it opened."""

    heading = "store"

    tracking_uri: Annotated[
        str | None, Flag("default: MLFLOW_TRACKING_URI, else sqlite:///mlflow.db", metavar="URI")
    ] = None
    experiment: Annotated[
        str | None,
        Flag(
            "default: MLFLOW_EXPERIMENT_NAME or MLFLOW_EXPERIMENT_ID, else cortally", metavar="NAME"
        ),
    ] = None
    launched: str | None = None

    def open(self, *, create: bool = False) -> "Store":
        """Connect, and with ``create`` make the store and experiment if they do not exist."""
        from cortally.tracking.launched import open_launched
        from cortally.tracking.store import open_store

        if self.launched:
            store = open_launched(self.launched, self.tracking_uri)
            if self.experiment in (None, store.experiment):
                return store
        return open_store(self.experiment, self.tracking_uri, create=create)


class Mode(Options):
    """Which part of a sweep is done, if not the whole."""

    dry_run: Annotated[bool, Flag("only list the runs, and which are done", is_exclusive=True)] = (
        False
    )
    download: Annotated[
        bool, Flag("only download the recordings and weights", is_exclusive=True)
    ] = False
    prepare: Annotated[
        bool, Flag("only fill the cache of preprocessed windows", "-p --prepare", is_exclusive=True)
    ] = False
    retry: Annotated[
        bool, Flag("train only the runs that failed", "-r --retry", is_exclusive=True)
    ] = False
    plot_cached: Annotated[
        bool, Flag("train nothing: judge the runs that are finished", is_exclusive=True)
    ] = False
    adaptive: Annotated[
        bool,
        Flag(
            "train one model on the most telling datasets, until its rank among the experiment's "
            "models is settled",
            is_exclusive=True,
        ),
    ] = False
    budget: Annotated[
        float | str | None, Flag("of an adaptive sweep's training, such as 2h", metavar="TIME")
    ] = None
    split: Annotated[
        Literal["test", "val"], Flag("whose scores an adaptive sweep reads (default: test)")
    ] = "test"

    @model_validator(mode="after")
    def _check_one_mode(self) -> Self:
        chosen = [f"`{name}`" for name, value in self if value is True]
        if len(chosen) > 1:
            raise InputError(f"{chosen[1]} is not allowed with {chosen[0]}. Leave one out.")
        if (self.budget is not None or self.split != "test") and not self.adaptive:
            raise InputError(
                "`budget` and `split` belong to `adaptive=True`. Add it, or rank finished runs "
                "with 'cortally benchmark --split val'."
            )
        return self


def _mapped_fields(words: list[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for word in words:
        name, _, source = word.partition("=")
        if name not in MAPPED:
            raise InputError(f"`fields` takes COLUMN=FIELD. {unknown('column', name, MAPPED)}")
        # A column that is given again is extended, so a remedy can be added to a command as it is.
        is_extension = name in fields and not source.startswith(f"{fields[name]},")
        fields[name] = f"{fields[name]},{source}" if is_extension else source
    return fields


class Query(Options):
    """Which stored runs are read, and where their scores are."""

    filter: Annotated[
        str | None, Flag("an MLflow search filter, such as \"tags.cortally.task = 'eeg/p3'\"")
    ] = None
    metric: Annotated[
        str | Mapping[str, str] | None, Flag("read this metric in place of each run's headline")
    ] = None
    split: Annotated[
        Literal["test", "val"] | None, Flag("whose scores to read (default: test)")
    ] = None
    fields: Annotated[
        dict[str, str | list[str]],
        Flag(
            "read runs without cortally's tags, as in model=params.arch or score=metrics.acc. "
            "model=params.arch,params.lr adds a param to the name; ignore=params.NAME lets one "
            "differ; may be repeated",
            "--map",
            metavar="COLUMN=FIELD",
            is_repeated=True,
            parse=_mapped_fields,
        ),
    ] = Field(default_factory=dict)
    history: Annotated[
        Literal["last", "mean"] | None,
        Flag("the score of a run that logged it several times (default: ask)"),
    ] = None

    def for_loading(self) -> dict[str, Any]:
        """Return the keywords of ``load_runs`` that were stated."""
        stated = {name: value for name, value in self.given().items() if value}
        return {name: value for name, value in stated.items() if name != "fields"} | self.fields


class Benchmarking(Options):
    """What only the benchmark of stored runs can be asked for."""

    replay: Annotated[
        Any, Flag("remake an earlier benchmark from its run ID or inputs.json", metavar="RUN")
    ] = None
    log: Annotated[bool, Flag("write only the files")] = True


class Promoting(Options):
    """Which version of a registered model may become its champion, and on what terms."""

    heading = "promotion"

    name: str = ""
    challenger: Annotated[
        int | None,
        Field(ge=1, lt=2**31),
        Flag("the version to try (default: @challenger, else the newest)", metavar="VERSION"),
    ] = None
    baseline: Annotated[
        Any,
        Flag(
            "what it is held against while there is no @champion: a model, a URI, or "
            f"'{FROM_SCRATCH}' for its twin with random weights",
            metavar="MODEL",
        ),
    ] = None
    require: Annotated[Literal["better", "not-worse"], Flag("the claim (default: better)")] = (
        "better"
    )


class Request(Options):
    """One command's or function's work. A part that its form lacks has its defaults."""

    command: str
    selection: Selection = Field(default_factory=Selection)
    mode: Mode = Field(default_factory=Mode)
    tuning: Tuning = Field(default_factory=Tuning)
    scoring: ScoringOptions = Field(default_factory=ScoringOptions)
    query: Query = Field(default_factory=Query)
    benchmarking: Benchmarking = Field(default_factory=Benchmarking)
    promoting: Promoting = Field(default_factory=Promoting)
    training: Training = Field(default_factory=Training)
    # A command that trains nothing has no use for the check of CORTALLY_WORKERS.
    compute: Compute = Field(default_factory=Compute.model_construct)
    judging: Judging = Field(default_factory=Judging)
    destination: Destination = Field(default_factory=Destination)

    @model_validator(mode="after")
    def _check_that_the_parts_agree(self) -> Self:
        if self.training.force and (self.mode.plot_cached or self.mode.retry):
            raise InputError("`force` retrains everything, and `plot_cached` or `retry` do not.")
        if self.training.log_model and self.mode.plot_cached:
            raise InputError("`log_model` needs a training, and `plot_cached` trains nothing.")
        if self.command == "tune" and self.selection.debug:
            raise InputError("A quick trial has nothing to tune on. Use 'cortally run --debug'.")
        if not (self.benchmarking.log or self.judging.output):
            raise InputError("`log=False` writes only files, so it needs `output=DIR`.")
        return self


class RunRows(NamedTuple):
    """What a request gives that makes no benchmark: a row for each run, and the failures."""

    table: "pd.DataFrame"
    failures: list[Exception]


@dataclass(frozen=True)
class Form:
    """The options that a command takes as flags, and its function as keywords.

    Parameters
    ----------
    parts, without : tuple of str
        Paths in a request, such as ``"training"`` or ``"selection.data"``. A path stands for all
        the options below it, so a new field of a part needs no entry here.
    flags : mapping
        By keyword, a flag that replaces the field's, or None to leave only the keyword.
    """

    command: str
    parts: tuple[str, ...]
    without: tuple[str, ...] = ()
    flags: Mapping[str, Flag | None] = field(default_factory=dict)

    @cached_property
    def options(self) -> dict[str, Option]:
        """The options by their keywords."""
        without = (*self.without, "selection.tracking_uri", "destination.launched")
        return {
            option.keyword: replace(option, flag=self.flags.get(option.keyword, option.flag))
            for part in self.parts
            for option in _EVERY_OPTION
            if _is_below(option, part) and not any(_is_below(option, path) for path in without)
        }

    def request(self, values: Mapping[str, Any], *, launched: str | None = None) -> Request:
        """Put each value in its part, and check them all."""
        uri = values.get("tracking_uri")
        parts: dict[str, Any] = {
            "selection": {"tracking_uri": uri},
            "destination": {"launched": launched},
        }
        for keyword, value in values.items():
            if keyword not in self.options:
                raise InputError(unknown("option", keyword, self.options))
            part = parts
            for name in self.options[keyword].path[:-1]:
                part = part.setdefault(name, {})
            part[keyword] = value
        return Request(command=self.command, **parts)


def _is_below(option: Option, path: str) -> bool:
    return f"{'.'.join(option.path)}.".startswith(f"{path}.")


_EVERY_OPTION = list(options_of(Request))
_ONE_RUN = ("selection.seed", "selection.fold")
_SWEEP = ("training", "compute", "judging", "destination")
_NO_GATE: dict[str, Flag | None] = dict.fromkeys(("candidate", "baseline", "require"))


def _seeds(help: str) -> Flag:
    return Flag(f"{help} (default: %(default)s)", "--seeds", metavar="N")


RUN = Form("run", ("selection", "mode", *_SWEEP), (*_ONE_RUN, "judging.table.models"), _NO_GATE)
TUNE = Form(
    "tune",
    ("selection", "tuning", *_SWEEP),
    without=(*_ONE_RUN, "selection.grid", "judging.table.models", "judging.table.protocol"),
    flags={
        **_NO_GATE,
        "models": Flag(
            "as for 'cortally run'; one with nothing to tune is run as it is (default: eegnet)",
            "-m --model --models",
            metavar="MODEL",
        ),
        "n_seeds": _seeds("run the best on N seeds"),
    },
)
TRAIN = Form(
    "train",
    ("selection", "training", "compute.device", "destination"),
    without=("selection.suite", "selection.n_seeds", "selection.grid", "selection.from_scratch"),
    flags={
        "models": None,
        "datasets": Flag(
            "default: the task's core dataset", "--dataset", metavar="NAME", is_repeated=True
        ),
    },
)
SCORE = Form(
    "score",
    ("scoring", "selection.data", "selection.n_seeds", "training.force", "compute", "destination"),
    flags={
        "n_seeds": _seeds("of models that are trained"),
        "force": Flag("score finished runs again", "-f --force"),
    },
)
BENCHMARK = Form("benchmark", ("query", "benchmarking", "judging", "destination"))
PROMOTE = Form(
    "promote",
    ("selection", "promoting", "mode.dry_run", *_SWEEP),
    without=(
        *_ONE_RUN,
        *(f"selection.{name}" for name in ("checkpoints", "pretraining_datasets", "grid")),
        *(f"selection.{name}" for name in ("random_weights", "debug", "shuffle_labels")),
        *(f"judging.table.{name}" for name in ("missing", "protocol", "reference_models")),
        *(f"judging.table.{name}" for name in ("models", "keep_models", "keep_datasets")),
        *(f"judging.report.{name}" for name in (*_NO_GATE, "estimate")),
        "compute.detach",
    ),
    flags={
        "tasks": Flag("catalogue names or YAML files", "--task --tasks", metavar="TASK"),
        "models": Flag(
            "the model that the versions' weights are loaded into (default: they run by "
            "themselves)",
            "-m --model --models",
            metavar="MODEL",
        ),
        "dry_run": Flag("only say who is held against whom, and list the runs"),
    },
)
