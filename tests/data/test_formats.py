"""Sound files that MNE reads only with help, and the causes given for unreadable ones."""

import gzip
import struct
import sys
from pathlib import Path

import edfio
import mne
import numpy as np
import pytest
from scipy.io import savemat

from cortally import InputError
from cortally.catalog.sources import XdfStreams
from cortally.mlproject.data.events import epoch_events, read_events
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import hash_recording, read_file
from cortally.mlproject.data.recording import ReadingCaveat
from tests.recordings import UNFILTERED, inventory_of, save, simulated_raw

pytestmark = pytest.mark.quick

MICROVOLTS = np.random.default_rng(0).normal(0, 20, (3, 1000)).round()
NAMES = ["C3", "Cz", "C4"]


def events_of(raw):
    return [(round(e.onset, 3), round(e.duration, 3), e.code) for e in read_events(raw)]


def refusal(path):
    def use():
        hash_recording(path)
        with reading(path.name):
            read_file(path)

    with pytest.raises(InputError) as caught:
        use()
    return str(caught.value)


@pytest.mark.parametrize("kind", ["Edf", "Bdf"])
def test_latin_1_annotations_and_pauses(tmp_path, kind):
    path = tmp_path / f"a.{kind.lower()}"
    signal = getattr(edfio, f"{kind}Signal")(MICROVOLTS[0], 100, physical_dimension="uV")
    notes = [edfio.EdfAnnotation(1.5, None, "fermXs"), edfio.EdfAnnotation(8.25, None, "b")]
    getattr(edfio, kind)([signal], annotations=notes).write(path)
    content = path.read_bytes().replace(b"fermXs", b"ferm\xe9s").replace(b"DF+C", b"DF+D")
    path.write_bytes(content)
    assert events_of(read_file(path)) == [(1.5, 0, "fermés"), (8.25, 0, "b")]

    paused = content.replace(b"+8.25", b"+18.5").replace(b"+8\x14\x14", b"+18\x14\x14")
    paused = paused.replace(b"b\x14\0\0", b"b\x14\0").replace(b"+9\x14\x14\0", b"+19\x14\x14")
    path.write_bytes(paused)
    with pytest.warns(ReadingCaveat, match="pauses"):
        raw = read_file(path)
    assert events_of(raw) == [(1.5, 0, "fermés"), (8, 10, "BAD_ACQ_SKIP"), (18.5, 0, "b")]
    np.testing.assert_allclose(
        raw.get_data()[0, np.r_[:800, 1800:2000]] * 1e6, MICROVOLTS[0], 0, 0.01
    )

    path.write_bytes(content.replace(b"+9\x14\x14", b"+3\x14\x14"))
    assert "record 10 starts at 3 s" in refusal(path)


def structs(fields, rows):
    return np.array(rows, [(name, object) for name in fields.split()])


def write_set(path, samples, xmin, nested=False, **fields):
    path.with_suffix(".fdt").write_bytes(samples.astype("<f4").tobytes("F"))
    content = {
        "data": path.with_suffix(".fdt").name,
        "nbchan": 3.0,
        "pnts": float(samples.shape[1]),
        "trials": float(samples[0, 0].size),
        "srate": 100.0,
        "xmin": xmin,
        "xmax": xmin + (samples.shape[1] - 1) / 100,
        "chanlocs": structs("labels", [(name,) for name in NAMES]),
    } | fields
    savemat(path, {"EEG": content} if nested else content)
    return path


@pytest.mark.parametrize("nested", [False, True])
def test_the_fields_of_eeglab_events_are_columns(tmp_path, nested):
    rows = [(7.0, 301.0, "face", 0.4), (7.0, 101.5, "house", np.empty(0)), (8.0, 301.0, "", 2.0)]
    events = structs("type latency picture rt", rows)
    raw = read_file(write_set(tmp_path / "a.set", MICROVOLTS, 0.0, nested, event=events))
    assert [(e.onset, e.get("picture"), e.get("rt")) for e in read_events(raw)] == [
        (1.005, "house", ""),
        (3, "face", "0.4"),
        (3, "", "2"),
    ]
    (tmp_path / "a.fdt").unlink()
    assert "a file is missing" in refusal(tmp_path / "a.set")


@pytest.mark.parametrize("nested", [False, True])
def test_a_block_of_zeros_in_an_eeglab_set_is_refused(tmp_path, nested):
    """It begins at an event's text, where SciPy would crash the process."""
    events = np.array([("lost", 101.0), ("kept", 201.0)], [("type", object), ("latency", object)])
    path = write_set(tmp_path / "a.set", MICROVOLTS, 0.0, nested, event=events)
    assert len(read_file(path).annotations) == 2
    content = path.read_bytes()
    start = content.index(b"lost") - 4
    path.write_bytes(content[:start] + bytes(16) + content[start + 16 :])
    assert "cut short or garbled" in refusal(path)


def test_an_eeglab_epoch_is_named_after_the_event_at_its_time_zero(tmp_path):
    samples = MICROVOLTS[:, :300].reshape(3, 100, 3)
    rows = [("cue", 6, 1, 1, ""), ("a", 21, 1, 2, "x"), ("b", 121, 2, 3, "y")]
    rows += [("press", 160, 2, 4, ""), ("a", 221, 3, 5, "z")]
    path = write_set(
        tmp_path / "a.set",
        samples,
        -0.2,
        event=structs("type latency epoch urevent picture", rows),
        urevent=structs("latency", [(486,), (501,), (901,), (940,), (1501,)]),
    )
    epochs = read_file(path)
    np.testing.assert_allclose(epochs.get_data() * 1e6, samples.transpose(2, 0, 1))
    assert [(e.code, e.get("picture"), e.get("original_onset")) for e in epoch_events(epochs)] == [
        ("a", "x", "5"),
        ("b", "y", "9"),
        ("a", "z", "15"),
    ]


@pytest.mark.parametrize("tmin", [0, -0.25])
def test_epochs_that_mne_exports_to_eeglab_keep_their_classes(tmp_path, tmin):
    for subject in range(3):
        epochs = mne.Epochs(simulated_raw(subject), tmin=tmin, tmax=1, baseline=None, preload=True)
        epochs.export(tmp_path / f"patient-{subject}.set")
    examples = inventory_of(tmp_path).examples
    assert examples.targets[-len(epochs) :].tolist() == (epochs.events[:, 2] - 1).tolist()


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:the samples look like")
@pytest.mark.parametrize("stated", [1000, 0])
@pytest.mark.parametrize(("dtype", "gain"), [("<i2", 1), ("<i2", 100), ("<i4", 1), ("<i4", 10**4)])
def test_neuroscan_samples_of_either_width(tmp_path, dtype, gain, stated):
    header, samples = bytearray(900 + 75 * 3), (MICROVOLTS.T * gain).astype(dtype).tobytes()
    struct.pack_into("<H4xH", header, 370, 3, 100)
    struct.pack_into("<i", header, 864, stated)
    struct.pack_into("<i", header, 886, len(header) + len(samples))
    for n, name in enumerate(NAMES):
        layout = "<10s9x2f32xf8xf"
        struct.pack_into(layout, header, 900 + 75 * n, name.encode(), n, n % 2, 204.8, 1 / gain)
    event = struct.pack("<HBBi", 7, 0, 0, len(header) + 201 * len(samples) // 1000)
    path = tmp_path / "a.cnt"
    path.write_bytes(header + samples + struct.pack("<Bii", 1, len(event), 0) + event)
    raw = read_file(path)
    np.testing.assert_allclose(raw.get_data() * 1e6, MICROVOLTS, rtol=1e-5)
    assert events_of(raw) == [(2, 0, "7")]
    path.write_bytes(path.read_bytes()[:3000])
    assert "cut short" in refusal(path)


def test_maxshield_is_read_with_a_caveat(tmp_path):
    raw = mne.io.RawArray(MICROVOLTS * 1e-14, mne.create_info(3, 100, "mag"))
    with raw.info._unlock():
        raw.info["maxshield"] = True
    raw.save(tmp_path / "a_raw.fif")
    with pytest.warns(ReadingCaveat, match="MaxFilter"):
        np.testing.assert_allclose(
            read_file(tmp_path / "a_raw.fif").get_data(), raw.get_data(), 1e-6
        )


def chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def stream(number, name, kind, times, values, rate=0, unit="microvolts", offset=0.0):
    """Write a stream as the XDF specification has it. Its clock is ``offset`` behind."""
    is_text, key = isinstance(values[0], str), struct.pack("<I", number)
    channels = "".join(f"<channel><label>{n}</label><unit>{unit}</unit></channel>" for n in NAMES)
    header = (
        f"<info><name>{name}</name><type>{kind}</type><nominal_srate>{rate}</nominal_srate>"
        f"<channel_count>{1 if is_text else 3}</channel_count>"
        f"<channel_format>{'string' if is_text else 'float32'}</channel_format>"
        f"<desc><channels>{'' if is_text else channels}</channels></desc></info>"
    )
    rows = [
        struct.pack("<Bd", 8, time - offset)
        + (bytes([1, len(row)]) + row.encode() if is_text else struct.pack("<3f", *row))
        for time, row in zip(times, values, strict=True)
    ]
    parts = [rows[start : start + 100] for start in range(0, len(rows), 100)]
    return b"".join(
        [chunk(2, key + header.encode())]
        + [chunk(4, key + struct.pack("<2d", t - offset, offset)) for t in (500, 505, 510)]
        + [chunk(3, key + bytes([1, len(part)]) + b"".join(part)) for part in parts]
    )


TIMES = 500 + np.arange(1000) / 100
EEG = stream(1, "Amp", "EEG", TIMES, MICROVOLTS.T, 100)
MARKERS = stream(2, "Task", "Markers", TIMES[[150, 900]], ["a", "b"], offset=321.5)


def write_xdf(folder, *streams, name="a.xdf"):
    content = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>") + b"".join(streams)
    (folder / name).write_bytes(gzip.compress(content) if name.endswith("z") else content)
    return folder / name


@pytest.mark.filterwarnings("error::cortally.mlproject.data.recording.ReadingCaveat")
@pytest.mark.parametrize("name", ["a.xdf", "a.xdfz"])
def test_xdf_markers_come_from_another_clock(tmp_path, name):
    motion = stream(3, "Head", "Accelerometer", TIMES, MICROVOLTS.T * 0, 100)
    raw = read_file(write_xdf(tmp_path, motion, MARKERS, EEG, name=name))
    assert (raw.ch_names, raw.info["sfreq"]) == (NAMES, 100)
    np.testing.assert_allclose(raw.get_data() * 1e6, MICROVOLTS)
    assert events_of(raw) == [(1.5, 0, "a"), (9, 0, "b")]


@pytest.mark.filterwarnings("ignore::cortally.mlproject.data.recording.ReadingCaveat")
@pytest.mark.parametrize("stated", [100, 101, 128, 0])
@pytest.mark.parametrize("jitter", [0, 0.003])
@pytest.mark.parametrize("n_lost", [0, 30, 300])
def test_xdf_markers_find_their_samples_after_gaps_and_drift(tmp_path, stated, jitter, n_lost):
    kept = np.r_[:400, 400 + n_lost : 1000]
    times = TIMES + np.random.default_rng(0).normal(0, jitter, 1000)
    eeg = stream(1, "Amp", "EEG", times[kept], MICROVOLTS.T[kept], stated, "mV")
    raw = read_file(write_xdf(tmp_path, eeg, MARKERS))
    events = {e.code: round(e.onset * raw.info["sfreq"]) for e in read_events(raw)}
    assert raw.info["sfreq"] == (101 if stated == 101 else 100)
    assert ("BAD_ACQ_SKIP" in events) == bool(n_lost)
    marked = raw.get_data()[:, [events["a"], events["b"]]]
    np.testing.assert_allclose(marked * 1e3, MICROVOLTS[:, [150, 900]])


def test_xdf_streams_that_compete_need_a_key(tmp_path):
    other = stream(3, "Partner", "EEG", TIMES, -MICROVOLTS.T, 100)
    echo = stream(4, "Echo", "Markers", TIMES[[160]], ["a"])
    path = write_xdf(tmp_path, EEG, MARKERS, other, echo)
    assert "'Amp' (EEG), 'Partner' (EEG)" in refusal(path)
    with pytest.raises(InputError, match=r"xdf: \{markers"):
        read_file(path, xdf=XdfStreams(stream="partner"))
    raw = read_file(path, xdf=XdfStreams(stream="partner", markers="Echo"))
    np.testing.assert_allclose(raw.get_data() * 1e6, -MICROVOLTS)
    assert events_of(raw) == [(1.6, 0, "a")]


def test_a_task_names_its_xdf_stream_and_a_table_follows_that_clock(tmp_path):
    times = TIMES + 1000 * (TIMES >= 505)
    for subject in range(3):
        amp = stream(
            1, "Amp", "EEG", times, np.random.default_rng(subject).normal(0, 20, (1000, 3)), 100
        )
        other = stream(3, "Partner", "EEG", TIMES, -MICROVOLTS.T, 100)
        write_xdf(tmp_path, amp, other, name=f"{subject}.xdf")
    (tmp_path / "events.csv").write_text("onset,code\n1,a\n3,b\n500,a\n1006,a\n1008,b\n")
    source = {"pattern": "{subject}.xdf", "events": "events.csv", "xdf": {"stream": "Amp"}}
    examples = inventory_of(tmp_path, {"source": source}, preprocessing=UNFILTERED).examples
    # The pause of 1,000 s is shortened to 60 s, and the event within it is dropped.
    np.testing.assert_allclose(examples.onsets, [1, 3, 66, 68] * 3)


def test_an_xdf_file_that_is_cut_short_gives_only_whole_chunks(tmp_path):
    with pytest.warns(ReadingCaveat, match="cut short"):
        raw = read_file(write_xdf(tmp_path, MARKERS, EEG[:-30]))
    np.testing.assert_allclose(raw.get_data() * 1e6, MICROVOLTS[:, :900])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.cnt", b"RIFF" + bytes(2000), "Run: pip install antio"),
        ("a.xyz", b"samples", "no format with the ending '.xyz'"),
        ("a.fdt", b"samples", "part of the recording a.set"),
        ("a.xdf", b"XDF:", "no stream with samples"),
        ("a.edf", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.edf", b"\xffBIOSEMI" + b" " * 176 + b"256".ljust(500), "Rename it to end in .bdf"),
    ],
)
def test_a_file_that_is_not_damaged_gets_its_true_cause(
    tmp_path, monkeypatch, name, content, cause
):
    monkeypatch.setitem(sys.modules, "antio", None)
    (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)
    assert "whole copy" not in refusal(tmp_path / name)


def test_a_missing_permission_or_companion_is_named(tmp_path, monkeypatch):
    save(simulated_raw(0), tmp_path / "a.vhdr")
    assert "part of the recording a.vhdr" in refusal(tmp_path / "a.eeg")
    (tmp_path / "a.eeg").unlink()
    assert f"a file is missing ({tmp_path / 'a.eeg'})" in refusal(tmp_path / "a.vhdr")

    def forbidden(path, *arguments):
        raise PermissionError(13, "Permission denied", str(path))

    (tmp_path / "a.edf").touch()
    monkeypatch.setattr(Path, "open", forbidden)
    assert "no permission to read" in refusal(tmp_path / "a.edf")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("suffix", ["edf", "fif", "set"])
@pytest.mark.parametrize("kept", [0, 100, 700, "garbled"])
def test_a_damaged_file_is_called_so(tmp_path, suffix, kept):
    save(simulated_raw(0), path := tmp_path / f"a_raw.{suffix}")
    content = path.read_bytes()
    path.write_bytes(content[::-1] if kept == "garbled" else content[:kept])
    assert "whole copy" in refusal(path)
