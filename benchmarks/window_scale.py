"""How far real windows, and windows in a wrong unit, lie from a logged model's training scale.

Give the folder of real recordings that the tests use. No model is trained. Each fold's limits come
from its training windows, and each of its test windows is judged alone.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from cortally.catalog import Preprocessing, Problem, read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.logged.card import training_scale
from cortally.mlproject.logged.scale import Amplitudes, Limits

EXAMPLES = Path(__file__).parents[1] / "examples"
IN_EXAMPLES = {
    "muse_p300": "muse",
    "muse_n170": "muse",
    "muse_ssvep": "muse",
    "mental_arithmetic": "eegmat",
    "myo_emg": "myo_emg",
    "haxby": "haxby",
}
OTHERS = {
    "eegmmidb": {
        "source": {"pattern": "S{subject}/S*R{run}.edf"},
        "where": {"run": [4, 8, 12]},
        "labels": {"events": ["T1", "T2"]},
        "window": {"duration": 4},
    },
    "mumtaz2018": {
        "source": {"pattern": "MDD S{subject} {label}.edf", "exclude": ["MDD S34 *"]},
        "channels": {"drop": ["A2-A1", "EEG 23A-23R", "EEG 24A-24R"]},
        "labels": {"files": ["EC", "EO"]},
        "window": {"duration": 5, "stride": 5},
    },
}


def problems(data: Path) -> Iterator[tuple[str, Problem, Path]]:
    """Yield each dataset's name, its problem and its folder."""
    for name, folder in IN_EXAMPLES.items():
        yield name, read_task(EXAMPLES / f"{name}.yaml").problems()[0], data / folder
    yield "cvep", read_task("demo/cvep").problems()[0], data
    for name, dataset in OTHERS.items():
        task = {"window": dataset["window"], "split": {"kind": "cross_subject", "folds": 4}}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{name}.yaml")
            path.write_text(yaml.safe_dump(task | {"datasets": {name: dataset}}))
            yield name, read_task(path).problems()[0], data / name


def measured(windows: Windows, problem: Problem) -> Amplitudes:
    """Return the amplitudes of all windows."""
    parts = np.array_split(np.arange(len(windows.targets)), 20)
    return Amplitudes.of((np.asarray(windows.samples[part]) for part in parts), problem.modality)


def margins(problem: Problem, data: Path, scaler: str | None) -> dict[str, float]:
    """Return how near real test windows come to the limits, and what becomes of raw ones."""
    folds, usual = audited_splits(problem, data), problem.preprocessing()
    is_fmri = problem.modality == "fmri"
    factor = 1 if scaler or is_fmri else 1e4
    settings = usual.model_copy(update={"scaler": scaler, "factor": factor})
    untouched = Preprocessing(notch=None, highpass=None, lowpass=None, scaler=None, baseline=False)
    windows = load_windows(folds[0], settings)
    real = measured(windows, problem)
    raw = measured(load_windows(folds[0], untouched.model_copy(update={"sfreq": None})), problem)
    rows = []
    for fold in folds:
        scale = training_scale(replace(windows, split=fold.split), problem.modality)
        limits, test = Limits.of(scale, settings, problem.modality), fold.split.test
        assert limits
        loudest = np.sort(real.median[test])[-8:]
        row = {
            "n_test": len(test),
            "refused": limits.outside(real)[test].sum(),
            "below_high": limits.high / np.nanmax(real.median[test]),
            "above_low": np.nanmin(real.upper[test]) / limits.low,
            "below_throughout": limits.throughout / loudest[0],
        }
        for unit, times in ({"raw": 1} if is_fmri else {"raw": 1, "microvolts": 1e6}).items():
            wrong = Amplitudes(raw.median[test] * times, raw.upper[test] * times)
            is_refused = limits.outside(wrong).any() or limits.is_large_throughout(wrong)
            row |= {f"{unit}_alone": limits.outside(wrong).mean(), f"{unit}_batch": is_refused}
        rows.append(row)
    table = pd.DataFrame(rows)
    sums, least = ["n_test", "refused"], ["below_high", "above_low", "below_throughout"]
    return {**table.mean(), **table[sums].sum(), **table[least].min()}


def main() -> None:
    """Print a row for each dataset, with its scaler and without."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    warnings.simplefilter("ignore")
    rows = {
        (name, scaler or "none"): margins(problem, folder, scaler)
        for name, problem, folder in problems(parser.parse_args().data)
        for scaler in (problem.preprocessing().scaler or "robust", None)
    }
    print(pd.DataFrame(rows).T.round(2).to_string())


if __name__ == "__main__":
    main()
