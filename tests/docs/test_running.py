"""Runs the pages that docs/limits.md lists, and compares what they print with what they show."""

import re
import sys

import mlflow.tracking.fluent
import pytest

import cortally
from tests.docs.pages import DOCS, blocks, name_of, pages_that_run, pattern
from tests.docs.supplies import SUPPLIES

QUERIES = DOCS / "queries.md"
FILTER = re.compile(r"^\| ([^|]+) \| (`+)(.+)\2 \|$", re.M)
FOUND = {
    "one model": [0.66, 0.68, 0.40, 0.44],
    "tasks by their beginning": [0.30, 0.32, 0.40, 0.44],
    "a setting, always as quoted text": [0.70, 0.74, 0.66, 0.68, 0.30, 0.32, 0.40, 0.44],
    "a range of scores": [0.70, 0.74],
    "two conditions": [0.74, 0.68],
}


def output(block, lab, names):
    """Do with a block what its reader would."""
    lab.capsys.readouterr()
    if block.file_name:
        (lab.folder / block.file_name).write_text(block.code, encoding="utf-8")
    elif block.language == "python":
        exec(compile(block.code, block.place, "exec"), names)
    elif block.language == "sh":
        out = ""
        for program, *words in block.commands(runnable=True):
            assert program == "cortally", block.place
            printed = lab.cortally("", *words)
            assert printed.status == 0, f"{block.place}\n{printed.err}"
            out += printed.out
        return out
    return lab.capsys.readouterr().out


def follow(page_blocks, lab, names):
    for block in page_blocks:
        out = output(block, lab, names)
        if block.shown:
            same = re.fullmatch(pattern(block.shown), " ".join(out.split()))
            assert same, f"{block.place} printed:\n{out}"


@pytest.fixture(autouse=True)
def leave_no_trace(monkeypatch):
    """The pages choose an MLflow experiment, and import modules with common names."""
    monkeypatch.setattr(mlflow.tracking.fluent, "_active_experiment_id", None)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        monkeypatch.setenv(name, "")  # Only a variable that was set is restored.
        monkeypatch.delenv(name)
    yield
    for name in ("my_net", "my_metrics"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("page", pages_that_run(), ids=name_of)
def test_a_page_runs_and_prints_what_it_shows(lab, page):
    assert {block.language for block in blocks(page)} & {"sh", "python"}
    follow(blocks(page), lab, SUPPLIES[page.name](lab) if page.name in SUPPLIES else {})


def test_every_tutorial_is_run():
    on_a_server = DOCS / "tutorials/pretraining.md"  # tests/server follows it.
    assert {QUERIES, *DOCS.glob("tutorials/*.md")} <= {on_a_server, *pages_that_run()}


def test_the_filters_find_what_the_page_says(lab):
    follow(blocks(QUERIES)[:1], lab, {})
    filters = {what: text for what, _, text in FILTER.findall(QUERIES.read_text(encoding="utf-8"))}
    assert filters.keys() == FOUND.keys()
    for what, text in filters.items():
        assert sorted(cortally.load_runs(filter=text).table["score"]) == sorted(FOUND[what]), what
