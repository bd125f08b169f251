"""A dataset's part of a task file, and the datasets that were recorded from the same people."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cortally.catalog.conditions import Column, Where
from cortally.catalog.labels import Events, EventsOrCodes, Labels
from cortally.catalog.settings import (
    Name,
    Names,
    Positive,
    Preprocessing,
    Recipe,
    SignalUnit,
    Spec,
    Window,
)
from cortally.catalog.sources import AnySource, CsvLayout
from cortally.catalog.split import SplitRule

RUN_ON = {
    "real": "real recordings",
    "real_excerpt": "an excerpt of the real recordings",
    "simulated_files": "simulated files in its source's format",
    "simulated_signals": "simulated signals in place of its source's reader",
    "nothing": "nothing",
}
_MEASURED = {"where", "min_duration", "triggers", "events", "labels"}
_MEASURED |= {"channels", "montage", "crop", "unit"}


class Channels(Spec):
    """The channels to use: those in ``keep``, or else all of the modality's but ``drop``.

    ``allow`` names channels that are to be used although they do not look like brain signal.
    Models get them from the front of the head to the back, or with ``order: file`` as stored.
    """

    keep: Names = ()
    drop: Names = ()
    allow: Names = ()
    order: Literal["scalp", "file"] = "scalp"

    @model_validator(mode="after")
    def _check_one_list(self) -> Self:
        if self.keep and self.drop:
            raise ValueError("give either 'keep' or 'drop'")
        return self


class Triggers(Spec):
    """How a trigger line is read. The keys mean what they do in ``mne.find_events``.

    Attributes
    ----------
    mask : int
        The bits that hold the codes; -1 is all of them.
    consecutive : bool or "increasing"
        Whether a step from one code straight to another is an event.
    min_duration : float
        A level that lasts fewer seconds is part of the next one.
    initial_event : bool
        Whether a code that is on at the first sample is an event.
    """

    channel: Name | None = None
    mask: Annotated[int, Field(ge=-1, lt=2**32)] | None = None
    consecutive: bool | Literal["increasing"] | None = None
    min_duration: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    initial_event: bool | None = None


class DatasetSpec(Spec):
    """A dataset of a task. Its ``window`` and ``split`` replace the task's; its
    ``preprocessing`` and ``training`` change only the keys that they name.

    Attributes
    ----------
    where : mapping
        Conditions on columns. Recordings or events that fail one are left out.
    montage : str
        One of MNE's montages, which places the channels that it names.
    unit : str
        The unit that the samples really have, where their files state a wrong one.
    train_on : list of str
        Other datasets of the task to train on. All of this one is then the test.
    cohort : str
        A name that all datasets recorded from the same people share, in any task.
    on_request : bool
        Run it only when it is named, and not as one of ``all``.
    access : str
        ``open``, or where to apply for the data.
    run_on : str
        What cortally's own tests have run this dataset on; a key of ``TRIALS``.
    """

    source: AnySource
    where: dict[Column, Where] = Field(default_factory=dict)
    min_duration: Positive | None = None
    triggers: Triggers = Triggers()
    events: EventsOrCodes = Events()
    labels: Labels
    channels: Channels = Channels()
    montage: Name | None = None
    unit: SignalUnit | None = None
    crop: tuple[Annotated[float, Field(ge=0)], float | None] | None = None
    window: Window | None = None
    split: SplitRule | None = None
    train_on: Names = ()
    preprocessing: Preprocessing | None = None
    training: Recipe | None = None
    pretraining_overlap: Names = ()
    cohort: Name | None = None
    public_names: bool = False
    on_request: bool = False
    citation: str = ""
    licence: str = ""
    access: str = ""
    run_on: Literal["real", "real_excerpt", "simulated_files", "simulated_signals", "nothing"] = (
        "nothing"
    )

    @model_validator(mode="after")
    def _check_stretches(self) -> Self:
        for name, stretch in (("crop", self.crop), ("span", self.events.span)):
            if stretch and stretch[1] is not None and stretch[1] <= stretch[0]:
                raise ValueError(
                    f"{name} is [start, end] in seconds, and its end must follow its start"
                )
        return self

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.labels.files and "{label}" not in getattr(self.source, "pattern", "{label}"):
            raise ValueError("labels come from file names, so the pattern needs {label}")
        if self.csv and not self.channels.keep:
            raise ValueError("a CSV file needs 'channels: {keep: [...]}' to name its EEG columns")
        if self.csv and self.unit:
            raise ValueError("the unit of CSV files is given under 'csv' alone")
        return self

    @property
    def csv(self) -> CsvLayout | None:
        """The layout of the dataset's CSV files, if it has any."""
        return getattr(self.source, "csv", None)

    @property
    def codes(self) -> dict[str, str]:
        """Every event code that the dataset names, with its class or else itself."""
        labels = self.labels
        named = (*self.events.codes, *(labels.time_to.codes if labels.time_to else ()))
        return {code: code for code in named} | (labels.events or labels.overlap or {})

    def measured(self) -> dict[str, Any]:
        """Return the settings that decide the examples and their targets, without any path."""
        settings = {key: value for key, value in self.identity().items() if key in _MEASURED}
        settings["labels"].get("embedding", {}).pop("file", None)
        return settings | ({"csv": self.csv.identity()} if self.csv else {})


# Scores from the same people are not independent. The table is here, and not in the task files,
# since imported scores name a dataset without any task file being read.
COHORTS = {
    "Brain Invaders 2014": ("Korczowski2019BrainBi2014A", "Korczowski2019BrainBi2014B"),
    "Cabrera Castillos 2023": (
        "CabreraCastillos2023BurstCvep100",
        "CabreraCastillos2023BurstCvep40",
        "CabreraCastillos2023BurstVep100",
        "CabreraCastillos2023BurstVep40",
    ),
    "COG-BCI": ("Hinss2021Open", "Hinss2023Open"),
    # Five of the 35 volunteers had both EEG and MEG.
    "DECOMEG": ("Levy2026NoninvasiveEeg", "Levy2026NoninvasiveMeg"),
    "ERP CORE": (
        "Kappenman2021ErpErn",
        "Kappenman2021ErpLrp",
        "Kappenman2021ErpMmn",
        "Kappenman2021ErpN170",
        "Kappenman2021ErpN2pc",
        "Kappenman2021ErpN400",
        "Kappenman2021ErpP3",
    ),
    "MAMEM": (
        "Oikonomou2016ComparativeA",
        "Oikonomou2016ComparativeB",
        "Oikonomou2016ComparativeC",
    ),
    "OpenBMI": ("Lee2019EegErp", "Lee2019EegMi", "Lee2019EegSsvep"),
    "PhysioNet EEGMMIDB": ("Schalk2004Bci2000", "physionet_left_right"),
    "Shin 2017": ("Shin2017OpenA", "Shin2017OpenB"),
    # Three selections from one hospital's archive, which can hold the same patients.
    "TUH EEG Corpus": ("Hamid2020Tuar", "Harati2015Tuev", "Lopez2017Tuab"),
}
_BY_DATASET = {dataset: cohort for cohort, datasets in COHORTS.items() for dataset in datasets}


def cohort_of(dataset_name: str) -> str | None:
    """Return the cohort of a catalogue dataset that shares its people with another dataset."""
    return _BY_DATASET.get(dataset_name)
