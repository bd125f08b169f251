"""Trains one model dataset by dataset, until its rank on a leaderboard is settled."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cortally.analyses.forecast import ModelForecast, forecast_model
from cortally.analyses.naming import ModelNames
from cortally.analyses.options import Judging, TableOptions
from cortally.analyses.origin import Origin
from cortally.analyses.preparation import prepare, ranked_models
from cortally.analyses.scores import Scores
from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.keywords import for_terminal
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.base.shortages import job_failure
from cortally.base.terminal import say
from cortally.base.validation import as_seconds
from cortally.benchmark import Benchmark, Judgement
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.plan import Cell, jobs_of, plan_cells
from cortally.mlproject.record import planned_tags
from cortally.report.evaluation import benchmark_run, check_judging
from cortally.scores.published import join_published
from cortally.scores.runs import read_runs
from cortally.scores.scales import as_fractions
from cortally.scores.table import tidy
from cortally.tracking.schema import TRAINING_TIME
from cortally.tracking.store import Store
from cortally.workflows.cached import CachedSweep
from cortally.workflows.judge import judge_into
from cortally.workflows.planned_names import checked_judging, planned_rows
from cortally.workflows.request import Request

TaskDataset = tuple[str, str]
"""A task and a dataset."""
# A model that works nowhere should not download every dataset.
_MOST_FIRST_FAILURES = 3


@dataclass
class AdaptiveSweep:
    """The leaderboard is the experiment's other models, on the datasets that are planned."""

    request: Request
    _tables: list[pd.DataFrame] = field(default_factory=list)
    _failures: list[str] = field(default_factory=list)

    def run(self) -> Judgement:
        """Train, and make the benchmark run. Its ``n_failed`` counts datasets."""
        request, budget = self.request, self.request.mode.budget
        seconds = math.inf if budget is None else as_seconds(budget, "budget")
        check_judging(request.judging)
        cells, store = self._cells(), request.destination.open()
        setup = next(iter(cells.values())).setup
        model = setup.name
        with collect_notes(quiet=True) as notes:
            self._tables = [self._leaderboard(cells, model, store)]
        rows = pd.concat([self._tables[0], planned_rows([setup])], ignore_index=True)
        names = ModelNames(rows, store.uri, store.experiment)
        judging = checked_judging(request.judging, names, {model, *self._others(model)})
        self.request = request = request.replace(judging=judging)
        cells = {place: cells[place] for place in self._forecast(model)[1] if place in cells}
        cached = CachedSweep([], request.selection.seeds, [1.0], store)
        finished = [place for place, cell in cells.items() if cached.is_finished(cell)]
        with benchmark_run(store, request.judging, adopt=request.destination.launched) as run:
            if not request.training.force:
                for place in finished:
                    self._train(cells.pop(place), store, run.run_id)
            notes.append(self._follow_plan(cells, model, seconds, store, run.run_id))
            if len(self._tables) == 1:
                cause = self._failures[0] if self._failures else "Raise `budget`."
                raise CortallyError(f"{model} has no result, so nothing is estimated. {cause}")
            notes += [f"Failed, and so missing: {for_terminal(text)}" for text in self._failures]
            benchmark, judging = self._benchmark(model, store, notes)
            filled = replace(run, judging=judging)
            return judge_into(filled, benchmark, n_failed=len(self._failures))

    def _follow_plan(
        self, cells: dict[TaskDataset, Cell], model: str, budget: float, store: Store, parent: str
    ) -> str:
        """Train until there is a reason to stop, and return it."""
        spent = 0.0
        while True:
            if len(self._tables) == 1 and len(self._failures) >= _MOST_FIRST_FAILURES:
                raise CortallyError(
                    f"{model} failed on the first {_MOST_FIRST_FAILURES} datasets, so no more are "
                    f"tried. {' '.join(self._failures)}"
                )
            now, places = self._forecast(model)
            say(str(now))
            allowed = np.array([place in cells for place in places])
            after = f"after {spent:,.0f} s of training, with {counted(len(cells), 'dataset')} to go"
            if now.best_next(math.inf, allowed) is None:
                return f"The adaptive sweep ended after {spent:,.0f} s, with no dataset left."
            if now.forecast.is_settled():
                return (
                    f"The adaptive sweep stopped {after}: the place of {model} by mean rank is "
                    "settled."
                )
            chosen = now.best_next(budget - spent, allowed)
            if chosen is None:
                return f"The adaptive sweep stopped {after}: none fits what is left of the budget."
            spent += self._train(cells.pop(places[chosen]), store, parent)

    def _train(self, cell: Cell, store: Store, parent: str) -> float:
        """Run all seeds and folds of one dataset, and return the seconds that were trained."""
        request, split = self.request, self.request.mode.split
        try:
            jobs = jobs_of([cell], request.selection)
            checked = check_jobs(jobs, store, request.training, request.compute)
        except CortallyError as error:  # The plan would choose this dataset again at every attempt.
            failure = job_failure(error, "prepare the dataset")
            self._failures.append(f"{cell.problem.dataset_name}: {describe(failure)}")
            say(f"Passed over {self._failures[-1]}")
            return 0
        start = time.monotonic()
        outcomes = execute(checked, parent=parent, blind=split == "val")
        if outcomes.failures:
            job, failure = outcomes.failures[0]
            self._failures.append(f"{job}: {describe(failure)}")
            return time.monotonic() - start
        with collect_notes(quiet=True):
            keys = {job.key: planned_tags(job.setup) for job in jobs}
            metric = cell.problem.task.metric
            rows = read_runs(store, keys=keys, metric=metric, split=split)
        self._tables.append(rows)
        new = rows["run_id"].isin([done.run_id for done in outcomes.finished if not done.reused])
        return float(rows.loc[new, TRAINING_TIME].sum())

    def _cells(self) -> dict[TaskDataset, Cell]:
        selection = self.request.selection
        if selection.debug or selection.shuffle_labels or selection.train_fractions != (1,):
            raise InputError(
                "`adaptive` ranks whole runs on true labels. Leave out `debug`, `shuffle_labels` "
                "and `train_fractions`."
            )
        if selection.layers:
            raise InputError("`adaptive` places one model. Leave out `layers`.")
        cells = plan_cells(selection, add_floor=False)
        names = sorted({cell.setup.name for cell in cells})
        if len(names) > 1:
            raise InputError(f"`adaptive` places one model; got {listing(names)}. Name one.")
        return {(cell.problem.task.name, cell.problem.dataset_name): cell for cell in cells}

    def _leaderboard(
        self, cells: dict[TaskDataset, Cell], model: str, store: Store
    ) -> pd.DataFrame:
        """Published scores take the local names of tasks only beside a local row, so lend some."""
        lent = pd.DataFrame(list(cells), columns=["task", "dataset"]).assign(
            model=model, metric="-", edition=self.request.selection.edition
        )
        stored = read_runs(store, split=self.request.mode.split)
        table = join_published(as_fractions(tidy(pd.concat([stored, lent], ignore_index=True))))
        places = pd.MultiIndex.from_frame(table[["task", "dataset"]])
        wanted = places.isin(list(cells)) & (table["model"] != model)
        if not wanted.any():
            raise InputError(
                f"No other model has a score on these datasets in {store.experiment!r}, so there "
                "is no rank to settle. Run or import some first, or leave out `adaptive`."
            )
        bare = [" / ".join(place) for place in cells if place not in places[wanted]]
        if bare:
            warn(f"Not run, since no other model has a score there: {listing(bare)}.")
        return table[wanted]

    def _prepared(self, models: list[str], notes: Sequence[str] = ()) -> Scores:
        options = {"missing": "ignore", **self.request.judging.table.given(), "models": models}
        table = pd.concat(self._tables, ignore_index=True)
        with collect_notes(quiet=True):
            return prepare(table, TableOptions.of(options), tuple(notes))

    def _others(self, model: str) -> list[str]:
        table = self._tables[0]
        with collect_notes(quiet=True):
            ranked = ranked_models(table, self.request.judging.table)
        return sorted(set(ranked or table["model"]) - {model})

    def _forecast(self, model: str) -> tuple[ModelForecast, list[TaskDataset]]:
        data = self._prepared(self._others(model))
        forecast = forecast_model(data, model, self.request.judging.report.unit)
        rows = data.rows()
        names = dict(zip(rows["label"], rows["dataset"], strict=True))
        return forecast, [(one.task, names.get(one.label, "")) for one in forecast.datasets]

    def _benchmark(self, model: str, store: Store, notes: list[str]) -> tuple[Benchmark, Judging]:
        """A model that lacks datasets is estimated beside the leaderboard, and not ranked in it."""
        ranked, judging = self._others(model), self.request.judging
        if self._forecast(model)[0].forecast.left.any():
            judging = judging.replace(report=judging.report.replace(estimate=model))
        else:
            ranked.append(model)
        origin = Origin(store.uri, store.experiment, None, store.run_url(""))
        return Benchmark._of(self._prepared(ranked, notes), origin), judging
