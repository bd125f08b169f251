"""How often the default analysis is wrong about simulated benchmarks, and how much power it has.

    python benchmarks/calibration.py [--replicates 1000] [--only WORDS] [--power]

The scenarios are in scenarios.py. To measure release 0.1.0, put its checkout first on PYTHONPATH.
The row of a real table needs CORTALLY_TEST_DATA. The exit status is 1 if a row misses its target.
"""

import argparse
import os
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import stats

import cortally
from cortally.base.version import VERSION
from cortally.metrics import leave_out

if not __package__:  # Appended, so that another release on PYTHONPATH comes first.
    sys.path.append(str(Path(__file__).parents[1]))

from benchmarks import adaptive_stop, scenarios
from benchmarks.scenarios import Draw

IS_FIRST_RELEASE = VERSION == "0.1.0"
ANALYSES = "cortally.analysis" if IS_FIRST_RELEASE else "cortally.analyses"
TableOptions = import_module(f"{ANALYSES}.options").TableOptions
Origin = import_module(f"{ANALYSES}.origin").Origin
prepare = import_module(f"{ANALYSES}.{'prepared' if IS_FIRST_RELEASE else 'preparation'}").prepare
ROPE = 0.01
MOST_FALSE, LEAST_DIFFERENCES, LEAST_SCORES = 0.07, 0.92, 0.90
Generate = Callable[[np.random.Generator], Draw]


@dataclass(frozen=True)
class Scenario:
    """``claim`` is whether there must be intervals: ``yes``, ``no``, or only of ``differences``."""

    generate: Generate
    claim: str = "yes"


SCENARIOS = {
    **{
        f"{k} models on {n} tasks": Scenario(partial(scenarios.tasks, n_models=k, n_tasks=n))
        for k in (4, 14)
        for n in (3, 5, 10)
    },
    **{
        f"One task, {n} test subjects": Scenario(partial(scenarios.subjects, n_subjects=n))
        for n in (5, 20)
    },
    "Heavy tails, 8 tasks": Scenario(partial(scenarios.tasks, n_models=2, n_tasks=8, tails=3)),
    "A real table, 10 datasets drawn": Scenario(scenarios.real_table),
    "2 tasks, no subjects": Scenario(partial(scenarios.tasks, n_models=2, n_tasks=2), "no"),
    "One subject, errors in runs": Scenario(scenarios.one_subject),
    "Subjects in the column recording": Scenario(scenarios.recordings),
    "Repeated cross-validation": Scenario(scenarios.repeated_folds),
    "Five seeds that share their folds": Scenario(
        partial(scenarios.repeated_folds, n_partitions=1)
    ),
    "Two tasks of five datasets": Scenario(scenarios.two_tasks_of_five),
    "Seeds only, five hidden subjects": Scenario(scenarios.hidden_subjects, "no"),
    "A model fails on 20% of seeds": Scenario(scenarios.failing_seeds, "no"),
    "12 tasks from 4 cohorts": Scenario(scenarios.cohorts),
    "18 tasks, of which 6 and 3 share cohorts": Scenario(
        partial(scenarios.cohorts, sizes=(6, 3, *[1] * 9))
    ),
    "3 to 5 subjects of unequal size": Scenario(scenarios.unequal_subjects),
    "3 to 5 subjects, a quarter at chance": Scenario(scenarios.some_at_chance, "differences"),
    "4 subjects near the ceiling": Scenario(scenarios.near_the_ceiling),
    "5 skewed tasks near the ceiling": Scenario(scenarios.skewed_tasks, "differences"),
    "A diagnosis with no signal, 5 folds": Scenario(scenarios.diagnosis),
    "The same, by AUROC": Scenario(partial(scenarios.diagnosis, metric="auroc")),
    "A rare diagnosis": Scenario(scenarios.rare_diagnosis),
    "Six subjects' votes": Scenario(scenarios.six_votes),
    "The same 8 subjects in 4 tasks": Scenario(
        partial(scenarios.subjects, n_subjects=8, n_tasks=4)
    ),
}
GATE, ADAPTIVE = "The gate on validation scores", "The interval at an adaptive stop"


@contextmanager
def loaded(draw: Draw) -> Iterator[cortally.Benchmark]:
    """Yield the benchmark with every default. Its runs' predictions are read from memory."""
    stored = draw.predictions
    readers: dict[str, Callable] = {
        "tracking.predictions.load_leave_out": lambda run, stage, metric, *_: leave_out.leave_out(
            stored[run], metric
        )
    }
    if IS_FIRST_RELEASE:
        readers = {
            "scores.subjects._cached": import_module("cortally.scores.subjects")._of_one_seed,
            "tracking.predictions.load_predictions": lambda run, **_: stored[run],
        }
    with ExitStack() as stack:
        for name, reader in readers.items():
            stack.enter_context(patch(f"cortally.{name}", reader))
        data = prepare(draw.table, TableOptions.of({}))
        yield cortally.Benchmark._of(data, Origin("memory" if stored else None))


def judge(draw: Draw) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    """Return the scores, the differences, and whether the report calls any model better."""
    with loaded(draw) as bench:
        scores, gaps = bench.rank_intervals(n_draws=1).table, bench.differences().table
        separates = gaps["significant"].any() or scores["tier"].fillna(1).max() > 1
        if IS_FIRST_RELEASE and len(bench.datasets_) > 1:  # Its verdict quoted this test.
            leader = bench.mean_ranks().table["model"].iloc[0]
            test = bench.bayesian_comparison(reference=leader, n_draws=2000).table
            separates |= (test["p_a_better"] >= 0.95).any()
    return scores.sort_values("model"), gaps, bool(separates)


def generators(name: str, n_replicates: int) -> list[np.random.Generator]:
    """Return a generator for each replicate, seeded by the scenario's name."""
    return np.random.default_rng(zlib.crc32(name.encode())).spawn(n_replicates)


def measure(name: str, n_replicates: int) -> dict[str, float]:
    """Return the shares of replicates with a claim and a false one, and the intervals' coverage."""
    rngs = generators(name, n_replicates)
    if name == GATE:
        decided, passed = np.mean([gate_on_validation(rng) for rng in rngs], axis=0)
        return {"claims": decided, "false": passed}
    if name == ADAPTIVE:
        return {"claims": 1, "differences": np.mean([adaptive_stop.replicate(rng) for rng in rngs])}
    claims, false, covered, ends, truths = [], [], [], [], []
    for rng in rngs:
        draw = SCENARIOS[name].generate(rng)
        scores, gaps, separates = judge(draw)
        false.append(separates)
        claims.append(gaps["CI_low"].notna().all() and scores["CI_low"].notna().all())
        if claims[-1]:
            covered.append(((gaps["CI_low"] <= 0) & (gaps["CI_high"] >= 0)).all())
            ends.append(scores[["CI_low", "score", "CI_high"]].to_numpy())
            truths.append(np.broadcast_to(np.array(draw.truth, float), len(scores)))
    found = {"claims": np.mean(claims), "false": np.mean(false)}
    if ends:
        low, score, high = np.moveaxis(ends, -1, 0)
        truth = np.nan_to_num(truths, nan=score.mean())
        found |= {
            "differences": np.mean(covered),
            "scores": np.mean((low <= truth) & (truth <= high)),
        }
    return found


def gate_on_validation(rng: np.random.Generator) -> tuple[bool, bool]:
    """Gate a network of ten level epochs, which is worse by the ROPE, on five people's 135 windows.

    Return whether the gate could decide, and whether it passed.
    """
    sizes, runs = np.full(5, 27), {}
    skills = scenarios.LEVEL + rng.normal(0, 0.06, 5) + rng.normal(0, 0.03, (2, 5))
    estimator = scenarios.answers(rng, skills[1], sizes)
    for seed in range(scenarios.N_SEEDS):
        epochs = [scenarios.answers(rng, skills[0] - ROPE, sizes) for _ in range(10)]
        if IS_FIRST_RELEASE:
            chosen = max(epochs, key=lambda epoch: epoch.scores()["bal_acc"])
        else:
            chosen = import_module("cortally.metrics.selection").fair_predictions(epochs, "bal_acc")
        runs |= {(0, 0, seed, 0): chosen, (1, 0, seed, 0): estimator}
    draw = scenarios.runs_of(runs)
    draw.table["metric"] = "val/bal_acc"
    with loaded(draw) as bench:
        gate = bench.gate("m00", "m01")
    return gate.table["p_not_worse"].notna().item(), gate.passed


def meets_target(name: str, found: dict[str, float], slack: float = 0) -> bool:
    """Say whether a scenario's figures are as they must be."""
    claim = SCENARIOS[name].claim if name in SCENARIOS else "yes"
    return bool(
        (found["claims"] == 0 if claim == "no" else found["claims"] == 1)
        and found.get("false", 0) <= MOST_FALSE + slack
        and found.get("differences", 1) >= LEAST_DIFFERENCES - slack
        and (claim == "differences" or found.get("scores", 1) >= LEAST_SCORES - slack)
    )


POWER = {
    **{
        f"{k} models on {n} tasks": partial(scenarios.tasks, n_models=k, n_tasks=n, gain=gain)
        for k, n, gain in [(4, 3, 0.2), (4, 5, 0.1), (4, 10, 0.05), (14, 5, 0.2), (14, 10, 0.08)]
    },
    **{
        f"{n} subjects, {n_tasks} tasks, {n_seeds} seeds": partial(
            scenarios.subjects, n_subjects=n, n_tasks=n_tasks, gain=gain, n_seeds=n_seeds
        )
        for n, gain in [(5, 0.08), (20, 0.03)]
        for n_tasks, n_seeds in [(1, 1), (2, 1), (3, 1), (1, 3), (2, 3)]
    },
}


def measure_power(name: str, n_replicates: int) -> dict[str, float]:
    """Compare with SciPy's t-interval, and its paired t-test under Bonferroni's correction."""
    rows = []
    for rng in generators(name.partition(",")[0], n_replicates):
        draw = POWER[name](rng)
        scores, gaps, _ = judge(draw)
        units = by_unit(draw)
        low, high = stats.ttest_1samp(units, 0, axis=1).confidence_interval()
        tests = stats.ttest_rel(units[:1], units[1:], axis=1)
        n_pairs = len(list(combinations(units, 2)))
        ours = gaps[(gaps["model_a"] == "m00") & gaps["significant"]]
        rows.append(
            (
                (scores["CI_high"] - scores["CI_low"]).mean(),
                np.mean(high - low),
                len(ours) / (len(units) - 1),
                np.mean((tests.pvalue * n_pairs < 0.05) & (tests.statistic > 0)),
            )
        )
    width, t_width, power, bonferroni = np.mean(rows, axis=0)
    return {"width / t": width / t_width, "power": power, "Bonferroni's": bonferroni}


def by_unit(draw: Draw) -> np.ndarray:
    """Return each model's mean score on each subject, or on each task if there are none."""
    if not draw.predictions:
        return draw.table.pivot_table("score", "model", "dataset").to_numpy()
    each = [
        pd.Series(own.y_score.argmax(axis=1) == own.y_true).groupby(own.subject).mean()
        for own in draw.predictions.values()
    ]
    return pd.DataFrame(each).groupby(draw.table["model"].to_numpy()).mean().to_numpy()


def main() -> int:
    """Print a row for each scenario."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--only", nargs="+", default=[""], help="scenarios with one of these words")
    parser.add_argument("--power", action="store_true", help="measure widths and power instead")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"cortally {VERSION}, {args.replicates:,} replicates of each scenario")
    n_missed = 0
    for name in POWER if args.power else [*SCENARIOS, GATE, ADAPTIVE]:
        lacks_data = "real table" in name and "CORTALLY_TEST_DATA" not in os.environ
        if lacks_data or not any(words in name for words in args.only):
            continue
        if args.power:
            found = measure_power(name, args.replicates)
            is_met = found["width / t"] <= 1.25 and found["power"] >= found["Bonferroni's"]
        else:
            found = measure(name, args.replicates)
            is_met = meets_target(name, found)
        n_missed += not is_met
        figures = "  ".join(f"{what} {value:.3f}" for what, value in found.items())
        print(f"{name:38} {figures}{'' if is_met else '  MISSED'}", flush=True)
    return 1 if n_missed else 0


if __name__ == "__main__":
    sys.exit(main())
