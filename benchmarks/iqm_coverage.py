"""How often the 95% IQM interval covers the truth, on simulated scores.

Each trial draws a mean and a spread for every dataset, then the seeds' scores. The truth is the
IQM that unlimited seeds would give at the same trimming share.
"""

import argparse

import numpy as np

from cortally.stats.iqm import iqm_table, trimmed_means
from cortally.stats.units import Units

N_TRUTH_SEEDS = 4000


def coverage(
    n_datasets: int, n_seeds: int, n_trials: int, n_bootstrap: int, *, skewed: bool = False
) -> dict[str, float]:
    rng = np.random.default_rng(0)
    hits = {"seeds": 0, "uncorrected": 0}
    share = n_datasets * n_seeds // 4 / (n_datasets * n_seeds)
    quantiles = np.sort(noise(rng, N_TRUTH_SEEDS * 100, skewed))[50::100]
    for trial in range(n_trials):
        means = rng.uniform(0.1, 0.8, (n_datasets, 1))
        spreads = (0.06 if skewed else 0.02) * rng.lognormal(0, 0.5, (n_datasets, 1))
        unlimited = (means + spreads * quantiles).ravel()
        truth = trimmed_means(unlimited, np.ones(len(unlimited)), share)
        runs = means + spreads * noise(rng, (n_datasets, n_seeds), skewed)
        units = Units(("model",), tuple(map(str, range(n_datasets))), runs[None], "dataset")
        for interval in hits:
            row = iqm_table(units, interval=interval, n_bootstrap=n_bootstrap, seed=trial).iloc[0]
            hits[interval] += row["CI_low"] <= truth <= row["CI_high"]
    return {interval: count / n_trials for interval, count in hits.items()}


def noise(rng: np.random.Generator, shape: int | tuple[int, int], skewed: bool) -> np.ndarray:
    return 1 - rng.standard_exponential(shape) if skewed else rng.standard_normal(shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1500)
    parser.add_argument("--replicates", type=int, default=2000)
    args = parser.parse_args()
    print("| Datasets × seeds | Noise | Default, % | Uncorrected, % |\n|---|---|---|---|")
    for n_datasets, skewed in [(5, False), (10, False), (36, False), (36, True), (94, False)]:
        found = coverage(n_datasets, 3, args.trials, args.replicates, skewed=skewed)
        ours, theirs = (f"{100 * share:.1f}" for share in found.values())
        print(
            f"| {n_datasets} × 3 | {'large, skewed' if skewed else 'normal'} | {ours} | {theirs} |"
        )


if __name__ == "__main__":
    main()
