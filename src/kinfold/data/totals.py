"""A spreadsheet's row of totals. Read as data, it is an outlier that makes every column correlate."""

import re

import numpy as np
import pyarrow as pa

from kinfold.core.progress import note
from kinfold.data.numbers import parse_numbers

_LABEL = re.compile(r"\s*((grand )?totals?|summe|sum|gesamt|合\s*计|总\s*计)\W*", re.IGNORECASE)


def without_total_row(table: pa.Table, decimal: str) -> pa.Table:
    """Drop a last row that is labelled as a total, if most of its numbers are their columns' sums."""
    last = (column[-1].as_py() for column in table.columns if len(table) > 2 and pa.types.is_string(column.type))
    if not any(_LABEL.fullmatch(cell or "") for cell in last):
        return table
    agreements = []
    for column in table.columns:
        values, _ = parse_numbers(
            column.combine_chunks().cast(pa.string()), decimal if column.type == pa.string() else "."
        )
        if values[-1] != 0 and not np.isnan(values[-1]):
            agreements.append(np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3, atol=0))
    if not agreements or np.mean(agreements) < 0.5:
        return table
    note("The last row holds the columns' totals, so it is not read as data.")
    return table.slice(0, len(table) - 1)
