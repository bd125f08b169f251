"""One case of each kind of fault that damaged files have shown, with the message that it gets."""

import io
import json
import os
import random
import threading

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cortally import InputError
from cortally.base.text import read_bytes
from cortally.catalog.lookup import read_task
from cortally.loading import read_inputs
from cortally.mlproject.data.sources import manifest
from cortally.scores.files import read_table
from cortally.scores.files.reading import read_parquet
from cortally.tracking.predictions import read_predictions
from tests.fuzz import readers

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "value", ["!!bool maybe", '!!int ""', "!!timestamp now", "!!binary AAAA", "!mine x"]
)
def test_a_yaml_tag_that_does_not_fit_names_its_line(value, tmp_path):
    (tmp_path / "task.yaml").write_text(f"{readers.MANIFEST_TASK}description: {value}\n")
    with pytest.raises(InputError, match=r"task.yaml, line 7: .* cannot be read as !"):
        read_task(tmp_path / "task.yaml")


def test_yaml_tags_that_fit_are_read(tmp_path):
    more = "version: !!str 1.10\ntraining: {lr: !!float 1, max_epochs: !!int '3'}\n"
    (tmp_path / "task.yaml").write_text(readers.MANIFEST_TASK + more)
    spec = read_task(tmp_path / "task.yaml").spec
    assert (spec.version, spec.training.lr, spec.training.max_epochs) == ("1.10", 1, 3)


@pytest.mark.parametrize(
    ("row", "phrase"),
    [
        (f"{'x' * 300}.edf,bo,", "a path cannot be used"),
        ("~$notes.edf,bo,", "a path cannot be used"),
        ("b.edf,bo,absent.tsv", "There is no table of events"),
    ],
    ids=["long", "tilde", "events"],
)
def test_a_manifests_unusable_path_names_its_line(row, phrase, tmp_path):
    (tmp_path / "task.yaml").write_text(readers.MANIFEST_TASK)
    (tmp_path / "recordings.csv").write_text(f"path,subject,events\na.edf,ann,\n{row}\n")
    for name in ("a.edf", "b.edf"):
        (tmp_path / name).write_text(name)
    (problem,) = read_task(tmp_path / "task.yaml").problems()
    with pytest.raises(InputError, match=f"recordings.csv, line 3: {phrase}"):
        manifest.find(problem.dataset.source, problem, None)


@pytest.mark.parametrize(
    ("objective", "name", "change", "phrase"),
    [
        # NumPy would score each of these three without complaint.
        ("regression", "y_true", lambda a: a[:1], r"'y_true' cannot be float64 of shape \(1, 1\)"),
        ("retrieval", "y_true", lambda a: a - 1, "'y_true' is empty, or has a value"),
        ("binary", "y_score", lambda a: a * np.nan, "'y_score' is empty, or has a value"),
        ("binary", "weights", lambda a: np.ones(6), "'weights'.* update cortally"),
        ("binary", "classes", lambda a: a.astype(object), "is damaged"),
    ],
)
def test_predictions_that_do_not_fit_are_not_scored(objective, name, change, phrase, tmp_path):
    every = (readers.sound_predictions(random.Random(seed)) for seed in range(100))
    arrays = next(own for own in every if own["objective"] == objective)
    np.savez(path := tmp_path / "predictions.npz", **arrays)
    assert read_predictions(path, "Mine").y_score.tolist() == arrays["y_score"].tolist()
    np.savez(path, **arrays | {name: change(arrays.get(name))})
    with pytest.raises(InputError, match=f"Mine .*{phrase}"):
        read_predictions(path, "Mine")


def test_predictions_whose_header_names_too_narrow_a_type_are_not_scored(tmp_path):
    """NumPy would take half of the bytes for other numbers, and never reach the checksum."""
    arrays = {"objective": "regression", "batch_size": 4, "classes": np.array([], str)}
    arrays |= {"example": np.arange(4000), "y_true": np.ones((4000, 1), np.float32)}
    arrays |= dict.fromkeys(("subject", "recording"), np.full(4000, "a"))
    np.savez(path := tmp_path / "predictions.npz", y_score=np.ones((4000, 1)), **arrays)
    assert read_predictions(path, "Mine").y_score.sum() == 4000
    path.write_bytes(path.read_bytes().replace(b"'<f8'", b"'<f4'"))
    with pytest.raises(InputError, match="Mine is damaged"):
        read_predictions(path, "Mine")


@pytest.mark.parametrize(
    ("column", "value", "place"),
    [
        ("sd", "x", "sd"),
        ("protocol", {}, "protocol"),
        ("floor_only", "?", "floor_only"),
        ("new", 1, "runs"),
    ],
)
def test_inputs_with_a_cell_of_the_wrong_kind_name_its_column(column, value, place, tmp_path):
    stored = json.loads(readers.sound_inputs())
    stored["runs"][1][column] = value
    (tmp_path / "inputs.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=f"inputs.json is damaged, at '{place}'"):
        read_inputs(tmp_path / "inputs.json")


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", None])
def test_measuring_parquets_text_refuses_no_sound_file(encoding, tmp_path):
    table = {"model": ["a", "b", "a"], "dataset": ["x", "x", None], "score": [0.5, 0.25, 1.0]}
    nested = {"a.b": [["x"], [], None], "c": [{"d": "x", "e": 1}] * 3}
    nested["f"] = pa.array([[("k", "v")]] * 3, pa.map_(pa.string(), pa.string()))
    how = {"use_dictionary": False, "column_encoding": {"model": encoding}} if encoding else {}
    pq.write_table(pa.table(table | nested), tmp_path / "a.parquet", row_group_size=2, **how)
    found = read_table(tmp_path / "a.parquet")
    assert found.to_dict("list") == table


def test_no_damaged_byte_of_a_parquet_footer_ends_the_process():
    out = io.BytesIO()
    pq.write_table(pa.table({"model": ["a", "b"]}), out, store_schema=False)
    sound, refused = out.getvalue(), 0
    for at in range(len(sound) - 8 - int.from_bytes(sound[-8:-4], "little"), len(sound)):
        for bit in (2, 16):
            try:
                read_parquet(sound[:at] + bytes([sound[at] ^ bit]) + sound[at + 1 :], "Mine")
            except InputError:
                refused += 1
    assert refused


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_whole_up_to_the_limit(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    def read(content):
        (writer := threading.Thread(target=pipe.write_bytes, args=[content])).start()
        try:
            return read_bytes(pipe, max_bytes=10)
        finally:
            writer.join()

    assert read(b"0123456789") == b"0123456789"
    with pytest.raises(InputError, match="larger than the limit"):
        read(b"0123456789a")
