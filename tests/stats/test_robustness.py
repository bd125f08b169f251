import pandas as pd
import pytest

import cortally
from tests.tables import frame

pytestmark = pytest.mark.quick


def test_the_lead_under_each_change():
    rows = frame({"a": [0.62, 0.62, 0.62, 0.55], "b": [0.6, 0.6, 0.6, 0.95], "dummy": [0.5] * 4})
    rows["category"] = (rows["dataset"] < "d0002").map({True: "early", False: "late"})
    rows["overlap"] = (rows["model"] == "a") & (rows["dataset"] < "d0003")
    found = cortally.load_df(rows).robustness()
    table = found.table.set_index("change")
    expected = {
        "as it is": ("b", (0.8 - 3 * 0.04) / 4, True),
        "without d0000": ("b", (0.8 - 2 * 0.04) / 3, True),
        "without d0003": ("a", -0.04, False),
        "without late": ("a", -0.04, False),
        "without pretraining overlap": ("b", 0.8, True),
        "by mean rank": ("a", -0.5, False),
        "by median score": ("a", -0.04, False),
        "by mean on the minmax scale": ("b", (8 / 9 - 3 / 6) / 4, True),
    }
    for change, row in expected.items():
        assert tuple(table.loc[change, ["leader", "margin", "survives"]]) == pytest.approx(row)
    assert found.figure().axes[0].get_yticklabels()[0].get_text() == "without d0003"


def test_saturated_chance_and_redundant_tasks():
    tasks = [
        [0.99, 0.98, 0.7, 0.6, 0.8],
        [0.5, 0.51, 0.52, 0.49, 0.48],
        [0.9, 0.8, 0.7, 0.6, 0.55],
        [0.99, 0.7, 0.65, 0.6, 0.5],
    ]
    tasks = [[*own, 0.3, 0.2, 0.1] for own in tasks]
    tasks[0][5:], tasks[1][5:] = [0.1, 0.2, 0.3], [0.495, 0.515, 0.2]
    scores = dict(zip("abcdefgh", zip(*tasks, strict=True), strict=True))
    found = cortally.load_df(frame(scores | {"dummy": [0.5] * 4})).task_diagnostics()
    assert found.table[["saturated", "at_chance", "redundant"]].astype(int).to_numpy().tolist() == [
        [1, 0, 0],
        [0, 1, 0],
        [0, 0, 1],
        [0, 0, 1],
    ]
    assert list(found.table["most_like"][2:]) == ["d0003", "d0002"]
    assert found.table["correlation"][0] == pytest.approx(1 - 6 * 14 / (8 * 63))

    bare = cortally.load_df(frame(scores)).task_diagnostics()
    assert bare.table[["saturated", "at_chance"]].isna().all(axis=None)
    assert "need the scores of dummy" in bare.notes[-1]
    with pytest.raises(cortally.TooFewScoresError, match="or 8 models"):
        cortally.load_df(frame(scores)).select_models([*"abcde"]).task_diagnostics()


def test_the_front_of_score_and_cost():
    rows = frame({"big": [0.9], "twin": [0.9], "slow": [0.7], "small": [0.7], "unknown": [0.95]})
    rows["training_time_s"] = pd.Series([100, 100, 50, 1])
    found = cortally.load_df(rows).pareto_front()
    assert list(found.table.query("on_front")["model"]) == ["big", "twin", "small"]
    assert "unknown" in found.notes[-1]
    assert found.figure().axes[0].get_xscale() == "log"
    with pytest.raises(cortally.InputError, match="No model has n_total_params"):
        cortally.load_df(rows).pareto_front("n_total_params")
