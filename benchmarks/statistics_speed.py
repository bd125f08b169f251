"""Times two analyses beside evaluma's, on one simulated table, with equal numbers of draws.

Needs ``pip install evaluma==0.3.0``. Times are CPU seconds on one thread. With ``--memory`` it
instead reports cortally's peak memory at ten times the datasets.
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import cortally

LOAD = {"seed": "seed", "norm_ref_low": 0.0, "norm_ref_high": 1.0}


def simulated_table(n_datasets: int, n_models: int = 17, n_seeds: int = 3) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    cells = rng.uniform(0.3, 0.7, (n_datasets, 1)) + rng.normal(0, 0.03, (n_models, n_datasets, 1))
    scores = (
        cells
        + rng.normal(0, 0.02, (n_models, 1, 1))
        + rng.normal(0, 0.01, (n_models, n_datasets, n_seeds))
    )
    names = [
        [f"m{i}" for i in range(n_models)],
        [f"d{i}" for i in range(n_datasets)],
        range(n_seeds),
    ]
    index = pd.MultiIndex.from_product(names, names=["model", "dataset", "seed"])
    return pd.DataFrame({"score": scores.ravel(), "metric": "accuracy"}, index).reset_index()


def timed(call: Callable) -> tuple[float, pd.DataFrame]:
    start = time.process_time()
    table = call().table
    return time.process_time() - start, table


def speed() -> None:
    import evaluma

    table = simulated_table(94)
    ours, theirs = cortally.load_df(table, **LOAD), evaluma.load_df(table, **LOAD)
    # The uncorrected interval draws as many seeds in a replicate as evaluma's does.
    cases = {
        "IQM intervals, 1,000 replicates": (
            partial(ours.iqm_ranking, 1000, interval="uncorrected"),
            partial(theirs.iqm_ranking, 1000, random_state=0),
        ),
        "Signed-rank, 136 pairs, 50,000 draws": (
            ours.bayesian_comparison,
            partial(theirs.bayesian_comparison, random_state=0),
        ),
    }
    print("| Analysis | evaluma, s | cortally, s | Ratio | Largest gap |\n|---|---|---|---|---|")
    with threadpool_limits(1):
        for name, (fast, slow) in cases.items():
            before, own = timed(fast)
            peer, expected = timed(slow)
            seconds = (before + timed(fast)[0]) / 2
            gap = (own.select_dtypes("number") - expected.select_dtypes("number")).abs().max().max()
            print(
                f"| {name} | {peer:.1f} | {seconds:.3f} | {peer / seconds:.0f} | {gap:.4f} |",
                flush=True,
            )


def memory() -> None:
    bench = cortally.load_df(simulated_table(940), **LOAD)
    for analysis in (bench.iqm_ranking, bench.bayesian_comparison):
        seconds, _ = timed(analysis)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{analysis.__name__} on 940 datasets: {seconds:.1f} s, peak so far {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true")
    warnings.simplefilter("ignore")
    memory() if parser.parse_args().memory else speed()
