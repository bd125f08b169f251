"""The clinical datasets against what their releases list, with simulated signals."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from cortally.base.errors import RecordingError
from cortally.catalog import read_task
from cortally.catalog.editions import COUNTS
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.sources import find_recordings
from tests.data.hosts import DOWNLOADS, serving
from tests.simulated.folders import class_names, inventory_of, part_of, write_signal, write_table
from tests.simulated.planted import Planted
from tests.simulated.test_published import write_nights


@pytest.fixture
def site(monkeypatch):
    with serving(monkeypatch) as site:
        yield site


def on_loopback(task, dataset, **changes):
    """Return the catalogue's pair, under the number that the test's host has."""
    (problem,) = read_task(task).problems([dataset])
    source = problem.dataset.source
    host = DOWNLOADS[source.download.host]
    download = source.download.model_copy(update=host | {"id": (host["id"],)})
    source = source.model_copy(update={"download": download} | changes)
    datasets = {dataset: problem.dataset.model_copy(update={"source": source})}
    return replace(problem, task=problem.task.model_copy(update={"datasets": datasets}))


@pytest.mark.parametrize("task", ["eeg/sleep_stage", "eeg/sleep_onset"])
def test_haaglandens_scorings_are_fetched_though_they_are_no_recordings(site, tmp_path, task):
    release = tmp_path / "release"
    write_nights(release, ["W", "N1", "N2", "N3", "R"], lambda planted: None)
    nights = {f"recordings/{path.name}": path.read_bytes() for path in release.glob("*/*")}
    problem = on_loopback(task, "Alvarez2022Haaglanden", subjects=3)
    site.files = {name: body for name, body in nights.items() if "scoring" not in name}
    with pytest.raises(RecordingError, match=r"_sleepscoring\.edf, which the host does not list"):
        find_recordings(problem, tmp_path / "data")
    assert not site.fetched
    site.files = nights
    assert len(audited_splits(problem, tmp_path / "data")[0].examples.recordings) == 3


def test_mumtazs_real_listing_is_fetched_and_read_as_180_recordings(site, tmp_path, real_data):
    """figshare lists 193 files, has lost 12, and has two uploads called ``H S15 EO.edf``."""
    with (real_data / "mumtaz2018/files.tsv").open() as table:
        names = [row["name"] for row in csv.DictReader(table, delimiter="\t")]
    site.lost = [f"H S{name}.edf" for name in ("12 EC", "18 EC", "20 TASK", "21 TASK", "25 EO")]
    site.lost += [f"MDD S{n} EC.edf" for n in (4, 8, 12, 16)]
    site.lost += ["MDD S7 EO.edf", "MDD S8 EO.edf", "MDD S9 TASK.edf"]
    names = [f"H S15 EO.edf#{name}" if "_" in name else name for name in names] + site.lost
    site.files = dict.fromkeys(names, (real_data / "mumtaz2018/H S1 EC.edf").read_bytes()[:20_000])
    problem = on_loopback("eeg/depression_diagnosis", "Mumtaz2018Machine")
    with pytest.warns(match="does not hold 12 files"):
        found = find_recordings(problem, tmp_path)
    assert (len(site.files), len(found), len({own.subject for own in found})) == (193, 180, 64)


def test_dementias_real_participants_and_durations_give_the_papers_windows(tmp_path, real_data):
    root = tmp_path / "Miltiadous2023Dice"
    shutil.copytree(real_data / "metadata/ds004504", root, copy_function=shutil.copyfile)
    for n, sidecar in enumerate(root.glob("sub-*/eeg/*_eeg.json")):
        sidecar.parent.chmod(0o755)
        stated = json.loads(sidecar.read_text(encoding="utf-8"))
        sidecar.write_text(json.dumps(stated | {"SamplingFrequency": 2}))
        table = next(sidecar.parent.glob("*_channels.tsv")).read_text().splitlines()
        names = [line.split("\t")[0] for line in table[1:]]
        signal = Planted(n, len(names), int(stated["RecordingDuration"]), 2)
        write_signal(sidecar.with_suffix(".set"), signal, names)
    found = inventory_of("eeg/dementia_diagnosis", root.name, tmp_path)
    examples = found.examples
    counts = (len(examples.recordings), len(examples), len(found.split.train))
    assert counts == COUNTS["eeg/dementia_diagnosis", root.name] == (88, 14_074, 8_323)
    assert len(examples.channels) == 19
    people = np.array(class_names(found))[[rows[0] for rows in examples.rows]].tolist()
    assert list(map(people.count, ("alzheimers", "healthy", "dementia"))) == [36, 29, 23]


def test_the_seizure_split_has_the_papers_training_windows(tmp_path):
    """Each child's windows follow from the durations of CHB-MIT's 686 recordings."""
    counts = "52834 25391 27361 112360 28082 48048 48277 14404 48864 36015 25050 17058 23760 18720 "
    counts += "28806 13680 15124 25656 21548 19870 22322 19120 15333"
    numbers = [f"{n:02}" for n in range(1, 25) if n != 21]
    windows = dict(zip(numbers, map(int, counts.split()), strict=True))
    root = tmp_path / "Dan2023Bids"
    header = ("onset", "duration", "eventType", "confidence", "channels", "dateTime")
    sidecar = {"SamplingFrequency": 50, "RecordingType": "discontinuous", "RecordingDuration": 20.0}
    for n in numbers:
        stem = f"BIDS_CHB-MIT/sub-{n}/ses-01/eeg/sub-{n}_ses-01_task-szMonitoring_run-00"
        names = ["Fp1-F7", "F7-T3"] if n == "12" else ["FP1-F7", "F7-T7"]
        path = write_signal(root / f"{stem}_eeg.edf", Planted(int(n), 2, 20, 50), names)
        path.with_suffix(".json").write_text(json.dumps(sidecar))
        seizure = ("5.00", "5.00", "sz", "n/a", "n/a", "2076-11-06 11:42:54")
        write_table(root / f"{stem}_events.tsv", header, seizure)
    found = inventory_of("eeg/seizure", "Dan2023Bids", tmp_path)
    trained = sum(windows[subject] for subject in part_of(found, "train"))
    assert (len(windows), sum(windows.values()), trained) == COUNTS["eeg/seizure", "Dan2023Bids"]
    assert found.examples.channels == ("FP1-F7", "F7-T7")
