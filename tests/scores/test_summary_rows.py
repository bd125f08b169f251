"""Rows that sum up others are left out, and names that look alike are one."""

import pandas as pd
import pytest

import cortally
from tests.tables import frame

SCORES = {"a": [0.9, 0.6, 0.6], "b": [0.5, 0.4, 0.3]}


def with_row(column, name, scores):
    rows = frame(SCORES, "score")[["model", "dataset", "score"]].rename(columns={"dataset": column})
    extra = pd.DataFrame({"model": list(SCORES), column: name, "score": scores})
    return pd.concat([rows, extra], ignore_index=True).assign(
        **({} if column == "dataset" else {"dataset": "d"})
    )


@pytest.mark.parametrize("column", ["dataset", "subject", "recording", "fold", "seed"])
@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("Average", [0.7, 0.4]),
        ("Mean ± SD", [0.7, 0.4]),
        ("Avg. over all tasks", [0.7, 0.4]),
        ("Overall", [0.75, 0.42]),
        ("TOTAL", [2.1, 1.2]),
        ("std", [0.17, 0.1]),
        ("Max", [0.9, 0.5]),
    ],
)
def test_a_summary_row_is_left_out(column, name, scores):
    bench = cortally.load_df(with_row(column, name, scores))
    assert len(bench.table) == 6
    assert bench.scores_.mean(axis=1).tolist() == pytest.approx([0.7, 0.4])
    assert f"Left out {name!r}" in bench.notes[0]


@pytest.mark.parametrize(
    ("column", "name", "scores"),
    [
        ("dataset", "ALL", [0.97, 0.8]),
        ("subject", "Max", [0.7, 0.4]),
        ("subject", "SD", [0.7, 0.4]),
    ],
)
def test_a_real_one_with_such_a_name_is_kept(column, name, scores):
    bench = cortally.load_df(with_row(column, name, scores))
    assert len(bench.table) == 8
    assert f"{name!r} counts as a {column}" in bench.notes[0]


def test_a_mean_is_kept_where_it_is_the_only_score():
    rows = frame({"ours": [[0.5, 0.7]], "theirs": [0.8]}).assign(seed=[0, 1, "mean"])
    assert cortally.load_df(rows).scores_["d0000"].tolist() == [0.6, 0.8]
    assert cortally.load_df(rows.assign(dataset="Overall", task="Overall")).datasets_ == ["Overall"]


def test_a_task_is_a_summary_only_without_datasets_of_its_own():
    rows = frame(SCORES, tasks=["sleep", "Overall", "motor"])
    assert len(cortally.load_df(rows).datasets_) == 3
    assert cortally.load_df(rows.drop(columns="dataset")).datasets_ == ["motor", "sleep"]


def test_a_model_called_mean_is_a_summary_only_if_it_is_the_mean():
    assert cortally.load_df(frame(SCORES | {"mean": [0.7, 0.5, 0.45]})).models_ == ["a", "b"]
    assert "mean" in cortally.load_df(frame(SCORES | {"mean": [0.6, 0.5, 0.45]})).models_


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u2009", "\u3000", "\t", "  ", " \u200b"])
def test_names_that_differ_in_their_kind_of_space_are_one(space):
    rows = frame({"my net": [[0.5, 0.7]], "b": [[0.1, 0.2]]}).assign(task="a set", dataset="a set")
    rows.loc[1, ["model", "task", "dataset"]] = [f"my{space}net", *[f"a{space}set"] * 2]
    assert cortally.load_df(rows).scores_.to_dict() == {
        "a set": pytest.approx({"b": 0.15, "my net": 0.6})
    }
