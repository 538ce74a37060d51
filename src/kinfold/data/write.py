"""Write tables, whole or not at all."""

import csv
import io
from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinfold.core.files import replacing
from kinfold.core.progress import note, task
from kinfold.data.delimited import TextFile
from kinfold.data.layout import ALIGNED
from kinfold.data.read import PARQUET, read_file

TEXT = (".csv", ".tsv", ".txt")


def write_beside(
    source: TextFile | Path, frame: pd.DataFrame, added: pd.DataFrame, path: Path, dropped: Collection[str] = ()
) -> None:
    """Write the rows of `source`, which were read as `frame`, with more columns and less the `dropped`."""
    as_text = path.suffix.lower() not in PARQUET
    separator, decimal, signed = "\t" if path.suffix.lower() == ".tsv" else ",", ".", False
    if isinstance(source, TextFile):
        typed = [name for name in frame if as_text or not pd.api.types.is_numeric_dtype(frame[name])]
        frame = read_file(source, typed) if typed else frame
        signed = source.encoding != "utf_8"
        if source.layout.separator != ALIGNED and path.suffix.lower() == source.path.suffix.lower():
            separator = source.layout.separator
        decimal = source.layout.decimal or "."
    table = pa.Table.from_pandas(frame.drop(columns=list(dropped)) if dropped else frame)
    for name, column in zip(_free_names(added.columns, table.column_names), added.items(), strict=True):
        values = pa.array(column[1], from_pandas=True)
        if as_text and decimal != "." and pa.types.is_floating(values.type):
            values = pc.replace_substring(values.cast(pa.string()), ".", decimal)
        table = table.append_column(name, values)

    with task("Writing"), replacing(path) as scratch:
        if as_text:
            _write_text(table, scratch, separator, signed=signed)
        else:
            from pyarrow import parquet

            parquet.write_table(table, scratch)


def _free_names(wanted: Iterable[str], taken: list[str]) -> list[str]:
    """The wanted names, all with the least suffix that keeps them off the input's own columns."""
    names, lower, number = [str(name) for name in wanted], {name.lower() for name in taken}, 1
    free = names
    while lower.intersection(name.lower() for name in free):
        number += 1
        free = [f"{name}_{number}" for name in names]
    if number > 1:
        note(f"The input has a column of the same name, so the new ones end in _{number}.")
    return free


def _write_text(table: pa.Table, path: Path, separator: str, *, signed: bool) -> None:
    """`signed` puts the mark in front that tells Excel that the text is UTF-8."""
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(table.column_names)
    with path.open("wb") as stream:
        stream.write(header.getvalue().encode("utf_8_sig" if signed else "utf_8"))
        for batch in table.to_batches(max(256, 2**20 // table.num_columns)):
            rows = pa.BufferOutputStream()
            try:
                pyarrow.csv.write_csv(batch, rows, _options(separator, "none"))
            except pa.ArrowInvalid:  # some cell needs quotes, and pyarrow then quotes all text
                rows = pa.BufferOutputStream()
                pyarrow.csv.write_csv(batch, rows, _options(separator, "needed"))
            stream.write(rows.getvalue())


def _options(separator: str, quoting: str) -> pyarrow.csv.WriteOptions:
    return pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
