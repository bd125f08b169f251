import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import cortally as evaluma
from tests.tables import by_model, frame

A = np.array([0.9, 0.8, 0.7, 0.6, 0.5])
SCORES = {name: [[x - 0.01, x + 0.01] for x in A - 0.1 * i] for i, name in enumerate("ABC")}
COLUMNS = {
    "aggregate_ranking": ["model", "score"],
    "iqm_ranking": ["model", "IQM", "CI_low", "CI_high"],
    "bayesian_comparison": ["model_a", "model_b", "p_a_better", "p_equiv", "p_b_better"],
    "frequentist_comparison": ["model_a", "model_b", "rank_diff", "p_value", "significant"],
    "performance_profiles": ["tau", "model", "fraction_within_tau"],
    "elo_ranking": ["model", "ELO", "CI_low", "CI_high"],
    "improvability_ranking": ["model", "improvability"],
}
OURS = """normalized_scores mean_ranks optimality_gap step_down_ranks score_distribution win_rates
probability_of_improvement"""


@pytest.fixture
def rows():
    yield frame(SCORES).drop(columns="task")
    pyplot.close("all")


@pytest.mark.parametrize("analysis", [*COLUMNS, *OURS.split()])
def test_every_result_has_a_table_a_plot_and_a_notebook_view(rows, analysis):
    result = getattr(evaluma.load_df(rows, seed="seed"), analysis)()
    assert list(result.table) == COLUMNS.get(analysis, list(result.table))
    figure, ax = pyplot.subplots()
    assert result.plot(ax=ax, title="Mine", model_colors={"A": "red"}) is figure
    assert ax.get_title("left") == "Mine"
    assert ax.has_data()
    assert tuple(result.plot(figsize=(5, 4)).get_size_inches()) == (5, 4)
    assert "<table" in result._repr_html_()


def test_a_model_keeps_its_colour_after_a_selection(rows):
    def colours(bench):
        (ax,) = bench.mean_ranks().figure().axes
        return dict(zip(bench.models_, (line.get_color() for line in ax.lines), strict=True))

    bench = evaluma.load_df(rows)
    assert len(set(colours(bench).values())) == 3
    assert colours(bench.drop_models(["A"])).items() < colours(bench).items()


def test_plots_take_evalumas_positional_size_and_list_of_colours(rows):
    figure = evaluma.load_df(rows).aggregate_ranking().plot((6, 4), model_colors=["r", "g", "b"])
    assert tuple(figure.get_size_inches()) == (6, 4)
    assert [line.get_color() for line in figure.axes[0].lines] == ["r", "g", "b"]


def test_loaders_and_selections(rows, tmp_path):
    rows.rename(columns={"model": "Backbone", "seed": "Run"}).to_csv(
        tmp_path / "a.csv", index=False
    )
    with pytest.warns(UserWarning, match="change when one joins"):
        bench = evaluma.load_csv(
            tmp_path / "a.csv", model="Backbone", seed="Run", normalization="minmax"
        )
    assert bench.scores_["d0000"].tolist() == pytest.approx([1, 0.5, 0])
    assert bench.drop_datasets(["d0000"]).select_models(["B"]).scores_.shape == (1, 4)
    by_name = evaluma.load_df(
        rows, norm_ref_low="C", norm_ref_high=dict.fromkeys(bench.datasets_, 1)
    )
    assert by_name.scores_.loc["A", "d0000"] == pytest.approx(2 / 3)
    assert evaluma.load_df(rows[2:], drop_incomplete=True).models_ == ["B", "C"]


def test_the_constructor_takes_a_matrix(rows):
    matrix = rows.pivot_table("score", "model", "dataset")
    bench = evaluma.Benchmark(matrix, norm_ref_low=0, norm_ref_high=1, raw_runs=rows)
    assert bench.iqm_ranking().table.equals(
        evaluma.load_df(rows, norm_ref_low=0, norm_ref_high=1).iqm_ranking().table
    )
    matrix.iloc[0, 0] = np.nan
    bench = evaluma.Benchmark(matrix, metric_direction=dict.fromkeys(matrix, "min"))
    assert list(by_model(bench.drop_incomplete().aggregate_ranking())) == ["C", "B"]


def test_evalumas_errors_keep_their_types(rows):
    unseeded = rows.drop(columns="seed")
    for table, options, message in [
        (unseeded, {}, "Duplicate scores in row 0, row 1"),
        (rows[2:], {}, "A on d0000"),
        (rows.assign(metric=["acc", "f1"] * 15), {}, "several metrics"),
        (rows.assign(metric="rmse"), {"metric_type_bounds": {}}, "no natural bounds"),
        (rows, {"metric_type_bounds": {}, "norm_ref_low": 0}, "not both"),
        (rows.assign(c="x"), {"condition_col": "c"}, "two conditions"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluma.load_df(table, **options)
    with pytest.raises(ValueError, match="seed column"):
        evaluma.load_df(unseeded[::2]).iqm_ranking()
    with pytest.raises(TypeError):
        evaluma.load_df("a.csv")


@pytest.mark.parametrize(
    "ranker", ["aggregate", "avg_rank", "elo", "improvability", lambda b: -b.scores_.mean(axis=1)]
)
def test_rank_sensitivity(rows, ranker):
    swapped = rows.replace({"model": {"A": "B", "B": "A"}})
    both = pd.concat([rows.assign(tuning="off"), swapped.assign(tuning="on")])
    group = evaluma.load_df(both, condition_col="tuning").drop_datasets(["d0000"])
    result = group.rank_sensitivity("off", "on", ranker=ranker)
    assert result.table.to_numpy().tolist() == [["A", 1, 2, 1], ["B", 2, 1, -1], ["C", 3, 3, 0]]
    assert list(result.table) == ["model", "rank_off", "rank_on", "delta_rank"]
    assert [result.tau, result.rho] == pytest.approx([1 / 3, 0.5])
    expected = np.nan if callable(ranker) or ranker == "elo" else 1 / 3
    assert result.tau_ci == pytest.approx([expected] * 2, nan_ok=True)
    assert result.plot().axes[0].has_data()
    with pytest.raises(ValueError, match="only one has C"):
        group["on"].rank_sensitivity(group["off"].drop_models(["C"]), "on", "off")


@pytest.mark.parametrize(
    ("line", "stem"),
    [
        ("aggregate --agg mean", "aggregate_ranking"),
        ("rank --seed seed", "iqm_ranking"),
        ("compare", "bayesian_comparison"),
        ("frequentist --alpha 0.1", "frequentist_comparison"),
        ("profiles", "performance_profiles"),
    ],
)
def test_commands_write_evalumas_files_and_print_no_table(lab, rows, line, stem):
    rows.to_csv("a.csv", index=False)
    printed = lab.cortally(line, "a.csv", "--output", "new/folder")
    assert (printed.status, printed.out) == (0, "")
    assert list(pd.read_csv(f"new/folder/{stem}.csv")) == COLUMNS[stem]
    assert (lab.folder / f"new/folder/{stem}.png").read_bytes().startswith(b"\x89PNG")


def test_commands_use_bounds_0_and_1_and_flags_win_over_the_config(lab, rows):
    def means(*flags):
        return lab.cortally(
            "aggregate a.csv --agg mean --no-figures --format json", *flags
        ).by_model("score")

    rows.rename(columns={"score": "value"}).assign(other=0.5).drop(columns="seed")[::2].to_csv(
        "a.csv"
    )
    assert means("--score", "value")["A"] == 0.69
    config = "score: other\nmetric_type_bounds: {acc: [0.5, 1]}\nmetric_direction: {d0000: min}\n"
    (lab.folder / "c.yaml").write_text(config)
    assert means("--config", "c.yaml")["A"] == 0.2
    assert (
        means("--config", "c.yaml", "--score", "value", "--metric-direction", "d0000:max")["A"]
        == 0.38
    )
    lab.cortally("rank a.csv --score value").refused("needs seeds", status=1)


def test_report_needs_neither_torch_nor_mlflow(rows, tmp_path):
    rows.to_csv(tmp_path / "a.csv", index=False)
    program = """
import sys, cortally.cli
status = cortally.cli.main(["report", "a.csv", "--all-analyses"])
print(status, *{"torch", "mlflow", "mne"} & set(sys.modules))
"""
    printed = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert printed.stdout.splitlines()[-1] == "0", printed.stderr
    stems = {
        "aggregate_ranking",
        "bayesian_comparison",
        "frequentist_comparison",
        "performance_profiles",
    }
    tmp_path /= "cortally-report"
    assert {path.stem for path in tmp_path.glob("*.png")} == stems
    for suffix in ("csv", "md", "tex", "png", "pdf"):
        assert (tmp_path / f"stats/elo_ranking.{suffix}").stat().st_size
    page = (tmp_path / "report.html").read_text()
    assert page.index("95% interval") < page.index("Leaderboard") < page.index("<img")
    assert page.count("<img") == page.count('src="data:image/png') > 10
