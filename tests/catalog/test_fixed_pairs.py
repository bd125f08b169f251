"""Which of the catalogue's pairs lose the runs that release 0.1.0 made of them."""

from dataclasses import replace

import pandas as pd
import pytest

from cortally.catalog import read_model
from cortally.catalog.fixes import FIXES, hashed_fixes
from cortally.scores.runs.provenance import Provenance
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Tag
from tests.catalog.protocol_tables import PAIRS
from tests.described import examples_of, recording

pytestmark = pytest.mark.quick

CHANGED = {
    "eeg/artifact": {"Hamid2020Tuar"},
    "eeg/cvep": {"MartinezCagigal2023Dataset", "MartinezCagigal2024Dataset"},
    "eeg/depression_diagnosis": {"Mumtaz2018Machine"},
    "eeg/image": {"Grootswagers2022Human"},
    "eeg/mental_workload": {"Hinss2021Open"},
    "eeg/motor_imagery": {"Wei2022BeetlA", "Wei2022BeetlB"},
    "eeg/p3": {"Romani2025Brainform"},
    "eeg/pathology": {"Lopez2017Tuab"},
    "eeg/reaction_time": {"Shirazi2024Hbn"},
    "eeg/schizophrenia_diagnosis": {"Albrecht2019Increased"},
    "eeg/sentence": {"Hollenstein2018Zuco"},
    "eeg/sleep_stage": {"Alvarez2022Haaglanden", "Ghassemi2018You", "Kemp2000Analysis"},
    "eeg/word": {"Nieuwland2018Large"},
    "fmri/image": {"Hebart2023ThingsBold"},
    "meg/typing": {"Levy2026NoninvasiveMeg"},
}


def former_config(problem, model):
    """0.1.0 logged no conventions, and had other values for some datasets of eeg/p3."""
    spec = read_model(model)
    config = problem.config(problem.setup(spec))
    del config["task"]["conventions"]
    if problem.task.name == "eeg/p3":
        config["preprocessing"]["baseline"] = spec.kind != "encoder"
    if problem.dataset_name == "Romani2025Brainform":
        config["window"]["start"] = -0.1
    return config


def outdated(model):
    """Return by task the datasets whose runs are set aside, whatever their recordings hold."""
    by_task = {}
    for (task, dataset), problem in PAIRS.items():
        config = former_config(problem, model)
        if any(fix.meets(config) for fix in FIXES if not fix.in_data):
            by_task.setdefault(task, set()).add(dataset)
    return by_task


def test_only_the_changed_pairs_lose_their_runs():
    assert outdated("eegnet") == outdated("dummy") == CHANGED


def test_a_foundation_model_loses_its_runs_where_it_gains_the_baseline():
    p300 = {dataset for task, dataset in PAIRS if task == "eeg/p3"}
    assert outdated("labram") == CHANGED | {"eeg/p3": p300 - {"Schreuder2010New"}}


def test_a_study_gets_new_keys_only_if_it_lists_its_recordings_unsorted():
    problem = PAIRS["eeg/mental_workload", "Jao2023Eeg"]
    config = problem.config(problem.setup(read_model("eegnet")))

    def fixes(*subjects):
        examples = replace(examples_of([recording(n) for n in subjects]), spec=problem)
        return [fix.name for fix in hashed_fixes([config], examples)]

    assert fixes(1, 2, 10) == []
    assert fixes(1, 10, 2) == ["recording-order"]


def test_an_export_is_not_said_to_lack_the_fix_of_another_dataset():
    def lacks(dataset):
        tags = {Tag.TASK: "eeg/p3", Tag.DATASET: dataset, Tag.MODEL: "ridge", Tag.DEFINITION: "0"}
        newer = {Tag.PROTOCOL: "b", Tag.FIXES_KNOWN: str(len(FIXES))}
        runs = [
            StoredRun(name, status="FINISHED", start_time=0, tags=tags | own, params={}, metrics={})
            for name, own in (("old", {Tag.PROTOCOL: "a"}), ("new", newer))
        ]
        provenance = Provenance(None)
        table = pd.DataFrame({"run_id": [run.run_id for run in provenance.watch(runs)]})
        table = provenance.complete(table, needs=lambda model: True)
        return table.get("lacks_fix", pd.Series()).dropna().tolist()

    assert lacks("Romani2025Brainform")[0].startswith("Romani2025Brainform's windows began")
    assert lacks("Schreuder2010New") == []
