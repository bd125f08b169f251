"""The catalogue's splits of whole studies, against those that NeuralBench draws with neuralset."""

import numpy as np
import pandas as pd
from scipy.io import savemat
from sklearn.model_selection import train_test_split

from cortally.catalog import read_task
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.sources import find_recordings
from cortally.mlproject.data.sources.neuralfetch.timelines import Timeline, open_study
from cortally.mlproject.data.splits import PARTS, assign_parts
from tests.neuralfetch.files import RATE, made, records, write_brainvision
from tests.simulated.planted import Planted


def drawn(task, dataset, data):
    """Return the examples, and the name of each window's part."""
    examples = gather_examples(read_task(task).problems([dataset])[0], data)
    return examples, np.array(PARTS)[assign_parts(examples)]


def test_schizophrenia_is_split_in_the_order_in_which_the_study_lists_its_people(data):
    from neuralset.events.transforms import SklearnSplit

    study = open_study("Albrecht2019Increased", data)
    folder, people = study.path / "download", pd.DataFrame(study.iter_timelines())
    names = pd.DataFrame({"labels": ["Fz", "Cz"]})
    names.to_csv(made(folder / "MMN_ElectrodeCoords_MA2.ced"), sep="\t")
    event = records(latency=[100, 200], code=["Stimulus"] * 2, duration=[1, 1], type=["111", "8"])
    for seed, person in enumerate(people["subject"]):
        content = {"data": Planted(seed, 2, 5, RATE).samples * 1e6, "srate": RATE, "event": event}
        savemat(made(folder / "data" / f"{person}.mat"), {"EEG": content})

    examples, parts = drawn("eeg/schizophrenia_diagnosis", "Albrecht2019Increased", data)

    events = people.assign(type="Event", start=0.0, duration=1.0, timeline=people["subject"])
    peer = SklearnSplit(split_by="subject", stratify_by="diagnosis")(events)
    subjects = [member.recording.subject for member in examples.recordings]
    assert dict(zip(subjects, parts, strict=True)) == peer.set_index("subject")["split"].to_dict()
    assert people["diagnosis"].value_counts().to_dict() == {"Schizophrenic": 46, "Control": 31}
    assert subjects != sorted(subjects)


def test_the_orthosis_validates_on_neuralbenchs_runs(data):
    study = open_study("Kueper2024Eeg", data)
    runs = [(keys["subject"], keys["run"]) for keys in study.iter_timelines()]
    for seed, (subject, run) in enumerate(runs):
        file = study._get_basename({"subject": subject, "run": run}).with_suffix(".vhdr")
        write_brainvision(file, Planted(seed, 2, 6, RATE), [(1, 48), (3, 96), (4, 80)])

    examples, parts = drawn("eeg/ern", "Kueper2024Eeg", data)

    others = [(subject, run) for subject, run in runs if run not in ("10", "11", "12")]
    expected = train_test_split(others, test_size=0.15, random_state=33)[1]
    chosen = [examples.recordings[origin].recording for origin in examples.origins[parts == "val"]]
    assert {(recording.subject, recording.run) for recording in chosen} == set(expected)


def test_nieuwlands_222_subjects_are_in_the_order_of_neuralbenchs_query(data, monkeypatch):
    def write_summary(timeline, path):
        np.save(path, np.zeros(1))
        return {"content": timeline.name, "row": {}, "events": []}

    monkeypatch.setattr(Timeline, "write_summary", write_summary)
    study = open_study("Nieuwland2018Large", data)
    for subject, suffix in np.ndindex(43, 3):
        name = f"birm{subject + 1:02}.{('vhdr', 'vmrk', 'eeg')[suffix]}"
        made(study.path / "prepare" / "BIRM" / name).touch()

    found = find_recordings(read_task("eeg/word").problems()[0], data)

    peer = type(study)(path=data, query="site not in ['GLAS', 'LOND']").branches(None)
    assert [(own.subject, own.columns["task"]) for own in found] == [
        (keys["subject"], keys["task"] or "") for keys in peer
    ]
    assert len({recording.subject for recording in found}) == 222
