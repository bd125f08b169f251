"""CSV recordings whose timestamps, counters and tables of events are at odds with their rows."""

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cortally import InputError
from cortally.catalog.sources import CsvLayout
from cortally.mlproject.data.events import Event, read_events
from cortally.mlproject.data.io.csv_recordings import describe_csv, read_csv_recording
from cortally.mlproject.data.io.event_tables import check_durations, check_samples
from cortally.mlproject.data.recording import ReadingCaveat
from tests.recordings import UNFILTERED, windows_of

SFREQ, N_ROWS, UNIX = 200, 8000, 1.7e9
ONSETS = np.arange(1, 38, 1.5)
CODES = np.resize([1, 2], len(ONSETS))
ROWS = np.arange(N_ROWS)
TIMES = ROWS / SFREQ


def dates(rng):
    return (pd.Timestamp("2024-03-01 23:59:45") + pd.to_timedelta(TIMES, "s")).astype(str)


# The name of the column, its values, and how many seconds a sample may then be out of place.
CLOCKS = {
    "seconds": ("timestamps", lambda rng: TIMES, 0),
    "unix": ("timestamps", lambda rng: (UNIX + TIMES).round(3), 0),
    "milliseconds": ("Time (ms)", lambda rng: 1000 * (UNIX + TIMES), 0),
    "microseconds": ("t", lambda rng: 5000 * ROWS + 10**12, 0),
    "overflow": ("time_us", lambda rng: (5000 * ROWS - 10**7) % 2**32, 0),
    "dates": ("TimeStamp", dates, 0),
    "counter": ("time", lambda rng: ROWS + 1, 0),
    "packets": ("timestamps", lambda rng: UNIX + ROWS // 10 * 10 / SFREQ, 0.03),
    "coarse": ("timestamps", lambda rng: (UNIX + TIMES).round(2), 0.03),
    "jitter": ("timestamps", lambda rng: UNIX + TIMES + rng.normal(0, 0.003, N_ROWS), 0.03),
}


def lost_rows(kind, rng):
    if kind == "single":
        return ROWS[rng.integers(20, 100) :: 100]
    starts = 10 * rng.choice(np.arange(30, 700, 100), 3, replace=False)
    length = {"none": 0, "bursts": 20, "pauses": 500}[kind]
    return (starts[:, None] + np.arange(length)).ravel()


def sheet(**clocks):
    """Its channel holds each sample's true time, so that a window tells where it was cut."""
    rows = pd.DataFrame(clocks | {"Cz": TIMES, "Marker": 0})
    rows.loc[np.round(ONSETS * SFREQ).astype(int), "Marker"] = CODES
    return rows


def read(folder, rows, **keys):
    rows.to_csv(folder / "a.csv", index=False)
    layout = CsvLayout(**{"sfreq": SFREQ, "unit": "V", "marker": "Marker"} | keys)
    return read_csv_recording(folder / "a.csv", layout, ("Cz",))


def cut(folder, rows, onsets=ONSETS, **source):
    """Return the windows of 0.5 s that a task cuts at a table's events."""
    for subject in range(3):
        rows.assign(Pz=np.random.default_rng(subject).normal(0, 10, len(rows))).to_csv(
            folder / f"{subject}.csv", index=False
        )
    pd.DataFrame({"onset": onsets, "code": CODES}).to_csv(folder / "events.tsv", index=False)
    layout = {"sfreq": SFREQ, "unit": "uV"}
    dataset = {
        "source": {"pattern": "{subject}.csv", "events": "events.tsv", "csv": layout} | source,
        "labels": {"events": [1, 2]},
        "channels": {"keep": ["Cz", "Pz"], "allow": ["Cz"]},
    }
    steps = UNFILTERED | {"sfreq": None}
    windows = windows_of(folder, dataset, window={"duration": 0.5}, preprocessing=steps)
    everything = windows.take(np.arange(len(windows.targets)))
    return everything[: len(everything) // 3, 0] * 1e6


@settings(max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    clock=st.sampled_from(list(CLOCKS)),
    loss=st.sampled_from(["none", "single", "bursts", "pauses"]),
    seed=st.integers(0, 1000),
)
def test_windows_hold_the_samples_of_their_events(tmp_path_factory, clock, loss, seed):
    rng = np.random.default_rng(seed)
    name, values, slack = CLOCKS[clock]
    lost = lost_rows(loss, rng)
    windows = cut(tmp_path_factory.mktemp("lab"), sheet(**{name: values(rng)}).drop(lost))
    truth = ONSETS[:, None] + TIMES[:100]
    kept = abs(windows[:, :1] - ONSETS).argmin(axis=1)
    np.testing.assert_allclose(windows, truth[kept], atol=1e-4 + slack * (loss != "none"))
    distance = np.array([abs(TIMES[lost, None] - row).min(initial=9) for row in truth])
    if loss in ("bursts", "pauses"):
        assert distance[kept].min() > 0
        assert set(np.flatnonzero(distance > 20 * slack)) <= set(kept)
    else:
        assert len(kept) == len(ONSETS)


@pytest.mark.filterwarnings("error::cortally.mlproject.data.recording.ReadingCaveat")
@pytest.mark.parametrize("clock", CLOCKS)
def test_a_whole_file_is_read_row_for_row_and_a_wrong_rate_is_refused(tmp_path, clock):
    name, values, _ = CLOCKS[clock]
    rows = sheet(**{name: values(np.random.default_rng(0))})
    raw = read(tmp_path, rows)
    assert raw.get_data()[0].tolist() == TIMES.tolist()
    assert raw.annotations.onset.tolist() == ONSETS.tolist()
    if clock != "counter":
        described = describe_csv(tmp_path / "a.csv")
        assert (described.channels, described.markers, described.sfreq) == (["Cz"], ["Marker"], 200)
        with pytest.raises(InputError, match=r"shows 200 samples a second, but .* is 205"):
            read(tmp_path, rows, sfreq=205)
    assert read(tmp_path, rows, sfreq=205, time="none").n_times == N_ROWS


@pytest.mark.parametrize("stamps", [None, "real", "made up"])
@pytest.mark.parametrize("counter", [ROWS % 256, ROWS // 10, 2 * ROWS % 256])
def test_a_counter_shows_the_lost_packets(tmp_path, counter, stamps):
    rows = sheet(**{"Sample Index": counter}, time=TIMES).drop(range(2550, 2580))
    if stamps != "real":
        rows = rows.assign(time=TIMES[: len(rows)]) if stamps else rows.drop(columns="time")
    with pytest.warns(ReadingCaveat, match="pauses or lost samples"):
        raw = read(tmp_path, rows)
    np.testing.assert_allclose(raw.get_data()[0], TIMES)
    assert (12.75, 0.15, "BAD_ACQ_SKIP") in [event[:3] for event in read_events(raw)]


@pytest.mark.parametrize(
    "order",
    [np.r_[:900, 890:N_ROWS], np.r_[:900, 910:920, 900:910, 920:N_ROWS]],
    ids=["twice", "swapped"],
)
def test_rows_written_twice_or_out_of_order_are_put_right(tmp_path, order):
    with pytest.warns(ReadingCaveat, match="written twice or out of order"):
        raw = read(tmp_path, sheet(time=TIMES).iloc[order])
    assert raw.get_data()[0].tolist() == TIMES.tolist()


def test_rows_without_samples_are_a_gap_and_keep_their_marker(tmp_path):
    rows = sheet(time=TIMES)
    rows.loc[190:209, "Cz"] = np.nan
    with pytest.warns(ReadingCaveat):
        events = read_events(read(tmp_path, rows))
    assert [event[:3] for event in events[:2]] == [(0.95, 0.1, "BAD_ACQ_SKIP"), (1, 0, "1")]


@pytest.mark.parametrize("row", [0, 500, N_ROWS - 1])
def test_a_stray_timestamp_is_no_pause(tmp_path, row):
    raw = read(tmp_path, sheet(time=np.where(row == ROWS, 0, UNIX + TIMES)))
    assert (raw.n_times, len(raw.annotations)) == (N_ROWS, len(ONSETS))


def test_a_row_of_units_or_totals_is_no_sample(tmp_path):
    rows = sheet(time=TIMES)
    units, total = (
        pd.DataFrame([row], columns=rows.columns) for row in [("s", "V", "-"), ("Total", 9, 0)]
    )
    assert read(tmp_path, pd.concat([units, rows])).n_times == N_ROWS
    with pytest.raises(InputError, match="line 8002 has 'Total' for a timestamp"):
        read(tmp_path, pd.concat([rows, total]))


def test_joined_files_have_a_boundary_and_no_clock_for_a_table(tmp_path):
    rows = sheet(time=TIMES % 25)
    with pytest.warns(ReadingCaveat, match="start again"):
        events = read_events(read(tmp_path, rows))
    assert [event.onset for event in events if event.code == "EDGE boundary"] == [25]
    with pytest.raises(InputError, match="start again after 25 s"):
        cut(tmp_path, rows)


def test_a_table_follows_a_clock_that_drifts_from_the_stated_rate(tmp_path):
    windows = cut(tmp_path, sheet(time=TIMES * 1.004), ONSETS * 1.004)
    np.testing.assert_allclose(windows[:, 0], ONSETS, atol=1e-4)


def test_onsets_may_be_timestamps_and_a_doubt_is_refused(tmp_path):
    windows = cut(tmp_path, sheet(time=UNIX + TIMES), UNIX + ONSETS)
    np.testing.assert_allclose(windows[:, 0], ONSETS, atol=1e-4)
    rows = sheet(time=0.5 + TIMES)
    with pytest.raises(InputError, match="origin: timestamps"):
        cut(tmp_path, rows)
    for origin, shift in [("first_sample", 0), ("timestamps", 0.5)]:
        np.testing.assert_allclose(cut(tmp_path, rows, origin=origin)[:, 0], ONSETS - shift, 1e-5)


def test_too_many_lost_rows_or_a_clock_that_runs_backwards_are_refused(tmp_path):
    with pytest.raises(InputError, match="runs backwards"):
        read(tmp_path, sheet(time=TIMES)[::-1])
    with pytest.raises(InputError, match="lost 25% of its samples"):
        read(tmp_path, sheet(time=TIMES).drop(ROWS[2::4]))


@pytest.mark.filterwarnings("error::cortally.mlproject.data.recording.ReadingCaveat")
@pytest.mark.parametrize("task", ["N170/subject10", "SSVEP/subject1", "P300/subject1"])
def test_the_jitter_of_real_muse_files_moves_nothing(real_data, task):
    path = min((real_data / "muse" / task).rglob("*.csv"))
    layout = CsvLayout(sfreq=256, unit="V", marker=["Marker", "Marker0"])
    with mne.use_log_level("error"):
        raw, rows = read_csv_recording(path, layout, ("TP9",)), pd.read_csv(path)
    np.testing.assert_allclose(raw.get_data()[0], rows["TP9"])
    np.testing.assert_array_equal(
        (raw.annotations.onset * 256).round(), np.flatnonzero(rows.iloc[:, -1])
    )


@pytest.mark.parametrize(
    ("onsets", "samples", "from_zero", "is_sound"),
    [
        (ONSETS, ONSETS * SFREQ + 1, True, True),
        (ONSETS, np.arange(len(ONSETS)), True, True),
        (ONSETS, ONSETS * 1000, True, True),
        (ONSETS, ONSETS * SFREQ + 300, False, True),
        (ONSETS, ONSETS * SFREQ + 300, True, False),
        (ONSETS * 1000, ONSETS * SFREQ, True, False),
        (ONSETS / 60, ONSETS * SFREQ, False, False),
        (ONSETS * SFREQ / 256, ONSETS * SFREQ, True, False),
    ],
)
def test_a_sample_column_must_not_contradict_the_onsets(onsets, samples, from_zero, is_sound):
    events = [Event(t, 0, "a", {"sample": str(n)}) for t, n in zip(onsets, samples, strict=True)]
    if is_sound:
        check_samples(events, SFREQ, 40, from_zero=from_zero)
    else:
        with pytest.raises(InputError, match="Give 'onset' in seconds"):
            check_samples(events, SFREQ, 40, from_zero=from_zero)


def test_durations_in_milliseconds_are_refused():
    check_durations([Event(onset, 4, "a") for onset in ONSETS])
    with pytest.raises(InputError, match="'duration' in seconds"):
        check_durations([Event(onset, 500, "a") for onset in ONSETS])
