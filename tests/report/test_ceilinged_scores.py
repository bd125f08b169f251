"""Ceilings, versions, the tree of parents and the references, as the evaluator treats them."""

import io
import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cortally
from cortally import InputError
from cortally.report.bibliography import to_bibtex
from cortally.stats.aggregates import tree_scores
from cortally.tracking.ceilinged import ScoreRecord
from cortally.tracking.schema import Kind, Tag
from cortally.tracking.store import open_store
from cortally.tracking.writer import open_run

pytestmark = pytest.mark.quick

ENTRY = "@article{Key2020,\n  title = {A {nested} title},\n  year = 2020\n}"


def load(rows, normalization="auto", missing="raise", protocol=(), **shared):
    table = pd.DataFrame(
        [{"model": "m", "dataset": "d", "metric": "ceiled"} | shared | r for r in rows]
    )
    return cortally.load_df(table, normalization=normalization, missing=missing, protocol=protocol)


def noted(benchmark, phrase):
    return any(phrase in note for note in benchmark.notes)


def totals(result, model="m"):
    return result.table.query("model == @model").set_index("node")["score"].to_dict()


@pytest.mark.parametrize(
    ("metric", "kind", "score", "expected"),
    [
        ("pearsonr", "variance", 0.6, 0.670820),
        ("pearsonr", "correlation", 0.6, 0.75),
        ("r2", "variance", 0.36, 0.45),
        ("r2", "correlation", 0.36, 0.5625),
        ("acc", None, 0.6, 0.75),
        ("ceiled", "variance", 1.128125, 1.128125),
    ],
)
def test_a_ceiling_divides_according_to_its_kind(metric, kind, score, expected):
    benchmark = load([{"score": score}], metric=metric, ceiling=0.8, ceiling_kind=kind)
    assert benchmark.scores_.iat[0, 0] == pytest.approx(expected, abs=1e-6)
    assert not benchmark.notes


def test_the_floor_is_subtracted_unless_the_scheme_is_ceiling():
    rows = [{"score": 0.6, "ceiling": 0.8}, {"model": "dummy", "score": 0.2}]
    rows += [{"dataset": "e", "score": 0.9}, {"dataset": "e", "model": "dummy", "score": 0.5}]
    assert load(rows, metric="acc").scores_.loc["m"].tolist() == pytest.approx([2 / 3, 0.8])
    assert load(rows, "ceiling", metric="acc").scores_.loc["m"].tolist() == pytest.approx(
        [0.75, 0.9]
    )
    errors = [{"score": 3.0}, {"model": "dummy", "score": 5.0}]
    assert load(errors, "ceiling", metric="mse", ceiling=1.0).scores_.at["m", "d"] == pytest.approx(
        0.5
    )


@pytest.mark.parametrize("ceiling", [0, -0.2])
@pytest.mark.parametrize("floor", [[], [{"model": "dummy", "score": -0.5}]])
def test_a_ceiling_at_or_below_zero_is_named(ceiling, floor):
    rows = [{"score": -0.1, "ceiling": ceiling}, {"dataset": "e", "score": 0.4, "ceiling": 0.8}]
    benchmark = load(rows + floor, missing="ignore", metric="r2", parents="neural")
    assert noted(benchmark, f"The ceiling of d is {ceiling} in row 0")
    assert benchmark.scores_.loc["m"].tolist() == pytest.approx([math.nan, 0.5], nan_ok=True)
    assert totals(benchmark.tree())["overall"] == 0.5
    with pytest.raises(InputError, match=f"ceiling of d is {ceiling} .* mean nothing"):
        load(rows)
    with pytest.raises(InputError, match=f"ceiling of b is {ceiling}"):
        ScoreRecord(identifier="b", version=1, raw=0.1, ceiling=ceiling)


def test_doubtful_ceilings_are_named():
    two = [{"score": 0.5, "ceiling": 0.8}, {"model": "n", "score": 0.4, "ceiling": 0.6}]
    with pytest.raises(InputError, match=r"ceilings from 0.6 to 0.8"):
        load(two)
    with pytest.raises(InputError, match="Did you mean 'variance'"):
        load(two[:1], metric="r2", ceiling_kind="varience")
    assert noted(load(two[:1], "minmax", metric="r2"), "do not use the ceilings of d")
    assert noted(load(two[:1], metric="pearsonr"), "without a ceiling_kind")
    assert noted(load(two[:1], metric="acc", ceiling_kind="variance"), "not used for acc")
    parts = [row | {"model": "m", "recording": n} for n, row in enumerate(two)]
    assert load(parts, metric="acc").scores_.iat[0, 0] == pytest.approx(0.45 / 0.7)


def test_versions_are_never_mixed():
    rows = [
        {"score": 0.9, "version": "9", "protocol": "aaa"},
        {"score": 0.5, "version": "10", "protocol": "bbb"},
        {"score": 0.7, "version": None, "protocol": "aaa", "model": "old"},
        {"score": 0.6, "version": "v10", "protocol": "bbb", "model": "new"},
    ]
    benchmark = load(rows)
    assert benchmark.scores_["d"].to_dict() == {"m": 0.5, "new": 0.6}
    assert noted(benchmark, "Only version 10 of d is used, and not 2 scores of version 9")
    assert noted(benchmark, "no score of old")
    assert load(rows, protocol=["aa"]).scores_["d"].to_dict() == {"m": 0.9, "old": 0.7}
    plain = [row | {"protocol": None} for row in rows]
    assert noted(load(plain), "old on d state no version")
    with pytest.raises(cortally.MixedProtocolsError, match="no order"):
        load([{"score": 0.1, "version": "alpha"}, {"score": 0.2, "version": "beta"}])


def test_the_worked_tree():
    parents = {"a": "neural > V1", "b": "V1", "c": "overall > neural>IT", "d": "behavioral"}
    rows = [{"dataset": name, "score": x} for name, x in {"a": 0.6, "c": 1.13, "d": 0.4}.items()]
    rows.append({"model": "n", "dataset": "b", "score": -0.2})
    rows = [row | {"parents": parents[row["dataset"]], "version": 1} for row in rows]
    tree = load(rows, missing="ignore").tree()
    assert totals(tree) == pytest.approx(
        {
            **{"overall": 0.525, "behavioral": 0.4, "behavioral > d": 0.4, "neural": 0.65},
            **{"neural > IT": 1, "neural > IT > c": 1, "neural > V1": 0.3},
            **{"neural > V1 > a": 0.6, "neural > V1 > b": math.nan},
        },
        nan_ok=True,
    )
    assert totals(tree, "n")["overall"] == 0
    assert math.isnan(totals(tree, "n")["behavioral"])
    leaves = tree.table.query("model == 'm' and version == '1'")
    assert leaves["weight"].tolist() == [1 / 2, 1 / 4, 1 / 8, 1 / 8]
    assert tree.table.iloc[0][["n_scored", "n_leaves"]].tolist() == [3, 4]
    assert noted(tree, "counts as 0. That lowers m, n")
    newer = load([row | {"version": 2} for row in rows], missing="ignore").tree()
    assert newer.settings["tree"] != tree.settings["tree"]
    labels = [text.get_text().strip() for text in tree.figure().axes[0].get_yticklabels()]
    assert labels[:4] == ["overall", "├─ behavioral", "│  └─ d", "└─ neural"]


def test_other_tasks_join_the_tree():
    rows = [
        {"task": "x", "score": 0.3, "metric": "pearsonr", "ceiling": 0.6, "parents": "one > eeg"},
        {"task": "y", "score": 1.0, "metric": "mse", "parents": "two > eeg"},
        {"task": "y", "score": 4.0, "metric": "mse", "model": "dummy"},
        {"task": "z", "dataset": "e", "score": 0.8, "metric": "bal_acc"},
        {"task": "z", "dataset": "f", "score": 0.6, "metric": "bal_acc"},
    ]
    found = totals(load(rows, missing="ignore").tree())
    assert [found[n] for n in ("one > eeg", "two > eeg", "other > z")] == pytest.approx(
        [0.5, 0.75, 0.7]
    )
    assert found["overall"] == pytest.approx(0.65)


@pytest.mark.parametrize(
    ("parents", "message"),
    [
        ({"d": "a > b", "e": "b > a"}, "form a circle"),
        ({"d": "a", "e": "a > d"}, "a > d has scores of its own"),
        ({"d": None}, "No score names a parent"),
    ],
)
def test_what_is_no_tree_is_named(parents, message):
    rows = [{"dataset": name, "score": 0.5, "parents": own} for name, own in parents.items()]
    with pytest.raises(InputError, match=message):
        load(rows).tree()


@given(
    st.lists(st.tuples(st.text("ab", max_size=3), st.floats(-1, 2) | st.just(math.nan)), min_size=1)
)
def test_the_root_is_the_weighted_sum_of_the_leaves(drawn):
    leaves = {(*path, str(n)): np.array([x]) for n, (path, x) in enumerate(drawn)}
    found = tree_scores(leaves)
    assert sum(found[path].weight for path in leaves) == pytest.approx(1)
    parts = [found[path].weight * x.clip(0, 1) for path, x in leaves.items()]
    assert np.nan_to_num(found[()].scores[0]) == pytest.approx(np.nansum(parts))


def test_references_hold_only_what_was_stated():
    words = "Zyma et al. (2019), Data 4(1):14; Döner and O'Neil (2000), 5% of a_b, doi:10.1/a_b."
    cited = [("x", words), ("y", ENTRY), ("z@1", ENTRY + "\n" + ENTRY.replace("title}", "sequel}"))]
    assert to_bibtex([*cited, ("w", "A lab's notes")], ["v"]).split("\n\n") == [
        "% For x.\n@misc{zyma2019,\n  author = {{Zyma} and others},\n  year = {2019},\n"
        "  howpublished = {Data 4(1):14},\n}",
        "% For x.\n@misc{doner2000,\n  author = {{Döner} and {O'Neil}},\n  year = {2000},\n"
        "  howpublished = {5\\% of a\\_b, doi:10.1/a\\_b.},\n  doi = {10.1/a_b},\n}",
        f"% For y, z at 1.\n{ENTRY}",
        f"% For z at 1.\n{ENTRY.replace('title}', 'sequel}').replace('Key2020', 'Key2020-2')}",
        "% For w.\n@misc{a,\n  key = {a},\n  howpublished = {A lab\\textquotesingle{}s notes},\n}",
        "% No citation is recorded for v.\n",
    ]


@given(
    st.lists(st.sampled_from(["@misc{k,", "{", "}", "\\", "\n", "A (2020)", "; ", "doi:10.", "é"]))
)
def test_a_damaged_citation_spoils_no_other(pieces):
    text = to_bibtex([("x", "".join(pieces)), ("y", ENTRY)])
    depths = np.cumsum([1 if brace == "{" else -1 for brace in re.findall("[{}]", text)])
    assert depths.min() == depths[-1] == 0
    assert text.endswith(f"% For y.\n{ENTRY}\n")


def test_score_runs_reach_the_benchmark_run_and_its_replay(lab):
    store = open_store(create=True)
    for model, version, raw in (("a", 1, 0.8), ("a", 2, 0.4), ("b", 2, 0.6)):
        record = ScoreRecord(
            **{"identifier": "v1-ridge", "version": version, "parents": ("neural", "V1")},
            **{"metric": "pearsonr", "raw": raw, "ceiled": raw**2 / 0.64, "ceiling": 0.64},
            ceiling_kind="variance",
            citation=ENTRY,
            model_citation="Author (2021), a paper" * (model == "a"),
        )
        tags = {Tag.TASK: record.identifier, Tag.MODEL: model, Tag.SEED: 0}
        with open_run(store, model, Kind.SCORE, tags | record.tags()) as run:
            run.log(metrics=record.metrics())
            run.complete(record.headline)
    done = lab.cortally("benchmark --no-figures --format json")
    assert done.by_model("iqm") == pytest.approx({"a": 0.25, "b": 0.5625})
    assert "Only version 2 of v1-ridge" in done.err
    children = {run.info.run_name: run.data.metrics for run in lab.runs("summary")}
    assert children["b"]["tree/neural/V1"] == pytest.approx(0.5625)
    (benchmark,) = lab.runs("benchmark")
    tree, cited = (lab.artifact(benchmark, name) for name in ("stats/tree.csv", "references.bib"))
    assert pd.read_csv(io.BytesIO(tree))["version"].dropna().tolist() == [2, 2]
    for part in (ENTRY, "@misc{author2021,", "No citation is recorded for the model b."):
        assert cited.decode().count(part) == 1
    assert lab.cortally("benchmark --no-log --output again --replay", benchmark.info.run_id).out
    assert (lab.folder / "again/references.bib").read_bytes() == cited
    assert (lab.folder / "again/stats/tree.csv").read_bytes() == tree
    raw = cortally.load_runs(metric="pearsonr").scores_["v1-ridge"]
    assert raw.to_dict() == pytest.approx({"a": 0.5, "b": 0.75})


def test_an_imported_table_keeps_its_versions_apart(lab):
    (lab.folder / "t.csv").write_text(
        "model,dataset,seed,version,score\nm,d,0,1,0.9\nm,d,0,2,0.5\n"
    )
    assert "2 new" in lab.cortally("import t.csv --own").out
    assert "2 already there" in lab.cortally("import t.csv --own").out
    assert cortally.load_runs().table["score"].tolist() == [0.5]


@pytest.mark.parametrize("metric", ["pearsonr", "test_pearsonr", "Pearson corr"])
def test_every_spelling_of_a_correlation_has_a_ceiling_and_no_dummy(metric):
    rows = [{"score": 0.4}, {"model": "dummy", "score": math.nan}]
    benchmark = load(rows, metric=metric, ceiling=0.64, ceiling_kind="variance")
    assert noted(benchmark, "Not applicable")
    assert benchmark.scores_.to_dict() == {"d": {"m": pytest.approx(0.4 / 0.8)}}
