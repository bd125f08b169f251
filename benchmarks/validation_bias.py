"""How far a choice made on validation data flatters the validation score, and what is left of it.

The first table has simulated predictions, whose true scores are known. The second has real fits on
simulated noise, where every true score is chance. The third has the cost of one epoch's choice.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from cortally.metrics import Predictions, metric_info
from cortally.metrics.selection import FairChoice, fair_predictions

N_CANDIDATES = 10


@dataclass(frozen=True)
class Scenario:
    """Candidates whose outputs are ``scale * (signal * target + noise) + offset``.

    ``spread`` is the SD of the log scales, and half of it that of the offsets. In a ``diagnosis``,
    each person has one target, and most of the noise is the person's.
    """

    name: str
    metric: str = "bal_acc"
    n_subjects: int = 5
    n_windows: int = 28
    signal: tuple[float, ...] = (0.5,) * N_CANDIDATES
    spread: float = 0
    diagnosis: bool = False
    monitor: str | None = None

    def candidates(self, rng: np.random.Generator) -> tuple[list[Predictions], list[Predictions]]:
        """Return each candidate's predictions of the validation part, and of many new people."""
        scales = np.exp(self.spread * rng.normal(size=N_CANDIDATES))
        offsets = self.spread / 2 * rng.normal(size=N_CANDIDATES)
        many = (2000, 1) if self.diagnosis else (1, 2000)
        sizes = (self.n_subjects, self.n_windows), many
        val, new = (list(self._predict(rng, *size, scales, offsets)) for size in sizes)
        return val, new

    def level(self, rng: np.random.Generator) -> list[Predictions]:
        """Return just the validation part's, all on one scale."""
        scales, offsets = np.ones(N_CANDIDATES), np.zeros(N_CANDIDATES)
        return list(self._predict(rng, self.n_subjects, self.n_windows, scales, offsets))

    def _predict(
        self,
        rng: np.random.Generator,
        n_subjects: int,
        n_windows: int,
        scales: np.ndarray,
        offsets: np.ndarray,
    ) -> Iterator[Predictions]:
        example = np.arange(n_subjects * n_windows)
        person = example // n_windows
        owner, names = person if self.diagnosis else example, person.astype(str)
        labels, numbers = owner % 2, rng.normal(size=len(example))[owner]
        is_regression = self.metric in ("pearsonr", "mae")
        target = numbers if is_regression else 2 * labels - 1
        for signal, scale, offset in zip(self.signal, scales, offsets, strict=True):
            output = scale * (signal * target + rng.normal(size=len(example))[owner] + offset)
            if is_regression:
                arrays = numbers[:, None], output[:, None], example, names, names, np.array([], str)
                yield Predictions(*arrays, "regression")
            else:
                y_score = special.expit(np.column_stack([-output, output]))
                yield Predictions(labels, y_score, example, names, names, np.array(["a", "b"]))


RISING = tuple(0.8 * (1 - np.exp(-np.arange(N_CANDIDATES) / 2)))
SCENARIOS = [
    Scenario("level, 1 subject", n_subjects=1, n_windows=140),
    Scenario("level, 3 subjects", n_subjects=3, n_windows=46),
    Scenario("level, 5 subjects"),
    Scenario("level, 20 subjects", n_subjects=20, n_windows=8),
    Scenario("a learning curve", signal=RISING),
    Scenario("level, unequal confidence", "auroc", spread=1),
    Scenario("the same, chosen by `bal_acc`", "auroc", spread=1, monitor="bal_acc"),
    Scenario("level, unequal scales", "pearsonr", spread=1),
    Scenario("a diagnosis, 4 people", n_subjects=4, n_windows=4, diagnosis=True),
    Scenario("a diagnosis, 12 people", n_subjects=12, n_windows=4, diagnosis=True),
    Scenario("an age, 12 people", "mae", n_subjects=12, n_windows=4, diagnosis=True),
]


def best_of(candidates: list[Predictions], metric: str) -> int:
    info = metric_info(metric)
    sign = 1 if info and info.higher_is_better else -1
    return int(np.argmax([sign * candidate.scores()[metric] for candidate in candidates]))


def leave_one_out(candidates: list[Predictions]) -> np.ndarray:
    """Return each subject's accuracy with the candidate that all the other subjects choose."""
    table = np.array([accuracies(candidate) for candidate in candidates])
    choices = (table.sum(axis=1, keepdims=True) - table).argmax(axis=0)
    return table[choices, np.arange(table.shape[1])]


def accuracies(predictions: Predictions) -> np.ndarray:
    people = np.unique(predictions.subject, return_inverse=True)[1]
    hits = predictions.y_score.argmax(axis=1) == predictions.y_true
    return np.bincount(people, hits) / np.bincount(people)


def mean_and_error(values: list[float]) -> str:
    return f"{np.mean(values):+.3f} ± {stats.sem(values):.3f}"


def simulated_bias(n_replicates: int) -> None:
    print("| Ten candidates | Metric | Best of all | Fair |\n|---|---|---|---|")
    for scenario in SCENARIOS:
        rng, metric, flattered, fair = np.random.default_rng(0), scenario.metric, [], []
        for _ in range(n_replicates):
            val, new = scenario.candidates(rng)
            best = best_of(val, scenario.monitor or metric)
            truth = new[best].scores()[metric]
            predictions = fair_predictions(val, scenario.monitor or metric, headline=metric)
            assert predictions
            flattered.append(val[best].scores()[metric] - truth)
            fair.append(predictions.scores()[metric] - truth)
        cells = [scenario.name, f"`{metric}`", mean_and_error(flattered), mean_and_error(fair)]
        print(f"| {' | '.join(cells)} |", flush=True)


def false_passes(n_replicates: int) -> None:
    """Test a model with a choice against an equal one with none, by a one-sided t-test at 5%."""
    print("\n| Subjects | Best of all, % | Chosen by all others, % | Fair, % |\n|---|---|---|---|")
    for n_subjects in (5, 20):
        scenario = Scenario("", n_subjects=n_subjects)
        rng, passes = np.random.default_rng(0), []
        for _ in range(n_replicates):
            val, baseline = scenario.level(rng), scenario.level(rng)[0]
            predictions = fair_predictions(val, "bal_acc")
            assert predictions
            best = max(map(accuracies, val), key=np.mean)
            gains = np.array([best, leave_one_out(val), accuracies(predictions)])
            test = stats.ttest_1samp(gains - accuracies(baseline), 0, axis=1, alternative="greater")
            passes.append(test.pvalue < 0.05)
        cells = " | ".join(f"{100 * share:.1f}" for share in np.mean(passes, axis=0))
        print(f"| {n_subjects} | {cells} |", flush=True)


def real_fits(n_replicates: int) -> None:
    """A study is made as ``cortally tune`` makes it, with its sampler but with no store."""
    import optuna

    from cortally.catalog import ModelSetup, Preprocessing, Recipe, read_model
    from cortally.mlproject.data.splits import Split
    from cortally.mlproject.data.windows import Windows
    from cortally.mlproject.models import Validated, validate_model

    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def noise(seed: int) -> Windows:
        rng, example = np.random.default_rng(seed), np.arange(280)
        train, val = np.split(example, 2)
        names = (example // 28).astype(str)
        samples = rng.normal(size=(280, 8, 4)).astype(np.float32)
        split = Split(train, val, val[:0], train)
        return Windows(samples, example % 2, names, names, split, ("a", "b"), tuple("ABCDEFGH"), 1)

    def fit(model: str, windows: Windows, recipe: Recipe | None = None, **more: float) -> Validated:
        spec = read_model(model)
        setup = ModelSetup(spec, dict(spec.arguments) | more, Preprocessing(), recipe)
        return validate_model(setup, windows, 33, lambda *_: None)

    def once(validated: Validated) -> tuple[Predictions, Predictions | None]:
        return validated.val, validated.fair

    def tuned(
        seed: int, trial_fit: Callable[[optuna.Trial], Validated]
    ) -> tuple[Predictions, Predictions | None]:
        trials: list[Validated] = []

        def value(trial: optuna.Trial) -> float:
            trials.append(trial_fit(trial))
            return trials[-1].val.scores()["bal_acc"]

        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=8)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.optimize(value, n_trials=20)
        fair = fair_predictions((trial.fair for trial in trials if trial.fair), "bal_acc")
        return trials[study.best_trial.number].val, fair

    def tuned_network(seed: int, windows: Windows) -> tuple[Predictions, Predictions | None]:
        def trial_fit(trial: optuna.Trial) -> Validated:
            lr = trial.suggest_float("lr", 1e-3, 1, log=True)
            return fit("fmri_linear", windows, Recipe(lr=lr, max_epochs=6))

        return tuned(seed, trial_fit)

    def tuned_logistic(seed: int, windows: Windows) -> tuple[Predictions, Predictions | None]:
        return tuned(
            seed, lambda t: fit("logistic", windows, C=t.suggest_float("C", 1e-4, 100, log=True))
        )

    early, whole = Recipe(lr=1e-2), Recipe(lr=1e-2, patience=40)
    ways = {
        "`ridge`, with its grid of penalties": lambda _, w: once(fit("ridge", w)),
        "a network, 40 epochs": lambda _, w: once(fit("fmri_mlp", w, whole)),
        "a network, early stopping": lambda _, w: once(fit("fmri_mlp", w, early)),
        "`logistic`, 20 trials": tuned_logistic,
        "a network, 20 trials": tuned_network,
    }
    print("\n| Fitted on noise | `val_best/` | `val_fair/` |\n|---|---|---|")
    for name, way in ways.items():
        pairs = [way(seed, noise(seed)) for seed in range(n_replicates)]
        columns = (
            [p.scores()["bal_acc"] - 0.5 for p in column] for column in zip(*pairs, strict=True)
        )
        print(f"| {name} | {' | '.join(map(mean_and_error, columns))} |", flush=True)


def costs() -> None:
    print(
        "\n| Validation part | Scoring, ms | Choice, ms | Choice's peak, MiB |\n|---|---|---|---|"
    )
    rng = np.random.default_rng(0)
    for n_windows, width, metric in [
        (500, 4, "bal_acc"),
        (100_000, 4, "bal_acc"),
        (20_000, 1024, "batch_top5_acc"),
    ]:
        example = np.arange(n_windows)
        names, y_true = (example * 10 // n_windows).astype(str), example % width
        first = Predictions(
            y_true, np.empty(0), example, names, names, np.arange(width).astype(str)
        )
        if width > 4:
            vectors = rng.normal(size=(width, width)).astype(np.float32)
            first = replace(first, objective="retrieval", vectors=vectors)
        choice, scoring, choosing, peak = FairChoice(metric), [], [], 0
        for epoch in range(N_CANDIDATES + 1):
            y_score = rng.random((n_windows, width), np.float32 if width > 4 else np.float64)
            candidate = replace(first, y_score=y_score)
            if epoch == N_CANDIDATES:
                tracemalloc.start()
                FairChoice(metric).add(candidate)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                break
            start = time.process_time()
            candidate.scores(full_retrieval=False)
            scoring.append(time.process_time() - start)
            choice.add(candidate)
            choosing.append(time.process_time() - start - scoring[-1])
        times = " | ".join(f"{1000 * np.mean(seconds):.1f}" for seconds in (scoring, choosing))
        print(f"| {n_windows:,} × {width:,}, `{metric}` | {times} | {peak / 2**20:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=1000, help="of simulated predictions")
    parser.add_argument("--fits", type=int, default=100, help="replicates of each real fit")
    args = parser.parse_args()
    if args.replicates:
        simulated_bias(args.replicates)
        false_passes(4 * args.replicates)
    if args.fits:
        real_fits(args.fits)
    costs()


if __name__ == "__main__":
    main()
