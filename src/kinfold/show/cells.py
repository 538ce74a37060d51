"""A table's cells as the strings that a person reads."""

import re
from typing import Any

import pandas as pd

from kinfold.show.sections import Section

# Control characters could move a terminal's cursor, and direction marks could reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def cell_text(value: Any, spec: str | None = None, longest_list: int | None = None) -> str:
    if isinstance(value, list):
        shown = value[:longest_list]
        more = f" and {len(value) - len(shown):,} more" if len(shown) < len(value) else ""
        return ", ".join(map(printable, shown)) + more
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else ""
    if pd.api.types.is_float(value):
        return format(value, spec or ("z.4f" if abs(value) < 1e9 else ".4e"))
    return printable(value)


def flat_table(section: Section) -> pd.DataFrame:
    """The section's table, with its index as the first column."""
    assert section.table is not None
    names = [name or "" for name in section.table.index.names]
    return section.table.reset_index(names=names, allow_duplicates=True)


def text_rows(section: Section, table: pd.DataFrame, longest_list: int | None = None) -> list[list[str]]:
    specs = [section.formats.get(name, section.formats.get("*")) for name in table.columns]
    return [
        [cell_text(value, spec, longest_list) for value, spec in zip(cells, specs, strict=True)]
        for cells in table.itertuples(index=False, name=None)
    ]
