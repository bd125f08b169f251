"""Only recorded samples are scored, and everything that was found is accounted for."""

import json

import mne
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortally.base.errors import RecordingError
from cortally.catalog import Preprocessing, Problem, TaskSpec, list_tasks, read_task
from cortally.mlproject.data.audit import audit, audited_splits
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.examples.tally import event_account
from cortally.mlproject.data.io.stretches import find_holes
from cortally.mlproject.data.recording import Series
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.data.windows.preprocessing import filter_length, preprocess
from tests.described import ALTERNATING, examples_of, recording
from tests.recordings import UNFILTERED, inventory_of, save, simulated_raw, windows_of, write_task

pytestmark = pytest.mark.filterwarnings("ignore::cortally.base.errors.CortallyWarning")


def write(folder, change, n_subjects=3):
    raws = [change(simulated_raw(n, first_samp=17 * n)) for n in range(n_subjects)]
    for n, raw in enumerate(raws):
        save(raw, folder / f"patient-{n}.fif")
    return raws


def mark(raw, onset, duration, code):
    raw.annotations.append(onset + raw.first_time, duration, code)
    return raw


def with_channel(raw, name, samples):
    info = mne.create_info([name], raw.info["sfreq"], "eeg")
    extra = mne.io.RawArray([samples], info, first_samp=raw.first_samp, verbose="error")
    return raw.add_channels([extra], force_update_info=True)


def findings_of(folder, dataset=(), **keys):
    from cortally.mlproject.data_check import look_over

    (problem,) = read_task(write_task(folder / "task.yaml", dataset, **keys)).problems()
    return "\n".join(f"{level}: {text}" for level, text, _ in look_over(problem, None).findings)


FAULTS = st.tuples(
    st.sampled_from(["zeros", "held", "nan", "BAD_ACQ_SKIP", "boundary", "New Segment/", "twice"]),
    st.integers(5, 4800),
    st.integers(20, 400),
)


@settings(max_examples=20, deadline=None)
@given(st.lists(FAULTS, max_size=4), st.sampled_from([-1.25, 0, 2]))
def test_the_windows_are_the_planted_ones_whatever_was_not_recorded(
    tmp_path_factory, faults, start
):
    folder, lost, joins = tmp_path_factory.mktemp("planted"), np.zeros(44 * 120, bool), []

    def plant(raw):
        for kind, first, length in faults:
            if kind == "twice":
                raw.annotations.append(raw.annotations.onset[3], 0, raw.annotations.description[3])
            elif kind in ("boundary", "New Segment/"):
                joins.append(first)
                mark(raw, first / 120, 0, kind)
            else:
                lost[first : first + length] = True
                if kind == "BAD_ACQ_SKIP":
                    mark(raw, first / 120, length / 120, kind)
                else:
                    raw[:, first : first + length] = {"zeros": 0, "held": 1e-4, "nan": np.nan}[kind]
        return raw

    raws = write(folder, plant)
    window = {"start": start, "duration": 1}
    inventory = inventory_of(folder, window=window, preprocessing=UNFILTERED)
    firsts = [
        first
        for first in np.round((np.arange(1, 43, 1.5) + start) * 120).astype(int)
        if 0 <= first <= len(lost) - 120
        and not lost[first : first + 120].any()
        and not any(first < join < first + 120 for join in joins)
    ]
    planted = [raw.get_data()[:, first : first + 120] for raw in raws for first in firsts]
    windows = load_windows(inventory, inventory.problem.preprocessing())
    np.testing.assert_array_equal(windows.samples.load(), np.float32(planted))
    account = event_account(inventory.examples, np.ones(len(planted), bool))
    assert account["found"].sum() == sum(len(raw.annotations) for raw in raws)
    assert account["used"].sum() == len(planted)
    assert account[["used", "unused", "dropped"]].sum(axis=1).equals(account["found"])


def test_each_stretch_is_filtered_and_resampled_as_mne_would_alone(tmp_path):
    def pause(raw):
        raw[:, 2400:] = raw.get_data()[:, 2400:] + 1e-2
        return mark(raw, 20, 0, "New Segment/")

    raw = write(tmp_path, pause)[0]
    steps = {"notch": None, "highpass": 1, "lowpass": 20, "sfreq": 60}
    windows = windows_of(tmp_path, preprocessing=UNFILTERED | steps).samples.load()
    for times, row, second in (((0, 20), 12, 19), ((20, None), 13, 0.5)):
        alone = raw.copy().crop(*times, include_tmax=times[1] is None)
        alone.apply_function(lambda x: x - x.mean()).filter(1, 20, verbose="error").resample(60)
        peer = alone.get_data()[:, round(second * 60) :][:, :60]
        np.testing.assert_allclose(windows[row], peer, atol=2e-9)


def test_a_hole_does_not_enter_the_scaler_and_a_short_stretch_keeps_no_offset():
    raw = simulated_raw(0).apply_function(lambda x: x + 1e-2)
    raw[:, 600:3000] = 0
    scaled = preprocess(raw, Preprocessing(), stretches=[(0, 5), (25, 44)])
    recorded = np.hstack([scaled[:, :600], scaled[:, 3000:5280]])
    np.testing.assert_allclose(np.subtract(*np.percentile(recorded, [75, 25], axis=1)), 1, 1e-5)
    assert abs(recorded).max() < 10


def test_an_empty_volume_is_a_hole_and_does_not_bend_the_trend():
    volumes = np.random.default_rng(0).normal(100, 1, (50, 60))
    assert not find_holes(list(volumes), 0.5, is_volumes=True)
    volumes[:, 30] = 0
    assert find_holes(list(volumes), 0.5, is_volumes=True) == [(60, 62)]
    keys = Preprocessing(**UNFILTERED, sfreq=None, detrend=True)
    assert abs(preprocess(Series(volumes, 2, "a"), keys, stretches=[(0, 60), (62, 120)])).max() < 5


def test_coarse_samples_that_repeat_by_chance_are_no_hole():
    rng = np.random.default_rng(0)
    for n_channels in (1, 2, 8):
        assert not find_holes(list(rng.normal(size=(n_channels, 200_000)).round()), 200)


@pytest.mark.parametrize("as_epochs", [False, True])
def test_projectors_are_applied_as_mne_applies_them(tmp_path, as_epochs):
    def with_projector(raw):
        raw.set_eeg_reference(projection=True, verbose="error")
        return mne.Epochs(raw, proj=False, preload=True, **cuts) if as_epochs else raw

    cuts = {"tmin": 0, "tmax": 119 / 120, "baseline": None, "verbose": "error"}
    for n in range(3):
        ending = "-epo.fif" if as_epochs else "-raw.fif"
        with_projector(simulated_raw(n)).save(tmp_path / f"patient-{n}{ending}", verbose="error")
    source = {"source": {"pattern": "patient-{subject}-*.fif"}}
    raw = simulated_raw(0).set_eeg_reference(projection=True, verbose="error")
    for conventions, proj in (("mne", True), ("neuralbench", False)):
        windows = windows_of(tmp_path, source, preprocessing=UNFILTERED, conventions=conventions)
        peer = mne.Epochs(raw, proj=proj, **cuts).get_data()
        np.testing.assert_allclose(windows.samples[:28], peer, atol=1e-11)


def test_a_dropped_channel_does_not_pass_through_a_projector(tmp_path):
    def referenced(raw):
        with_channel(raw, "cursor", np.arange(raw.n_times) % 7)
        return raw.set_eeg_reference(projection=True, verbose="error")

    write(tmp_path, referenced)
    windows = windows_of(tmp_path, {"channels": {"drop": "cursor"}}, preprocessing=UNFILTERED)
    assert abs(windows.samples.load()).max() < 1e-3


def test_the_catalogue_keeps_the_windows_of_neuralbench():
    own = {name for name in list_tasks() if read_task(name).spec.conventions != "neuralbench"}
    assert own == {"demo/cvep", "demo/simulated"}
    events = [*ALTERNATING, Event(19.5, 0, "a"), Event(0, 0, "b")]
    kept = examples_of([recording(n, events=events) for n in range(3)], conventions="neuralbench")
    assert len(kept) == 36
    assert "They are kept, as NeuralBench keeps them" in audit(kept)[0][0].caveats[0]


def test_two_classes_on_one_sample_are_refused_and_one_class_counts_once():
    def with_event(onset, code, **keys):
        return examples_of([recording(events=[*ALTERNATING, Event(onset, 0, code)])], **keys)

    with pytest.raises(RecordingError, match=r"'a' and 'b' give the window at 4\.001 s two"):
        with_event(4.001, "b")
    assert [len(with_event(*event)) for event in ((4.001, "a"), (4.01, "b"), (4, "c"))] == [
        10,
        11,
        10,
    ]
    assert len(with_event(4, "c", dataset={"labels": {"events": {"a": 1, "c": 1, "b": 2}}})) == 10


@pytest.mark.parametrize("factor", [1000, 2, 1.5])
def test_events_on_another_clock_are_refused(factor):
    events = [event._replace(onset=event.onset * factor) for event in ALTERNATING]
    with pytest.raises(RecordingError, match="of its 10 events lie outside it"):
        examples_of([recording(events=events)])
    assert len(examples_of([recording(seconds=15.5)])) == 8


@pytest.mark.parametrize(
    ("name", "samples", "sign"),
    [
        ("X1", lambda rng: rng.normal(size=5280) * 0.02, "a thousand times"),
        ("X1", lambda rng: np.repeat(rng.normal(size=44), 120) * 1e-5, "jump between levels"),
        ("X1", lambda rng: (np.arange(5280) % 180 == 5) * 3e-6, "jump between levels"),
        ("cursor_x", lambda rng: rng.normal(size=5280) * 1e-5, "named as another signal"),
    ],
)
def test_a_channel_that_is_no_brain_signal_is_refused_until_it_is_named(
    tmp_path, name, samples, sign
):
    rng = np.random.default_rng(0)
    write(tmp_path, lambda raw: with_channel(raw, name, samples(rng)))
    with pytest.raises(RecordingError, match=f"the channels {name} are typed as EEG.*{sign}"):
        inventory_of(tmp_path)
    for key, names, count in (("drop", name, 3), ("allow", name, 4), ("keep", ["C3", name], 2)):
        assert len(inventory_of(tmp_path, {"channels": {key: names}}).examples.channels) == count


def test_saturated_channels_and_outlying_recordings_are_named_and_noisy_ones_pass(tmp_path):
    rng = np.random.default_rng(0)
    write(tmp_path, lambda raw: with_channel(raw, "O1", rng.normal(size=5280) * 1e-3), 5)
    assert findings_of(tmp_path) == "note: No subject is both fitted on and tested."
    railed = with_channel(simulated_raw(7), "O1", (rng.normal(size=5280) * 1e-3).clip(max=1e-3))
    save(railed.apply_function(lambda x: x * 30), tmp_path / "patient-0.fif")
    said = findings_of(tmp_path)
    assert "caveat: patient-0.fif: the channels O1 are saturated" in said
    assert "caveat: patient-0.fif: the amplitude is over 10 times larger" in said


@given(st.floats(0.05, 49), st.sampled_from([100, 128, 250, 1000.5]), st.booleans())
def test_the_length_of_a_filter_is_that_of_mne(edge, sfreq, is_low):
    peer = mne.filter.create_filter(None, sfreq, *[edge, None][:: -1 if is_low else 1], verbose=0)
    assert filter_length(edge, sfreq, is_low=is_low) == len(peer)


def test_check_refuses_a_recording_that_is_too_short_for_the_filter(tmp_path):
    write(tmp_path, lambda raw: raw.crop(0, 24))
    assert "error: Cannot use the recording patient-0.fif: it lasts 24.0 s" in findings_of(tmp_path)
    assert "error" not in findings_of(tmp_path, preprocessing={"highpass": 1})


def test_shared_names_are_refused_until_cohorts_tell_whether_the_people_are(tmp_path):
    def inventory(cohorts, prefix="p"):
        datasets = {}
        for number, (name, cohort) in enumerate(zip("ab", cohorts, strict=True)):
            for n in range(3):
                subject = f"{prefix}0{n}" if number else f"P{n}"
                save(simulated_raw(3 * number + n), tmp_path / prefix / name / f"{subject}.fif")
            source = {"root": f"{prefix}/{name}", "pattern": "{subject}.fif"}
            datasets[name] = {"source": source, "labels": {"events": ["a", "b"]}, "cohort": cohort}
        datasets["b"]["train_on"] = "a"
        task = TaskSpec.model_validate(
            {"name": "t", "window": {"duration": 1}, "datasets": datasets}
        )
        return audited_splits(Problem(task, "b", tmp_path), None)[0]

    for cohorts in ([None, None], ["x", None]):
        with pytest.raises(RecordingError, match=r"both have the subjects p00, p01, p02.*'cohort'"):
            inventory(cohorts)
    assert inventory("xy").caveats == inventory([None, None], prefix="q").caveats == ()
    assert "3 subjects of 'b' are the same people" in inventory("xx").caveats[0]


def test_check_accounts_for_every_file_subject_and_event(lab):
    write(lab.folder, lambda raw: mark(mark(raw, 3, 0, "rest"), 43.5, 0, "a"), 6)
    save(simulated_raw(8, seconds=10), lab.folder / "patient-8.fif")
    save(simulated_raw(9).set_annotations(None), lab.folder / "patient-9.fif")
    source = {"pattern": "patient-{subject}.fif", "exclude": "patient-0.fif"}
    own = {"source": source, "where": {"subject": {"without": 1}}, "min_duration": 20}
    write_task(lab.folder / "task.yaml", own)
    (overview,) = lab.cortally("check task.yaml --format json").json()
    assert overview["facts"]["recordings"].startswith("4 used of 8 found")
    assert overview["facts"]["subjects"].startswith("4 used of 8 found")
    left_out = {row["name"]: row["why"] for row in overview["left_out"] if row["kind"] == "subject"}
    assert left_out.keys() == {"0", "1", "8", "9"}
    assert (left_out["8"], left_out["9"]) == ("shorter than 'min_duration'", "without a window")
    assert [list(row.values())[:5] for row in overview["events"]] == [
        ["a", 4 * 15 + 3, 4 * 14, 0, 4 + 3],
        ["b", 4 * 14 + 3, 4 * 14, 0, 3],
        ["rest", 4, 0, 4, 0],
    ]
    assert "4 reaching beyond the recording" in overview["events"][0]["why"]
    assert ["all", "126", "112", "4", "10"] in map(
        str.split, lab.cortally("check task.yaml").out.splitlines()
    )


def test_what_bears_on_a_score_is_stored_without_names_and_reaches_the_report(lab):
    write(lab.folder, lambda raw: raw, 4)
    save(simulated_raw(9, channels=("C3", "C4")), lab.folder / "patient-9.fif")
    write_task(lab.folder / "task.yaml")
    assert lab.cortally("run task.yaml -m ridge --seeds 1 --no-figures --output out").status == 0
    said = "In 1 of 5 recordings of 'ours', the channels CZ are absent, and filled with zeros."
    assert {run.data.tags["cortally.caveat"] for run in lab.runs("train")} == {said}
    assert said in json.loads((lab.folder / "out/stats/summary.json").read_text())["notes"]
    assert "the channels CZ are absent" in (lab.folder / "out/report.html").read_text()


@pytest.mark.parametrize("crop", [None, [0, 20]])
def test_a_table_on_another_clock_is_refused_with_or_without_a_crop(tmp_path, crop):
    def with_table(factor):
        for n, raw in enumerate(raws):
            marks = zip(
                raw.annotations.onset - raw.first_time, raw.annotations.description, strict=True
            )
            rows = (f"{onset * factor},{code}" for onset, code in marks)
            (tmp_path / f"{n}.csv").write_text("\n".join(["onset,code", *rows]))
        source = {"pattern": "patient-{subject}.fif", "events": "{subject}.csv"}
        return inventory_of(tmp_path, {"source": source, "crop": crop})

    raws = write(tmp_path, lambda raw: raw)
    assert len(with_table(1).examples) == 3 * (13 if crop else 28)
    with pytest.raises(RecordingError, match="drifts from its own events"):
        with_table(0.95)
    write(tmp_path, lambda raw: raw.set_annotations(None))
    with pytest.raises(RecordingError, match="events lie outside it"):
        with_table(2)


def test_notches_that_overlap_still_remove_the_hum():
    raw = simulated_raw(0, sfreq=250)
    hummed = raw.copy().apply_function(lambda x: x + 1e-3 * np.sin(2 * np.pi * 50 * raw.times))
    keys = Preprocessing(**UNFILTERED | {"notch": [16.7, 50]}, sfreq=None)
    assert preprocess(hummed, keys)[:, 2000:-2000].std() < 2e-5
