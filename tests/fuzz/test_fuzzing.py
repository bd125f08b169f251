"""A damaged file gives a result, or a short error of cortally's that names it. Nothing else."""

import random
import re
import traceback
from collections import Counter

import pytest

from cortally import CortallyError
from tests.fuzz import readers

# How many files the quick run damages.
CASES = {
    readers.text_table: 60,
    readers.workbook: 30,
    readers.parquet: 40,
    readers.recordings: 80,
    readers.task_file: 100,
    readers.run_predictions: 150,
    readers.run_scores: 50,
    readers.ibl_predictions: 200,
    readers.benchmark_inputs: 40,
}
LONGEST_MESSAGE = 2500


def outcome(path, read):
    then = None
    try:
        if then := read():
            then()
    except CortallyError as error:
        message = str(error)
        assert then or path.name in message, f"The file is not named: {message}"
        # One long value may be quoted whole, but not the file.
        assert len(re.sub("9{30,}|x{30,}", "", message)) < LONGEST_MESSAGE, (
            f"The message is too long: {message}"
        )
        return "refused"
    return "read"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("times", [1, pytest.param(15, marks=pytest.mark.long)])
@pytest.mark.parametrize("damage", CASES, ids=lambda damage: damage.__name__)
def test_a_damaged_file_is_read_or_clearly_refused(damage, times, tmp_path):
    outcomes, faults = Counter(), {}
    for seed in range(CASES[damage] * times):
        path, read = damage(random.Random(seed), tmp_path)
        try:
            outcomes[outcome(path, read)] += 1
        except Exception as error:
            frames = traceback.extract_tb((error.__context__ or error).__traceback__)
            own = [frame for frame in frames if "/cortally/" in frame.filename] or frames
            place = f"{type(error).__name__} at {own[-1].filename}:{own[-1].lineno}"
            faults.setdefault(place, f"seed {seed}: {place}: {error!s:.200}")
    assert not faults, "\n".join(faults.values())
    assert outcomes.keys() == {"read", "refused"}
