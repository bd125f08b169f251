"""Where a dataset's recordings come from: the keys that each kind of source takes."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from cortally.catalog.conditions import Column
from cortally.catalog.settings import Name, Names, Positive, Reference, SignalUnit, Spec, as_list


class CsvLayout(Spec):
    """What a headset's CSV file does not say about itself.

    ``time`` names the column of timestamps or sample numbers, or is ``none``.
    """

    sfreq: Positive
    unit: SignalUnit
    marker: Names = ()
    time: Name | None = None


class XdfStreams(Spec):
    """The streams of an XDF file to use, by name or type: one of samples, and those of markers."""

    stream: Name | None = None
    markers: Names = ()


class OwnFiles(Spec):
    """How a lab's files are read. ``mask`` and ``tr`` are for NIfTI files.

    ``origin`` says whether a table's onsets count from a CSV or XDF file's first sample, or are
    times of its own clock.
    """

    root: str | None = None
    exclude: Names = ()
    csv: CsvLayout | None = None
    xdf: XdfStreams = XdfStreams()
    origin: Literal["first_sample", "timestamps"] | None = None
    mask: str | None = None
    tr: Positive | None = None


class FilesSource(OwnFiles):
    """A folder of recordings. Each ``{field}`` of the pattern is read from the path.

    ``events`` names each recording's table of events, relative to the recording's folder, and
    ``participants`` a table with a row for each subject.
    """

    kind: Literal["files"] = "files"
    pattern: Annotated[str, Field(min_length=1, max_length=500)]
    events: str | None = None
    participants: str | None = None


class ManifestSource(OwnFiles):
    """A folder of recordings, and a table with a row for each."""

    kind: Literal["manifest"] = "manifest"
    manifest: Annotated[str, Field(min_length=1, max_length=500)]
    participants: str | None = None


class CvepSource(Spec):
    """One person's c-VEP recordings from the package pyntbci.

    The events are trials, or with ``frames`` the screen's frames, whose code is their bit.
    """

    kind: Literal["pyntbci"]
    subject: Annotated[int, Field(ge=1, le=5)]
    frames: bool = False


class SimulatedSource(Spec):
    """EEG simulated with MNE: each class adds its own response to noise."""

    kind: Literal["simulated"]
    seed: Annotated[int, Field(ge=0)] = 0
    n_subjects: Annotated[int, Field(ge=1, le=1000)] = 5
    n_runs: Annotated[int, Field(ge=1, le=100)] = 1
    n_trials: Annotated[int, Field(ge=2, le=10_000)] = 60
    n_classes: Annotated[int, Field(ge=2, le=20)] = 2
    snr: Annotated[float, Field(ge=0)] = 1.0


_WORD = r"[A-Za-z0-9][A-Za-z0-9._-]*"
Identifier = Annotated[str, Field(pattern=rf"^{_WORD}(/{_WORD})?$", max_length=200)]
Version = Annotated[str, Field(pattern=rf"^{_WORD}$", max_length=200)]


class Download(Spec):
    """A dataset on a host. With several of ``id``, each goes into a folder of its name.

    Attributes
    ----------
    version : str or dict
        The version of every ``id``, or a mapping that gives each its own. Without one, the
        latest is fetched.
    include : list of str
        Patterns of the files to fetch, where not all are needed.
    requires : list of str
        Patterns that must each match a file to be fetched, or else nothing is downloaded.
    """

    host: Literal["openneuro", "nemar", "zenodo", "physionet", "figshare", "huggingface"]
    id: Annotated[tuple[Identifier, ...], BeforeValidator(as_list), Field(min_length=1)]
    version: Version | dict[Identifier, Version] | None = None
    include: Names = ()
    requires: Names = ()

    @model_validator(mode="after")
    def _check_versions(self) -> Self:
        if isinstance(self.version, dict) and self.version.keys() != set(self.id):
            odd = sorted(self.version.keys() ^ set(self.id))
            raise ValueError(f"{odd[0]} must be under both 'id' and 'version', or neither")
        return self

    @property
    def versions(self) -> dict[str, str | None]:
        """The version that is asked for, by ``id``."""
        if isinstance(self.version, dict):
            return {dataset: self.version[dataset] for dataset in self.id}
        return dict.fromkeys(self.id, self.version)


class Hosted(Spec):
    """A folder that can be fetched. ``subjects`` is how many people a whole copy has."""

    root: str | None = None
    exclude: Names = ()
    download: Download | None = None
    subjects: Annotated[int, Field(ge=1)] | None = None


class BidsSource(Hosted):
    """A BIDS folder of EEG, MEG, EMG or preprocessed fMRI.

    Attributes
    ----------
    code : str
        The column of ``events.tsv`` that holds the codes, if not ``trial_type`` or ``value``.
    derivatives : str
        For fMRI, the folder of preprocessed runs, from the BIDS folder.
    mask, tr
        For fMRI, what replaces the runs' own masks and repetition time.
    layout : str
        The public dataset whose departures from BIDS are to be made good.
    """

    kind: Literal["bids"]
    code: Column | None = None
    derivatives: str | None = None
    mask: str | None = None
    tr: Positive | None = None
    layout: (
        Literal["hbn", "alljoined", "things_eeg", "things_meg", "things_fmri", "bold5000"] | None
    ) = None


class PublishedSource(Hosted):
    """A public folder of files that match ``pattern``. ``layout`` names a reader of the rest."""

    kind: Literal["published"]
    pattern: Annotated[str, Field(min_length=1, max_length=500)]
    participants: str | None = None
    layout: Literal["tuab", "tuar", "tuev", "mumtaz", "singh", "haaglanden"] | None = None


Count = Annotated[int, Field(ge=1, le=100_000)]


class CodeCycles(Spec):
    """How a c-VEP trial repeats its code: ``frames`` at ``rate`` Hz, at most ``cycles`` times.

    ``frames`` may map sessions to the length of their codes.
    """

    frames: Count | Annotated[dict[Name, Count], Field(min_length=1)]
    rate: Positive
    cycles: Count


class MoabbSource(Spec):
    """A class of ``moabb.datasets``. Its events are MOABB's annotations.

    Attributes
    ----------
    shift : float
        How many seconds after their markers the task file expects the annotations. A release
        of MOABB that puts them elsewhere is refused.
    recordings : int
        How many runs all subjects have together. A release of MOABB or a copy of the files
        that gives another number is refused.
    symbols : CodeCycles
        Make each cycle of a c-VEP trial an event instead, whose code is the attended symbol.
    gigabytes : float
        A rough size, to state before a download.
    skip_unreadable : bool
        Leave out, with a warning, a subject on whose files MOABB fails.
    """

    kind: Literal["moabb"]
    dataset: Name
    arguments: dict[Name, JsonValue] = Field(default_factory=dict)
    shift: float | None = None
    recordings: Count | None = None
    symbols: CodeCycles | None = None
    gigabytes: Positive | None = None
    skip_unreadable: bool = False


class EegbciSource(Spec):
    """Runs of PhysioNet's EEG Motor Movement/Imagery Dataset.

    The codes are T0, T1 and T2, and the column ``movement`` says what they mean in their run.
    """

    kind: Literal["eegbci"]
    runs: Annotated[tuple[Annotated[int, Field(ge=1, le=14)], ...], Field(min_length=1)]


class SleepPhysionetSource(Spec):
    """The cassette study of Sleep-EDF. The codes are W, N1, N2, N3 and R."""

    kind: Literal["sleep_physionet"]


class MneSampleSource(Spec):
    """MNE's sample recording of tones and checkerboards. The codes are its triggers."""

    kind: Literal["mne_sample"]


class NeuralfetchSource(Spec):
    """A study of ``neuralfetch``. Recordings and events have the study's own columns.

    Attributes
    ----------
    code : str
        The column that gives an event its code. An event without a value there has its ``type``.
    space : str
        Which version of an fMRI run to read, where the study has several.
    """

    kind: Literal["neuralfetch"]
    study: Name
    code: Column = "type"
    space: Name | None = None


class ReaderSource(Spec):
    """``reader(folder, **arguments)`` lists the recordings. It is imported when they are sought."""

    kind: Literal["reader"] = "reader"
    reader: Reference
    root: str | None = None
    arguments: dict[Name, JsonValue] = Field(default_factory=dict)


def _with_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {"kind": next((key for key in ("manifest", "reader") if key in value), "files")} | value


Source = Annotated[
    FilesSource
    | ManifestSource
    | BidsSource
    | PublishedSource
    | CvepSource
    | SimulatedSource
    | NeuralfetchSource
    | MoabbSource
    | SleepPhysionetSource
    | MneSampleSource
    | EegbciSource
    | ReaderSource,
    Field(discriminator="kind"),
    BeforeValidator(_with_kind),
]
