"""Runs the analyses of a report, and gathers the leaderboard, verdict and notes from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pandas as pd

from cortally.analyses.declaration import Analysis, Report
from cortally.analyses.forecast import EstimateResult
from cortally.analyses.gate import GateResult
from cortally.analyses.intervals import standings_of
from cortally.analyses.options import ReportOptions
from cortally.analyses.plugins import find_analysis, plugin_analyses
from cortally.analyses.pretraining_gain import GainResult
from cortally.analyses.registry import REPORTED
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores, not_pooled
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import collect_notes, for_report, warn
from cortally.report.leaderboard import leaderboard
from cortally.report.verdict import (
    calibration_notes,
    caveats,
    choice_sentences,
    methods,
    threats,
    undecided_notes,
    verdict,
)

_MOST_ESTIMATES = 3
_MOST_CHOICES = 3


@dataclass(frozen=True)
class Summary:
    """A benchmark's results.

    Attributes
    ----------
    leaderboard : DataFrame
        A row for each model, best first.
    results : dict
        Each analysis that could be made, by the stem of its files.
    verdict, notes : list of str
        Who leads, in at most four sentences, and what was left out or assumed.
    answers : list of str
        The lines that stand beside the verdict: the gate's, the estimates that were asked for,
        the choices among checkpoints or layers, and whether pretraining helped.
    methods : str
        How all that the verdict says was computed.
    parts : dict
        Each modality's summary, where there are several. The whole then has their leaderboards
        one after another, and no results of its own.
    """

    leaderboard: pd.DataFrame
    results: dict[str, Result]
    verdict: list[str]
    notes: list[str]
    methods: str
    answers: list[str] = field(default_factory=list)
    parts: dict[str, "Summary"] = field(default_factory=dict)

    @property
    def passed(self) -> bool | None:
        """Whether the gate passed, if there is one."""
        return getattr(self.results.get("gate"), "passed", None)


def summarize(scores: Scores, options: ReportOptions) -> Summary:
    """Run every analysis. One that the table is too small for is left out, with its reason."""
    if scores.parts:
        return _by_modality(scores, options)
    with collect_notes() as notes:
        results = _run_analyses(Report(scores, options))
    board = leaderboard(scores, results, options)
    doubts = threats(board, results)
    words = verdict(board, results, doubts, options.rope)
    lesser = [note for note in doubts if note not in words]
    if scores.scope:
        words[0] = f"For {scores.scope}: {words[0]}"
    gate, estimates = results.get("gate"), results.get("rank_estimates")
    answers = [gate.sentence] if isinstance(gate, GateResult) else []
    gain = results.get("pretraining_gain")
    answers += [gain.sentence] if isinstance(gain, GainResult) else []
    if isinstance(estimates, EstimateResult):
        if options.estimate:
            answers += estimates.sentences[:_MOST_ESTIMATES]
        else:
            notes += estimates.sentences[:_MOST_ESTIMATES]
    answers += choice_sentences(results)[:_MOST_CHOICES]
    notes += undecided_notes(results)
    every = [*calibration_notes(results), *lesser, *scores.notes, *notes, *caveats(scores)]
    return Summary(board, results, worded(words), worded(every), methods(results), worded(answers))


def worded(sentences: Iterable[str]) -> list[str]:
    """Word sentences as a report has them: it names flags, whoever asked for it."""
    return [str(for_report(sentence)) for sentence in sentences]


def _by_modality(scores: Scores, options: ReportOptions) -> Summary:
    if options.candidate or options.estimate:
        raise not_pooled(scores.parts)
    parts: dict[str, Summary] = {}
    notes = worded(scores.notes)
    for name, part in scores.parts.items():
        with collect_notes(quiet=True) as new_notes:
            parts[name] = summarize(part, options)
        for note in new_notes:
            warn(f"{name}: {note}")
        of_table = worded(part.notes)
        notes += [f"{name}: {note}" for note in parts[name].notes if note not in of_table]
    boards = {name: part.leaderboard for name, part in parts.items()}
    board = pd.concat(boards, names=["modality"]).reset_index(level=0).reset_index(drop=True)
    if "train_fraction" in board:
        board["train_fraction"] = board["train_fraction"].fillna(1.0)
    if "reference" in board:
        board["reference"] = board["reference"].ne(False)
    words = [" ".join(part.verdict) for part in parts.values()]
    each = " ".join(f"For {name}: {part.methods}" for name, part in parts.items())
    answers = [f"For {name}: {line}" for name, part in parts.items() for line in part.answers]
    return Summary(board, {}, words, notes, each, answers, parts)


def _run_analyses(report: Report) -> dict[str, Result]:
    """Plugins come last, so that no built-in analysis depends on one."""
    for name in [*REPORTED, *plugin_analyses()]:
        try:
            _add(report, find_analysis(name))
        except InputError as error:
            if name in REPORTED and REPORTED[name].required:
                raise
            warn(f"Left out {name}. {error}")
    return report.results


def _add(report: Report, analysis: Analysis) -> None:
    if not analysis.belongs_in(report):
        return
    try:
        with collect_notes(quiet=analysis.separate_test) as notes:
            result = analysis.run_for(report)
    except TooFewScoresError:
        if analysis.optional and not report.options.all_analyses:
            return
        raise
    standings = standings_of(report.results)
    if standings:
        result = result._passing_over(standings.error_model.passed_over)
    words = [result.method]
    if analysis.separate_test:
        words += [*notes, "The verdict and the tiers do not rest on this."]
    report.results[analysis.name] = replace(result, method=" ".join(worded(words)))
