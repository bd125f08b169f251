"""How often intervals hold the truth in simulated benchmarks, at each level.

The truth is the expected score on new subjects and seeds, and at the level of tasks on new tasks
too. A task's score is the mean over its subjects, whose jackknife values are then their own scores.
"""

import argparse
from itertools import combinations, pairwise

import numpy as np

from cortally.stats.evidence import LEVELS, Evidence, Level, Subjects
from cortally.stats.pairs import VERDICT_PROBABILITY
from cortally.stats.rank_intervals import rank_intervals

N_MODELS, N_TASKS, N_SEEDS = 8, 10, 3
SUBJECT, MODEL_BY_SUBJECT, MODEL_BY_TASK, SEED = 0.08, 0.03, 0.03, 0.01
STEP = 0.01
MODELS = tuple("abcdefgh")
COLUMNS = ("Scores", "Differences", "Ranks", "A winner among equals", "False passes")


def observe(truth: np.ndarray, n_subjects: int, rng: np.random.Generator) -> Evidence:
    """Test the models, whose true scores are of shape (n_models, n_tasks)."""
    subjects = rng.normal(0, SUBJECT, (N_TASKS, n_subjects))
    subjects = subjects + rng.normal(0, MODEL_BY_SUBJECT, (*truth.shape, n_subjects))
    seeds, shift = rng.normal(0, SEED, (*truth.shape, N_SEEDS)), subjects.mean(axis=2)
    return Evidence(
        MODELS,
        cells=truth + shift + seeds.mean(axis=2),
        seed_variance=seeds.var(axis=2, ddof=1) / N_SEEDS,
        seed_df=np.full(truth.shape, N_SEEDS - 1),
        subjects=tuple(
            Subjects(own, n_subjects) for own in (subjects - shift[..., None]).swapaxes(0, 1)
        ),
        units={str(task): [task] for task in range(N_TASKS)},
    )


def one_benchmark(level: Level, n_subjects: int, rng: np.random.Generator) -> list[float]:
    skill = 0.5 + STEP * np.arange(N_MODELS)
    by_task = rng.normal(0, MODEL_BY_TASK, (N_MODELS, N_TASKS))
    if level != "tasks":  # On these tasks, only their mean is the truth.
        by_task -= by_task.mean(axis=1, keepdims=True)
    evidence = observe(skill[:, None] + by_task, n_subjects, rng)
    table = rank_intervals(evidence, level, 0.05, 1, 0).sort_values("model")
    contrasts = evidence.contrasts([*combinations(range(N_MODELS), 2)])
    gaps, true_ranks = evidence.estimate(contrasts, level), np.arange(N_MODELS, 0, -1)
    equals = rank_intervals(observe(0.5 + by_task, n_subjects, rng), level, 0.05, 1, 0)
    # Each model is worse than the next by exactly the ROPE, so a gate should pass 5% at most.
    neighbours = evidence.contrasts([*pairwise(range(N_MODELS))])
    worse = evidence.estimate(neighbours, level).posterior(STEP)[:, 2]
    return [
        np.mean((table["CI_low"] <= skill) & (skill <= table["CI_high"])),
        np.mean(np.abs(gaps.mean - contrasts @ skill) <= gaps.half_width(0.05)),
        np.mean((table["rank_low"] <= true_ranks) & (true_ranks <= table["rank_high"])),
        (equals["rank_high"] == 1).any(),
        np.mean(1 - worse >= VERDICT_PROBABILITY),
    ]


def coverage(level: Level, n_subjects: int, n_benchmarks: int) -> dict[str, float]:
    rng = np.random.default_rng([n_subjects, LEVELS.index(level)])
    shares = np.mean([one_benchmark(level, n_subjects, rng) for _ in range(n_benchmarks)], axis=0)
    return dict(zip(COLUMNS, shares, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmarks", type=int, default=1000)
    args = parser.parse_args()
    print(f"| Level | Subjects | {' | '.join(COLUMNS)} |\n" + "|---" * (2 + len(COLUMNS)) + "|")
    for level in LEVELS:
        for n_subjects in (5, 20):
            shares = coverage(level, n_subjects, args.benchmarks).values()
            print(f"| `{level}` | {n_subjects} | {' | '.join(f'{s:.1%}' for s in shares)} |")


if __name__ == "__main__":
    main()
