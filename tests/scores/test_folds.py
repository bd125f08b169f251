import math

import pandas as pd
import pytest

import cortally
from tests.tables import by_model

pytestmark = pytest.mark.quick

FOLDS = {
    ("a", 0): [0.9, 0.6, 0.3],
    ("a", 1): [0.9, 0.8, 0.7],
    ("b", 0): [0.8, 0.7, 0.6],
    ("b", 1): [0.9, 0.8, 0.55],
}


def table(without="fold < 0"):
    """Dataset d has three folds, of which the last is hard. Dataset e has one split."""
    rows = [
        {"model": model, "dataset": "d", "seed": seed, "fold": fold, "score": score}
        for (model, seed), scores in FOLDS.items()
        for fold, score in enumerate(scores)
    ]
    rows += [{"model": m, "dataset": "e", "seed": 0, "fold": 0, "score": 0.5} for m in "ab"]
    return pd.DataFrame(rows).assign(metric="acc").query(f"not ({without})")


def load(rows, **options):
    return cortally.load_df(rows, norm_ref_low=0, norm_ref_high=1, **options)


def test_folds_are_averaged_within_a_seed(tmp_path):
    load(table()).report(tmp_path, figures=False)
    cells = pd.read_csv(tmp_path / "core/core_results_table.csv").set_index("task_name").loc["d"]
    # a's seeds are 0.6 and 0.8, and b's 0.7 and 0.75.
    assert (cells["a"], cells["b"]) == ("0.700 ± 0.141", "0.725 ± 0.035")


def test_a_model_without_a_fold_is_a_gap():
    rows = table("model == 'a' and fold == 2")
    with pytest.raises(cortally.IncompleteBenchmarkError, match="a on d, seed 0, lacks fold 2; a"):
        load(rows)
    assert load(rows, missing="drop-models").models_ == ["b"]
    assert load(rows, missing="drop-datasets").datasets_ == ["e"]
    assert load(rows, missing="floor").scores_.loc["a", "d"] == 0
    ignored = load(rows, missing="ignore")
    assert math.isnan(ignored.scores_.loc["a", "d"])
    assert by_model(ignored.step_down_ranks("naive")) == {"a": 1, "b": 1}


@pytest.mark.parametrize("how", ["absent", "unnumbered"])
def test_a_seed_without_a_fold_has_no_score(tmp_path, how):
    lost = "model == 'a' and seed == 0 and fold == 2"
    rows = table(lost) if how == "absent" else table()
    if how != "absent":
        rows["fold"] = rows["fold"].mask(rows.eval(lost))
    with pytest.raises(cortally.IncompleteBenchmarkError, match="a on d"):
        load(rows)
    bench = load(rows, missing="ignore")
    assert bench.scores_["d"].to_dict() == pytest.approx({"a": 0.8, "b": 0.725})
    assert any("a on d, seed 0, lacks fold 2" in note for note in bench.notes)
    board = bench.report(tmp_path, figures=False).leaderboard.set_index("model")
    assert board["n_runs"].to_dict() == {"a": 4, "b": 7}


def test_each_recording_needs_its_own_folds():
    rows = table().query("dataset == 'd'")
    rows = pd.concat([rows.assign(recording="x"), rows.query("fold < 2").assign(recording="y")])
    assert load(rows).models_ == ["a", "b"]
    with pytest.raises(cortally.IncompleteBenchmarkError, match="b on d, seed 1, lacks fold 1"):
        load(rows[:-1])


def by_seed(tested):
    """``tested`` has each seed's subjects, in the order of their folds. x is the hard one."""
    rows = [
        (model, seed, fold, subject, skill - 0.4 * (subject == "x"))
        for model, skill in {"a": 0.9, "b": 0.7}.items()
        for seed, subjects in enumerate(tested)
        for fold, subject in enumerate(subjects)
    ]
    columns = ["model", "seed", "fold", "subject", "score"]
    return pd.DataFrame(rows, columns=columns).assign(dataset="d", metric="acc")


@pytest.mark.parametrize("tested", [["wxyz", "zyxw"], ["xy", "wz"]], ids=["reshuffled", "drawn"])
def test_seeds_may_split_the_people_anew_for_all_models(tested):
    rows = by_seed(tested)
    assert load(rows).scores_["d"].to_dict() == pytest.approx({"a": 0.8, "b": 0.6})
    easier = rows.query("not (model == 'b' and seed == 0 and subject == 'x')")
    with pytest.raises(cortally.IncompleteBenchmarkError, match=r"but b on d.* lacks subject x"):
        load(easier)


def test_a_model_needs_every_seed_if_each_draws_its_own_people():
    rows = by_seed(["xy", "wz"]).query("not (model == 'b' and seed == 0)")
    with pytest.raises(cortally.IncompleteBenchmarkError, match="lacks subject x, y in seed 0"):
        load(rows)
    assert load(rows, missing="drop-models").models_ == ["a"]


def test_a_published_mean_needs_no_folds():
    mean = pd.DataFrame({"model": "p", "dataset": ["d", "e"], "score": 0.4, "source": "published"})
    bench = load(pd.concat([table(), mean.assign(metric="acc")]))
    assert bench.scores_["d"].to_list() == pytest.approx([0.7, 0.725, 0.4])


def test_runs_and_unranked_floors_need_every_fold(lab):
    for fold, score in enumerate([0.9, 0.5]):
        lab.log("a", "t", score, fold=fold)
    lab.log("dummy", "t", 0.5, fold=0, floor_only="true")
    lab.cortally("benchmark").refused("dummy on t, seed 0, lacks fold 1")
    lab.log("dummy", "t", 0.3, fold=1, floor_only="true")
    assert cortally.load_runs().scores_.loc["a", "t"] == pytest.approx(0.5)
