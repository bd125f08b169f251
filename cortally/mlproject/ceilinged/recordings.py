"""A benchmark file's recordings, cut into windows, and for encoding sorted by stimulus."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.names import zero_padded
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.catalog.benchmark import BenchmarkData, StimuliSpec
from cortally.catalog.conditions import as_number
from cortally.mlproject.ceilinged.encoding import EncodingBenchmark
from cortally.mlproject.ceilinged.features import Stimuli
from cortally.mlproject.data.audit.findings import caveats_of, enforce
from cortally.mlproject.data.audit.leakage import duplicate_findings
from cortally.mlproject.data.audit.quality import recording_findings
from cortally.mlproject.data.embeddings.own_vectors import look_up
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.sources.pyntbci import flicker_codes
from cortally.mlproject.data.splits import UNUSED
from cortally.mlproject.data.splits.groups import groups_of
from cortally.mlproject.data.windows.cutting import output_rate, window_shape, windows_entry
from cortally.mlproject.memory import require_memory

Stretch = tuple[str, int]
"""A stimulus's name, and the frame of it at which a window begins."""

Repetitions = dict[Stretch, list[np.ndarray]]
"""One subject's responses to each stretch, each of shape (n_times, n_channels)."""


@dataclass(frozen=True)
class Recorded:
    """One dataset's windows, of shape (n_windows, n_channels, n_times), and where they lie."""

    examples: Examples
    samples: np.ndarray
    sfreq: float
    caveats: tuple[str, ...]


def read_dataset(dataset: BenchmarkData, data: Path | None) -> Recorded:
    """Preprocess the dataset, or take it from the cache."""
    examples, settings = gather_examples(dataset, data), dataset.preprocessing()
    average = dataset.benchmark.average
    unsplit = np.full(len(examples), UNUSED)
    findings = [*recording_findings(examples), *duplicate_findings(examples, unsplit)]
    enforce(findings)
    n_windows, n_channels, n_times = window_shape(examples, settings)
    if n_times % average:
        raise InputError(f"A window of {n_times} samples is no multiple of 'average'. Change it.")
    require_memory(
        4 * n_windows * n_channels * n_times * (1 + 2 / average),
        f"Reading {dataset.dataset_name!r}",
        "Use fewer channels or recordings, or a lower rate.",
    )
    samples = windows_entry(examples, settings).load()[0].load()
    if settings.clamp:
        samples.clip(-settings.clamp, settings.clamp, out=samples)
    if average > 1:
        samples = samples.reshape(n_windows, n_channels, -1, average).mean(axis=3)
    sfreq = output_rate(examples, settings) / average
    return Recorded(examples, samples, sfreq, caveats_of(findings))


def read_encoding_benchmark(
    datasets: Sequence[BenchmarkData], data: Path | None
) -> EncodingBenchmark:
    """Read all datasets, and keep the stimuli that all their subjects were given."""
    spec, folder = datasets[0].benchmark, datasets[0].folder
    shown = spec.stimuli
    assert shown
    subjects: dict[str, Repetitions] = {}
    files: dict[str, Any] = {}
    categories: dict[str, Any] = {}
    caveats: tuple[str, ...] = ()
    for dataset in datasets:
        name, recorded = dataset.dataset_name, read_dataset(dataset, data)
        caveats += recorded.caveats
        if shown.sfreq and abs(shown.sfreq - recorded.sfreq) > 1e-6:
            raise InputError(
                f"The stimuli have {shown.sfreq:g} Hz, and the responses of {name!r} "
                f"{recorded.sfreq:g} Hz. Make them equal with 'sfreq' or 'average'."
            )
        for subject, repetitions in _repetitions(recorded, shown).items():
            subjects[f"{name}/{subject}" if len(datasets) > 1 else subject] = repetitions
        examples = recorded.examples
        for item, file, *_ in examples.stimuli:
            first_file = files.setdefault(item, file)
            if file and file.name != first_file.name:
                raise InputError(f"The stimulus {item!r} has two files. Give each its own name.")
        if shown.category:
            items = [examples.stimuli[target].item for target in examples.targets]
            categories |= zip(items, groups_of(examples, shown.category), strict=True)
    stretches = _shared_stretches(subjects)
    names = tuple(dict.fromkeys(name for name, _ in stretches))
    places = {name: place for place, name in enumerate(names)}
    stimuli = _stimuli(shown, names, files, [home for home in (folder, data) if home])
    benchmark = EncodingBenchmark(
        spec.name,
        {subject: _stacked(repetitions, stretches) for subject, repetitions in subjects.items()},
        stimuli=replace(stimuli, is_sorted=True),
        categories=[categories[name] for name, _ in stretches] if shown.category else None,
        sfreq=shown.sfreq,
        cyclic=bool(shown.cycle),
        stretches=[(places[name], first) for name, first in stretches],
        version=spec.version,
        parent=spec.parent,
        bibtex=spec.citations,
        public_names=True,  # They are pseudonyms already, where their dataset wants that.
        **spec.scoring.model_dump(exclude_unset=True),
    )
    benchmark.modality, benchmark.caveats, benchmark.datasets = spec.modality, caveats, datasets
    return benchmark


def _repetitions(recorded: Recorded, shown: StimuliSpec) -> dict[str, Repetitions]:
    """An event is one repetition. Its windows are averaged, unless they are stretches of it."""
    examples = recorded.examples
    seconds = examples.offsets
    if shown.cycle:
        cycles = np.rint((seconds - examples.spec.window.start) / shown.cycle + 1e-6)
        seconds = seconds - cycles * shown.cycle
    firsts = np.rint(np.round(seconds * (shown.sfreq or 0), 4)).astype(int)
    subjects: dict[str, Repetitions] = defaultdict(lambda: defaultdict(list))
    groups = pd.DataFrame({"event": examples.events, "first": firsts}).groupby(["event", "first"])
    for (_, first), windows in groups.indices.items():
        subject = str(examples.window_names[0, windows[0]])
        item = examples.stimuli[examples.targets[windows[0]]].item
        subjects[subject][item, int(first)].append(recorded.samples[windows].mean(axis=0).T)
    return subjects


def _shared_stretches(subjects: dict[str, Repetitions]) -> list[Stretch]:
    """Names that are numbers come first, in their order."""
    given = [set(repetitions) for repetitions in subjects.values()]
    shared = set.intersection(*given)
    if len(shared) < 4:
        raise InputError(
            f"The subjects share {counted(len(shared), 'stimulus window')}, and 4 are needed. "
            "Check the 'column' under 'stimuli', or choose subjects with 'where'."
        )
    left_out = sorted({name for name, _ in set.union(*given) - shared})
    if left_out:
        warn(f"Left out, since not all subjects were given them: {listing(left_out, limit=5)}.")

    def order(stretch: Stretch) -> tuple[float, str, Stretch]:
        return np.nan_to_num(as_number(stretch[0]), nan=np.inf), zero_padded(stretch[0]), stretch

    return sorted(shared, key=order)


def _stacked(repetitions: Repetitions, stretches: list[Stretch]) -> np.ndarray:
    """Return (n_stretches, n_repetitions, n_times, n_channels), with NaN where one has fewer."""
    rows = [repetitions[stretch] for stretch in stretches]
    stacked = np.full((len(rows), max(map(len, rows)), *rows[0][0].shape), np.nan, np.float32)
    for into, row in zip(stacked, rows, strict=True):
        into[: len(row)] = row
    return stacked


def _stimuli(
    spec: StimuliSpec, names: tuple[str, ...], files: dict[str, Any], homes: list[Path]
) -> Stimuli:
    if spec.kind == "cvep":
        return Stimuli(names, "vectors", flicker_codes()[[int(name) for name in names]])
    if spec.file:
        paths = [home / Path(spec.file).expanduser() for home in homes or [Path()]]
        path = next((path for path in paths if path.exists()), paths[0])
        return Stimuli(names, "vectors", look_up(path, names, any_shape=True))
    if spec.kind == "image":
        return Stimuli(names, "image", [files[name] for name in names])
    return Stimuli(names, "text", list(names)) if spec.kind == "text" else Stimuli(names)
