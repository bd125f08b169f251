import io
import json
import math

import numpy as np
import pandas as pd
import pytest

from cortally import load_df
from cortally.analyses.options import TableOptions
from cortally.analyses.preparation import prepare
from cortally.analyses.suites import suite_ranks
from cortally.base.notes import collect_notes
from cortally.report.neuralbench import suite_outputs
from cortally.report.tables import to_csv
from cortally.stats.ranks import rank_agreement
from tests.tables import frame

pytestmark = pytest.mark.quick

RESULTS, RANKS = "core/core_results_table", "core/core_rank_table"
NORMALIZED = "core/core_normalized_summary"
NAN = math.nan


def prepared(table, **options):
    return prepare(table, TableOptions.of(options))


def made(table, **options):
    data = prepared(table, **options)
    with collect_notes(quiet=True) as notes:
        return suite_outputs(data), " ".join(notes)


def row(outputs, stem, task="average"):
    return outputs.tables[stem].set_index("task_name").loc[task].to_dict()


def test_agreement():
    found = rank_agreement(np.array([1, 2, 3, 4, 5, NAN]), np.array([1, 3, 2, 4.5, 4.5, 6]))
    assert (found.tau, found.rho) == pytest.approx((7 / 90**0.5, 8.5 / 95**0.5))
    assert found.n_models == 5


@pytest.mark.parametrize("a", [[], [1, 2], [0.3, 0.1 + 0.2, 0.3], [1, NAN, 3]])
def test_undefined_agreement(a):
    found = rank_agreement(np.array(a), np.arange(len(a)))
    assert np.isnan([found.tau, found.p_value, found.rho]).all()


def test_results_are_in_percent_with_the_sample_sd():
    outputs, notes = made(frame({"a": [[0.5, 0.6, 0.7]], "dummy": [0.25]}, "bal_acc"))
    expected = {"metric_name": "bal_acc", "a": "60.000 ± 10.000", "dummy": "25.000"}
    assert row(outputs, RESULTS, "d0000") == expected
    assert not notes
    assert not [stem for stem in (*outputs.tables, *outputs.figures) if stem[:5] != "core/"]


@pytest.mark.parametrize(
    ("metric", "score", "text"),
    [
        ("test/top5_acc_subject-agg", 0.125, "12.500"),
        ("bal_acc", 62.5, "62.500"),
        ("pearsonr", -0.25, "-0.250"),
        ("mse", 2e-6, "2.000e-06"),
    ],
)
def test_units(metric, score, text):
    assert row(made(frame({"a": [score]}, metric))[0], RESULTS, "d0000")["a"] == text


def test_a_tiny_negative_score_stays_a_number_in_csv():
    outputs, _ = made(frame({"a": [[-1e-4, -3e-4]]}, "r2"))
    assert to_csv(outputs.tables[RESULTS]).endswith(",-2.000e-04 ± 1.414e-04\n")


def test_one_recordings_sd_is_not_shown_as_that_of_a_mean_over_recordings(tmp_path):
    parts = frame({"a": [[0.2, 0.8]]}).assign(seed=None, recording=["x", "y"], sd=[0.011, 0.3])
    table = pd.concat([parts, frame({"b": [0.4]}).assign(seed=None, sd=0.05)], ignore_index=True)
    table.loc[2, "source"] = "published"  # So it need not list its recordings.
    with collect_notes(quiet=True):
        load_df(table).report(tmp_path, figures=False)
    page = (tmp_path / "report.html").read_text()
    assert '<td class="n">0.500</td><td class="n">0.400 ± 0.050</td></tr>' in page


@pytest.mark.parametrize(("n", "whisker"), [(NAN, 0.2), (4, 0.1)])
def test_a_published_mean_keeps_its_sd(n, whisker):
    outputs, _ = made(frame({"a": [0.6], "b": [1.0]}).assign(sd=[0.2, NAN], n=n))
    assert row(outputs, RESULTS, "d0000") == {
        "metric_name": "acc",
        "a": "0.600 ± 0.200",
        "b": "1.000",
    }
    chart = outputs.figures["core/core_bar_chart"]
    assert ("1 SD" in chart.caption) == math.isnan(n) != ("standard error" in chart.caption)
    _, bars, whiskers, *_ = chart.draw().axes[0].collections
    unit = np.ptp(bars.get_paths()[0].vertices[:, 0])
    assert np.ptp(whiskers.get_segments()[0][:, 0]) / unit == pytest.approx(2 * whisker)


def test_ties_share_the_best_rank_and_floored_cells_come_last():
    scores = {"a": [1, 5], "b": [2, NAN], "c": [2, 4], "d": [3, 6]}
    outputs, _ = made(frame(scores, "rmse"), missing="floor")
    assert row(outputs, RANKS, "d0000") == {"a": 1, "b": 2, "c": 2, "d": 4}
    assert row(outputs, RANKS) == {"a": 1.5, "b": 3, "c": 1.5, "d": 3.5}
    assert row(outputs, RESULTS, "d0001")["b"] == ""


def two_tasks(**changes):
    scores = {"a": [0.9, 0.1, 0.2, 0.8], "b": [0.5, 0.5, 0.5, 0.4]} | changes
    return frame(scores, tasks=["t", "t", "t", "u"])


def test_core_takes_the_marked_dataset_and_full_weighs_tasks_equally():
    table = two_tasks().assign(core=lambda rows: rows["dataset"] == "d0000")
    ranks = suite_ranks(prepared(table))
    assert list(ranks) == ["model", "rank_core", "rank_full"]
    assert ranks.iloc[:, 1:].to_numpy() == pytest.approx(np.array([[1, 4 / 3], [2, 5 / 3]]))
    outputs, notes = made(table)
    assert list(outputs.tables["full/full_table"]["dataset_name"]) == ["d0000", "d0001", "d0002"]
    assert row(outputs, "full/full_rank_table") == pytest.approx({"a": 4 / 3, "b": 5 / 3})
    assert "Core" not in notes

    outputs, notes = made(table, keep_datasets=["d0001", "d0003"])
    assert list(outputs.tables[RESULTS]["task_name"]) == ["u"]
    assert "the core dataset is not analysed: t" in notes


def test_core_averages_unmarked_datasets_only_where_a_model_has_them_all():
    outputs, notes = made(two_tasks(c=[1.0, NAN, 1.0, 0.1]), missing="ignore")
    assert list(row(outputs, RESULTS, "t").values()) == ["acc", "0.400", "0.500", ""]
    assert "c on t" in notes
    assert "mean over datasets" in outputs.figures["core/core_bar_chart"].caption


def test_different_metrics_are_not_averaged():
    table = two_tasks().query("task == 't'")
    table = table.assign(metric=np.where(table["dataset"] == "d0000", "auc", "acc"))
    outputs, notes = made(table)
    assert RESULTS not in outputs.tables
    assert "several metrics: t" in notes
    assert suite_ranks(prepared(table))["rank_core"].isna().all()


def test_pooled_modalities_have_their_own_tasks_and_averages():
    table = frame({"a": [0.9, 0.1], "b": [0.5, 0.5]}, tasks=["image"] * 2)
    outputs, _ = made(table.assign(modality=["eeg", "meg"] * 2), modality="pooled")
    assert outputs.tables[RANKS].set_index("task_name")["a"].to_dict() == {
        "image (eeg)": 1,
        "image (meg)": 2,
        "average (eeg)": 1,
        "average (meg)": 2,
        "average": 1.5,
    }


def test_normalised_scores_use_unranked_and_published_floors():
    scores = {
        "a": [0.6, 0.6, 0.6],
        "Handcrafted (published)": [0.8, 0.8, 0.8],
        "Dummy (published)": [0.2, NAN, NAN],
        "chance": [0.5, 0.5, NAN],
    }
    outputs, notes = made(frame(scores).dropna(), models=list(scores)[:2])
    assert list(outputs.tables[NORMALIZED]["a"]) == pytest.approx(
        [0.5, 0.2, NAN, 0.35], nan_ok=True
    )
    assert list(row(outputs, f"{NORMALIZED}_task_max").values()) == pytest.approx([2.25, 1])
    assert "d0002" in notes


def test_variability_is_the_sample_sd_of_ranks():
    outputs, _ = made(frame({"a": [1, 1, 1, 1, 0], "b": [0.5] * 5}, tasks=["t"] * 5))
    panel = outputs.figures["full/full_variability_panel"]
    (image,) = [image for ax in panel.draw().axes for image in ax.images]
    assert list(image.get_array().flat) == pytest.approx([0.2**0.5] * 2)
    assert "undefined" in panel.caption


def test_compute_and_overlap():
    table = frame({"a": [[0.9, 0.8]], "b": [0.5], "c": [0.4]}).assign(
        training_time_s=[2.5, 3.5, 1, NAN],
        n_total_params=[10, 10, NAN, NAN],
        overlap=[1, 1, 0, NAN],
    )
    outputs, _ = made(table)
    records = json.loads(json.dumps(outputs.records["other/computational_stats"], allow_nan=False))
    assert [(r["model_name"], r["seed"], r["n_total_params"]) for r in records] == [
        ("a", 0, 10),
        ("a", 1, 10),
        ("b", 0, None),
    ]
    points = outputs.figures["other/compute"].draw().axes[0].lines
    assert [list(point.get_xydata()[0]) for point in points] == [[3, 1], [1, 2]]
    overlap = outputs.tables["other/pretraining_overlap"]
    assert overlap.to_numpy().tolist() == [["d0000", "d0000", "a"]]


AWKWARD = {
    "one cell": frame({"a": [0.0]}),
    "only a floor": frame({"dummy": [0.5, 0.5]}, tasks=["t", "t"]),
    "all equal": frame({"a": [0.5], "dummy": [0.5]}, "unheard_of ↑"),
    "empty dataset": frame({"a": [1, NAN, 2], "dummy": [3, NAN, NAN]}, "rmse", ["t", "t", "u"]),
    "disjoint": frame({"a": [1, NAN], "b": [NAN, 1]}, tasks=["t", "t"]),
    "names": frame(
        {name: [i / 9] * 5 for i, name in enumerate(["dummy", "$x_$", "_a", "=1+1", "task_name"])},
        tasks=["$t_$"] * 5,
    ).assign(category="$c_$", training_time_s=1.0, overlap=True, model_kind=None, core=pd.NA),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning", "error:.*(layout|legend|lim).*:UserWarning")
@pytest.mark.parametrize("missing", ["ignore", "floor"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_are_drawn(name, missing):
    outputs, _ = made(AWKWARD[name], missing=missing)
    assert all(map(to_csv, outputs.tables.values()))
    for each in outputs.figures.values():
        each.draw().savefig(io.BytesIO(), format="png", dpi=20)


@pytest.mark.slow
def test_figures_of_a_large_table_say_what_they_leave_out():
    scores = np.random.default_rng(0).random((52, 130))
    outputs, _ = made(frame(dict(zip(["dummy", *map(str, range(51))], scores, strict=True))))
    assert outputs.tables[RANKS].shape == (131, 53)
    assert max(max(each.draw().get_size_inches()) for each in outputs.figures.values()) < 62
    caption = outputs.figures["core/core_bar_chart"].caption
    assert "best 50 of 52 models" in caption
    assert "of 130 panels" in caption


def test_neuralbench_published(real_tables):
    table = pd.read_csv(real_tables / "neuralbench_published.csv")
    table = table.assign(
        score=table["mean"] / table["perfect"], sd=table["std"] / table["perfect"], perfect=1
    )
    outputs, notes = made(table, missing="ignore")
    expected = {
        RANKS: {"REVE": 4.22, "LaBraM": 4.39, "LUNA": 5.75, "CTNet": 6.08, "Chance": 16.03},
        NORMALIZED: {"REVE": 0.4027, "LaBraM": 0.4019, "CBraMod": 0.3622, "CTNet": 0.34},
        f"{NORMALIZED}_task_max": {"REVE": 0.8569, "LaBraM": 0.7986},
    }
    for stem, values in expected.items():
        found = {model: row(outputs, stem)[model] for model in values}
        assert found == pytest.approx(values, abs=5e-3 if stem == RANKS else 5e-5)
    cells = outputs.tables[RESULTS].set_index("task_name")
    for each in table.itertuples():
        assert cells.loc[each.task, each.model] == f"{each.mean:z.3f} ± {each.std:.3f}"
    assert len(outputs.tables["other/pretraining_overlap"]) == 17
    assert not notes


def test_moabb(real_tables):
    table = pd.read_csv(real_tables / "moabb_within_session.csv")
    table["rank"] = table.groupby("dataset")["score"].rank(method="min", ascending=False)
    expected = table.groupby(["model", "task"])["rank"].mean().groupby("model").mean()
    table[["score", "sd"]] /= 100
    outputs, _ = made(table, missing="ignore")
    assert row(outputs, "full/full_rank_table") == pytest.approx(expected.to_dict())
    assert len(outputs.tables["full/full_table"]) == table["dataset"].nunique()
