"""Trigger lines give the planted events, or a refusal that names the key to set."""

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortally.base.errors import RecordingError
from cortally.catalog.dataset import Triggers
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.io.triggers import read_lines, with_triggers

SFREQ = 200


def as_raw(*lines, kind="stim"):
    info = mne.create_info([f"T{n}" for n in range(len(lines))], SFREQ, kind)
    return mne.io.RawArray(np.array(lines, float), info, first_samp=70, verbose="error")


def events_of(line, used=(1, 3), annotated=(), **keys):
    lines = read_lines(as_raw(line), None)
    events = with_triggers(list(annotated), lines, SFREQ, Triggers(**keys), [*map(str, used)])
    return [(round(e.onset * SFREQ), int(e.code)) for e in events if e.code in map(str, used)]


def pulses(seed, codes=(1, 3), length=10, first=20):
    rng = np.random.default_rng(seed)
    planted = [(first + 50 * n, int(c)) for n, c in enumerate(rng.permutation([*codes] * 6))]
    line = np.zeros(700, int)
    for sample, code in planted:
        line[sample : sample + length] = code
    return line, planted, rng


@given(st.integers(0, 999), st.integers(1, 30), st.sampled_from([0, 20]))
def test_clean_pulses_of_any_length_are_the_events_even_at_the_first_sample(seed, length, first):
    line, planted, _ = pulses(seed, (1, 2, 3, 5, 32, 200), length, first)
    planted = [(sample, code) for sample, code in planted if sample < len(line)]
    assert events_of(line, (1, 2, 3, 5, 32, 200)) == planted
    assert events_of(line, (1, 2)) == [event for event in planted if event[1] in (1, 2)]


@given(st.integers(0, 999))
def test_bits_that_rise_or_fall_a_sample_apart_give_one_event(seed):
    line, planted, rng = pulses(seed, (1, 3, 7, 6))
    for sample, code in planted:
        if sample < len(line):
            line[sample] = code & rng.integers(8) or code
            line[sample + 9] = code & rng.integers(8)
    assert events_of(line, (1, 3, 7, 6)) == [event for event in planted if event[0] < len(line)]


@given(st.integers(0, 999), st.sampled_from([8, 64, 256, 4096, 65280, -32768]), st.booleans())
def test_other_bits_give_the_events_or_a_refusal_and_a_mask_always_does(seed, bits, always):
    line, planted, rng = pulses(seed)
    for start in [0] if always else rng.integers(0, 650, 3):
        line[start : 700 if always else start + rng.integers(15, 200)] |= bits
    assert events_of(line, mask=7) == planted
    try:
        found = events_of(line)
    except RecordingError as error:
        found = "mask" in str(error) and planted
    assert found == planted


def test_codes_that_include_a_constant_offset_are_read_as_mne_reads_them():
    line, planted, _ = pulses(0)
    assert events_of(line | 65280, (65281, 65283)) == [(t, code | 65280) for t, code in planted]


@pytest.mark.parametrize(("dtype", "code", "mask"), [(np.int8, 200, 255), (np.int16, 40000, 65535)])
def test_wrapped_codes_are_refused_until_the_mask_is_given(dtype, code, mask):
    line, planted, _ = pulses(0, (1, code))
    with pytest.raises(RecordingError, match=f"mask: {mask}"):
        events_of(line.astype(dtype), (1, code))
    assert events_of(line.astype(dtype), (1, code), mask=mask) == planted


def test_negative_codes_are_not_merged_with_positive_ones():
    line, planted, _ = pulses(0, (1, -1))
    assert events_of(line, (1, -1)) == planted
    with pytest.raises(RecordingError, match="level -1"):
        events_of(line, (1,))


def test_a_line_that_holds_each_code_until_the_next_needs_to_be_told_so():
    line = np.repeat([0, 3, 1, 3, 1, 0], 50)
    with pytest.raises(RecordingError, match=r"from 3 straight to 1 at 0\.5 s.*consecutive"):
        events_of(line)
    for consecutive in (True, False, "increasing"):
        peer = mne.find_events(as_raw(line), consecutive=consecutive, verbose="error")
        assert events_of(line, consecutive=consecutive) == [(t - 70, c) for t, _, c in peer]
    assert events_of(line, used=(9,)) == []


def test_a_slow_ramp_is_refused_until_its_duration_is_given():
    line, planted, _ = pulses(0)
    line[[sample + step for sample, _ in planted for step in range(3)]] = 1
    with pytest.raises(RecordingError, match="min_duration"):
        events_of(line)
    assert events_of(line, min_duration=0.02) == planted


def test_a_level_at_the_first_sample_that_is_unlike_the_pulses_needs_a_key():
    line, planted, _ = pulses(0, first=100)
    line[:60] = 1
    with pytest.raises(RecordingError, match=r"at 1 from the first sample.*initial_event"):
        events_of(line)
    assert events_of(line, initial_event=False) == planted
    assert events_of(line, initial_event=True) == [(0, 1), *planted]
    line[:60] = 9
    assert events_of(line) == planted


@given(st.integers(0, 999), st.booleans())
def test_a_spike_or_a_dip_of_one_sample_is_refused_until_min_duration_tells(seed, is_dip):
    line, planted, rng = pulses(seed)
    sample, code = planted[rng.integers(12)]
    line[sample + (4 if is_dip else 30)] = 0 if is_dip else code
    with pytest.raises(RecordingError, match=r"for only 1 sample.*min_duration: 0\.0075"):
        events_of(line)
    assert events_of(line, min_duration=0.0075) == planted
    peer = mne.find_events(as_raw(line), verbose="error")
    assert events_of(line, min_duration=0) == [(t - 70, c) for t, _, c in peer]


def test_pulses_of_every_length_and_codes_with_their_own_length_are_no_glitch():
    line, planted, _ = pulses(0)
    varied, by_code = line.copy(), line.copy()
    for number, (sample, code) in enumerate(planted):
        varied[sample + 1 + number % 3 : sample + 10] = 0
        by_code[sample + code**2 : sample + 10] = 0
    assert events_of(varied) == events_of(by_code) == planted


def test_codes_that_a_file_stores_inexactly_are_rounded():
    line, planted, _ = pulses(0)
    assert events_of(line * 0.998, (1, 2, 3)) == planted


def test_a_line_that_rests_at_255_loses_no_event():
    line, planted, _ = pulses(0)
    assert events_of(np.where(line, line, 255)) == planted


def test_one_code_on_two_lines_is_refused_until_one_is_chosen():
    raw = as_raw(pulses(0, (5, 5))[0], pulses(0, (5, 5), first=45)[0])
    with pytest.raises(RecordingError, match="channel: T1"):
        with_triggers([], read_lines(raw, None), SFREQ, Triggers(), ["5"])
    assert len(with_triggers([], read_lines(raw, "T1"), SFREQ, Triggers(), ["5"])) == 12


def test_a_line_that_was_taken_for_microvolts_can_be_named():
    line, planted, _ = pulses(0)
    lines = read_lines(as_raw(np.float32(line * 1e-6), kind="eeg"), "T0")
    events = with_triggers([], lines, SFREQ, Triggers(), ["1", "3"])
    assert [(round(e.onset * SFREQ), int(e.code)) for e in events] == planted


def test_an_annotation_hides_only_its_own_trigger():
    line, planted, _ = pulses(0, (1, 1))
    assert events_of(line, annotated=[Event(70 / SFREQ, 0.5, "1")]) == planted


@pytest.mark.filterwarnings("ignore:Trigger channel contains negative")
@given(st.lists(st.tuples(st.integers(-3, 6), st.integers(1, 3)), min_size=2, max_size=30))
def test_without_keys_any_line_is_read_as_mne_reads_it(steps):
    raw = as_raw(np.repeat(*np.array(steps).T))
    peer = mne.find_events(raw, shortest_event=1, verbose="error")
    events = with_triggers([], read_lines(raw, None), SFREQ, None, [])
    assert [(round(e.onset * SFREQ) + 70, int(e.code)) for e in events] == [
        (sample, code) for sample, _, code in peer
    ]
