"""The catalogue's datasets that were recorded from the same people.

Their scores are not independent. The table is here, and not in the task files, since imported
scores name a dataset without any task file being read.
"""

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
