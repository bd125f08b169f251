"""Opens a Parquet file."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pandas as pd

from cortally.base.errors import InputError, describe
from cortally.scores.files.cells import SEVERAL
from cortally.scores.files.sheet import check_length, check_unpacked

MAX_CELLS = 100_000_000
_BATCH_BYTES = 2**25


def read_parquet(content: bytes, name: str) -> pd.DataFrame:
    """Return the file's table, after checking its size without unpacking it.

    Columns of lists or records hold no scores and can be of any size, so they are not read.
    """
    import pyarrow  # type: ignore[import-untyped, unused-ignore]

    try:
        file = _open(content)
        # Asking the footer about a single column chunk aborts the process if that one is damaged.
        groups = [file.metadata.row_group(i) for i in range(file.metadata.num_row_groups)]
        n_rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
        check_length(name, n_rows)
        if n_rows * file.metadata.num_columns > MAX_CELLS:
            raise InputError(
                f"{name} has more than the limit of {MAX_CELLS:,} cells. Save it without the "
                "columns that are not needed."
            )
        sizes = [group.total_byte_size for group in groups]
        check_unpacked(name, sum(sizes))
        nested = [field.name for field in file.schema_arrow if pyarrow.types.is_nested(field.type)]
        flat = [own for own in dict.fromkeys(file.schema_arrow.names) if own not in nested]
        for n_bytes in accumulate(_text_sizes(content, flat, longest=max(sizes, default=0))):
            check_unpacked(name, n_bytes)
        table = file.read(flat, use_threads=False)
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
        return frame.assign(**dict.fromkeys(nested, SEVERAL))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Damage shows in Arrow, in Thrift or in pandas' own metadata.
        raise InputError(
            f"{name} is damaged or not a Parquet file ({describe(error)}). Write it again, or "
            "save the table as CSV."
        ) from error


def _open(content: bytes, **settings: Any) -> Any:
    import pyarrow.parquet  # type: ignore[import-untyped, unused-ignore]

    return pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content), **settings)


def _text_sizes(content: bytes, columns: list[str], *, longest: int) -> Iterator[int]:
    """The footer counts a repeated text once. Read as a dictionary, it is also held once.

    Arrow cannot read delta encodings so, and they are read a few rows at a time. No text has more
    than ``longest`` bytes.
    """
    import pyarrow.compute

    file = _open(content, read_dictionary=columns)
    for field in file.schema_arrow:
        if field.name not in columns or not pyarrow.types.is_dictionary(field.type):
            continue
        try:
            chunks = file.read([field.name], use_threads=False).column(0).chunks
        except OSError:
            n_rows = max(1, _BATCH_BYTES // max(longest, 1))
            batches = _open(content).iter_batches(n_rows, columns=[field.name], use_threads=False)
            yield from (batch.nbytes for batch in batches)
            continue
        for chunk in chunks:
            lengths = pyarrow.compute.binary_length(chunk.dictionary).take(chunk.indices)
            yield pyarrow.compute.sum(lengths).as_py() or 0
