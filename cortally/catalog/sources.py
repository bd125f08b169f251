"""Where a dataset's recordings come from: the kinds of source, and the keys that each takes.

The code of a built-in kind is the module of its name in ``mlproject/data/sources``. A plugin is a
function that lists recordings, and its keys are that function's parameters.
"""

import inspect
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PydanticUserError,
    SerializeAsAny,
    TypeAdapter,
    create_model,
    model_validator,
)

from cortally.base.errors import InputError
from cortally.base.options import as_list
from cortally.base.phrases import unknown
from cortally.catalog.conditions import Column
from cortally.catalog.plugins import broken, load_plugin, plugin_names
from cortally.catalog.settings import Name, Names, Positive, Reference, SignalUnit, Spec

_COMMON_KEYS = {"kind", "root"}

# Each kind, and the class of its keys. That is imported when a task names the kind, so it may lie
# beside the kind's code. Those below are here so that the catalogue is listed without that code.
BUILT_IN_SOURCES = {
    "files": "cortally.catalog.sources:FilesSource",
    "manifest": "cortally.catalog.sources:ManifestSource",
    "reader": "cortally.catalog.sources:ReaderSource",
    "bids": "cortally.catalog.sources:BidsSource",
    "published": "cortally.catalog.sources:PublishedSource",
    "moabb": "cortally.catalog.sources:MoabbSource",
    "neuralfetch": "cortally.catalog.sources:NeuralfetchSource",
    "eegbci": "cortally.catalog.sources:EegbciSource",
    "sleep_physionet": "cortally.catalog.sources:SleepPhysionetSource",
    "mne_sample": "cortally.catalog.sources:MneSampleSource",
    "pyntbci": "cortally.catalog.sources:CvepSource",
    "simulated": "cortally.catalog.sources:SimulatedSource",
}


class Source(Spec):
    """The keys of a source. Each kind is a subclass, which fixes ``kind``."""

    kind: str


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


class OwnFiles(Source):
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


class CvepSource(Source):
    """One person's c-VEP recordings from the package pyntbci.

    The events are trials, or with ``frames`` the screen's frames, whose code is their bit.
    """

    kind: Literal["pyntbci"]
    subject: Annotated[int, Field(ge=1, le=5)]
    frames: bool = False


class SimulatedSource(Source):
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


class Hosted(Source):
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


class MoabbSource(Source):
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


class EegbciSource(Source):
    """Runs of PhysioNet's EEG Motor Movement/Imagery Dataset.

    The codes are T0, T1 and T2, and the column ``movement`` says what they mean in their run.
    """

    kind: Literal["eegbci"]
    runs: Annotated[tuple[Annotated[int, Field(ge=1, le=14)], ...], Field(min_length=1)]


class SleepPhysionetSource(Source):
    """The cassette study of Sleep-EDF. The codes are W, N1, N2, N3 and R."""

    kind: Literal["sleep_physionet"]


class MneSampleSource(Source):
    """MNE's sample recording of tones and checkerboards. The codes are its triggers."""

    kind: Literal["mne_sample"]


class NeuralfetchSource(Source):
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


class ReaderSource(Source):
    """``reader(folder, **arguments)`` lists the recordings. It is imported when they are sought."""

    kind: Literal["reader"] = "reader"
    reader: Reference
    root: str | None = None
    arguments: dict[Name, JsonValue] = Field(default_factory=dict)


class PluginSource(Source):
    """The source ``name`` of an installed package, once its keys have been checked.

    ``arguments`` are those of its own keys that differ from their defaults. They are plain values,
    so that a process without the package can still unpickle the task.
    """

    kind: Literal["plugin"]
    name: str
    root: str | None
    arguments: dict[str, JsonValue]

    def load(self) -> tuple[Callable[..., Any], dict[str, Any]]:
        """Return the plugin's function, and its keyword arguments in the types that it asks for."""
        function = load_plugin("source", self.name)
        keys = _keys_of(self.name, function)(kind=self.name, **self.arguments)
        return function, {key: value for key, value in keys if key not in _COMMON_KEYS}


@cache
def _keys_of(name: str, function: Callable[..., Any]) -> type[Source]:
    """Make a key of each parameter after the first, with the parameter's type and default."""
    keys: dict[str, Any] = {"kind": (Literal[name], ...), "root": (str | None, None)}
    if not inspect.isfunction(function) or not inspect.signature(function).parameters:
        raise broken("source", name, "it is no function that takes a folder")
    _, *parameters = inspect.signature(function).parameters.values()
    for parameter in parameters:
        is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if not is_named or parameter.name in _COMMON_KEYS:
            raise broken("source", name, f"its parameter '{parameter}' cannot be a key")
        keys[parameter.name] = (
            JsonValue if parameter.annotation is parameter.empty else parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
    try:
        model = create_model(name, __base__=Source, __module__=function.__module__, **keys)
        model.model_rebuild()  # This raises if an annotation names nothing.
    except (PydanticUserError, NameError) as error:
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise broken("source", name, f"its keys cannot be checked ({cause})") from error
    return model


def _as_source(value: Any) -> Any:
    """Check a task file's keys against those of their kind, which some keys imply."""
    if not isinstance(value, dict):
        return value
    implied = next((key for key in ("manifest", "reader") if key in value), "files")
    value = {"kind": implied} | value
    kind = str(value["kind"])
    if kind in BUILT_IN_SOURCES:
        return _checked(resolve_name(BUILT_IN_SOURCES[kind]), value)
    if kind == "plugin":
        return _checked(PluginSource, value)
    if kind not in plugin_names("source"):
        kinds = {*BUILT_IN_SOURCES, *plugin_names("source")}
        raise InputError(
            f"{unknown('kind of source', kind, kinds)} If a plugin adds it, install its package"
        )
    keys = _checked(_keys_of(kind, load_plugin("source", kind)), value)
    arguments = keys.model_dump(mode="json", exclude=_COMMON_KEYS, exclude_defaults=True)
    return PluginSource(kind="plugin", name=kind, root=keys.root, arguments=arguments)


def _checked(model: Any, value: dict[str, Any]) -> Any:
    """Validate the keys under their kind, so that an error's location says whose keys they are."""
    kind = str(value["kind"])
    return TypeAdapter(dict[str, model]).validate_python({kind: value})[kind]


AnySource = Annotated[SerializeAsAny[Source], BeforeValidator(_as_source)]
