"""Columns that name or number the rows. They look like data, and would be clustered as data."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

_ID_NAME = re.compile(r"id|.*_id|rownames", re.IGNORECASE)
_NO_NAME = re.compile(r"|Unnamed: 0")
_LEAST_COUNTED = 20


def named_like_identifier(name: Hashable, *, first: bool) -> bool:
    return isinstance(name, str) and bool(_ID_NAME.fullmatch(name) or (first and _NO_NAME.fullmatch(name)))


def identifiers(frame: pd.DataFrame) -> list[Hashable]:
    """All-distinct columns with an identifier's name, and a first column of several that counts the rows."""
    found = [
        name
        for place, name in enumerate(frame.columns.tolist())
        if named_like_identifier(name, first=place == 0) and _all_distinct(frame.iloc[:, place])
    ]
    if frame.shape[1] > 1 and frame.columns[0] not in found and _counts_rows(frame.iloc[:, 0]):
        found.insert(0, frame.columns[0])
    return found


def _all_distinct(column: pd.Series) -> bool:
    present = column.dropna()
    return len(present) > 0 and bool((present.astype(str) if present.dtype == object else present).is_unique)


def _counts_rows(column: pd.Series) -> bool:
    def counts(part: pd.Series) -> bool:
        part = part if part.dtype.kind in "iuf" else pd.to_numeric(part.astype(str), errors="coerce")
        numbers = part.to_numpy(np.float64, na_value=np.nan)
        return bool(numbers[0].is_integer() and (numbers == numbers[0] + np.arange(len(numbers))).all())

    return len(column) >= _LEAST_COUNTED and counts(column.iloc[:_LEAST_COUNTED]) and counts(column)
