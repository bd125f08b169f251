import pickle
import shutil
import subprocess
import sys

import pytest

from cortally.base.errors import InputError
from cortally.catalog import read_task
from cortally.mlproject.data.sources import find_recordings
from cortally.mlproject.data.sources.neuralfetch import timelines
from tests.neuralfetch.files import RATE, made, write_brainvision
from tests.simulated.planted import Planted

KUEPER = "eeg/ern --dataset Kueper2024Eeg"
TASKS = (
    "eeg/emotion eeg/ern eeg/image eeg/mental_workload eeg/n2pc eeg/schizophrenia_diagnosis "
    "eeg/sentence eeg/sleep_arousal eeg/sleep_onset eeg/sleep_stage eeg/speech eeg/typing "
    "eeg/video eeg/word fmri/image meg/typing"
)


def test_the_catalogue_cites_each_study_as_the_library_does(data):
    from neuralset import Study

    datasets = [
        (name, dataset)
        for task in TASKS.split()
        for name, dataset in read_task(task).spec.datasets.items()
        if dataset.source.kind == "neuralfetch"
    ]
    assert len(datasets) == 17
    for name, dataset in datasets:
        study = Study(name=dataset.source.study, path=data)
        assert type(study).__name__ == name
        assert dataset.citation.partition("doi:")[2].lower() in study.bibtex.lower()
        assert dataset.licence.lower() == study.licence.split()[0].lower()


def write_run(folder, run, seed):
    name = f"download/EEG/AC17D/data/20230424_AC17D_orthosisErrorIjcai_multi_set{run}.vhdr"
    write_brainvision(folder / name, Planted(seed, 4, 40, RATE), [(4, 48), (8, 96), (9, 80)])


def test_content_follows_the_samples_and_not_the_folder(study, data, tmp_path):
    folder = study("Kueper2024Eeg", subject=["AC17D"], run=["1", "2"])
    (problem,) = read_task("eeg/ern").problems(["Kueper2024Eeg"])

    def contents(data):
        return [(r.content, r.events.content) for r in find_recordings(problem, data)]

    write_run(folder, 1, seed=1)
    write_run(folder, 2, seed=2)
    first = contents(data)
    shutil.copytree(folder, tmp_path / "elsewhere" / folder.name)
    (folder / "notes.txt").write_text("mine")
    assert contents(tmp_path / "elsewhere") == contents(folder) == first

    write_run(folder, 2, seed=3)
    assert [new == old for new, old in zip(contents(data), first, strict=True)] == [True, False]

    reader = "import pickle, sys; print(pickle.load(sys.stdin.buffer)().n_times)"
    read = pickle.dumps(find_recordings(problem, data)[0].read)
    printed = subprocess.check_output([sys.executable, "-c", reader], input=read)
    assert int(printed.split()[-1]) == 40 * RATE


def test_absent_data_is_announced_with_its_size_and_terms(lab, data):
    lab.cortally("train -m ridge --task eeg/image --data", data).refused(
        "--download", "roughly 110 GB"
    )
    lab.cortally("run eeg/video --download --data", data).refused(
        "bcmi.sjtu.edu.cn", str(data / "Liu2024Eeg2video"), status=1
    )
    assert not list((data / "Liu2024Eeg2video").iterdir())


def test_part_of_a_study_is_not_taken_for_the_whole(lab, data):
    night = "Ghassemi2018You/download/challenge-2018/1.0.0/training/tr03-0005/tr03-0005.mat"
    made(data / night).touch()

    lab.cortally("train -m ridge --task eeg/sleep_arousal --data", data).refused(
        "1983 timelines but found 1"
    )


def test_a_stopped_download_is_refused_until_it_is_continued(lab, study, data, monkeypatch):
    from neuralfetch.studies.kueper2024eeg import Kueper2024Eeg

    folder = study("Kueper2024Eeg", subject=["AC17D"], run=["1"])
    failures = [ConnectionError("The line dropped.")]

    def fetch(self):
        write_run(folder, 1, seed=1)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(Kueper2024Eeg, "_download", fetch)
    lab.cortally(f"run {KUEPER} --download --data", data).refused("The line dropped", status=1)
    lab.cortally(f"train -m ridge --task {KUEPER} --data", data).refused("is unfinished")

    assert lab.cortally(f"run {KUEPER} --download --data", data).status == 0
    assert len(find_recordings(read_task("eeg/ern").problems(["Kueper2024Eeg"])[0], data)) == 1
    assert not [path for path in folder.rglob("*.eeg") if path.stat().st_mode & 0o111]


def test_a_misspelt_study_is_named(tmp_path, data):
    (tmp_path / "task.yaml").write_text(
        "window: {duration: 1}\ndatasets:\n  mine:\n    labels: {events: [a, b]}\n"
        "    source: {kind: neuralfetch, study: Kueper2024EEG}\n"
    )
    with pytest.raises(InputError, match="Did you mean 'Kueper2024Eeg'"):
        find_recordings(read_task(str(tmp_path / "task.yaml")).problems()[0], data)


@pytest.mark.parametrize(
    ("package", "release", "remedy"),
    [
        ("neuralfetch", "0.2.3", "neuralfetch==0.4.0"),
        ("neuralfetch", "0.4.1", "neuralfetch==0.4.0"),
        ("neuralset", "0.4.1", "neuralset==0.4.0"),
    ],
)
def test_another_release_of_the_readers_is_refused(
    study, data, monkeypatch, package, release, remedy
):
    write_run(study("Kueper2024Eeg", subject=["AC17D"], run=["1"]), 1, seed=1)
    (problem,) = read_task("eeg/ern").problems(["Kueper2024Eeg"])
    (recording,) = find_recordings(problem, data)

    monkeypatch.setattr(timelines, "version", lambda name: {package: release}.get(name, "0.4.0"))
    for use in (recording.read, lambda: find_recordings(problem, data)):
        with pytest.raises(InputError, match=f"{package} {release} .* pip install '{remedy}'"):
            use()


def test_moabbs_release_counts_only_for_the_studies_that_it_reads(data, monkeypatch):
    jao, kueper = (timelines.open_study(name, data) for name in ("Jao2023Eeg", "Kueper2024Eeg"))
    installed = {"neuralfetch": "0.4.0", "neuralset": "0.4.0", "moabb": "1.7.3"}
    monkeypatch.setattr(timelines, "version", installed.get)
    assert timelines.releases(jao) == ["0.4.0", "0.4.0", "1.7.3"]

    installed["moabb"] = "1.5.0"
    assert timelines.releases(kueper) == ["0.4.0", "0.4.0"]
    with pytest.raises(InputError, match=r"moabb 1\.5\.0 may give Jao2023Eeg other"):
        timelines.releases(jao)

    monkeypatch.setattr(timelines, "find_spec", lambda name: None if name == "moabb" else name)
    assert timelines.releases(kueper) == ["0.4.0", "0.4.0"]
    with pytest.raises(InputError, match=r"Jao2023Eeg .*moabb.*cortally\[neuralfetch\]"):
        timelines.releases(jao)
