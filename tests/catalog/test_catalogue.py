"""The catalogue against NeuralBench's tables."""

import json

import pytest

from cortally.catalog import read_model, read_suite, read_task
from cortally.catalog.conditions import Condition
from cortally.catalog.lookup import read_evidence
from cortally.metrics import DEFAULT_MONITORS
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan_cells
from cortally.mlproject.selection import posed_problems
from tests.catalog.protocol_tables import PAIRS, TASKS, table

SOURCES = {
    "moabb": {"moabb"},
    "bids": {"bids"},
    "manifest": {"published"},
    "mne": {"eegbci", "sleep_physionet", "mne_sample"},
    "neuralfetch": {"neuralfetch"},
}


def number(text):
    return float(text) if text else None


def test_the_suites_are_the_tables():
    pairs = table("datasets")
    for suite, wanted in (("full", pairs), ("core", pairs[pairs["core"] == "1"])):
        spec = read_suite(suite)
        problems = posed_problems(
            Selection(datasets=spec.datasets), [read_task(t) for t in spec.tasks]
        )
        found = sorted((problem.task.name, problem.dataset_name) for problem in problems)
        assert found == sorted(zip(wanted["task"], wanted["dataset"], strict=True))
    assert (len(TASKS), len(PAIRS)) == (40, 112)


def test_every_task_has_the_tables_objective_metric_and_recipe():
    for row in table("tasks").itertuples():
        task = TASKS[row.task].spec
        recipe = TASKS[row.task].problems()[0].setup(read_model("eegnet")).recipe
        monitor = recipe.monitor or DEFAULT_MONITORS[task.objective]
        assert (
            *(row.task, task.modality, task.category, task.core, task.handcrafted or ""),
            task.objective.replace("binary", "multiclass"),
            task.metric.removeprefix("full_retrieval/"),
            task.metric if task.metric == "bmae" and not recipe.monitor else monitor,
            *(recipe.class_weights, recipe.sampler or "", recipe.label_smoothing),
            *(recipe.lr, recipe.max_epochs, recipe.patience, recipe.loss_scale),
        ) == (
            *(row.task, row.modality, row.category, row.core_dataset, row.handcrafted),
            *(row.objective, row.metric, row.monitor.removeprefix("val/")),
            *(row.class_weights == "1", row.sampler, float(row.label_smoothing or 0)),
            *(float(row.lr), int(row.max_epochs), int(row.patience)),
            float(row.loss.partition("_x_")[2] or 1),
        )


def test_every_pair_has_the_tables_source_windows_classes_and_terms():
    for row in table("datasets").itertuples():
        problem, name = PAIRS[row.task, row.dataset], f"{row.task} {row.dataset}"
        own, window = problem.dataset, problem.window
        baseline = tuple(map(float, row.baseline_s.split(".."))) if row.baseline_s else None
        assert own.source.kind in SOURCES[row.adapter], name
        # NeuralBench reads Romani's files itself, without the shift that MOABB makes.
        start = float(row.start_s) - (float(row.onset_shift_s) if "Romani" in name else 0)
        assert (name, window.start, window.duration, window.stride, window.baseline) == (
            *(name, start, float(row.duration_s), number(row.stride_s), baseline),
        )
        assert window.keep_partial == (row.keep_partial == "1"), name
        assert len(own.labels.names) in (0, int(row.n_outputs)), name
        assert own.labels.names or not row.labels, name
        # The models' own papers name more datasets than NeuralBench marks.
        assert set(row.pretraining_overlap.lower().split("|")) <= {"", *own.pretraining_overlap}
        assert (name, own.licence.partition(",")[0] or "unknown") == (name, row.licence)
        assert (own.access == "open") <= (row.access == "open"), name
        # HBN's files hold no positions, and NeuralBench's reader supplies them.
        assert (own.montage or "") == row.montage or "Hbn" in name, name
        assert own.access, name
        assert own.citation, name
        assert own.run_on != "nothing", name


def test_every_pair_has_the_tables_split():
    kinds = {"subject": "cross_subject", "example": "random"}
    for row in table("datasets").itertuples():
        rule, name = PAIRS[row.task, row.dataset].split, f"{row.task} {row.dataset}"
        assert (name, rule.val, rule.stratify) == (name, float(row.val_ratio), bool(row.stratify))
        if row.split == "grouped":
            kind = kinds.get(row.split_by, "leave_concept_out")
            assert (name, rule.kind, rule.test) == (name, kind, float(row.test))
            continue
        assert (name, rule.kind, type(rule.test)) == (name, "predefined", Condition)
        if row.split_by in ("session", "run", "release"):
            assert (rule.unit, rule.test.only) == (row.split_by, tuple(row.test.split("|"))), name
        if row.val_by != "sentence":
            assert (name, rule.val_by or "subject") == (name, row.val_by.split()[0])


def test_every_pair_can_be_planned_with_every_model_that_applies():
    cells = plan_cells(
        Selection(tasks=list(TASKS), models="all", datasets=["all"], random_weights=True)
    )
    for model in ("dummy", "chance", "ridge"):
        assert sum(cell.setup.name == model for cell in cells) == len(PAIRS)
    with_pipeline = {c.problem.task.name for c in cells if c.setup.name == "handcrafted"}
    assert TASKS.keys() - with_pipeline == {"fmri/image", "eeg/sleep_onset"}


def test_only_datasets_that_are_at_hand_claim_real_recordings(lab):
    rows = json.loads(lab.cortally("list datasets --format json").out)
    real = {row["dataset"] for row in rows if "real" in row["run_on"] and row["task"] in TASKS}
    assert real == {
        *("physionet_left_right", "Schalk2004Bci2000", "Kalunga2016Online"),
        *("Zyma2019Electroencephalograms", "Mumtaz2018Machine"),
    }
    held = {row["dataset"] for row in rows if row["held_against"] == "real recordings"}
    assert held - real == {f"sub-0{number}" for number in range(1, 6)}


def test_every_pair_says_what_it_was_held_against(lab):
    rows = json.loads(lab.cortally("list datasets --format json").out)
    assert {row["dataset"] for row in rows} == read_evidence().keys()
    assert all(row["evidence"] for row in rows)
    assert {row["task"] for row in rows if row["held_against"] == "nothing"} == {"demo/simulated"}


@pytest.mark.parametrize(
    ("line", "n_tasks"), [("meg all", 2), ("eeg all_multi_dataset", 12), ("fmri --suite full", 1)]
)
def test_groups_of_tasks_are_spelt_out(lab, line, n_tasks):
    lab.log("other", "other", 0.5)
    printed = lab.cortally(f"{line} -m dummy --plot-cached")
    assert len({row.split()[0] for row in printed.out.splitlines() if "0/3" in row}) == n_tasks
