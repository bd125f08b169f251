"""Finds a benchmark by its name, its file, or the name of a user's object."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.folders import data_folder
from cortally.base.names import zero_padded
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog import is_file_name, list_tasks
from cortally.catalog.benchmark import BenchmarkSpec, StimuliSpec
from cortally.catalog.conditions import as_number
from cortally.catalog.lookup import is_reference, list_benchmarks, read_benchmark
from cortally.catalog.own.importing import import_made, made
from cortally.catalog.plugins import load_plugin, plugin_names
from cortally.catalog.yaml_files import top_keys
from cortally.mlproject.ceilinged.encoding import EncodingBenchmark
from cortally.mlproject.ceilinged.features import Stimuli
from cortally.mlproject.ceilinged.recordings import Recorded, read_dataset
from cortally.mlproject.data.embeddings.own_vectors import look_up
from cortally.mlproject.data.sources.pyntbci import flicker_codes
from cortally.mlproject.data.splits.groups import groups_of


def load_benchmark(
    name: str | Path, *, data: str | Path | None = None, dataset: str | None = None
) -> Any:
    """Return a benchmark or a decoding task, of the catalogue, a plugin, a file or ``module:name``.

    ``data`` is where its recordings are, and ``dataset`` keeps only that one.
    """
    from cortally.mlproject.ceilinged.decoding import TaskBenchmark

    tasks, built_in = [*list_tasks(), *plugin_names("task")], list_benchmarks()
    if name in tasks or (is_file_name(name) and "kind" not in top_keys(Path(name).expanduser())):
        return TaskBenchmark(name, dataset=dataset, data=data)
    if is_file_name(name) or name in built_in:
        return _from_file(name, data_folder(data), dataset)
    is_plugin = name in plugin_names("benchmark")
    if not (is_plugin or is_reference(str(name))):
        known = [*built_in, *plugin_names("benchmark"), *tasks]
        raise InputError(f"{unknown('benchmark', str(name), known)} A file's name ends in .yaml.")
    found = load_plugin("benchmark", str(name)) if is_plugin else None
    if isinstance(found, Path):
        return _from_file(found, data_folder(data), dataset)
    if dataset:
        raise InputError(f"{name} is an object, and has no datasets to choose from.")
    return made(found, str(name)) if is_plugin else import_made(str(name))


def _from_file(name: str | Path, data: Path | None, dataset: str | None) -> Any:
    from cortally.mlproject.ceilinged.recordings import as_problem

    pass
    from cortally.mlproject.ceilinged.signals import SignalBenchmark

    spec, folder = read_benchmark(name)
    if dataset and dataset not in spec.datasets:
        raise InputError(unknown("dataset", dataset, spec.datasets))
    if dataset and len(spec.datasets) > 1:
        only = {"name": f"{spec.name}.{dataset}", "datasets": {dataset: spec.datasets[dataset]}}
        spec = spec.model_copy(update=only)
    make = encoding_benchmark if spec.kind == "encoding" else SignalBenchmark
    benchmark = make(spec, folder, data)
    benchmark.problems = tuple(as_problem(spec, name, folder) for name in spec.datasets)
    return benchmark


Row = tuple[str, int]
"""A stimulus's name, and the frame of it at which a window begins."""


def encoding_benchmark(
    spec: BenchmarkSpec, folder: Path | None, data: Path | None
) -> EncodingBenchmark:
    """Read all datasets, and keep the stimuli that all their subjects were given."""
    assert spec.stimuli
    shown, subjects = spec.stimuli, dict[str, dict[Row, list[np.ndarray]]]()
    files, categories = dict[str, Any](), dict[str, Any]()
    caveats: tuple[str, ...] = ()
    for name in spec.datasets:
        recorded = read_dataset(spec, name, folder, data)
        caveats += recorded.caveats
        if shown.sfreq and abs(shown.sfreq - recorded.sfreq) > 1e-6:
            raise InputError(
                f"The stimuli have {shown.sfreq:g} Hz, and the responses of {name!r} "
                f"{recorded.sfreq:g} Hz. Make them equal with 'sfreq' or 'average'."
            )
        for subject, own in _repetitions(recorded, spec).items():
            subjects[f"{name}/{subject}" if len(spec.datasets) > 1 else subject] = own
        examples = recorded.examples
        for item, file, *_ in examples.stimuli:
            if files.setdefault(item, file) != file and file and file.name != files[item].name:
                raise InputError(f"The stimulus {item!r} has two files. Give each its own name.")
        if shown.category:
            items = [examples.stimuli[target].item for target in examples.targets]
            categories |= zip(items, groups_of(examples, shown.category), strict=True)
    rows = _shared_rows(subjects)
    names = tuple(dict.fromkeys(name for name, _ in rows))
    places = {name: place for place, name in enumerate(names)}
    stimuli = _stimuli(shown, names, files, [home for home in (folder, data) if home])
    benchmark = EncodingBenchmark(
        spec.name,
        {subject: _stacked([own[row] for row in rows]) for subject, own in subjects.items()},
        stimuli=replace(stimuli, is_sorted=True),
        categories=[categories[name] for name, _ in rows] if shown.category else None,
        sfreq=shown.sfreq,
        cyclic=bool(shown.cycle),
        stretches=[(places[name], first) for name, first in rows],
        version=spec.version,
        parent=spec.parent,
        bibtex=spec.citations,
        public_names=True,  # They are pseudonyms already, where their dataset wants that.
        **spec.scoring.model_dump(exclude_unset=True),
    )
    benchmark.modality, benchmark.caveats = spec.modality, caveats
    return benchmark


def _repetitions(recorded: Recorded, spec: BenchmarkSpec) -> dict[str, dict[Row, list[np.ndarray]]]:
    """An event is one repetition. Its windows are averaged, unless they are stretches of it."""
    examples, window, shown = recorded.examples, spec.window, spec.stimuli
    assert shown
    seconds = examples.offsets
    if shown.cycle:
        cycles = np.rint((seconds - window.start) / shown.cycle + 1e-6)
        seconds = seconds - cycles * shown.cycle
    firsts = np.rint(np.round(seconds * (shown.sfreq or 0), 4)).astype(int)
    found: dict[str, dict[Row, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    groups = pd.DataFrame({"event": examples.events, "first": firsts}).groupby(["event", "first"])
    for (_, first), windows in groups.indices.items():
        subject, item = (
            examples.window_names[0, windows[0]],
            examples.stimuli[examples.targets[windows[0]]].item,
        )
        found[str(subject)][item, int(first)].append(recorded.samples[windows].mean(axis=0).T)
    return found


def _shared_rows(subjects: dict[str, dict[Row, list[np.ndarray]]]) -> list[Row]:
    every = {row for own in subjects.values() for row in own}
    shared = {row for row in every if all(row in own for own in subjects.values())}
    if len(shared) < 4:
        raise InputError(
            f"The subjects share {counted(len(shared), 'stimulus window')}, and 4 are needed. "
            "Check the 'column' under 'stimuli', or choose subjects with 'where'."
        )
    if left := sorted({name for name, _ in every - shared}):
        warn(f"Left out, since not all subjects were given them: {listing(left, limit=5)}.")
    return sorted(
        shared,
        key=lambda row: (np.nan_to_num(as_number(row[0]), nan=np.inf), zero_padded(row[0]), row),
    )


def _stacked(rows: list[list[np.ndarray]]) -> np.ndarray:
    stacked = np.full((len(rows), max(map(len, rows)), *rows[0][0].shape), np.nan, np.float32)
    for into, repetitions in zip(stacked, rows, strict=True):
        into[: len(repetitions)] = repetitions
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
