import numpy as np
import pytest

from cortally import InputError
from cortally.mlproject.data.events import Event
from tests.described import examples_of, recording

pytestmark = pytest.mark.quick

STRIDED = {"duration": 5, "stride": 5}


def test_a_window_has_every_label_that_it_overlaps_at_all():
    events = [Event(4.9, 0.2, "chew"), Event(5, 5, "eyem_chew"), Event(15, 0, "eyem")]
    labels = {"overlap": {"*chew*": "chew", "*eyem*": "eyem"}}
    examples = examples_of(
        [recording(events=events)], {"labels": labels}, objective="multilabel", window=STRIDED
    )
    assert examples.targets.tolist() == [[1, 0], [1, 1], [0, 0], [0, 1]]


def test_a_single_class_by_overlap_has_a_default_and_is_never_guessed():
    events = [Event(1, 1, "sz_foc"), Event(11, 1, "sz"), Event(12, 1, "noise")]
    labels = {"overlap": {"sz*": "seizure", "noise": "noise"}, "otherwise": "none"}
    examples = examples_of([recording(events=events)], {"labels": labels}, window=STRIDED)
    assert examples.onsets.tolist() == [0, 5, 15]
    assert examples.targets.tolist() == [2, 1, 1]
    assert examples.dropped == {"with two classes": 1}


def test_the_time_to_an_event_is_capped_and_counts_from_the_windows_end():
    found = [recording(events=[Event(40, 30, "N2"), Event(80, 9, "N2")], seconds=99), recording(2)]
    labels = {"time_to": {"codes": "N2", "cap": 12, "span": 25}}
    examples = examples_of(found, {"labels": labels}, objective="regression", window=STRIDED)
    assert examples.onsets.tolist() == [15, 20, 25, 30, 35]
    assert examples.targets.ravel().tolist() == [12, 12, 10, 5, 0]


def test_numbers_come_from_events_and_conditions_select_them():
    times = ["0.7", "0.3", "", "1.5"]
    events = [Event(2 * n, 0, "go", {"rt": rt}) for n, rt in enumerate(times)]
    dataset = {"labels": {"column": "RT"}, "events": ["go"]}
    examples = examples_of([recording(events=events)], dataset, objective="regression")
    assert examples.targets.ravel().tolist() == [0.7, 0.3, 1.5]
    assert examples.dropped == {"without a target": 1}
    dataset["where"] = {"rt": {"min": 0.5}}
    examples = examples_of([recording(events=events)], dataset, objective="regression")
    assert (examples.onsets.tolist(), examples.dropped) == ([0, 6], {"left out by 'where'": 2})


def test_a_target_that_is_no_number_is_named():
    with pytest.raises(InputError, match="1-1: its age '12 years' is not a number"):
        examples_of(
            [recording(age="12 years")], {"labels": {"column": "age"}}, objective="regression"
        )


def test_a_span_keeps_that_stretch_of_a_recording():
    dataset = {"labels": {"column": "age"}, "events": {"span": [60, 180]}}
    found = [recording(age=9, seconds=500), recording(2, age=7, seconds=72)]
    examples = examples_of(found, dataset, objective="regression", window=STRIDED)
    assert examples.onsets.tolist() == [*range(60, 180, 5), 60, 65]
    assert examples.targets.ravel().tolist() == [9] * 24 + [7] * 2


def test_only_the_end_of_a_clip_and_the_edges_of_wake_are_kept():
    clips = [recording(events=[Event(0, 40, "a"), Event(50, 8, "b")], seconds=60)]
    examples = examples_of(clips, {"events": {"last": 10}}, window=STRIDED)
    assert examples.onsets.tolist() == [30, 35, 50]
    stages = [Event(0, 30, "a"), Event(30, 5, "b"), Event(35, 15, "a"), Event(50, 5, "b")]
    night = [recording(events=[*stages, Event(55, 40, "a")], seconds=99)]
    examples = examples_of(
        night, {"events": {"edges": {"codes": "a", "seconds": 10}}}, window=STRIDED
    )
    assert examples.onsets.tolist() == list(range(20, 65, 5))


def test_an_event_that_is_listed_twice_counts_once():
    examples = examples_of(
        [recording(events=[Event(1, 0, "a"), Event(1, 0, "a"), Event(3, 0, "b")])]
    )
    assert (len(examples), examples.dropped) == (2, {"of an event that is listed twice": 1})


def test_codes_match_as_numbers_and_never_two_classes():
    events = [Event(1, 0, "1.0"), Event(3, 0, "02"), Event(5, 0, "12")]
    examples = examples_of([recording(events=events)], {"labels": {"events": {1: "x", 2: "y"}}})
    assert examples.targets.tolist() == [0, 1]
    with pytest.raises(InputError, match=r"'12' fits the classes \['x', 'y'\]"):
        examples_of([recording(events=events)], {"labels": {"events": {"1*": "x", "*2": "y"}}})


@pytest.mark.parametrize(
    "kept", [{"last": 10}, {"span": [40, None]}, {"edges": {"codes": "story", "seconds": 10}}]
)
def test_the_end_of_an_event_has_the_end_of_its_sound(kept):
    events = [Event(10, 40, "story", {"file": "a.wav"}), Event(50, 5, "end", {"file": "b.wav"})]
    labels = {"column": "file", "embedding": {"encoder": "audio", "model": "any/model"}}
    examples = examples_of(
        [recording(events=events, seconds=60)],
        {"labels": labels, "events": kept},
        objective="retrieval",
        window=STRIDED,
    )
    assert examples.onsets.tolist() == [40, 45, 50]
    assert [stimulus.start for stimulus in examples.stimuli] == [30, 35, 0]


def test_a_sound_is_embedded_over_the_window_and_a_word_is_one_item():
    said = [("the", 3), ("cat", 4), ("the", 9)]
    events = [
        Event(t, 0, "", {"text": w, "file": "a.wav", "file_onset": str(t - 2)}) for w, t in said
    ]
    labels = {"column": "text", "embedding": {"encoder": "audio", "model": "any/model"}}
    window = {"start": -0.5, "duration": 3}
    examples = examples_of(
        [recording(events=events)], {"labels": labels}, objective="retrieval", window=window
    )
    assert [(s.start, s.duration) for s in examples.stimuli] == [(0.5, 3), (1.5, 3), (6.5, 3)]
    assert np.array_equal(examples.items, [0, 1, 0])


@pytest.mark.parametrize(("conventions", "n_windows"), [("mne", 51), ("neuralbench", 51 + 749)])
def test_neuralbench_shortens_only_the_wake_next_to_sleep(conventions, n_windows):
    """Sleep-EDF's night SC4571 ends so, and NeuralBench keeps all of its second stretch of wake."""
    stages = [Event(0, 61020, "a"), Event(61020, 60, "b"), Event(61080, 1530, "a")]
    night = [recording(events=[*stages, Event(63030, 22470, "a")], seconds=85500)]
    edges = {"events": {"edges": {"codes": "a", "seconds": 1800}}}
    window = {"duration": 30, "stride": 30}
    onsets = examples_of(night, edges, window=window, conventions=conventions).onsets
    assert ((onsets < 61020).sum(), (onsets >= 61080).sum()) == (60, n_windows)
