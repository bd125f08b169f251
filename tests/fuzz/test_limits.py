"""Each limit is met at its real size, in a process that may grow by only 512 MiB."""

import io
import json
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_AS")

MIB, GIB = 2**20, 2**30
HEADER = "model,dataset,score\n"
SMALL = HEADER + "a,x,0.5\nb,x,0.6\na,y,0.7\nb,y,0.4\n"


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def text(make):
    return lambda path: path.write_text(make())


def parquet(make, **settings):
    return lambda path: pq.write_table(pa.table(make()), path, store_schema=False, **settings)


def repeated(value, n):
    return pa.DictionaryArray.from_arrays(np.zeros(n, np.int8), [value])


def deltas(value, n):
    """Each text is stored as its difference from the one before."""
    return parquet(
        lambda: {"model": pa.chunked_array([pa.array([value] * 100)] * (n // 100))},
        use_dictionary=False,
        column_encoding="DELTA_BYTE_ARRAY",
    )


def one_list(value, n):
    return pa.ListArray.from_arrays([0, n], repeated(value, n))


def sheet(make):
    """A workbook whose sheet has this XML below a header."""

    def write(path):
        book, sound = openpyxl.Workbook(), io.BytesIO()
        book.active.append(HEADER.strip().split(","))
        book.save(sound)
        end = b"</sheetData>"
        with zipfile.ZipFile(sound) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(end, make().encode() + end))

    return write


def cell(column, row):
    return f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>'


def claiming(size, shape=(1,)):
    """A zip file of one array, whose directory states this size and whose header this shape."""

    def write(path):
        array = io.BytesIO()
        about = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(array, about)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("y_score.npy", array.getvalue() + struct.pack("<d", 0))
            archive.infolist()[0].file_size = size

    return write


def aliases(n_levels):
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x, x, x]"]
    lines += [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]" for i in range(1, n_levels)]
    return "\n".join(lines)


def merges(n_levels):
    lines = (f"a{i}: &a{i} {{<<: [*a{i - 1}, *a{i - 1}, *a{i - 1}]}}" for i in range(1, n_levels))
    return "a0: &a0 {x: 1}\n" + "\n".join(lines)


def crossed(n_models, n_datasets, n_seeds):
    """Few rows, which span a large grid."""
    rows = [f"m{i},d0,0,1\n" for i in range(1, n_models)]
    rows += [f"m0,d{i},0,1\n" for i in range(1, n_datasets)]
    return "model,dataset,seed,score\n" + "".join(rows + [f"m0,d0,{i},1\n" for i in range(n_seeds)])


QUICK = {
    "table size": ("scores", sparse(100 * MIB + 1), "limit of 100 MiB"),
    "table rows": ("scores", text(lambda: HEADER + "a,x,1\n" * 1_000_100), "1,000,000 rows"),
    "table line": ("scores", text(lambda: HEADER + "1," * 50_000_000), "line 2: longer than"),
    "table row": ("scores", text(lambda: SMALL + '"\n",' * 5_000_000), "line 6: longer than"),
    "table as one line": ("scores", text(lambda: "1," * 50_000_000), "has no header"),
    "table padding": (
        "scores",
        text(lambda: "model,dataset" + ",x" * 5000 + "\na" * 500_000),
        "limit of 1 GiB",
    ),
    "table heading": (
        "scores",
        text(lambda: f"model,{'x' * 100_000}\n" + "a,1\n" * 11_000),
        "limit of 1 GiB",
    ),
    "table models": ("scores", text(lambda: crossed(1001, 1, 1)), "over 1,000 models"),
    "table grid": ("scores", text(lambda: crossed(1000, 201, 100)), "limit of 20,000,000 scores"),
    "xlsx unpacked": ("scores", claiming(100 * MIB + 1), "limit of 100 MiB"),
    "xlsx far row": ("scores", sheet(lambda: cell("A", 10**12)), "over 1,048,576 rows"),
    "xlsx far column": (
        "scores",
        sheet(lambda: cell("XFD", 2) + "".join(cell("A", row) for row in range(3, 5000))),
        "limit of 1 GiB",
    ),
    "parquet rows": (
        "scores",
        parquet(lambda: {"score": pa.nulls(1_000_001, pa.int8())}),
        "1,000,000 rows",
    ),
    "parquet text": (
        "scores",
        parquet(lambda: {"model": repeated("x" * 100_000, 11_000)}),
        "limit of 1 GiB",
    ),
    "parquet long text": (
        "scores",
        parquet(lambda: {"model": repeated("x" * 20 * MIB, 11_000)}),
        "limit of 1 GiB",
    ),
    "parquet deltas": ("scores", deltas("x" * 100_000, 11_000), "limit of 1 GiB"),
    "parquet memory": (
        "scores",
        parquet(lambda: {"model": repeated("x" * 100_000, 9000)}),
        "does not fit in memory",
    ),
    "parquet lists": (
        "scores",
        parquet(lambda: {"model": ["a"], "dataset": ["x"], "score": one_list("x" * 10**5, 11_000)}),
        "column 'score': the cell holds several values",
    ),
    "manifest size": ("manifest", sparse(64 * MIB + 1), "limit of 64 MiB"),
    "manifest lines": ("manifest", text(lambda: "path\n" + "a\n" * 10**6), "1,000,000 lines"),
    "manifest padding": (
        "manifest",
        text(lambda: "path" + "".join(f",c{i}" for i in range(5000)) + "\na" * 500_000),
        "limit of 1 GiB",
    ),
    "task size": ("task", sparse(MIB + 1), "limit of 1 MiB"),
    "task nesting": ("task", text(lambda: "a: " + "[" * 10**6), "nested over 20 levels"),
    "task aliases": ("task", text(lambda: aliases(12)), "limit of 4 MiB"),
    "task merges": ("task", text(lambda: merges(30)), "nested over 20 levels"),
    "task cycle": ("task", text(lambda: "a: &a [*a]"), "nested over 20 levels"),
    "task text": (
        "task",
        text(lambda: f"a: &a {'x' * 20_000}\nb: [{'*a,' * 600}]"),
        "limit of 4 MiB",
    ),
    "inputs size": ("inputs", sparse(GIB + 1), "limit of 1024 MiB"),
    "inputs nesting": ("inputs", text(lambda: "[" * 10**6), "is not the inputs.json"),
    "ibl size": ("ibl", sparse(2 * GIB + 1), "the limit is 2"),
    "ibl header": ("ibl", lambda path: path.write_bytes(struct.pack("<Q", GIB)), "is damaged"),
    "predictions unpacked": ("predictions", claiming(16 * GIB + 1), "limit of 16 GiB"),
    "predictions shape": ("predictions", claiming(136, (GIB,)), "does not fit in memory"),
    "metrics size": ("metrics", sparse(16 * MIB + 1), "limit of 16 MiB"),
    "bootstrap": (
        "bootstrap",
        text(lambda: crossed(1, 1, 3) + "m1,d0,0,0\nm1,d0,1,0.5\n"),
        "to 1,000,000",
    ),
    "draws": ("draws", text(lambda: SMALL), "1000000"),
}
# These are refused only once the limit has been read.
SLOW = {
    "quoted rows": ("scores", text(lambda: HEADER + '"a",x,1\n' * 1_000_001), "1,000,000 rows"),
    "wide scores": (
        "scores",
        text(
            lambda: "model" + "".join(f",d{i}" for i in range(1001)) + ("\na" + ",1" * 1001) * 1000
        ),
        "1,000,000 rows",
    ),
    "xlsx far columns": (
        "scores",
        sheet(lambda: "".join(cell("XFD", row) for row in range(2, 5000))),
        "limit of 1 GiB",
    ),
    "parquet cells": (
        "scores",
        parquet(lambda: dict.fromkeys(map(str, range(101)), pa.nulls(10**6, pa.int8()))),
        "limit of 1 GiB",
    ),
    "task values": ("task", text(lambda: f"a: [{'1,' * 500_000}]"), "limit of 4 MiB"),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    first = tmp_path_factory.mktemp("capped") / "small.parquet"
    pq.write_table(pa.table({"model": ["a", "b"], "x": [0.5, 0.6]}), first)
    with subprocess.Popen(
        [sys.executable, "-W", "ignore", "-m", "tests.fuzz.capped", first],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def call(name, path):
            print(json.dumps([name, str(path)]), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            assert answer, "The reader crashed, or ran out of time."
            return json.loads(answer)

        yield call
        process.kill()


def test_the_cap_holds_and_a_small_table_passes(capped, tmp_path):
    (tmp_path / "a.csv").write_text(SMALL)
    assert capped("allocate", "")[0] == "MemoryError"
    assert capped("scores", tmp_path / "a.csv")[0] == "accepted"


@pytest.mark.parametrize(
    "case", [*QUICK, *(pytest.param(case, marks=pytest.mark.long) for case in SLOW)]
)
def test_input_over_a_limit_is_refused_quickly(case, capped, tmp_path):
    call, write, phrase = (QUICK | SLOW)[case]
    write(path := tmp_path / "input")
    kind, message, cpu_seconds = capped(call, path)
    path.unlink()
    assert kind == "InputError", message
    assert phrase in message
    assert cpu_seconds < 5 or case in SLOW
