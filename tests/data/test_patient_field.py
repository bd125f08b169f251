"""What a header says of the patient, such as a name and a birth date, goes nowhere."""

import os
import traceback
import zipfile
from functools import partial
from pathlib import Path

import mne
import pytest

from cortally.base.errors import RecordingError
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import read_file
from cortally.mlproject.data.io.opening import open_recording
from cortally.mlproject.data.recording import Recording
from tests.data.named_files import PATIENT, PRIVATE, WRITERS, name_patient, write_named
from tests.recordings import save, simulated_raw, write_folder, write_task


def assert_private(*printed):
    for one in printed:
        assert not PRIVATE.search((one.out + one.err).encode())


@pytest.mark.parametrize("suffix", [".edf", ".bdf"])
def test_a_recording_is_read_without_it_whatever_it_holds(tmp_path, suffix):
    path = tmp_path / f"night{suffix}"
    save(simulated_raw(1), path)
    samples = read_file(path).get_data()
    raw = read_file(name_patient(path, PATIENT + b"=2"))  # MNE fails at a second '='.
    assert (raw.get_data() == samples).all()
    assert not any(raw.info["subject_info"].values())


def contents(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:  # NumPy keeps text in four bytes to a character.
        return b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")


@pytest.mark.parametrize(
    "suffix", [pytest.param(s, marks=() if s == ".edf" else pytest.mark.long) for s in WRITERS]
)
def test_nothing_that_is_printed_cached_or_logged_has_it(lab, suffix):
    for subject in range(1, 6):
        write_named(lab.folder / "ward" / f"patient-77{subject}{suffix}", subject)
    source = {"root": "ward", "pattern": f"patient-{{subject}}{suffix}"}
    codes = {".gdf": ["1", "2"], ".cnt": ["1", "2"], ".vhdr": ["Comment/a", "Comment/b"]}
    dataset = {"source": source, "labels": {"events": codes.get(suffix, ["a", "b"])}}
    if suffix == ".ds":
        events = "".join(f"{2 * n + 1}\t{'ab'[n % 2]}\n" for n in range(20))
        (lab.folder / "ward" / "events.tsv").write_text(f"onset\tcode\n{events}")
        source["events"] = "events.tsv"
    write_task(lab.folder / "task.yaml", dataset, modality="meg" if suffix == ".ds" else "eeg")
    cache = Path(os.environ["CORTALLY_CACHE"])
    older = {*cache.rglob("*"), *lab.folder.glob("ward/**/*")}
    printed = [
        lab.cortally("check task.yaml"),
        lab.cortally("run task.yaml -m ridge --seeds 1 --log-model --no-figures"),
    ]
    assert [one.status for one in printed] == [0, 0], printed
    assert_private(*printed, lab.cortally("init ward -o drafted.yaml --pattern", source["pattern"]))
    stored = {*lab.folder.rglob("*"), *cache.rglob("*")} - older
    assert {"mlflow.db", "about.json", "config.json", "MLmodel"} <= {path.name for path in stored}
    assert not [path for path in stored if path.is_file() and PRIVATE.search(contents(path))]


@pytest.mark.parametrize(
    ("written", "named", "damage"),
    [
        (".bdf", ".bdf", lambda content: content[:244] + b"Zebedee " + content[252:]),
        (".edf", ".eeg", bytes),
        (".gdf", ".eeg", bytes),
        (".fif", ".vhdr", bytes),
        (".vhdr", ".vhdr", lambda content: content.replace(b"[Comment]", b"")),
        (".lay", ".lay", lambda content: content.replace(b"Last=", b"")),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_a_reader_quotes_is_in_no_error_or_traceback(lab, written, named, damage):
    original = write_named(lab.folder / f"patient-771{written}", seconds=4)
    content, path = damage(original.read_bytes()), original.with_suffix(named)
    original.unlink()
    path.write_bytes(content)
    with pytest.raises(Exception, match=PRIVATE.pattern.decode()):
        mne.io.read_raw(path, verbose="error")

    with pytest.raises(RecordingError) as refusal, reading(path.name):
        read_file(path)
    assert not PRIVATE.search("".join(traceback.format_exception(refusal.value)).encode())
    write_task(lab.folder / "task.yaml", {"source": {"pattern": f"patient-{{subject}}{named}"}})
    lines = ["check task.yaml", "run task.yaml -m ridge", "init . -o drafted.yaml"]
    printed = [lab.cortally(line, "--traceback") for line in lines]
    assert path.name in printed[1].err
    assert_private(*printed)


def test_a_readers_own_words_stay_and_so_do_those_of_a_users_reader(tmp_path):
    path = write_named(tmp_path / "night.lay", seconds=4)
    path.write_text(path.read_text().replace("Last=", ""))
    with pytest.raises(RecordingError, match=r"line \[...\] does not conform"), reading("night"):
        read_file(path)
    with pytest.raises(RecordingError, match="no montage 'cap64'"), reading("night"):
        raise ValueError(f"no montage {'CAP64'.lower()!r}")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:100],
        lambda content: content[:300],
        lambda content: content[:-2000],
        lambda content: content[:88] + content[8:88] * 2 + content[88:],
        lambda content: content[:30] + "é".encode() + content[31:],
        lambda content: content[:236] + b"many    " + content[244:],
        lambda content: b"\xffBIOSEMI" + content[8:],
    ],
)
def test_no_error_quotes_it(lab, damage):
    path = name_patient(write_folder(lab.folder, 3) / "patient-771.edf")
    path.write_bytes(damage(path.read_bytes()))
    write_task(lab.folder / "task.yaml")
    checked = lab.cortally("check task.yaml")
    assert "patient-771.edf" in checked.out + checked.err
    assert_private(checked, lab.cortally("init . -o drafted.yaml"))


@pytest.mark.parametrize("suffix", [".eeg", ".vhdr", ".lay", ".ns3", ".csv"])
def test_no_other_formats_reader_quotes_a_file_with_the_wrong_ending(lab, suffix):
    path = name_patient(write_folder(lab.folder, 3) / "patient-771.edf")
    path.rename(path.with_suffix(suffix))
    write_task(lab.folder / "task.yaml")
    checked = lab.cortally("check task.yaml")
    assert checked.status == 2
    assert suffix == ".csv" or "Rename it to end in .edf" in checked.out
    assert_private(checked, lab.cortally("init . -o drafted.yaml"))


def test_what_mne_says_of_it_to_another_library_is_not_kept(tmp_path):
    path = name_patient(write_folder(tmp_path, 1) / "patient-771.edf")
    read = partial(mne.io.read_raw_edf, path, verbose="warning")
    with pytest.warns(match="Nicknamed"):
        read()
    assert open_recording(Recording("night", "", read, "1"), None).notes == []


def test_a_warning_does_not_quote_a_headers_first_line(tmp_path):
    path = write_named(tmp_path / "night.vhdr", seconds=4)
    path.write_bytes(b"Zebedee Quux\n" + path.read_bytes().partition(b"\n")[2])
    with pytest.warns(match="Zebedee"):
        read_file(path)
    notes = open_recording(Recording("night", "", partial(read_file, path), "1"), None).notes
    assert set(notes) == {"MNE-Python currently only supports header versions 1.0 and 2.0"}
