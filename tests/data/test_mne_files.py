"""Split FIF files, and MNE's files of events beside a recording."""

from datetime import UTC, datetime
from functools import partial

import mne
import numpy as np
import pytest

from cortally import InputError
from cortally.catalog.dataset import Triggers
from cortally.mlproject.data.events import read_events
from cortally.mlproject.data.io.fif import later_pieces
from cortally.mlproject.data.io.formats import hash_recording, read_file
from cortally.mlproject.data.io.mne_events import event_files_beside, read_with_events
from tests.recordings import inventory_of, simulated_raw

pytestmark = pytest.mark.filterwarnings("ignore:This filename")
EVENTS = np.array([[1100, 0, 1], [1300, 0, 2], [1900, 0, 1]])
TRUTH = [(1.0, "1"), (3.0, "2"), (9.0, "1")]


def noise(n_times=1000, first_samp=1000):
    samples = np.random.default_rng(0).normal(size=(8, n_times)) * 1e-5
    return mne.io.RawArray(samples, mne.create_info(8, 100, "eeg"), first_samp, verbose="error")


def events_of(path, named=None, **triggers):
    files = [named] if named else event_files_beside(path)
    read, keys = partial(read_file, path), Triggers(**triggers)
    raw = read_with_events(read, files, keys, ["1", "2"], replace=bool(named))
    return [(round(event.onset, 4), event.code) for event in read_events(raw)]


@pytest.mark.parametrize("naming", ["neuromag", "bids"])
@pytest.mark.parametrize("name", ["a_meg.fif", "a_epo.fif"])
def test_later_pieces_are_known_by_their_links(tmp_path, name, naming):
    whole = noise(100_000)
    if "epo" in name:
        whole = mne.make_fixed_length_epochs(whole, 10, preload=True)
    whole.save(tmp_path / name, split_size="2MB", split_naming=naming)
    paths = sorted(tmp_path.iterdir(), key=lambda path: (len(path.name), path.name))
    noise().save(tmp_path / "b.fif")
    noise().save(tmp_path / "b-1.fif")
    assert len(paths) > 2
    assert later_pieces(tmp_path.iterdir()) == dict.fromkeys(paths[1:], paths[0])
    assert later_pieces(paths[-1:]) == {paths[-1]: paths[0]}
    np.testing.assert_allclose(read_file(paths[0]).get_data(), whole.get_data(), rtol=1e-6)
    paths[-1].unlink()
    with pytest.raises(InputError, match=f"{paths[-1].name}, is missing"):
        hash_recording(paths[0])


@pytest.mark.parametrize(
    "name", ["-eve.fif", "_events.fif", "_raw-eve.fif", "_raw.eve", "-eve.txt"]
)
def test_events_beside_a_recording_count_from_its_first_samp(tmp_path, name):
    noise().save(tmp_path / "[a]_raw.fif")
    mne.write_events(tmp_path / f"[a]{name}", EVENTS)
    assert events_of(tmp_path / "[a]_raw.fif") == TRUTH


@pytest.mark.parametrize("date", [None, datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)])
@pytest.mark.parametrize("kind", ["fif", "txt", "csv"])
def test_annotations_beside_a_recording_return_to_their_samples(tmp_path, kind, date):
    raw = noise().set_meas_date(date)
    raw.save(tmp_path / "a_raw.fif")
    raw.set_annotations(mne.Annotations([1, 3, 9], 0, ["1", "2", "1"]))
    raw.annotations.save(tmp_path / f"a-annot.{kind}")
    assert events_of(tmp_path / "a_raw.fif") == TRUTH


def test_a_file_that_contradicts_the_recording_is_refused_until_it_is_named(tmp_path):
    path, file = tmp_path / "a_raw.fif", tmp_path / "a-eve.fif"
    noise().set_annotations(mne.Annotations([1, 3, 9], 0, ["1", "2", "1"])).save(path)
    mne.write_events(file, EVENTS)
    assert events_of(path) == TRUTH
    mne.write_events(file, np.add(EVENTS, [10, 0, 0]), overwrite=True)
    with pytest.raises(InputError, match=r"events 1, 2 at other times.*'events: own'"):
        events_of(path)
    assert events_of(path, named=file) == [(1.1, "1"), (3.1, "2"), (9.1, "1")]


def test_a_stray_annotation_does_not_hide_the_file_of_events(tmp_path):
    noise().set_annotations(mne.Annotations([0.5], 0, ["impedance"])).save(tmp_path / "a_raw.fif")
    mne.write_events(tmp_path / "a-eve.fif", EVENTS)
    assert events_of(tmp_path / "a_raw.fif") == [(0.5, "impedance"), *TRUTH]


def test_the_file_is_held_against_the_trigger_line_as_the_task_reads_it(tmp_path):
    raw, path = noise(), tmp_path / "a_raw.fif"
    raw.set_channel_types({"7": "stim"}, on_unit_change="ignore")
    raw[7] = 256
    for sample, _, code in EVENTS:
        raw[7, sample - 1000 : sample - 995] = 256 + code
    raw.save(path)
    mne.write_events(tmp_path / "a-eve.fif", mne.find_events(raw, mask=255, verbose="error"))
    assert events_of(path, mask=255) == []  # The line has them already.
    mne.write_events(tmp_path / "a-eve.fif", np.add(EVENTS, [30, 0, 0]), overwrite=True)
    with pytest.raises(InputError, match="at other times"):
        events_of(path, mask=255)


@pytest.mark.parametrize(
    ("samples", "message"), [([2200, 2600, 3800], "resampled"), ([100, 300, 900], "first_samp")]
)
def test_events_counted_in_other_samples_are_refused(tmp_path, samples, message):
    noise().save(tmp_path / "a_raw.fif")
    mne.write_events(tmp_path / "a-eve.fif", np.c_[samples, EVENTS[:, 1:]])
    with pytest.raises(InputError, match=message):
        events_of(tmp_path / "a_raw.fif")


@pytest.mark.parametrize(("key", "delay"), [("own", 0), ("{subject}-eve.fif", 0.25)])
def test_the_key_events_settles_which_events_count(tmp_path, key, delay):
    for subject in range(3):
        raw = simulated_raw(subject, first_samp=600)
        raw.annotations.rename({"a": "1", "b": "2"})
        raw.save(tmp_path / f"{subject}_raw.fif")
        events, _ = mne.events_from_annotations(raw)
        mne.write_events(tmp_path / f"{subject}-eve.fif", np.add(events, [30, 0, 0]))
    source, labels = {"pattern": "{subject}_raw.fif"}, {"events": [1, 2]}
    with pytest.raises(InputError, match="at other times"):
        inventory_of(tmp_path, {"source": source, "labels": labels})
    inventory = inventory_of(tmp_path, {"source": source | {"events": key}, "labels": labels})
    np.testing.assert_allclose(inventory.examples.onsets, np.tile(np.arange(1, 43, 1.5) + delay, 3))


def test_the_real_gdf_file_and_its_fif_copy_have_the_same_trials(real_data):
    stem = real_data / "kalunga2016/subject07/record-[2012.07.18-09.21.13]"
    gdf = events_of(stem.with_name(f"{stem.name}.gdf"))
    fif = events_of(stem.with_name(f"{stem.name}_raw.fif"))
    cues = [(onset, int(code) - 33023) for onset, code in gdf if code.startswith("3302")]
    assert len(fif) == 32
    assert [code for _, code in cues] == [int(code) for _, code in fif]
    # The authors' events lie one sample after the stimulus, which follows its cue by 0.5 s.
    delays = [onset - cue for (onset, _), (cue, _) in zip(fif, cues, strict=True)]
    np.testing.assert_allclose(delays, 0.5 + 1 / 256, atol=1e-3)
