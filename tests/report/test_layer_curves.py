"""Score against depth, from score tables that are written by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from tests.tables import frame

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")]

SEEDS = np.array([-0.01, 0, 0.01])
# For each layer: its depth, and the test and validation scores of a checkpoint and of its twin.
LAYERS = {
    "stem": (2, (0.6, 0.6), (0.58, 0.59)),
    "blocks.2": (7, (0.7, 0.8), (0.55, 0.55)),
    "blocks.10": (40, (0.9, 0.7), (0.59, 0.52)),
}


def probed():
    parts = [frame({"dummy": [0.5 + 0 * SEEDS], "eegnet": [0.65 + SEEDS]}).assign(val_score=0.5)]
    for layer, (depth, *scores) in LAYERS.items():
        names = [f"{name}+ridge_probe[{layer}]" for name in ("m@x:5", "m-random")]
        about = [{"family": "m@x", "step": 5, "twin": names[1]}, {}]
        for name, (test, val), columns in zip(names, scores, about, strict=True):
            columns |= {"base_model": "m", "layer": layer, "layer_depth": depth, "val_score": val}
            parts.append(frame({name: [test + SEEDS]}).assign(**columns))
    return pd.concat(parts, ignore_index=True)


def test_layers_lie_by_depth_and_the_best_is_that_of_validation():
    result = cortally.load_df(probed()).layer_curves(level="seeds")
    table = result.table.query("curve == 'm@x:5+ridge_probe'")
    overall, raw = (table[table["dataset"] == name] for name in ("overall", "d0000"))
    assert list(overall["layer"]) == [*LAYERS]
    assert list(overall["position"]) == [1, 2, 3]
    np.testing.assert_allclose(overall["score"], [0.2, 0.4, 0.8])
    np.testing.assert_allclose(overall["val_normalized"], [0.2, 0.6, 0.4])
    assert result.settings["best"] == ["m-random+ridge_probe[stem]", "m@x:5+ridge_probe[blocks.2]"]
    assert list(raw["best"]) == [False, True, False]
    half = stats.t.ppf(0.975, 2) * 0.01 / np.sqrt(3)
    np.testing.assert_allclose(raw[["CI_low", "CI_high"]].iloc[2], [0.9 - half, 0.9 + half])
    np.testing.assert_allclose(overall["CI_high"].iloc[2], 0.8 + 2 * half)

    figure = result.figure()
    assert [tick.get_text() for tick in figure.axes[0].get_xticklabels()] == [*LAYERS]
    stars = [line.get_ydata() for line in figure.axes[1].lines if line.get_marker() == "*"]
    np.testing.assert_allclose(np.concatenate(stars), [0.58, 0.7])


def test_without_validation_scores_no_layer_is_called_best():
    result = cortally.load_df(probed().drop(columns="val_score")).layer_curves()
    assert not result.table["best"].any()
    assert "No layer is chosen" in result.method


def test_a_table_of_ones_own_needs_only_its_encoders_and_layers():
    rows = frame({name: [0.6] for name in ("late", "early", "one", "two")} | {"dummy": [0.5]})
    rows = rows.assign(base_model=["m", "m", "n", "n", None], layer=[10, 2, "a", "b", None])
    result = cortally.load_df(rows).layer_curves()
    raw = result.table.query("dataset == 'd0000' and curve.notna()")
    assert raw[["model", "curve", "position"]].to_numpy().tolist() == [
        *(["early", "m", 1], ["late", "m", 2], ["one", "n", 1], ["two", "n", 2])
    ]
    assert len(result.figure().axes) == 4
    with pytest.raises(cortally.InputError, match="early, late are the same layers of one curve"):
        cortally.load_df(rows.assign(layer=[2, 2, "a", "b", None])).layer_curves()


def test_only_a_report_with_layers_has_the_files(tmp_path):
    quick = {"figures": False, "n_bootstrap": 0, "n_draws": 10}
    cortally.load_df(probed()).report(tmp_path / "with", **quick)
    assert len(pd.read_csv(tmp_path / "with/stats/layer_curves.csv")) == 2 * 8
    plain = cortally.load_df(probed().query("layer.isna()"))
    plain.report(tmp_path / "without", **quick)
    assert not list(tmp_path.glob("without/stats/layer*"))
    with pytest.raises(cortally.TooFewScoresError, match="Train with `layers`"):
        plain.layer_curves()
