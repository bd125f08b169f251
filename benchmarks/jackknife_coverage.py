"""How often intervals hold the truth, from simulated predictions through the jackknife.

Two models score two classes on 40 windows of each subject. The class varies within a subject, or
is the subject's own, as in a diagnosis. The truth is the mean score of all simulated test sets.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cortally.metrics import Predictions
from cortally.metrics.leave_out import jackknife, vote_weight
from cortally.stats.evidence import Evidence, Subjects

N_WINDOWS, SKILLS = 40, np.array([0.7, 0.5])
SUBJECT, MODEL_BY_SUBJECT = 0.4, 0.2


class Design(NamedTuple):
    metric: str
    diagnosis: bool
    n_subjects: int
    n_folds: int = 1


DESIGNS = (
    *(Design(metric, False, n) for metric in ("bal_acc", "auroc") for n in (5, 20)),
    Design("bal_acc", False, 16, 4),
    *(Design(m, True, n) for m in ("bal_acc", "auroc", "subject/bal_acc") for n in (6, 20)),
    *(Design(metric, True, 15, 5) for metric in ("bal_acc", "auroc")),
)


def predict(design: Design, rng: np.random.Generator) -> list[list[Predictions]]:
    """Return each model's folds."""
    subject = np.repeat(np.arange(design.n_subjects), N_WINDOWS)
    y_true = subject % 2 if design.diagnosis else rng.integers(2, size=len(subject))
    skills = rng.normal(SKILLS[:, None], MODEL_BY_SUBJECT, (2, design.n_subjects))
    skills += rng.normal(0, SUBJECT, design.n_subjects)
    chances = expit(skills[:, subject] * (2 * y_true - 1) + rng.normal(size=(2, len(subject))))
    folds = np.split(np.arange(len(subject)), design.n_folds)
    return [
        [
            Predictions(y_true[rows], y[rows], rows, subject[rows], subject[rows], np.arange(2))
            for rows in folds
        ]
        for y in np.stack([1 - chances, chances], axis=-1)
    ]


def estimate(design: Design, rng: np.random.Generator) -> np.ndarray:
    """Return the first model's score and its lead, and the half-widths of their intervals."""
    cells, values, none = np.zeros((2, 1)), [], np.zeros((2, 1))
    for row, folds in enumerate(predict(design, rng)):
        scores = [own.scores()[design.metric] for own in folds]
        cells[row] = np.mean(scores)
        values.append(jackknife(folds, scores, design.metric))
    subjects = Subjects(np.array(values), design.n_subjects, vote_weight(folds, design.metric))
    evidence = Evidence(("a", "b"), cells, none, none, (subjects,), {"task": [0]})
    found = evidence.estimate(np.array([[1, 0], [1, -1]]), "subjects")
    return np.array([found.mean, found.half_width(0.05)])


def coverage(design: Design, n_sets: int) -> np.ndarray:
    rng = np.random.default_rng(design[1:])
    means, halves = np.stack([estimate(design, rng) for _ in range(n_sets)], axis=1)
    return np.mean(np.abs(means - means.mean(axis=0)) <= halves, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=500, help="test sets of each design")
    args = parser.parse_args()
    print("| Metric | Classes | Subjects | Folds | Score | Difference |\n" + "|---" * 6 + "|")
    for design in DESIGNS:
        classes = "by subject" if design.diagnosis else "by window"
        shares = " | ".join(f"{share:.1%}" for share in coverage(design, args.sets))
        print(f"| {design.metric} | {classes} | {design[2]} | {design[3]} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
