"""How often the verdict is wrong about the checkpoint that it names, in simulated benchmarks.

    python benchmarks/checkpoint_choice.py [--replicates 200] [--only WORDS] [--speed]

Each benchmark has 20 checkpoints and one reference. They are equal, or one checkpoint is better.
The exit status is 1 if a row misses its target.
"""

import argparse
import sys
import time
import warnings
import zlib
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import stats

import cortally

LEVEL, UNIT_SD, GAIN = 0.7, 0.04, 0.08
MOST_LEADS, LEAST_COVERAGE = 0.05, 0.90
N_FOLDS = 5
REFERENCE, BETTER = "reference", "encoder@run:7"


@dataclass(frozen=True)
class Design:
    """How a model's fit to each of ten test units, and to those that validate, comes about.

    ``validated_on`` is ``others``, ``same`` (the test units, with new noise), ``folds`` (the
    next fold's test units) or ``nothing``. ``seed_sd`` is what a seed does to all units alike.
    """

    validated_on: str
    unit: str = "subject"
    n_seeds: int = 1
    seed_sd: float = 0


DESIGNS = {
    "Other people validate": Design("others"),
    "The same, with three lucky or unlucky seeds": Design("others", n_seeds=3, seed_sd=0.02),
    "The same people validate": Design("same"),
    "Five folds": Design("folds"),
    "Ten tasks, no subjects": Design("same", unit="dataset"),
    "No validation scores": Design("nothing"),
}


def draw(
    rng: np.random.Generator, design: Design, gain: float = 0, n_checkpoints: int = 20
) -> pd.DataFrame:
    """Return a score table. Models differ on a unit by chance, and a measurement adds noise."""
    models = np.array([REFERENCE, *(f"encoder@run:{step}" for step in range(n_checkpoints))])
    shape = (len(models), design.n_seeds, 10)
    skills = LEVEL + gain * (models == BETTER)[:, None, None]
    skills = skills + rng.normal(0, design.seed_sd, (*shape[:2], 1))
    fits = rng.normal(0, UNIT_SD, (2, shape[0], 1, shape[2])) + rng.normal(0, 0.02, (2, 1, 1, 10))
    if design.validated_on != "others":
        fits[1] = fits[0]
    test, validation = skills + fits + rng.normal(0, UNIT_SD / 2, (2, *shape))
    model, seed, unit = np.indices(shape).reshape(3, -1)
    table = pd.DataFrame({"model": models[model], "dataset": "d", "seed": seed})
    table[design.unit] = [f"u{number}" for number in unit]
    table = table.assign(metric="accuracy", score=test.ravel())
    if design.validated_on == "others":
        table["val_score"] = validation.mean(axis=2)[model, seed]
    elif design.validated_on == "same":
        table["val_score"] = validation.ravel()
    elif design.validated_on == "folds":
        by_fold = validation.reshape(*shape[:2], -1, N_FOLDS).mean(axis=2)
        table["fold"] = unit % N_FOLDS
        table["val_score"] = by_fold[model, seed, (unit + 1) % N_FOLDS]
    family = np.where(model > 0, "encoder@run", None)
    return table.assign(family=family, step=np.where(model > 0, model - 1, np.nan))


def judge(table: pd.DataFrame) -> tuple[str, bool, bool]:
    """Return the first checkpoint, whether it beats the reference, and if its interval covers."""
    with warnings.catch_warnings(action="ignore", category=cortally.CortallyWarning):
        board = cortally.load_df(table).rank_intervals(n_draws=1).table.set_index("model")
    named = board.drop(REFERENCE).iloc[0]
    leads = named["tier"] < board.loc[REFERENCE, "tier"]
    return str(named.name), bool(leads), bool(named["CI_low"] <= LEVEL <= named["CI_high"])


def judge_on_test(table: pd.DataFrame, design: Design) -> tuple[bool, bool]:
    """Take the best test score, with the paired t-test and the t-interval as if it were alone."""
    scores = table.pivot_table("score", design.unit, "model")
    best = scores[scores.drop(columns=REFERENCE).mean().idxmax()]
    leads = stats.ttest_rel(best, scores[REFERENCE]).confidence_interval().low > 0
    return leads, stats.ttest_1samp(best, LEVEL).pvalue > 0.05


def measure(name: str, n_replicates: int) -> dict[str, float]:
    """Return the shares of one design's benchmarks."""
    design, rng = DESIGNS[name], np.random.default_rng(zlib.crc32(name.encode()))
    equal = []
    for _ in range(n_replicates):
        table = draw(rng, design)
        equal.append((*judge(table)[1:], *judge_on_test(table, design)))
    unequal = [judge(draw(rng, design, GAIN)) for _ in range(n_replicates // 2)]
    columns = ["leads", "covers", "on test: leads", "on test: covers"]
    return dict(zip(columns, np.mean(equal, axis=0), strict=True)) | {
        "better: named": np.mean([named == BETTER for named, *_ in unequal]),
        "better: leads": np.mean([named == BETTER and leads for named, leads, _ in unequal]),
    }


def time_reports() -> None:
    """Print the CPU time of a whole report, by the number of checkpoints."""
    for n_checkpoints in (2, 20, 500):  # The first pays for the imports.
        design = Design("others", n_seeds=3)
        table = draw(np.random.default_rng(0), design, n_checkpoints=n_checkpoints)
        started = time.process_time()
        with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            cortally.load_df(table).report(folder)
        print(f"{n_checkpoints} checkpoints: {time.process_time() - started:.1f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--only", default="")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        time_reports()
        return 0
    missed = False
    for name in (name for name in DESIGNS if arguments.only in name):
        shares = measure(name, arguments.replicates)
        print(name, *(f"{what} {share:.1%}" for what, share in shares.items()), sep=" | ")
        missed |= shares["leads"] > MOST_LEADS or shares["covers"] < LEAST_COVERAGE
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
