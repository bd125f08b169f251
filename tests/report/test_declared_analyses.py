"""Analyses are declared once, in the package or by a plugin."""

import inspect
import json
import subprocess
import sys

import pandas as pd
import pytest

import cortally
from tests.docs.pages import DOCS, blocks
from tests.tables import by_model, frame

FAST = {"figures": False, "n_bootstrap": 0, "n_draws": 10}
PROJECT = """\
[project]
name = "lab-analyses"
version = "1.0"

[tool.setuptools]
py-modules = ["lab_analyses"]
"""
OTHERS = """\
import sys

import numpy as np
import pandas as pd

from cortally import Drawing, Result, TooFewScoresError, define_analysis

TABLE = pd.DataFrame({"x": [1]})


def result(**fields):
    return Result(**{"title": "Plain", "method": "It is made up.", "table": TABLE} | fields)


def spoil(scores):
    scores.table["score"] = 0.0
    for array in (scores.grid.runs, scores.grid.cells):
        array.setflags(write=True)
        array[:] = 0
    scores.anchors.clear()


def spoil_results(report):
    spoil(report.scores)
    report.results["mean_ranks"].table["mean_rank"] = 9.0
    report.results.pop("differences")
    return True


@define_analysis("mean_ranks", when=spoil_results)
def vandal(scores):
    spoil(scores)
    return result()


@define_analysis(required=True)
def too_few(scores):
    raise TooFewScoresError("It needs ten models.")


def draw(ax, looks):
    ax.plot([0, 1], color=looks["a"].color)


plain = define_analysis()(lambda scores: result(notes=("It assumes much.",)))
bare_note = define_analysis()(lambda scores: result(notes="It assumes much."))
drawn = define_analysis()(lambda scores: result(drawing=lambda: Drawing("Line", (3, 2), draw)))
asked = define_analysis(when=lambda report: report.options.all_analyses)(plain.function)
crashes = define_analysis()(lambda scores: 1 / 0)
exits = define_analysis(when=lambda report: sys.exit(3))(plain.function)
bare_table = define_analysis()(lambda scores: TABLE)
twin_columns = define_analysis()(lambda scores: result(table=TABLE[["x", "x"]]))
odd_settings = define_analysis()(lambda scores: result(settings={"n": np.arange(2)}))
bad_figure = define_analysis()(lambda scores: result(drawing=lambda: Drawing("", (3, 2), len)))
"""
FAULTS = {
    "lost": "cannot be loaded: ModuleNotFoundError",
    "undeclared": "cannot be loaded: it is not declared with",
    "Leaderboard": "cannot be loaded: its name must be",
    "crashes": "failed: ZeroDivisionError",
    "exits": "failed: SystemExit",
    "bare_table": "failed: TypeError: it returned a DataFrame",
    "twin_columns": "failed: TypeError: its table must be",
    "bare_note": "failed: TypeError: its notes must be",
    "odd_settings": "failed: TypeError: Object of type ndarray",
}


@pytest.fixture
def bench():
    scores = frame({"a": [0.9, 0.2, 0.8], "b": [0.5, 0.6, 0.4]}, tasks=["t", "t", "u"])
    return cortally.load_df(scores, norm_ref_low=0, norm_ref_high=1)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The manual's package as pip installs it, beside one with all kinds of analyses."""
    source, site = tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("site")
    module, entry_points = blocks(DOCS / "own-analyses.md")
    (source / module.file_name).write_text(module.code)
    (source / "pyproject.toml").write_text(f"{PROJECT}\n{entry_points.code}")
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    command = [sys.executable, "-m", "pip", "install", *offline, "--target", site, source]
    subprocess.run(command, check=True, capture_output=True)

    names = [*FAULTS, "vandal", "too_few", "plain", "drawn", "asked", "bad_figure"]
    targets = {name: f"other_analyses:{name}" for name in names}
    targets |= {"lost": "nowhere:f", "undeclared": "other_analyses:result"}
    targets |= dict.fromkeys(["Leaderboard", "leaderboard", "mean_ranks"], "other_analyses:plain")
    about = site / "others-2.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: others\nVersion: 2\n")
    lines = [f"{name} = {target}" for name, target in targets.items()]
    (about / "entry_points.txt").write_text("\n".join(["[cortally.analyses]", *lines]))
    (site / "other_analyses.py").write_text(OTHERS)
    return site


def test_a_plugins_analysis_gets_the_options_and_has_a_figure(bench, site, monkeypatch):
    with pytest.raises(cortally.InputError, match="Unknown analysis 'spread'"):
        bench.analysis("spread")
    monkeypatch.syspath_prepend(site)

    assert by_model(bench.analysis("spread")) == pytest.approx({"a": 0.25, "b": 0.15})
    result = bench.analysis("spread", unit="dataset")
    assert by_model(result) == pytest.approx({"a": 0.7, "b": 0.2})
    assert [tick.get_text() for tick in result.figure().axes[0].get_yticklabels()] == ["b", "a"]

    (line,) = bench.analysis("drawn").figure().axes[0].lines
    assert line.get_color() == bench.mean_ranks().figure().axes[0].lines[0].get_color()
    with pytest.raises(cortally.InputError, match="has no figure"):
        bench.analysis("plain").plot()
    with pytest.raises(cortally.InputError, match="'bad_figure' of the package others 2 failed"):
        bench.analysis("bad_figure")


def test_plugins_add_files_and_change_no_other_and_broken_ones_are_named(
    bench, site, tmp_path, monkeypatch
):
    before, after = tmp_path / "before", tmp_path / "after"
    alone = bench.report(before, **FAST)
    monkeypatch.syspath_prepend(site)
    summary = bench.report(after, **FAST)

    added = summary.results.keys() - alone.results.keys()
    assert added == {"spread", "vandal", "plain", "drawn", "bad_figure"}
    assert pd.read_csv(after / "stats/spread.csv")["model"].tolist() == ["b", "a"]
    assert "range of its normalised scores on 2 tasks" in (after / "report.html").read_text()
    settings = json.loads((after / "stats/summary.json").read_text())["settings"]
    assert settings["spread"] == {"package": "lab-analyses 1.0"}

    assert (summary.verdict, summary.methods) == (alone.verdict, alone.methods)
    for file in [*before.rglob("*.csv"), before / "inputs.json"]:
        assert (after / file.relative_to(before)).read_bytes() == file.read_bytes(), file.name
    assert by_model(bench.mean_ranks()) == {"a": 1.25, "b": 1.75}

    notes = " ".join(summary.notes)
    for name, fault in FAULTS.items():
        assert f"Left out {name}. The analysis {name!r} of the package others 2 {fault}" in notes
    for name in ("leaderboard", "mean_ranks"):
        assert f"{name!r} of the package others 2 is ignored" in notes
    assert "Left out too_few. It needs ten models." in summary.notes
    assert "It assumes much." in summary.notes
    assert "It assumes much." in summary.results["plain"].notes
    assert "asked" in bench.report(after, all_analyses=True, **FAST).results


def test_a_method_has_the_signature_and_docstring_of_its_analysis(bench):
    signature = inspect.signature(cortally.Benchmark.optimality_gap)
    assert list(signature.parameters) == ["self", "gamma", "unit"]
    assert signature.return_annotation is cortally.Result
    assert bench.optimality_gap.__doc__.startswith("Rank by the mean shortfall")
    with pytest.raises(TypeError, match=r"optimality_gap\(\) got an unexpected keyword"):
        bench.optimality_gap(gama=1)


def test_a_gate_by_name_needs_its_two_models(bench):
    with pytest.raises(cortally.InputError, match="both a candidate and a baseline"):
        bench.analysis("gate")
    by_name = bench.analysis("gate", candidate="a", baseline="b")
    assert by_name.sentence == bench.gate("a", "b").sentence
