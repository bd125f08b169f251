import pytest
from pydantic import ValidationError
from sklearn.model_selection import train_test_split

from cortally import InputError
from cortally.catalog import SplitRule
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.splits import TEST, assign_parts
from tests.described import examples_of, recording

pytestmark = pytest.mark.quick

POOLED = {"kind": "leave_concept_out", "by": "text", "pool": "events"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": "within_subject"}, "takes 'kind: leave_concept_out'"),
        ({"by": None}, "a column as 'by'"),
        ({"stratify": True}, "no class to 'stratify' by"),
    ],
)
def test_a_pool_of_events_is_of_a_column_without_classes(change, cause):
    assert SplitRule(**POOLED).unit == "text"
    with pytest.raises(ValidationError, match=cause):
        SplitRule(**POOLED | change)


def test_texts_without_a_window_take_part_in_the_draw():
    texts = [f"t{n}" for n in range(20)]
    events = [Event(n, 1, "a" if n % 2 else "unused", {"text": t}) for n, t in enumerate(texts)]

    def held_out(**change):
        examples = examples_of([recording(events=events)], split=POOLED | change)
        is_tested = assign_parts(examples) == TEST
        return set(examples.columns["text"][is_tested])

    def drawn(pool):
        return set(train_test_split(pool, test_size=0.2, random_state=33)[1]) & set(texts[1::2])

    assert held_out() == drawn(texts)
    assert held_out(pool="windows") == drawn(texts[1::2]) != drawn(texts)
    with pytest.raises(InputError, match="no event has 'recording'"):
        held_out(by="recording")
