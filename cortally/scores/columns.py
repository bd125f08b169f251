"""The optional columns of a score table, any of which may be absent or empty."""

import numpy as np
import pandas as pd


def numbers(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a column of amounts. Whatever is not a finite number, 0 or more, is NaN."""
    if name not in rows:
        return pd.Series(np.nan, rows.index)
    values = pd.to_numeric(rows[name], errors="coerce").astype(float)
    return values.where(np.isfinite(values) & (values >= 0))


def texts(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a column as text, with NaN where it is blank."""
    if name not in rows:
        return pd.Series(np.nan, rows.index, dtype=object)
    values = rows[name].astype(object).map(str).str.strip()
    return values.where(rows[name].notna() & (values != ""))


def flags(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a column of booleans, whether it holds them as such, as 0 and 1, or as text."""
    return texts(rows, name).map(str, na_action="ignore").isin(_TRUE)


_TRUE = ("True", "true", "TRUE", "1", "1.0")
