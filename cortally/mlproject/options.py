"""The options of the side that makes runs: which runs, how they are trained, and where.

A field with a ``Flag`` is a flag of the commands and a keyword of the functions. The parser imports
this module, so it imports the catalogue and MLflow only within functions.
"""

import math
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from cortally.base.errors import InputError
from cortally.base.folders import STUDY_STORAGE
from cortally.base.options import Flag, OptionalPath, Options, Several, as_list
from cortally.base.phrases import unknown

if TYPE_CHECKING:
    from cortally.mlproject.cluster.resources import SlurmSpec

FIRST_SEED = 33
MAX_SEEDS = 1000
MAX_TRIALS = 10_000
MAX_WORKERS = 1000
_WORKERS = "CORTALLY_WORKERS"
_ADDRESS = re.compile(r"((tcp|tls|ws|wss)://)?(\[[\da-fA-F:.]+\]|[\w.-]+):\d{1,5}")
_Edition = Literal["paper"]
_Precision = Literal["auto", "float32", "bfloat16"]
_NAMED = {"edition": get_args(_Edition), "precision": get_args(_Precision)}
_DATA, _WEIGHTS, _TRAINING = "data", "pretrained models", "training"
_LAYER_WORDS = "names, patterns such as 'blocks.*', or 'all' of its blocks"


def _numbers(words: list[str]) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError as error:
        raise InputError(f"`train_fractions` takes numbers such as 0.05: {error}.") from error


class Selection(Options):
    """Which runs there are. ``seed`` and ``fold`` narrow them to one.

    ``tracking_uri`` is the store in which checkpoints such as ``runs:/...`` are looked up.
    """

    tasks: Several[Any] = ()
    models: Annotated[
        Several[Any],
        Flag(
            "names, YAML files, module:Class, models:/ URIs, all, all_classic, all_fm or "
            "all_baseline (default: eegnet)",
            "-m --model --models",
            metavar="MODEL",
        ),
    ] = ()
    datasets: Annotated[
        Several[str],
        Flag("datasets, or 'all' (default: each task's core dataset)", "--dataset", metavar="NAME"),
    ] = ()
    suite: Annotated[
        str | Path | None, Flag("core, full or a YAML file: its tasks and datasets")
    ] = None
    n_seeds: Annotated[
        int, Flag("use N seeds from 33 on (default: %(default)s)", "--seeds", metavar="N")
    ] = 3
    seed: Annotated[int | None, Flag(f"default: {FIRST_SEED}")] = None
    fold: Annotated[int | None, Flag("which of the split's folds, counted from 0")] = None
    grid: Annotated[bool, Flag("try the task's grid as well", "-g --grid")] = False
    tracking_uri: str | None = None

    data: Annotated[
        OptionalPath,
        Flag(
            "where the recordings are, or go (default: CORTALLY_DATA)", metavar="DIR", group=_DATA
        ),
    ] = None
    edition: Annotated[
        _Edition | None,
        Flag(
            "read the recordings that NeuralBench's paper read, to compare with its scores",
            group=_DATA,
        ),
    ] = None
    folds: Annotated[
        int | None, Flag("test every group once, in K folds", metavar="K", group=_DATA)
    ] = None
    repeats: Annotated[int | None, Flag("draw the split N times", metavar="N", group=_DATA)] = None
    train_on: Annotated[
        Several[str],
        Flag(
            "train on these other datasets, or 'all', and test on the whole chosen one",
            metavar="NAME",
            group=_DATA,
        ),
    ] = ()

    checkpoints: Annotated[
        Several[str | Path],
        Flag(
            "start from these weights: a file, a folder, a glob, an hf://, runs:/ or models:/ "
            "URI, or 'own'. [MODEL][@FAMILY[:STEP]]=SOURCE says whose they are, and names them",
            "-c --checkpoint",
            metavar="SOURCE",
            group=_WEIGHTS,
        ),
    ] = ()
    trust_code: Annotated[
        bool,
        Flag("load pickled models too, which runs the code that is in them", group=_WEIGHTS),
    ] = False
    pretraining_datasets: Annotated[
        Several[str],
        Flag(
            "what those checkpoints were pretrained on. The store keeps it with their weights, "
            "until 'none' withdraws it (default: what it knows, or as their model was)",
            metavar="NAME",
            group=_WEIGHTS,
        ),
    ] = ()
    random_weights: Annotated[
        bool,
        Flag("start foundation models from random weights, under another name", group=_WEIGHTS),
    ] = False
    from_scratch: Annotated[
        bool,
        Flag(
            "also train each checkpoint's twin with random weights, and report the gain over it",
            group=_WEIGHTS,
        ),
    ] = False
    adaptations: Annotated[
        Several[str],
        Flag(
            "presets of 'cortally list adaptations'; 'all' is NeuralBench's twelve (default: "
            "finetune_mean)",
            "-w --adaptation",
            metavar="PRESET",
            group=_WEIGHTS,
        ),
    ] = ()
    layers: Annotated[
        Several[str],
        Flag(
            f"probe each of these layers of an encoder as a model: {_LAYER_WORDS} (with no preset: "
            "by ridge_probe)",
            metavar="NAME",
            group=_WEIGHTS,
        ),
    ] = ()

    debug: Annotated[
        bool,
        Flag(
            "a quick trial on a few recordings, which never enters a benchmark",
            "-d --debug",
            group=_TRAINING,
        ),
    ] = False
    train_fractions: Annotated[
        Several[float],
        Flag(
            "train on this share of the training windows; several give a data-scaling curve",
            "--train-fraction",
            metavar="SHARE",
            group=_TRAINING,
            parse=_numbers,
        ),
    ] = (1.0,)
    max_hours: Annotated[
        float | None,
        Field(allow_inf_nan=True),
        Flag(
            "draw at most this many hours of windows in each epoch",
            "--max-neuro-hours-per-epoch",
            metavar="H",
            group=_TRAINING,
        ),
    ] = None
    shuffle_labels: Annotated[
        bool,
        Flag(
            "a control: permute the labels, so that every model should be at chance",
            group=_TRAINING,
        ),
    ] = False
    precision: Annotated[
        _Precision | None,
        Flag(
            "of training steps (default: the recipe's, else auto: bfloat16 for heavy networks on "
            "a GPU)",
            group=_TRAINING,
        ),
    ] = None

    @property
    def seeds(self) -> Sequence[int]:
        """The one that is named, or else the protocol's: 33, 34, ..."""
        return range(FIRST_SEED, FIRST_SEED + self.n_seeds) if self.seed is None else [self.seed]

    @field_validator("models", mode="before")
    @classmethod
    def _name_models(cls, models: Any) -> Any:
        if not isinstance(models, Mapping):
            return models
        from cortally.catalog.lookup import define_model

        return [define_model(model, name=name) for name, model in models.items()]

    @field_validator("checkpoints", mode="before")
    @classmethod
    def _paths_as_text(cls, sources: Any) -> Any:
        return [str(source) if isinstance(source, Path) else source for source in as_list(sources)]

    @field_validator("train_fractions", mode="before")
    @classmethod
    def _check_fractions(cls, fractions: Any) -> Any:
        for fraction in as_list(fractions):
            if not isinstance(fraction, Real):
                raise InputError(
                    "`train_fractions` must be a number, such as 0.05, or a list of them."
                )
            if not 0 < float(fraction) <= 1:
                raise InputError(
                    f"`train_fractions` is above 0 and at most 1, as 0.05; got {fraction:g}."
                )
        return fractions

    @field_validator(*_NAMED, mode="before")
    @classmethod
    def _check_name(cls, name: Any, info: ValidationInfo) -> Any:
        what = str(info.field_name)
        if name not in (None, *_NAMED[what]):
            raise InputError(unknown(what, str(name), _NAMED[what]))
        return name

    @model_validator(mode="after")
    def _check_numbers(self) -> Self:
        if not 1 <= self.n_seeds <= MAX_SEEDS:
            raise InputError(
                f"`n_seeds` counts the seeds, from 1 to {MAX_SEEDS}; got {self.n_seeds}."
            )
        if self.seed is not None and not 0 <= self.seed < 2**32:
            raise InputError(f"A seed must lie between 0 and 2**32 - 1; got {self.seed}.")
        if self.max_hours is not None and not 0 < self.max_hours < math.inf:
            raise InputError(f"The hours per epoch must be above 0; got {self.max_hours:g}.")
        return self


class Training(Options):
    """How runs are trained. None of these options changes a run's key."""

    heading = _TRAINING

    force: Annotated[bool, Flag("retrain finished runs too", "-f --force")] = False
    fast: Annotated[bool, Flag("use braindecode's own forward passes, not their faster equals")] = (
        True
    )
    log_model: Annotated[
        bool, Flag("store each trained model as an MLflow model, with its preprocessing")
    ] = False


class Compute(Options):
    """Where runs are trained. One local worker is the command's own process."""

    heading = "workers"

    device: Annotated[
        Any,
        Flag(
            "any PyTorch device, such as cpu, cuda:1, mps or xpu (default: CORTALLY_DEVICE, else "
            "CUDA if it is present, else the CPU)",
            metavar="NAME",
            group=_TRAINING,
        ),
    ] = None
    workers: Annotated[
        int | None,
        Flag(
            f"train at most N runs at once; 1 is in this process (default: {_WORKERS}, else as "
            "many as the cores, memory and GPUs allow)",
            metavar="N",
        ),
    ] = None
    runs_per_gpu: Annotated[
        int, Flag("train N runs at once on each GPU (default: %(default)s)", metavar="N")
    ] = 1
    scheduler: Annotated[str | None, Flag("use this Dask cluster's workers", metavar="ADDRESS")] = (
        None
    )
    slurm: Annotated[
        OptionalPath, Flag("submit workers as this YAML file says", metavar="FILE")
    ] = None
    detach: Annotated[bool, Flag("with `slurm`, submit this command as a job too")] = False

    @property
    def is_remote(self) -> bool:
        """Whether the workers may be on other machines."""
        return bool(self.scheduler or self.slurm)

    @property
    def most_workers(self) -> int | None:
        """The limit on local workers that the user set, here or in the environment."""
        text = os.environ.get(_WORKERS)
        if text and not (text.isdecimal() and 1 <= int(text) <= MAX_WORKERS):
            raise InputError(f"{_WORKERS} is a number from 1 to {MAX_WORKERS}; got {text!r}.")
        return self.workers or (int(text) if text else None)

    @cached_property
    def slurm_spec(self) -> "SlurmSpec":
        """The settings in the file ``slurm``, in which ``workers`` replaces ``jobs``."""
        from cortally.catalog.yaml_files import read_spec
        from cortally.mlproject.cluster.resources import SlurmSpec

        spec = read_spec(Path(self.slurm or ""), SlurmSpec, defaults={})
        return spec.model_copy(update={"jobs": self.workers or spec.jobs})

    def check_store(self, uri: str) -> None:
        """Refuse a store that SLURM's nodes cannot share."""
        from cortally.mlproject.cluster.resources import embedded_store_error
        from cortally.tracking.connection import sqlite_file

        if self.slurm and sqlite_file(uri):
            raise embedded_store_error()

    @model_validator(mode="after")
    def _check_workers(self) -> Self:
        for keyword, count in (("`workers`", self.workers), ("`runs_per_gpu`", self.runs_per_gpu)):
            if count is not None and not 1 <= count <= MAX_WORKERS:
                raise InputError(f"{keyword} is a number from 1 to {MAX_WORKERS}; got {count}.")
        if self.scheduler and (self.slurm or self.workers):
            raise InputError("`scheduler` has its own workers. Leave out `slurm` and `workers`.")
        if self.is_remote and self.runs_per_gpu > 1:
            raise InputError("`runs_per_gpu` is for this machine. A cluster's worker has one run.")
        if self.scheduler and not _ADDRESS.fullmatch(self.scheduler):
            raise InputError(
                f"{self.scheduler!r} is no scheduler's address. Write it like tls://host:8786."
            )
        # A fault in the file or the variable is found now, and not after the data is read.
        _ = self.slurm_spec if self.slurm else self.most_workers
        return self


class Tuning(Options):
    """How a model's settings are searched."""

    heading = "studies"

    n_trials: Annotated[
        int,
        Flag(
            "the trials of each study, by all workers and commands together (default: %(default)s)",
            "--trials",
            metavar="N",
        ),
    ] = 20
    storage: Annotated[
        str | Path | None,
        Flag(
            f"an SQLite file or a PostgreSQL database (default: {STUDY_STORAGE}, else optuna.db)",
            metavar="FILE|URL",
        ),
    ] = None
    sampler_seed: Annotated[int, Flag("seeds the draws (default: %(default)s)", metavar="N")] = 0
    prune: Annotated[bool, Flag("let every trial run to its end")] = True
    with_untuned: Annotated[bool, Flag("also rank each model with its own settings")] = False

    def refuse_password(self) -> None:
        """Refuse a ``storage`` that must not stand on a command line."""
        if re.search(r"(?i)://[^/:@]*:.*@|[?&]\w*password=", str(self.storage)):
            raise InputError(
                "`storage` holds a password, which other users can read in the list of processes. "
                f"Put the URL in {STUDY_STORAGE}, or the password in PGPASSWORD."
            )

    @model_validator(mode="after")
    def _check_trials(self) -> Self:
        if not 1 <= self.n_trials <= MAX_TRIALS:
            raise InputError(
                f"`n_trials` counts a study's trials, from 1 to {MAX_TRIALS:,}; "
                f"got {self.n_trials}."
            )
        return self


class ScoringOptions(Options):
    """Which candidates are scored on which benchmarks. A dict of candidates names them."""

    benchmarks: Several[Any] = ()
    candidates: Annotated[
        Several[Any] | Mapping[str, Any],
        Flag(
            "for encoding: stimulus, a file of features, timm:NAME, hf:NAME or module:Class; "
            "else as in 'cortally run'",
            "-m --model --models",
            metavar="CANDIDATE",
        ),
    ] = ()
    layers: Annotated[
        Several[str],
        Flag(f"score each of these layers of a network as a model: {_LAYER_WORDS}", metavar="NAME"),
    ] = ()
    dataset: Annotated[str | None, Flag("only this one of a file's datasets", metavar="NAME")] = (
        None
    )

    @field_validator("candidates", mode="plain")
    @classmethod
    def _keep_names(cls, candidates: Any) -> Any:
        if isinstance(candidates, Mapping):
            return candidates
        return tuple(as_list(candidates))
