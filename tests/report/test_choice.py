"""The choice among checkpoints and layers on validation scores, in simulated score tables."""

import pandas as pd
import pytest

import cortally
from cortally.analyses.choice import choices
from cortally.scores.model_variants import alternatives
from tests.tables import frame

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")]


def named(rows):
    """Fill the columns that runs with these names would have."""
    parts = rows["model"].str.extract(r"^(\w+@[a-z]+)?[^:]*?(?::(\d+))?[^:]*?(?:\[(.+)\].*)?$")
    has_hash = rows["model"].where(parts[0].notna())
    return rows.assign(family=parts[0], step=parts[1], layer=parts[2], checkpoint_hash=has_hash)


def with_validation(test, validation, **options):
    return named(frame(test, **options)).assign(val_score=frame(validation)["score"])


def test_steps_versions_and_layers_are_alternatives_and_nothing_else_is():
    sets = {
        "m@x": ["m@x:1", "m@x-v2:1", "m@x-v3"],
        "m@x+probe": ["m@x:1+probe", "m@x:1+probe[a.1]", "m@x:2+probe[b]"],
        "m+probe+tuned": ["m+probe[a]+tuned", "m+probe[b]+tuned"],
    }
    alone = ["m", "m@y:1", "m@x:1+tuned", "m@x:1 (lr=1)", "m@x:1 (lr=2)", "m-random+probe[a]"]
    models = [*alone, *(model for members in sets.values() for model in members)]
    rows = alternatives(named(frame(dict.fromkeys(models, (0.5,)))))
    assert {name: list(same.index) for name, same in rows.groupby("alternative_of")} == sets
    own = frame({"low": [0.5], "high": [0.6], "other": [0.6]})
    own = own.assign(base_model=["m", "m", "n"], layer=[1, 2, 2])
    assert alternatives(own)["alternative_of"].to_dict() == {"low": "m", "high": "m"}


def test_validation_scores_are_averaged_and_scaled_as_test_scores_are():
    test = {"dummy": [0.5, 0.5, 0.2], "m@x:1": [0.9] * 3, "m@x:2": [0.6] * 3}
    validation = {"dummy": [0.5] * 3, "m@x:1": [0.9, 0.8, 0.2], "m@x:2": [0.6, 0.5, 0.8]}
    rows = with_validation(test, validation, tasks=["a", "a", "b"])
    (choice,) = choices(cortally.load_df(rows)._data)
    # (0.2 + 0) / 4 + 0.75 / 2, and (0.8 + 0.6) / 4 + 0 / 2.
    assert choice.validation.to_dict() == pytest.approx({"m@x:2": 0.425, "m@x:1": 0.35})
    assert (choice.chosen, choice.among) == ("m@x:2", "2 checkpoints")
    assert choices(cortally.load_df(rows)._data, "dataset")[0].chosen == "m@x:1"
    errors = cortally.load_df(rows.assign(metric="rmse", score=2 - rows["score"]))
    assert choices(errors._data)[0].chosen == "m@x:1"


def test_only_rows_with_validation_scores_of_their_own_are_candidates():
    test = {"m@x:1": [0.6, 0.6], "m@x:2": [0.7, 0.7], "m@x:3": [0.9, 0.9]}
    rows = with_validation(test, {"m@x:1": [0.8, 0.8], "m@x:2": [0.7, 0.7], "m@x:3": [0.9, None]})

    def candidates(table, **options):
        return [list(c.validation.index) for c in choices(cortally.load_df(table, **options)._data)]

    assert candidates(rows) == [["m@x:1", "m@x:2"]]
    assert candidates(rows, reference_models=["m@x:2"]) == []
    assert candidates(rows.assign(val_score=rows["score"])) == []
    assert candidates(rows.assign(val_score=pd.NA)) == []
