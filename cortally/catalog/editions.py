"""What NeuralBench's paper measured: its edition of each dataset, and of each model.

The tables are here, and not in the task files, since imported scores name a dataset without any
task file being read.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cortally.catalog.conditions import Condition

PAPER = "paper"
Pair = tuple[str, str]
"""The names of a task and of its dataset."""


class Counts(NamedTuple):
    """How much of a dataset was read. The paper counts windows for its core datasets only."""

    subjects: int
    windows: int | None = None
    train_windows: int | None = None

    def __str__(self) -> str:
        windows = f", {self.windows} windows, {self.train_windows} of them for training"
        return f"{self.subjects} subjects{windows if self.windows else ''}"


class EditionChange(NamedTuple):
    """How the paper's edition differs from today's. ``where`` selects it, if it can be run."""

    reason: str
    where: Mapping[str, Condition] | None = None


class Alteration(NamedTuple):
    """How the paper's network differs from its authors': on ``datasets``, or else on all."""

    reason: str
    datasets: tuple[str, ...] = ()


_OPENBMI = [
    ("eeg/motor_imagery", "Lee2019EegMi"),
    ("eeg/p3", "Lee2019EegErp"),
    ("eeg/ssvep", "Lee2019EegSsvep"),
]
_BEETL = [("eeg/motor_imagery", "Wei2022BeetlA"), ("eeg/motor_imagery", "Wei2022BeetlB")]

# From docs/neuralbench/dataset_table.csv of facebookresearch/neuroai (MIT), commit af8ce00.
COUNTS: dict[Pair, Counts] = {
    ("eeg/age", "Shirazi2024Hbn"): Counts(2858, 171_480, 123_120),
    ("eeg/artifact", "Hamid2020Tuar"): Counts(213, 360_246, 223_501),
    ("eeg/audiovisual_stimulus", "Mne2013SampleEeg"): Counts(1, 288, 172),
    ("eeg/clinical_event", "Harati2015Tuev"): Counts(370, 24_068, 14_375),
    ("eeg/cvep", "Thielen2021From"): Counts(30, 45_000, 27_000),
    ("eeg/dementia_diagnosis", "Miltiadous2023Dice"): Counts(88, 14_074, 8_323),
    ("eeg/depression_diagnosis", "Mumtaz2018Machine"): Counts(64, 14_683, 8_756),
    ("eeg/emotion", "Chen2023Large"): Counts(123, 20_664, 12_264),
    ("eeg/ern", "Kappenman2021ErpErn"): Counts(40, 15_972, 9_591),
    ("eeg/image", "Gifford2022Large"): Counts(10, 830_640, 534_720),
    ("eeg/lrp", "Kappenman2021ErpLrp"): Counts(40, 15_972, 9_591),
    ("eeg/mental_arithmetic", "Zyma2019Electroencephalograms"): Counts(35, 1_659, 986),
    ("eeg/mental_imagery", "Scherer2015Individually"): Counts(9, 3_550, 1_620),
    ("eeg/mental_workload", "Hinss2023Open"): Counts(29, 15_399, 9_027),
    ("eeg/mismatch_negativity", "Kappenman2021ErpMmn"): Counts(40, 39_835, 23_835),
    ("eeg/motor_execution", "Srisrisawang2024Simultaneous"): Counts(20, 19_157, 11_496),
    ("eeg/motor_imagery", "Stieger2021Continuous"): Counts(62, 127_313, 73_014),
    ("eeg/n170", "Kappenman2021ErpN170"): Counts(40, 12_800, 7_680),
    ("eeg/n2pc", "Kappenman2021ErpN2pc"): Counts(40, 12_807, 7_677),
    ("eeg/n400", "Kappenman2021ErpN400"): Counts(40, 4_800, 2_880),
    ("eeg/p3", "Schreuder2010New"): Counts(21, 253_800, 134_190),
    ("eeg/parkinsons_diagnosis", "Singh2021Timing"): Counts(129, 39_543, 23_226),
    ("eeg/pathology", "Lopez2017Tuab"): Counts(2329, 699_596, 506_690),
    ("eeg/psychopathology", "Shirazi2024Hbn"): Counts(2820, 169_200, 121_560),
    ("eeg/reaction_time", "Shirazi2024Hbn"): Counts(1945, 127_411, 106_662),
    ("eeg/schizophrenia_diagnosis", "Albrecht2019Increased"): Counts(77, 24_928, 14_688),
    ("eeg/seizure", "Dan2023Bids"): Counts(23, 707_683, 422_075),
    ("eeg/sentence", "Hollenstein2018Zuco"): Counts(12, 25_819, 17_181),
    ("eeg/sex", "Shirazi2024Hbn"): Counts(2858, 171_480, 123_120),
    ("eeg/sleep_arousal", "Ghassemi2018You"): Counts(994, 1_838_941, 1_106_687),
    ("eeg/sleep_stage", "Kemp2000Analysis"): Counts(78, 196_220, 116_493),
    ("eeg/speech", "Brennan2019Hierarchical"): Counts(33, 70_257, 46_827),
    ("eeg/ssvep", "Wang2017Benchmark"): Counts(34, 8_160, 4_800),
    ("eeg/typing", "Levy2026NoninvasiveEeg"): Counts(20, 146_551, 87_650),
    ("eeg/video", "Liu2024Eeg2video"): Counts(20, 29_400, 17_640),
    ("eeg/word", "Nieuwland2018Large"): Counts(222, 529_730, 425_399),
    ("fmri/image", "Allen2022MassiveRaw"): Counts(8, 213_000, 153_559),
    ("meg/image", "Hebart2023ThingsMeg"): Counts(4, 98_592, 71_201),
    # The paper's 23 subjects are 19 people.
    ("meg/typing", "Levy2026NoninvasiveMeg"): Counts(19, 193_051, 119_479),
    **dict.fromkeys(_OPENBMI, Counts(54)),
    **dict(zip(_BEETL, (Counts(3), Counts(2)), strict=True)),
    ("eeg/cvep", "MartinezCagigal2024Dataset"): Counts(15),
    ("eeg/mental_workload", "Hinss2021Open"): Counts(15),
    ("eeg/p3", "Cattan2019Dataset"): Counts(21),
}

CHANGES: dict[Pair, EditionChange] = {
    ("eeg/mental_arithmetic", "Zyma2019Electroencephalograms"): EditionChange(
        "the paper left out Subject00, so it had other test subjects",
        {"subject": Condition(without=("00",))},
    ),
    **dict.fromkeys(
        _OPENBMI,
        EditionChange(
            "the paper read only the second session", {"session": Condition(only=("2",))}
        ),
    ),
    ("eeg/clinical_event", "Harati2015Tuev"): EditionChange("the paper cut other windows"),
    ("eeg/reaction_time", "Shirazi2024Hbn"): EditionChange(
        "the paper's windows follow the response, and not the stimulus"
    ),
    ("eeg/parkinsons_diagnosis", "Singh2021Timing"): EditionChange(
        "the paper counted nine patients twice, and so tested on four files that it had trained "
        "or validated on"
    ),
    ("eeg/sleep_arousal", "Ghassemi2018You"): EditionChange(
        "the paper's reader placed the arousals too early, so its windows had other labels"
    ),
    ("meg/image", "Hebart2023ThingsMeg"): EditionChange(
        "the paper also gave its models the 28 reference sensors"
    ),
    **dict.fromkeys(
        _BEETL,
        EditionChange("the paper trained on only one of the two tasks that the test calls other"),
    ),
    ("eeg/cvep", "MartinezCagigal2024Dataset"): EditionChange(
        "the paper read 15 of the 16 subjects, and does not say which"
    ),
    ("eeg/mental_workload", "Hinss2021Open"): EditionChange(
        "the paper took its 250 Hz for 500 Hz, so each window held two epochs"
    ),
    ("eeg/p3", "Cattan2019Dataset"): EditionChange(
        "the paper read one of the two sessions, and does not say which"
    ),
}

ALTERED_MODELS = {
    "bendr": Alteration("applied a LayerNorm that its authors never call"),
    "cbramod": Alteration("kept the reconstruction head, which its authors drop"),
    "luna": Alteration("lacked two of its trained LayerNorms"),
    "reve": Alteration(
        "put a bipolar channel at its first electrode, and not at its midpoint",
        ("Dan2023Bids", "Kemp2000Analysis"),
    ),
}


def paper_pair(task: str, dataset: str) -> Pair | None:
    """Return the paper's pair of these names, in any letter case and with or without a modality."""
    return _BY_PLAIN_NAMES.get(_plain(task, dataset))


def is_papers_selection(pair: Pair | None, recordings: Sequence[Mapping[str, str]]) -> bool:
    """Whether recordings, given by their columns, are those that the paper chose from a dataset.

    Counts alone do not tell, since a copy may lack another subject than the paper did.
    """
    where = CHANGES[pair].where if pair in CHANGES else None
    if pair is None or not where:
        return False
    return len({facts["subject"] for facts in recordings}) == COUNTS[pair].subjects and all(
        condition.verdict(facts.get(column, ""))
        for facts in recordings
        for column, condition in where.items()
    )


def scored_pair(task: str, dataset: str) -> Pair | None:
    """Return the paper's pair that a row of a score table stands for.

    A table may name only its tasks, as the paper's do, or only its datasets, and that name then
    fills both columns. A task that was redefined is known under any dataset's name.
    """
    plain_task = _plain(task, dataset)[0]
    if task == dataset or plain_task in _REDEFINED_TASKS:
        return _BY_ONE_NAME.get(task.casefold())
    return paper_pair(task, dataset)


def _plain(task: str, dataset: str) -> Pair:
    return task.casefold().rpartition("/")[2], dataset.casefold()


_REDEFINED_TASKS = ("clinical_event", "reaction_time")
_BY_PLAIN_NAMES = {_plain(*pair): pair for pair in COUNTS}
# The first pair with a name keeps it, so a task stands for its core dataset, and 'image' for EEG.
_BY_ONE_NAME = {name: pair for pair in reversed(COUNTS) for name in (pair[0], *_plain(*pair))}
