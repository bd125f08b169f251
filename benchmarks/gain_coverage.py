"""How often the gain's 95% intervals cover the truth, and how often no gain is called one.

`scores` simulates accuracies by subject and seed, for five checkpoints and their twin at two
fractions. `training` trains linear probes on simulated recordings, with random "checkpoints" beside
one that holds the true features.
"""

import argparse
import os
import sys
import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import cortally

FRACTIONS = (0.05, 1.0)
STEPS = (20, 40, 60, 80, 100)
TWIN = "net-random"


def true_gain(step: np.ndarray, fraction: np.ndarray, size: float) -> np.ndarray:
    """It grows with the step, and is largest where labels are fewest."""
    return size * step / 100 * (1.2 - fraction)


def simulated(
    rng: np.random.Generator,
    n_datasets: int,
    n_subjects: int,
    *,
    size: float,
    validated: bool = False,
    draw_sd: float = 0,
) -> pd.DataFrame:
    """People differ, and so does what each model gains on each. A seed moves all people alike.

    ``draw_sd`` is the luck of a seed's random weights, which is the same on every dataset.
    """
    axes = [(0, *STEPS), FRACTIONS, range(n_datasets), range(n_subjects), range(3)]
    rows = pd.DataFrame(product(*axes), columns=["step", "train_fraction", "d", "person", "seed"])

    def noise(sd: float, *of: str) -> np.ndarray:
        groups = rows.groupby(list(of)).ngroup().to_numpy()
        return rng.normal(0, sd, groups.max() + 1)[groups]

    fraction = rows["train_fraction"].to_numpy()
    expected = 0.45 + 0.1 * fraction + true_gain(rows["step"].to_numpy(), fraction, size)
    expected += noise(0.01, "step", "train_fraction", "d", "seed")
    is_twin = rows["step"] == 0
    if draw_sd:
        expected += np.where(is_twin, noise(draw_sd, "seed"), 0)

    def measured() -> np.ndarray:
        of_people = noise(0.06, "d", "person") + noise(0.02, "step", "d", "person")
        return expected + of_people + rng.normal(0, 0.02, len(rows))

    runs = [rows[name] for name in ("step", "train_fraction", "d", "seed")]
    on_other_people = pd.Series(measured()).groupby(runs).transform("mean")
    return pd.DataFrame(
        {
            "model": ("net@mae:" + rows["step"].astype(str)).mask(is_twin, TWIN),
            "dataset": "d" + rows["d"].astype(str),
            "subject": rows["d"].astype(str) + "-" + rows["person"].astype(str),
            "seed": rows["seed"],
            "train_fraction": fraction,
            "metric": "acc",
            "score": measured(),
            **({"val_score": on_other_people.to_numpy()} if validated else {}),
            "family": np.where(is_twin, None, "net@mae"),
            "step": rows["step"].mask(is_twin),
            "twin": np.where(is_twin, None, TWIN),
        }
    )


def covered(gains: pd.DataFrame, size: float) -> pd.Series:
    """Accuracies without a floor are their own normalised scores."""
    truth = true_gain(gains["step"].to_numpy(float), gains["train_fraction"].to_numpy(), size)
    return (gains["CI_low"] <= truth) & (truth <= gains["CI_high"])


def coverage(
    n_datasets: int, n_subjects: int, validated: bool, draw_sd: float, n_trials: int
) -> str:
    """Return a row of the table. The true gain is 0, so every claim is false."""
    rng, tables = np.random.default_rng(0), []
    for trial in range(n_trials):
        rows = simulated(rng, n_datasets, n_subjects, size=0, validated=validated, draw_sd=draw_sd)
        tables.append(cortally.load_df(rows).pretraining_gain().table.assign(trial=trial))
    gains = pd.concat(tables, ignore_index=True)
    overall, each = covered(gains, 0).groupby(gains["task"].notna()).mean()
    claims = gains["significant"].groupby(gains["trial"]).any().mean()
    return (
        f"| {n_datasets} × {n_subjects} | {'on validation' if validated else 'none'} | "
        f"{draw_sd:g} | "
        f"{100 * overall:.1f} | {100 * each:.1f} | {100 * claims:.0f} |"
    )


def on_scores(n_trials: int) -> None:
    print(
        "| Datasets × subjects | Choice | Luck | Overall, % | On a dataset, % | False claims, % |"
    )
    print("|---|---|---|---|---|---|")
    for case in [(1, 4, False, 0), (2, 6, True, 0), (6, 6, True, 0.02)]:
        print(coverage(*case, n_trials), flush=True)


def on_training(n_trials: int) -> None:
    """Each trial has its own recordings and its own random checkpoints."""
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests import pretrained

    tables = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(CORTALLY_CACHE=f"{name}/cache", CORTALLY_STATE=f"{name}/state")
        for trial in range(n_trials):
            files = {"true": (1, 0)} | {f"random{k}": (0, 1000 + 10 * trial + k) for k in range(4)}
            judgement = cortally.run(
                pretrained.write_task(folder / "bursts.yaml", seed=trial),
                models=pretrained.write_model(folder / "filters.yaml"),
                checkpoints=[
                    pretrained.write_checkpoint(folder / f"{file}.pt", *how)
                    for file, how in files.items()
                ],
                adaptations=pretrained.PROBE,
                from_scratch=True,
                figures=False,
                experiment=f"trial {trial}",
                tracking_uri=f"sqlite:///{folder / 'mlflow.db'}",
            )
            tables.append(judgement.benchmark.pretraining_gain().table.query("tested"))
    gains = pd.concat(tables)
    print(
        "| Checkpoints | Number | Mean gain | Interval above 0 | Below 0 |\n|---|---|---|---|---|"
    )
    for is_true, rows in gains.groupby(gains["model"].str.contains("@true")):
        print(
            f"| {'true features' if is_true else 'random'} | {len(rows)} | "
            f"{rows['gain'].mean():.2f} | {(rows['CI_low'] > 0).sum()} | "
            f"{(rows['CI_high'] < 0).sum()} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["scores", "training"])
    parser.add_argument("--trials", type=int)
    args = parser.parse_args()
    warnings.simplefilter("ignore", cortally.CortallyWarning)
    if args.part == "scores":
        on_scores(args.trials or 100)
    else:
        on_training(args.trials or 10)


if __name__ == "__main__":
    main()
