import json

import pytest
from pydantic_core import to_jsonable_python

from cortally.catalog import Recipe, cohort_of, fixes, list_tasks, read_task
from cortally.catalog.dataset import COHORTS
from cortally.catalog.fixes import FIXES, Fix, first_defaults
from cortally.catalog.settings import Spec, settings_text
from tests.catalog.keys import RECORD, catalogue_keys, factory_defaults, spec_defaults
from tests.recordings import write_task

pytestmark = pytest.mark.quick

RECORDED = json.loads(RECORD.read_text())


@pytest.fixture
def register():
    n_before = len(FIXES)
    yield lambda **fix: FIXES.append(Fix(name="made-up", summary="", **fix))
    del FIXES[n_before:]


def unannounced_defaults():
    """Return the defaults that have changed while the keys that depend on them have not."""
    defaults = spec_defaults()
    defaults |= {name: value for name, value in first_defaults().items() if name in defaults}
    hashed = [fix for fix in FIXES if fix.stage != "settings"]
    for name, value in factory_defaults().items():
        formers = (fix.former_defaults[name] for fix in hashed if name in fix.former_defaults)
        defaults[name] = next(formers, value)
    recorded = RECORDED["defaults"]
    return {
        name
        for name, value in to_jsonable_python(defaults).items()
        if name not in recorded or recorded[name] != value
    }


def test_the_catalogue_has_its_recorded_keys():
    assert catalogue_keys() == RECORDED["keys"], "See 'Fixing a score' in docs/architecture.md."


def test_no_default_changes_without_a_fix(monkeypatch, register):
    assert not unannounced_defaults(), "See 'Fixing a score' in docs/architecture.md."
    monkeypatch.setattr(Recipe.model_fields["warmup"], "default", 0.25)
    assert unannounced_defaults() == {"Recipe.warmup"}
    register(stage="settings", when={}, former_defaults={"Recipe.warmup": 0.1})
    assert not unannounced_defaults()


def test_a_changed_default_is_hashed_and_the_former_value_is_not(register):
    class Inner(Spec):
        rate: float = 2.0

    class Outer(Spec):
        inner: Inner = Inner()
        named: dict[str, Inner] = {}  # noqa: RUF012

    assert Outer().identity() == {}
    register(stage="settings", when={}, former_defaults={"Inner.rate": 1.0})
    assert Outer().identity() == {"inner": {"rate": 2.0}}
    assert Outer(inner={"rate": 1}, named={"a": {}, "b": {"rate": 1}}).identity() == {
        "named": {"a": {"rate": 2.0}, "b": {}}
    }


def test_a_fix_changes_the_keys_that_it_names_and_no_others(register):
    factory = "cortally.mlproject.models.linear:sample_logistic"
    register(stage="model", when={"model.factory": factory, "task.objective": {"multiclass"}})
    changed = {name for name, _ in catalogue_keys().items() ^ RECORDED["keys"].items()}
    assert changed == {"model logistic", "study logistic"}


def test_fixes_have_distinct_one_word_names():
    names = [fix.name for fix in fixes.FIXES]
    assert " ".join(names).split() == list(dict.fromkeys(names))


def test_datasets_from_the_same_people_share_a_cohort():
    datasets = {name for task in list_tasks() for name in read_task(task).spec.datasets}
    assert {name for members in COHORTS.values() for name in members} <= datasets
    erp_core = [name for name in datasets if name.startswith("Kappenman2021")]
    assert [cohort_of(name) for name in erp_core] == 7 * ["ERP CORE"]
    assert cohort_of("Tangermann2012Review") is None


def test_a_task_file_states_a_cohort_and_keeps_its_keys(tmp_path):
    (plain,) = read_task(write_task(tmp_path / "task.yaml")).problems()
    (stated,) = read_task(write_task(tmp_path / "task.yaml", {"cohort": "ward 3"})).problems()
    assert (plain.cohort, stated.cohort) == (None, "ward 3")
    assert plain.definition == stated.definition


def test_settings_are_short_text_without_paths():
    settings = {"lr": 3e-3, "notch": [50.0, 60.0], "clamp": None, "file": "/home/ann/w.pt"}
    assert settings_text(settings) == "lr=0.003, notch=[50 60], clamp=null, file=w.pt"
    assert len(settings_text({"text": "x" * 1000})) == 250
