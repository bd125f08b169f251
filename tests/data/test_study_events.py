"""The part of reading a neuralfetch study that needs no neuralfetch."""

import pandas as pd
import pytest

from cortally.mlproject.data.sources.neuralfetch.timelines import study_events

pytestmark = pytest.mark.quick


def test_events_are_timed_from_the_signal_and_a_word_is_placed_in_its_sound(tmp_path):
    sound = {"filepath": str(tmp_path / "stimuli/story.wav"), "offset": 0.25, "stop": 16}
    rows = [
        {"type": "Meg", "start": 10, "duration": 60},
        {"type": "Audio", "start": 12, "duration": 4} | sound,
        {"type": "Word", "start": 13, "duration": 0.5, "text": "Don't,", "sentence": 3},
        {"type": "Word", "start": 20, "duration": 0.5, "text": "Later."},
    ]
    events = study_events(pd.DataFrame(rows).assign(subject="ann"), 10, {"subject"}, tmp_path)
    word = {"type": "Word", "text": "Don't,", "word": "don't", "sentence": "3"}
    assert events == [
        (2, 4, {"type": "Audio", "file": "stimuli/story.wav", "file_onset": "0.250000"}),
        (3, 0.5, word | {"file": "stimuli/story.wav", "file_onset": "1.250000"}),
        (10, 0.5, {"type": "Word", "text": "Later.", "word": "later"}),
    ]
