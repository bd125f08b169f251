"""For each kind of file: how to write a damaged one, and how a user's call reads it.

Each function writes one file into a folder, and returns its path and the call that reads it. That
call may return another, for the work that follows, whose errors need not name the file.
"""

import csv
import datetime
import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import safetensors.numpy
import yaml

import cortally
from cortally.catalog.dataset import DatasetSpec
from cortally.catalog.labels import Labels
from cortally.catalog.lookup import read_model, read_task
from cortally.catalog.settings import Recipe
from cortally.catalog.split import SplitRule
from cortally.catalog.task import TaskSpec
from cortally.ibl.scoring import score_pair
from cortally.loading import read_inputs
from cortally.mlproject.data.sources import manifest
from cortally.scores.files import read_table
from cortally.scores.files.sheet import STANDARD
from cortally.tracking.predictions import read_predictions, read_scores
from tests.compatibility.releases import RELEASES
from tests.fuzz import mutations as change
from tests.ibl import files as ibl

RELEASE = RELEASES / "0.1.0"
LONG = [
    ["model", "dataset", "metric", "seed", "score"],
    *([m, d, "acc", s, (3 + i + s) / 8] for i, m in enumerate("ab") for d in "xy" for s in (0, 1)),
]
WIDE = [["model", "x", "y"], ["a", "81% ± 2", "64% ± 3"], ["b", "75% ± 1", "70% ± 2"]]
MANIFEST = [
    ["path", "subject", "label", "sfreq", "events"],
    ["a.edf", "ann", "ill", "", "events.tsv"],
    ["b.csv", "bo", "well", "128", ""],
]
MANIFEST_TASK = """\
window: {duration: 1}
datasets:
  lab:
    source: {manifest: recordings.csv, csv: {sfreq: 64, unit: uV}}
    channels: {keep: [Cz]}
    labels: {column: label, classes: [ill, well]}
"""
TASK_KEYS = sorted(
    {k for s in (TaskSpec, DatasetSpec, Labels, Recipe, SplitRule) for k in s.model_fields}
)
YAML_WORDS = [
    *(f"!!{tag} " for tag in ("binary", "bool", "int", "float", "timestamp", "set", "omap", "x")),
    *("&a ", "*a ", "<<", "<<: ", "? ", "- ", "|\n", "---\n", "%YAML 9.9\n", "\t", '"\\ud800"'),
    *('"\\U99999999"', '!!int ""', "1e999", "9" * 5000, "\x07", "{", "]"),
]
NUMBER_TYPES = ["?", "u1", "i1", "i8", "u8", "f2", "f4", "f8"]


def written(path, content):
    path.write_bytes(content)
    return path


def delimited(rng, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(rng.choice(("utf-8", "utf-8", "utf-8-sig", "utf-16")))


def score_table(path, content):
    def read():
        read_table(path)
        return lambda: cortally.load_csv(path).mean_ranks()

    return written(path, content), read


def changed_scores(rng, values=change.WORDS):
    return change.in_rows(rng, rng.choice((LONG, LONG, WIDE)), values, STANDARD)


def text_table(rng, folder):
    separator = rng.choice(",,;\t")
    if rng.random() < 0.4:
        content = change.in_bytes(rng, delimited(rng, rng.choice((LONG, WIDE)), separator))
    else:
        content = delimited(rng, changed_scores(rng), separator)
    return score_table(folder / ("scores.tsv" if separator == "\t" else "scores.csv"), content)


def as_workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.active["E2"].number_format = "0%"
    book.active.merge_cells("C2:C3")
    book.save(out)
    return change.without_times(out.getvalue())


@cache
def sound_workbook():
    return as_workbook(LONG)


def workbook(rng, folder):
    words = ["", "0", "-1", "1e999", "NaN", "x", "s", "d", "e", "b", "A0", "ZZZ1", "A99999999", "<"]
    match rng.randrange(4):
        case 0:
            content = change.in_bytes(rng, sound_workbook())
        case 1:
            odd = [None, True, 1e308, -1, datetime.date(2024, 1, 1), datetime.time(1), "#DIV/0!"]
            content = as_workbook(changed_scores(rng, change.WORDS + odd * 4))
        case _:
            content = change.in_archive(
                rng,
                sound_workbook(),
                lambda xml: change.in_words(rng, xml.decode(), words).encode(),
            )
    return score_table(folder / "scores.xlsx", content)


def parquet(rng, folder):
    frame, out = pd.DataFrame(LONG[1:], columns=LONG[0]), io.BytesIO()
    if in_bytes := rng.random() < 0.5:
        frame = frame.set_index("model") if rng.random() < 0.3 else frame
    else:
        odd = [None, True, -1, 1e308, np.inf, 2**63, b"\xff", [1], {"a": 1}, datetime.time(1)]
        odd += [pd.Timestamp(0), pd.Timedelta(1)]
        frame[rng.choice([*LONG[0] * 8, *STANDARD])] = [rng.choice(odd * 4 + change.WORDS)] * 8
        if rng.random() < 0.3:
            frame = frame.astype({rng.choice(("model", "dataset")): str}).convert_dtypes()
    frame.to_parquet(out, compression=rng.choice((None, "snappy")))
    content = change.in_bytes(rng, out.getvalue()) if in_bytes else out.getvalue()
    return score_table(folder / "scores.parquet", content)


def recordings(rng, folder):
    # The folder is nested and the paths lose these signs, so no path leads out of the test's own.
    (folder := folder / "lab").mkdir(exist_ok=True)
    for name in ("a.edf", "b.csv", "events.tsv"):
        (folder / name).write_text(name)
    (folder / "task.yaml").write_text(MANIFEST_TASK)
    if rng.random() < 0.4:
        content = change.in_bytes(rng, delimited(rng, MANIFEST, ","))
    else:
        headings = [*MANIFEST[0], "file", "participant_id", "session", "unit", "tr", "mask", ""]
        rows = change.in_rows(rng, MANIFEST, [*change.WORDS, "a.edf", "task.yaml"], headings)
        content = delimited(rng, rows, rng.choice(",;\t"))
    (problem,) = read_task(folder / "task.yaml").problems()
    path = written(folder / "recordings.csv", content.translate(None, b"/\\~"))
    return path, lambda: manifest.find(problem.dataset.source, problem, None) and None


@cache
def sound_tasks():
    examples = sorted((Path(__file__).parents[2] / "examples").glob("*.yaml"))
    texts = [path.read_text() for path in (RELEASE / "task/simulated.yaml", *examples)]
    return [(text, yaml.safe_load(text)) for text in texts if "\ndatasets:" in text]


def task_file(rng, folder):
    text, tree = rng.choice(sound_tasks())
    match rng.randrange(4):
        case 0:
            content = change.in_bytes(rng, text.encode())
        case 1:
            content = change.in_words(rng, yaml.safe_dump(tree), YAML_WORDS).encode()
        case _:
            content = yaml.safe_dump(change.in_tree(rng, tree, TASK_KEYS)).encode()
    path = written(folder / "task.yaml", content)

    def read():
        task = read_task(path)
        return lambda: [(p.definition, p.setup(network())) for p in task.problems(["all"])]

    return path, read


@cache
def network():
    return read_model("eegnet")


def sound_predictions(rng):
    n, numbers = 6, np.arange(12.0).reshape(6, 2) % 5 / 5
    names = {"subject": np.repeat(["a", "b", "c"], 2), "recording": np.full(n, "r")}
    two, none = np.array(["no", "yes"]), np.array([], str)
    shared = {"example": np.arange(n), "y_score": numbers, "batch_size": 4, **names}
    return shared | rng.choice(
        [
            {"objective": "binary", "y_true": np.arange(n) // 4, "classes": two, "positive": 1},
            {"objective": "multilabel", "y_true": np.uint8(numbers > 0.3), "classes": two},
            {"objective": "regression", "y_true": numbers[:, 1:], "classes": none}
            | {"y_score": numbers[:, :1]},
            {"objective": "retrieval", "y_true": np.arange(n) % 3, "classes": none}
            | {"vectors": numbers[:3], "item": np.arange(n) % 3},
        ]
    )


def run_predictions(rng, folder):
    arrays, out, way = sound_predictions(rng), io.BytesIO(), rng.randrange(5)
    if way > 1:
        arrays = change.in_arrays(rng, arrays, [*NUMBER_TYPES, "U3", "S3", "c8", "O", "M8[s]"])
    np.savez_compressed(out, **arrays)
    content = out.getvalue()
    if way == 0:
        content = change.in_bytes(rng, content)
    elif way == 1:
        content = change.in_archive(rng, content, lambda array: change.in_bytes(rng, array))
    path = written(folder / "predictions.npz", content)

    def read():
        found = read_predictions(path, path.name)
        return lambda: (found.scores(), found.confusion(), found.by_subject())

    return path, read


def changed_json(rng, text, keys=()):
    if rng.random() < 0.2:
        return change.in_bytes(rng, text.encode())
    return json.dumps(change.in_tree(rng, json.loads(text), keys)).encode()


def run_scores(rng, folder):
    text = '{"test": {"bal_acc": 0.75, "auroc": null}, "val_best": {"bal_acc": 0.5}}'
    path = written(folder / "metrics.json", changed_json(rng, text))

    def read():
        scores = read_scores(path, path.name)
        assert all(isinstance(s, float) for own in scores.values() for s in own.values())

    return path, read


def ibl_predictions(rng, folder):
    task, (truth, predicted) = rng.choice(
        [
            ("ts1-choice", ibl.trials([0, 1, 1], [[1, 0], [0, 1], [1, 0]])),
            ("ts1-left_paw_speed", ibl.trace([1, 2, 4], [1, 3, 3], [True, True, False])),
            ("ts1-licking_rate", ibl.trace([1, 0, 4], [0, -1, 1])),
            ("ts2-forecasting", ibl.spikes([[1, 0], [2, 1]], [[1, 1], [2, 2]])),
            ("ts3-unit_cosmos", ibl.units([0, 1, 2], [0, 1, 1])),
        ]
    )
    sound = [safetensors.numpy.save(own, {"label_names": ibl.NAMES}) for own in (truth, predicted)]
    index = rng.choice((0, 1, 1))
    match rng.randrange(4):
        case 0:
            sound[index] = change.in_bytes(rng, sound[index])
        case 1:
            end = 8 + int.from_bytes(sound[index][:8], "little")
            header = json.dumps(change.in_tree(rng, json.loads(sound[index][8:end]))).encode()
            sound[index] = len(header).to_bytes(8, "little") + header + sound[index][end:]
        case _:
            arrays = change.in_arrays(rng, (truth, predicted)[index], NUMBER_TYPES)
            sound[index] = safetensors.numpy.save(arrays, {"label_names": ibl.NAMES})
    # Either file may be blamed where they disagree, so the name to find is their folder's.
    (folder := folder / "submission").mkdir(exist_ok=True)
    paths = [written(folder / name, own) for name, own in zip(("true", "own"), sound, strict=True)]
    return folder, lambda: score_pair(task[:3], task, *paths[::-1]) and None


@cache
def sound_inputs():
    benchmark = json.loads((RELEASE / "recorded.json").read_text())["benchmark"]
    return next(RELEASE.glob(f"artifacts/*/{benchmark}/artifacts/inputs.json")).read_text()


def benchmark_inputs(rng, folder):
    content = changed_json(rng, sound_inputs(), STANDARD)
    if rng.random() < 0.3:
        stored, name = json.loads(sound_inputs()), rng.choice(STANDARD)
        some = rng.choices(change.VALUES + change.WORDS, k=2)
        stored["runs"] = [row | {name: rng.choice(some)} for row in stored["runs"]]
        content = json.dumps(stored).encode()
    path = written(folder / "inputs.json", content)
    return path, lambda: read_inputs(path)[0].mean_ranks
