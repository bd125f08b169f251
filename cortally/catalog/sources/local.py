"""Sources that need no download: a lab's own files, and the demo's recordings."""

from typing import Annotated, Literal

from pydantic import Field

from cortally.catalog.settings import Name, Names, Positive, SignalUnit, Spec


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
