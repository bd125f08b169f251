import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortally.base.errors import InputError
from cortally.catalog import Problem, TaskSpec, list_models, read_model, read_task
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan
from cortally.mlproject.tuning.sampling import Trial, draw
from cortally.mlproject.tuning.space import Space
from cortally.mlproject.tuning.study import StudyResult, plan_studies
from cortally.mlproject.tuning.trials import without_test
from tests.planted import KINDS, changed, planted
from tests.recordings import write_task
from tests.tuning.toys import write_all, write_model

pytestmark = pytest.mark.quick


def space_of(model, **entry):
    task = read_task("demo/simulated").spec.model_dump(exclude_unset=True)
    task = TaskSpec.model_validate(task | {"training": {}, "models": {model: entry}})
    problem = Problem(task, next(iter(task.datasets)))
    return Space.of(problem, problem.setup(read_model(model)))


def search(space, value, n_trials, seed=0, maximize=True):
    trials = []
    while len(trials) < n_trials and (params := draw(space, trials, seed, maximize)) is not None:
        trials.append(Trial(len(trials), params, "complete", value(space.settings(params))))
    return trials


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("training:\n    lrr: [1]", "Did you mean 'lr'"),
        ("training:\n    lr: {low: 0, high: 1}", "greater than 0"),
        ("training:\n    batch_size: {low: 2, high: 3, step: 0.5}", "valid integer"),
        ("training:\n    sampler: [null, balanced]", "class_balanced"),
        ("arguments:\n    a: 3", "list choices"),
        ("arguments:\n    a: []", "list choices"),
        ("arguments:\n    a: [1, 2, 1]", "listed twice"),
        ("arguments:\n    a: {lo: 1, high: 2}", "Did you mean 'low'"),
        ("arguments:\n    a: {low: 1}", "both 'low' and 'high'"),
        ("arguments:\n    a: {low: 2, high: 1}", "below high"),
        ("arguments:\n    a: {low: 0, high: 1, log: true}", "above 0"),
        ("arguments:\n    a: {low: 0, high: 1, step: 0.3}", "exactly to high"),
        ("arguments:\n    a: {low: 0, high: 1, step: 0}", "step must be above 0"),
    ],
)
def test_a_bad_space_is_refused_with_its_line(tmp_path, text, phrase):
    (tmp_path / "m.yaml").write_text(f"kind: network\nfactory: a:b\nsearch:\n  {text}\n")
    with pytest.raises(InputError, match=f"m.yaml, line 5: .*{phrase}"):
        read_model(tmp_path / "m.yaml")


def test_every_built_in_space_holds_the_untuned_model():
    models = [spec for spec in map(read_model, list_models()) if spec.family != "foundation"]
    sizes = {}
    for spec in models:
        space = space_of(spec.name)
        assert space.untuned.keys() == space.distributions.keys(), spec.name
        sizes[spec.name] = space.size
    fixed = {name for name, size in sizes.items() if size == 1}
    assert {"dummy", "chance", "ridge", "handcrafted"} <= fixed
    assert not [spec.name for spec in models if spec.name in fixed and spec.family != "baseline"]


def test_the_first_trial_is_untuned_where_the_space_allows_it():
    own = {
        "training": {"lr": {"low": 1, "high": 2}, "batch_size": {"low": 16, "high": 64}},
        "arguments": {"F1": [[1, 2], 4.0], "drop_prob": {"low": 0, "high": 1}},
    }
    space = space_of("eegnet", search=own, arguments={"F1": 4})
    first = space.settings(draw(space, [], 0, True))
    assert 1 < first.pop("training.lr") < 2
    assert first == {"training.batch_size": 64, "arguments.F1": 4, "arguments.drop_prob": 0.25}


@settings(max_examples=8)
@given(st.integers(-5, 5), st.integers(1, 5), st.integers(0, 99))
def test_a_finite_space_is_drawn_exactly_once(start, n_steps, seed):
    tenths = {"low": start / 10, "high": (start + n_steps) / 10, "step": 0.1}
    own = {"arguments": {"penalty": tenths, "cyclic": [True, None]}}
    space = space_of("lagged_ridge", search=own)
    drawn = [tuple(space.settings(t.params).values()) for t in search(space, len, 99, seed)]
    every = {(c, (start + k) / 10) for c in (True, None) for k in range(n_steps + 1)}
    assert len(drawn) == len(every)
    assert set(drawn) == every


def test_the_sampler_follows_its_seed_and_the_direction():
    space = space_of("logistic")

    def later(**options):
        trials = search(space, lambda own: math.log10(own["arguments.C"]), 16, **options)
        return [trial.value for trial in trials[8:]]

    assert later(seed=1) == later(seed=1) != later(seed=2)
    assert np.median(later(maximize=False)) < -3 < 0 < np.median(later())


def test_all_that_decides_a_study_names_it(tmp_path):
    write_all(tmp_path)

    def study(seed=0, model=(), choices=Selection(), **task):  # noqa: B008
        write_task(tmp_path / "task.yaml", **task)
        write_model(tmp_path, **dict(model))
        jobs = plan(
            choices.replace(tasks=tmp_path / "task.yaml", models=tmp_path / "noisy.yaml", n_seeds=2)
        )
        first, second, *floors = plan_studies(jobs, sampler_seed=seed, prune=True)
        assert first is second
        assert floors == [None] * 4
        return first

    others = [
        study(seed=1),
        study(metric="auroc"),
        study(split={"val": 0.4}),
        study(preprocessing={"lowpass": 30}),
        study(choices=Selection(train_fractions=[0.5])),
        study(model={"arguments": {"noise": 2}}),
        study(model={"search": {"arguments": {"noise": [1, 2]}}}),
    ]
    assert study().key == study(description="other words").key
    assert len({own.key for own in (study(), *others)}) == 8

    trials = [Trial(n, {}, "complete", value) for n, value in enumerate([2, 1, 3, 1, 3])]
    usual = study()
    task = usual.job.problem.task.model_copy(update={"metric": "rmse"})
    examples = replace(usual.job.audited.examples, spec=replace(usual.job.problem, task=task))
    job = replace(usual.job, audited=replace(usual.job.audited, examples=examples))
    assert [
        StudyResult(own, "", trials).best.number for own in (usual, replace(usual, job=job))
    ] == [
        2,
        1,
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_trials_windows_hold_no_test_target(kind):
    windows = planted(kind)
    other = windows.targets.copy()
    other[windows.split.test] = other[windows.split.test[::-1]]
    seen = without_test(windows)
    assert np.array_equal(seen.targets, without_test(changed(windows, targets=other)).targets)
    assert np.array_equal(seen.targets[windows.split.refit], windows.targets[windows.split.refit])
    assert len(seen.split.test) == 0
