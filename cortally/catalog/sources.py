"""Where a dataset's recordings come from, and how their windows get a label."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cortally.catalog.settings import Name, Names, Positive, Spec


class CsvLayout(Spec):
    """What a headset's CSV file does not say about itself."""

    sfreq: Positive
    unit: Literal["V", "mV", "uV"]
    marker: Names = ()


class FilesSource(Spec):
    """A folder of recordings. ``{subject}``, ``{session}``, ``{run}`` and ``{label}`` in the
    pattern are read from each path."""

    kind: Literal["files"] = "files"
    pattern: Annotated[str, Field(min_length=1, max_length=500)]
    root: str | None = None
    exclude: Names = ()
    csv: CsvLayout | None = None


class EegbciSource(Spec):
    """Runs of PhysioNet's EEG Motor Movement/Imagery Dataset."""

    kind: Literal["eegbci"]
    runs: Annotated[tuple[Annotated[int, Field(ge=1, le=14)], ...], Field(min_length=1)]


class CvepSource(Spec):
    """One person's c-VEP recordings from the package pyntbci."""

    kind: Literal["pyntbci"]
    subject: Annotated[int, Field(ge=1, le=5)]


class SimulatedSource(Spec):
    """EEG simulated with MNE: each class adds its own response to noise."""

    kind: Literal["simulated"]
    seed: Annotated[int, Field(ge=0)] = 0
    n_subjects: Annotated[int, Field(ge=1, le=1000)] = 5
    n_runs: Annotated[int, Field(ge=1, le=100)] = 1
    n_trials: Annotated[int, Field(ge=2, le=10_000)] = 60
    n_classes: Annotated[int, Field(ge=2, le=20)] = 2
    snr: Annotated[float, Field(ge=0)] = 1.0


def _files_by_default(value: Any) -> Any:
    return {"kind": "files"} | value if isinstance(value, dict) else value


Source = Annotated[
    FilesSource | EegbciSource | CvepSource | SimulatedSource,
    Field(discriminator="kind"),
    BeforeValidator(_files_by_default),
]


def _as_mapping(value: Any) -> Any:
    return {item: item for item in map(str, value)} if isinstance(value, list) else value


class Labels(Spec):
    """Maps event codes, or the ``{label}`` of file names, to class names. Give one of the two."""

    events: Annotated[dict[Name, Name], BeforeValidator(_as_mapping)] | None = None
    files: Annotated[dict[Name, Name], BeforeValidator(_as_mapping)] | None = None

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        if (self.events is None) == (self.files is None):
            raise ValueError("give either 'events' or 'files'")
        if len(self.classes) < 2:
            raise ValueError("name at least two classes")
        return self

    @property
    def codes(self) -> dict[str, str]:
        """The class of each code."""
        return self.events or self.files or {}

    @property
    def classes(self) -> tuple[str, ...]:
        """The class names in index order, which is alphabetical."""
        return tuple(sorted(set(self.codes.values())))


class Channels(Spec):
    """The channels to use: those in ``keep``, or else all of the modality's but ``drop``."""

    keep: Names = ()
    drop: Names = ()

    @model_validator(mode="after")
    def _check_one_list(self) -> Self:
        if self.keep and self.drop:
            raise ValueError("give either 'keep' or 'drop'")
        return self
