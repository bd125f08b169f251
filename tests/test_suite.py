"""The suite keeps its own rules."""

from pathlib import Path

import pytest

from tests.finished import contents

pytestmark = pytest.mark.quick

TESTS = Path(__file__).parent
# These run in environments of their own.
APART = {"neuralbench", "neuralfetch"}


def test_every_folder_has_a_quick_test():
    files = list(TESTS.glob("*/test_*.py"))
    quick = [file for file in files if "mark.quick" in file.read_text(encoding="utf-8")]
    assert {file.parent.name for file in files} - APART <= {file.parent.name for file in quick}


def test_a_copy_of_the_finished_store_keeps_its_writes_to_itself(finished, finished_copy):
    before = contents(finished.folder)
    run = finished_copy.runs("train")[0]
    finished_copy.client.log_text(run.info.run_id, "mine", "note.txt")
    finished_copy.client.set_tag(run.info.run_id, "note", "mine")
    assert contents(finished.folder) == before
    assert finished_copy.artifact(run, "note.txt") == b"mine"
