"""Chooses the windows, channels, baseline and split that suit a folder's recordings."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing, unknown
from cortally.catalog import Problem
from cortally.catalog.dataset import Channels
from cortally.catalog.settings import UNITS
from cortally.mlproject.data.audit import audit, problem_of
from cortally.mlproject.data.audit.quality import foreign_channels
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data_check import look_over
from cortally.mlproject.drafting.contents import FolderContents, Surveyed
from cortally.mlproject.drafting.labelling import LabelColumn, find_labels
from cortally.mlproject.drafting.options import Question, UnansweredError

_EVOKED_S, _LONG_S, _BOLD_LAG_S = 1.5, 4.0, 4.0
# Events of this length are sleep stages, which are scored on one window each, with slow waves.
_STAGE_S = 30.0
# The seconds that MNE's high-pass filters of 0.1 Hz and of 1 Hz take, with a margin.
_FILTER_S = {0.1: 34, 1: 7}
_FEW_SUBJECTS, _MANY_SUBJECTS, _MAX_FOLDS = 5, 100, 5
_FEW_WINDOWS = 20_000
_USUAL_V, _IMPLAUSIBLE_V = 1e-5, 5e-3
_BETWEEN_EARS = re.compile(r"[AM][12]-[AM][12]")
_N_RECORDINGS, _N_WINDOWS = 10, 100
_BAND = (5.0, 45.0)
# A peak is compared with the frequencies this many bins to either side of it.
_FLANK = 2
_MIN_T = 5.0
_TOP_OF_ALPHA = 14.0


@dataclass
class Draft:
    """The keys of a task and of its dataset, with the reason for each.

    Unless ``is_finished``, the classes are only a guess, by which the rest was chosen.
    ``errors`` are those that ``check`` would report.
    """

    contents: FolderContents
    is_finished: bool
    task: dict[str, Any] = field(default_factory=dict)
    dataset: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    def problem(self, **task: Any) -> Problem:
        """Return what is chosen so far, with these keys in place of its own."""
        return self.contents.pose(self.task | task, self.dataset)


def choose(contents: FolderContents) -> Draft:
    """Draft the task, trying it as ``check`` would."""
    options = contents.options
    draft = Draft(contents, is_finished=bool(options.classes or options.column))
    labels = find_labels(contents)
    draft.dataset["labels"] = labels.keys()
    if not labels.of_events and contents.reads[0].survey.epoch:
        draft.dataset["events"], draft.reasons["events"] = ["*"], "Every epoch gives a window."
    if not labels.classes and draft.is_finished:
        draft.task["objective"] = "regression"
    draft.task["window"], draft.reasons["window"] = _window(contents, labels)
    splits = list(_splits(contents, labels))
    draft.task["split"], draft.reasons["split"] = splits[0]
    with collect_notes(quiet=True):
        try:
            examples = gather_examples(draft.problem(), None)
            if contents.modality != "fmri" and _choose_channels(draft, examples):
                examples = gather_examples(draft.problem(), None)
        except InputError as error:
            if draft.is_finished and "'triggers" in str(error):
                text = f"{error} With init, give such keys as in --triggers mask=255."
                raise UnansweredError([Question("--triggers", text)]) from error
            _choose_methods(draft, labels, None)
            draft.errors = [str(error)] if draft.is_finished else []
            return draft
        _choose_methods(draft, labels, examples)
        _choose_split(draft, examples, splits)
        _choose_unit(draft, examples)
        findings = look_over(draft.problem(), None).findings
    draft.errors = [finding.text for finding in findings if finding.level == "error"]
    return draft


def _window(contents: FolderContents, labels: LabelColumn) -> tuple[dict[str, float], str]:
    options, reads = contents.options, labels.among(contents.reads)
    survey, lasts, gaps = reads[0].survey, [], []
    if labels.of_events:
        for read in reads:
            events = [event for event in read.events if labels.name(event.get(labels.column))]
            lasts += [event.duration for event in events]
            gaps += list(np.diff([event.onset for event in events]))
    last, gap = float(np.median(lasts or [0])), float(np.median(gaps or [math.inf]))
    is_continuous = not labels.of_events and not survey.epoch
    start, is_tiled = 0.0, is_continuous
    if options.window:
        start, duration = options.window[0], options.window[1] - options.window[0]
        why = "In seconds from each event."
    elif survey.epoch:
        start, duration = survey.epoch[0], survey.epoch[1] - survey.epoch[0]
        why = "The whole epoch."
    elif survey.space:
        duration = 1 / survey.sfreq
        start = 0 if is_continuous else duration * math.ceil(_BOLD_LAG_S / duration)
        is_tiled = is_continuous or last >= start + 2 * duration
        why = "One volume to a window, once the haemodynamic response has risen."
    elif last >= _STAGE_S and np.mean(np.array(lasts) % _STAGE_S == 0) > 0.9:
        duration, is_tiled = _STAGE_S, True
        why = "A guess, for events that last as sleep stages do."
    elif is_continuous or last > 2 * _LONG_S:
        longest = 0.25 if contents.modality == "emg" else _LONG_S
        duration, is_tiled = min(longest, _floor(min(read.seconds for read in reads))), True
        why = f"The events last {last:.3g} s, and windows are cut all along them."
    elif gap < 2 or (gap < 3 and last < 1):
        duration, why = 0.8, f"A guess, for events that come every {gap:.2g} s."
    else:
        duration = _floor(min(_LONG_S, last if last >= 1 else gap))
        why = "A guess, from how long the events last and how often they come."
    if is_continuous:
        why = "Each recording has one label, and windows are cut all along it."
    window = {"start": round(start, 9), "duration": round(duration, 9)}
    stride = options.stride or (window["duration"] if is_tiled else None)
    return window | ({"stride": stride} if stride else {}), why


def _floor(seconds: float) -> float:
    return math.floor(seconds * 2) / 2 or seconds


def _choose_channels(draft: Draft, examples: Examples) -> bool:
    """Leave out what is no brain signal or is not everywhere. Return whether anything changed."""
    recordings = [examples.recordings[origin] for origin in np.unique(examples.origins)]
    spelt = {
        name: selected.survey.names[index]
        for selected in examples.recordings
        for index, name in zip(selected.picks, selected.channels, strict=True)
    }
    spelt |= {canonical(name): name for name in draft.contents.files.channels}
    counts = Counter(name for selected in recordings for name in selected.channels)
    partial = [name for name in examples.channels if counts[name] < len(recordings)]
    if len(examples.channels) - len(partial) < np.median([len(m.picks) for m in recordings]) / 2:
        partial = []  # The recordings share too little. The audit says what is filled with zeros.
    # The audit takes a channel under 'keep' for one that the user has chosen.
    problem = problem_of(examples)
    unchosen = {problem.dataset_name: problem.dataset.model_copy(update={"channels": Channels()})}
    problem = replace(problem, task=problem.task.model_copy(update={"datasets": unchosen}))
    foreign = [name for name in examples.channels if _BETWEEN_EARS.fullmatch(name)]
    broken = []
    for selected in recordings:
        for finding in foreign_channels(replace(selected, spec=problem), examples):
            foreign += map(canonical, finding.channels)
        spreads = selected.survey.spreads[selected.picks]
        broken += [
            name
            for name, spread in zip(selected.channels, spreads, strict=True)
            if np.isnan(spread)
        ]
    kept = [canonical(name) for name in draft.contents.options.keep]
    for name in kept:
        if name not in spelt:
            raise InputError(unknown("channel for --keep", name, spelt.values()))
    faults = {
        f"apparently not {problem.task.modality.upper()}": foreign,
        "not in every recording": partial,
        "with samples that are not numbers": broken,
    }
    dropped: dict[str, None] = {}
    reasons = []
    for fault, names in faults.items():
        faulty = (spelt[name] for name in names if name not in kept)
        new = dict.fromkeys(name for name in faulty if name not in dropped)
        if new:
            dropped |= new
            reasons.append(f"{listing(new)} ({fault})")
    if len(dropped) == len(examples.channels) or not (dropped or kept):
        return False
    columns = draft.contents.files.channels
    if columns:
        channels = {"keep": [name for name in columns if name not in dropped]}
    else:
        channels = {"drop": list(dropped), "allow": [spelt[name] for name in kept]}
    draft.dataset["channels"] = {key: names for key, names in channels.items() if names}
    if reasons:
        draft.reasons["channels"] = f"Left out: {'; '.join(reasons)}. --keep NAME keeps one."
    return True


def _choose_baseline(draft: Draft, labels: LabelColumn, examples: Examples | None) -> None:
    """Choose the handcrafted pipeline and the band for the kind of response."""
    task, reasons, duration = draft.task, draft.reasons, draft.task["window"]["duration"]
    is_locked = labels.of_events and "stride" not in task["window"]
    rates = flicker_rates(examples) if examples and labels.of_events and duration >= 1 else []
    reasons["preprocessing"] = "The band of such responses, in Hz. The rest is the protocol's."
    if rates:
        task |= {"handcrafted": "cospectra_log_lr", "preprocessing": {"highpass": 1}}
        peaks = listing(f"{rate:.0f}" for rate in rates)
        reasons["handcrafted"] = f"For steady-state responses: classes peak near {peaks} Hz."
    elif is_locked and duration <= _EVOKED_S:
        task |= {"handcrafted": "xdawn_ts_lr", "preprocessing": {"highpass": 1, "lowpass": 30}}
        reasons["handcrafted"] = "For evoked responses, as the windows are short."
    else:
        task["handcrafted"] = "cov_ts_lr"
        reasons["handcrafted"] = "For band power, as in motor imagery or at rest."
        band = {"highpass": 8 if is_locked else 4 if duration < _STAGE_S else 1, "lowpass": 30}
        task["models"] = {"handcrafted": {"preprocessing": band | {"scaler": None}}}
        reasons["models"] = "That baseline needs a band of rhythms, and their true amplitudes."


def _fit_filters(draft: Draft, labels: LabelColumn) -> None:
    """Do without the filters that are longer than the recordings."""
    reads, task = labels.among(draft.contents.reads), draft.task
    filters, shortest = task.pop("preprocessing", {}), min(read.seconds for read in reads)
    why = f"A recording of {shortest:.3g} s is too short for longer filters."
    if any(read.survey.epoch for read in reads):
        rates = {read.survey.sfreq for read in reads}
        filters = dict.fromkeys(["notch", "highpass", "lowpass"])
        filters["sfreq"] = min(rates) if len(rates) > 1 else None
        why = "Epochs are too short to filter, and keep their sampling rate."
        task.pop("models", None)
    elif draft.contents.modality in ("emg", "fmri"):
        return
    elif shortest < _FILTER_S[1]:
        filters |= {"notch": None, "highpass": None, "detrend": True}
        task.pop("models", None)
    elif shortest < _FILTER_S[filters.get("highpass", 0.1)]:
        filters["highpass"] = 1
    else:
        why = draft.reasons.get("preprocessing", "")
    if filters:
        task["preprocessing"], draft.reasons["preprocessing"] = filters, why


def _choose_methods(draft: Draft, labels: LabelColumn, examples: Examples | None) -> None:
    """Choose the baseline, the filters, and a recipe for the amount of data."""
    task, reasons = draft.task, draft.reasons
    if draft.contents.modality in ("eeg", "meg") and labels.classes:
        _choose_baseline(draft, labels, examples)
    _fit_filters(draft, labels)
    if examples is None or len(examples) < _FEW_WINDOWS:
        task["training"] = {"lr": 0.003, "max_epochs": 30, "patience": 10}
        reasons["training"] = "For networks. The protocol's rate was made for far larger datasets."
    if examples and labels.classes:
        counts = np.bincount(examples.targets)
        if counts.max() > 2 * counts.min():
            task["training"] = task.get("training", {}) | {"class_weights": True}


def _splits(contents: FolderContents, labels: LabelColumn) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield the splits that would not leak, the most fitting first, each with its reason."""
    reads = labels.among(contents.reads)
    people: dict[str, list[Surveyed]] = {}
    for read in reads:
        people.setdefault(read.recording.subject, []).append(read)
    classes = {
        name: {c for read in theirs for c in labels.of(read)} for name, theirs in people.items()
    }
    is_personal = len(people) > 1 and all(len(theirs) == 1 for theirs in classes.values())
    is_filed = all(len(set(labels.of(read))) == 1 for read in reads)
    stratify = {"stratify": True} if labels.classes else {}
    last_only = {"kind": "predefined", "val_by": "example", "overlap": "drop"}

    def with_folds(split: dict[str, Any], n_groups: int) -> Iterator[dict[str, Any]]:
        for n_folds in range(min(n_groups, _MAX_FOLDS), 2, -1):
            for val in (0.2, 0.34, 0.5):
                yield split | {"folds": n_folds, "val": val}

    def across() -> Iterator[tuple[dict[str, Any], str]]:
        split: dict[str, Any] = {"kind": "cross_subject"} | (stratify if is_personal else {})
        why = "Each person has one label, so models" if is_personal else "Models"
        why += " are tested on people whom they have not seen."
        if len(people) >= _MANY_SUBJECTS:
            yield split | {"test": 0.2, "val": 0.2}, why
        for folded in with_folds(split, len(people)):
            yield folded, f"{why} Everyone is tested once."
        yield split, why
        if len(people) == 2 and not is_personal:
            yield last_only | {"by": "subject", "test": [*people][1:]}, f"{why} There are two."

    def within() -> Iterator[tuple[dict[str, Any], str]]:
        split = {"kind": "within_subject"}
        why = "Models are tested within each subject"
        n_sessions = min(
            len({read.recording.session for read in theirs}) for theirs in people.values()
        )
        for folded in with_folds(split | {"by": "session"}, n_sessions):
            yield folded, f"{why}, in sessions that they have not seen."
        lasts = {theirs[-1].recording.session for theirs in people.values()}
        if n_sessions > 1 and len(lasts) == 1 and not is_filed:
            yield last_only | {"by": "session", "test": [*lasts]}, f"{why}, on the last session."
        by_file = split | {"by": "recording"} | (stratify if is_filed else {})
        for folded in with_folds(by_file, min(map(len, people.values()))):
            yield folded, f"{why}, in recordings that they have not seen."
        if not is_filed:  # Otherwise a model could tell the label by recognising the recording.
            by_time = split | {"by": "time", "overlap": "drop"}
            for folded in with_folds(by_time, _MAX_FOLDS):
                yield folded, f"{why}, on one stretch of each recording at a time."
            if min(map(len, people.values())) > 1:
                last = [theirs[-1].recording.name for theirs in people.values()]
                yield last_only | {"by": "recording", "test": last}, f"{why}, on the last file."
        yield by_file, f"{why}, in recordings that they have not seen."

    is_few = len(people) < _FEW_SUBJECTS and not is_personal
    if is_few:
        yield from within()
    yield from across()
    if not is_few and not is_personal:
        yield from within()


def _choose_split(
    draft: Draft, examples: Examples, splits: list[tuple[dict[str, Any], str]]
) -> None:
    """Take the first split that the audit accepts, or else the first of all."""
    for split, why in splits:
        findings = audit(replace(examples, spec=draft.problem(split=split)))[1]
        if not any(finding.level == "error" for finding in findings):
            draft.task["split"], draft.reasons["split"] = split, why
            return


def _choose_unit(draft: Draft, examples: Examples) -> None:
    """Correct the unit of files that call millivolts or microvolts volts."""
    contents, recordings = (
        draft.contents,
        sorted(examples.recordings, key=lambda one: one.amplitude),
    )
    is_too_large = recordings[len(recordings) // 2].amplitude > _IMPLAUSIBLE_V
    if contents.modality != "eeg" or contents.options.unit or not is_too_large:
        return
    amplitudes = [background_amplitude(selected) for selected in (recordings[0], recordings[-1])]
    units = {
        min(("V", "mV", "uV"), key=lambda unit: abs(np.log(amplitude * UNITS[unit] / _USUAL_V)))
        for amplitude in amplitudes
        if amplitude > 0
    }
    if len(units) == 1 and units != {"V"}:
        draft.dataset["unit"] = units.pop()
        draft.reasons["unit"] = (
            f"As the files state it, the amplitude is {amplitudes[-1]:.2g} V. Only in this unit "
            "is that plausible for EEG. --unit gives another."
        )


def background_amplitude(selected: SelectedRecording) -> float:
    """Return the SD that the median power in the band amounts to, which drift and mains leave."""
    from scipy.signal import welch

    samples, sfreq = _samples(selected), selected.survey.sfreq
    bins, power = welch(samples, sfreq, nperseg=min(round(2 * sfreq), samples.shape[1]))
    inside = power[:, (bins >= _BAND[0]) & (bins <= _BAND[1])]
    return float(np.sqrt(np.median(inside) * np.ptp(_BAND))) if inside.size else 0.0


def flicker_rates(examples: Examples) -> list[float]:
    """Return the frequency at which each class has a narrow peak, or none if there is no flicker.

    One peak alone counts only above the alpha and mu rhythms, which are narrow too. It reads a few
    recordings, and fits no model.
    """
    from scipy.stats import ttest_ind

    origins = np.unique(examples.origins)
    some = np.unique(origins[np.linspace(0, len(origins) - 1, _N_RECORDINGS).astype(int)])
    step = max(1 / examples.spec.window.duration, 0.5)
    hertz = np.arange(*_BAND, step / 2)
    rows = [examples.rows[origin][:_N_WINDOWS] for origin in some]
    peaks = np.concatenate([_peaks(examples, of_recording, hertz, step) for of_recording in rows])
    targets = examples.targets[np.concatenate(rows)]
    rates = set()
    for target in np.unique(targets):
        inside, outside = peaks[targets == target], peaks[targets != target]
        if min(len(inside), len(outside)) > 2:
            with warnings.catch_warnings(action="ignore"):  # A flat channel has no variance.
                t = np.nan_to_num(ttest_ind(inside, outside, equal_var=False).statistic)
            # The flanks of another class's peak differ too, but are no peak themselves.
            t[inside.mean(axis=0) < np.abs(outside.mean(axis=0))] = 0
            if t.max() > _MIN_T:
                rates.add(round(float(hertz[t.max(axis=0).argmax()]), 1))
    is_flicker = rates and (max(rates) - min(rates) >= step / 2 or max(rates) > _TOP_OF_ALPHA)
    return sorted(rates) if is_flicker else []


def _peaks(examples: Examples, rows: np.ndarray, hertz: np.ndarray, step: float) -> np.ndarray:
    """Return how far each window's log power stands above its flanks, by channel and frequency."""
    from scipy.signal import welch

    selected = examples.recordings[examples.origins[rows[0]]]
    samples = _samples(selected)
    sfreq = selected.survey.sfreq
    length, segment = int(selected.spec.window.duration * sfreq), int(sfreq / step)
    peaks = np.zeros((len(rows), len(examples.channels), len(hertz)), np.float32)
    axis = [examples.channels.index(name) for name in selected.channels]
    for of_window, onset in zip(peaks, examples.onsets[rows], strict=True):
        window = samples[:, round(onset * sfreq) :][:, :length]
        bins, power = welch(window, sfreq, nperseg=min(segment, window.shape[1]), nfft=4 * segment)
        low, centre, high = (
            np.log(power[:, bins.searchsorted(hertz + shift).clip(max=len(bins) - 1)] + 1e-60)
            for shift in (-_FLANK * step, 0, _FLANK * step)
        )
        of_window[axis] = centre - (low + high) / 2
    return peaks


def _samples(selected: SelectedRecording) -> np.ndarray:
    import mne

    with mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        signal: Any = selected.recording.read()
        samples = signal.get_data(picks=list(selected.picks))
    return np.hstack(list(samples)) if samples.ndim == 3 else samples
