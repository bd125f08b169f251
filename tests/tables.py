"""Score tables for tests: written by hand, generated, or real with their peers' results."""

import json

import numpy as np
import pandas as pd
from hypothesis import strategies as st


def frame(scores, metric="acc", tasks=None):
    """Make a table of {model: [a score, or a list of seeds' scores, for each dataset]}."""
    return pd.DataFrame(
        {
            "model": model,
            "task": tasks[index] if tasks else f"d{index:04d}",
            "dataset": f"d{index:04d}",
            "metric": metric,
            "seed": seed,
            "score": score,
        }
        for model, cells in scores.items()
        for index, cell in enumerate(cells)
        for seed, score in enumerate(np.atleast_1d(cell))
    )


@st.composite
def random_frames(draw):
    """Complete tables with many ties, unequal seed counts and sometimes shared tasks."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n_models, n_datasets = draw(st.integers(2, 5)), draw(st.integers(5, 8))
    scores = {
        f"m{i}": [rng.integers(1, 20, rng.integers(2, 4)) / 20 for _ in range(n_datasets)]
        for i in range(n_models)
    }
    tasks = [f"t{i % 5}" for i in range(n_datasets)] if draw(st.booleans()) else None
    return frame(scores, tasks=tasks)


def by_model(result, column=None):
    return result.table.set_index("model")[column or result.table.columns[1]].to_dict()


def by_pair(result, *columns):
    rows = result.table.to_dict("records")
    return {f"{r['model_a']} | {r['model_b']}": [r[column] for column in columns] for r in rows}


def reference(folder, name):
    """Return the rows that the peers were given, and their results."""
    expected = json.loads((folder / f"expected/{name}.json").read_text())
    rows = pd.read_csv(folder / f"{name}.csv")
    if name == "geobench":
        rows = rows[rows.groupby("model")["dataset"].transform("nunique") == 19]
    elif name == "moabb_within_session":
        rows = rows[rows["task"] == "left_right"]
    elif name == "benavoli_cv":
        keys = ["model", "dataset", "metric", "seed"]
        rows = rows.groupby(keys)["score"].mean().round(10).reset_index()
    return rows, expected
