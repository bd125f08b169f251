"""Opens a Parquet file."""

import pandas as pd

from cortally.base.errors import InputError, describe
from cortally.scores.files.sheet import check_length

MAX_CELLS = 100_000_000


def read_parquet(content: bytes, name: str) -> pd.DataFrame:
    """Return the file's table, after checking its size from the footer alone."""
    import pyarrow  # type: ignore[import-untyped, unused-ignore]
    import pyarrow.parquet  # type: ignore[import-untyped, unused-ignore]

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        check_length(name, file.metadata.num_rows)
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise InputError(
                f"{name} has more than the limit of {MAX_CELLS:,} cells. Save it without the "
                "columns that are not needed."
            )
        return file.read(use_threads=False).to_pandas(integer_object_nulls=True, use_threads=False)
    except InputError:
        raise
    except Exception as error:  # Damage shows in Arrow, in Thrift or in pandas' own metadata.
        raise InputError(
            f"{name} is damaged or not a Parquet file ({describe(error)}). Write it again, or "
            "save the table as CSV."
        ) from error
