"""Read delimited text."""

import csv
import io
import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinfold.core.errors import InputError
from kinfold.core.phrases import counted, option, quote
from kinfold.core.progress import note
from kinfold.data.layout import ALIGNED, Layout, find_layout, split_records
from kinfold.data.numbers import GAPS, decimal_marks, parse_numbers
from kinfold.data.totals import without_total_row

_SAMPLE = 2**20
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # left free, the detector reads short ASCII as UTF-16


@dataclass(frozen=True)
class TextFile:
    """A file whose layout is known."""

    path: Path
    encoding: str
    layout: Layout
    gaps: tuple[str, ...]
    ragged: str

    @classmethod
    def open(cls, path: Path, *, encoding: str | None, gaps: Collection[str], ragged: str, **hints: Any) -> "TextFile":
        encoding = encoding or _encoding_of(path)
        with _lines(path, encoding) as lines:
            sample = "".join([*islice(lines, hints["skip"] + 12), *lines.readlines(_SAMPLE)])
        if "\x00" in sample:
            raise InputError("It is not a text file.")
        layout = find_layout(sample, **hints)
        if layout.names[0] == "V1" and hints["header"] is None and "V1" not in sample:
            note(f"The first row holds data, so the columns are named V1, V2, … Else use {option('header', True)}.")
        return cls(path, encoding, layout, (*GAPS, *gaps), ragged)

    def read(self, text: Collection[str] = ()) -> pa.Table:
        """The table, with the columns in `text` exactly as they were typed."""
        table = self._parse({*text, *self.layout.codes})
        if all(column.null_count for column in table.columns if not pa.types.is_string(column.type)):
            table = table.filter(self._rows_with_content(table))
        table = without_total_row(table, self.layout.decimal or ".")
        columns = {
            name: self._typed(name, column, verbatim=name in text or name in self.layout.codes)
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
        unnamed_and_empty = [
            name for name, column in columns.items() if name.startswith("Unnamed: ") and column.null_count == len(table)
        ]
        return pa.table(columns).drop_columns(unnamed_and_empty)

    def _parse(self, text: Collection[str]) -> pa.Table:
        layout, ragged_rows = self.layout, []

        def on_ragged(row: Any) -> str:
            if row.text.strip(layout.separator + " \t\x1a") and self.ragged != "skip":
                ragged_rows.append(row)
                return "error"
            return "skip"

        source: Any = str(self.path)
        encoding, skip = self.encoding, layout.skip
        if layout.separator == ALIGNED or self.ragged == "fill":
            source, encoding, skip = io.BytesIO(self._squared_up().encode()), "utf_8", 0
        try:
            return pyarrow.csv.read_csv(
                source,
                pyarrow.csv.ReadOptions(
                    column_names=layout.names,
                    skip_rows=skip,
                    encoding="utf8" if encoding == "utf_8" else encoding,
                    block_size=max(2**22, 2000 * len(layout.names)),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=on_ragged
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(text, pa.string()),
                    null_values=self.gaps,
                    decimal_point=layout.decimal or ".",
                ),
            )
        except pa.ArrowInvalid as error:
            if ragged_rows:
                raise self._ragged_error() from error
            if "Empty CSV" in str(error) or "Could not skip" in str(error):
                raise InputError("It has a header but no rows.") from error
            raise

    def _squared_up(self) -> str:
        """The rows of data, in a form that pyarrow reads: one separator between fields, and no short row."""
        page, layout = io.StringIO(), self.layout
        writer = csv.writer(page, delimiter=layout.separator)
        with _lines(self.path, self.encoding) as lines:
            for cells, _ in split_records(islice(lines, layout.skip, None), layout.separator):
                writer.writerow(cells + [""] * (len(layout.names) - len(cells)) * (self.ragged == "fill"))
        return page.getvalue()

    def _ragged_error(self) -> InputError:
        width, skip = len(self.layout.names), self.layout.skip
        with _lines(self.path, self.encoding) as lines:
            records = split_records(islice(lines, skip, None), self.layout.separator)
            uneven = (
                record
                for record in records
                if len(record.cells) > width or (len(record.cells) < width and self.ragged != "fill")
            )
            if (record := next(uneven, None)) is None:
                return InputError("A row has too many fields. Is there a space before an opening quote?")
        fill = f"{option('ragged', 'fill')} to end short rows with gaps, or " if len(record.cells) < width else ""
        return InputError(
            f"Line {skip + record.end} has {counted(len(record.cells), 'field')} where the table has {width}: "
            f"{quote(self.layout.separator.join(record.cells))}. Mend it, or use {fill}"
            f"{option('ragged', 'skip')} to leave such rows out."
        )

    def _rows_with_content(self, table: pa.Table) -> np.ndarray:
        """A row of nothing but separators is spacing. A row of `NA`s is a row."""
        blank = _blank_rows(table)
        if blank.any() and not all(map(pa.types.is_string, table.schema.types)):
            blank = _blank_rows(self._parse(self.layout.names))
        return ~blank

    def _typed(self, name: str, column: Any, *, verbatim: bool) -> Any:
        """Finish what pyarrow leaves as text: padded words, gaps among words, and ornamented numbers."""
        if pa.types.is_null(column.type):
            return column.cast(pa.float64())
        if pa.types.is_binary(column.type):
            raise InputError(f"Column {quote(name)} is not {self.encoding} text. Give the file's {option('encoding')}.")
        if not pa.types.is_string(column.type):
            return column
        if verbatim:
            return pc.if_else(pc.equal(column, ""), None, column)
        column = pc.utf8_trim_whitespace(column)
        column = pc.if_else(pc.is_in(column, pa.array(self.gaps)), None, column)
        head = column.drop_null()[:100].to_pylist()
        if not all(map(decimal_marks, head)) and self.layout.decimal != ",":
            return column
        return self._as_numbers(name, column)

    def _as_numbers(self, name: str, column: Any) -> Any:
        """Numbers where every cell is one. Else text, with decimal commas as points so that screening finds
        the cell that is really at fault."""
        marks = self.layout.decimal or ".,"
        readings = [parse_numbers(column.combine_chunks(), mark) for mark in marks]
        whole = [values for values, stray in readings if not stray.any()]
        if len(whole) == 2 and not np.array_equal(whole[0], whole[1], equal_nan=True):
            row = int(np.argmax(np.nan_to_num(whole[0]) != np.nan_to_num(whole[1])))
            raise InputError(
                f"Column {quote(name)} has {quote(column[row].as_py())} in row {row + 1}, which could be "
                f"{whole[0][row]:.10g} or {whole[1][row]:.10g}. Say which mark is the decimal one, with "
                f"{option('decimal', '.')} or {option('decimal', ',')}."
            )
        if whole:
            return pa.array(whole[0], from_pandas=True)
        values, stray = readings[0]
        if marks == "," and 2 * stray.sum() <= len(stray) - column.null_count:
            row = int(stray.argmax())
            if decimal_marks(column[row].as_py()):
                raise InputError(
                    f"Column {quote(name)} has {quote(column[row].as_py())} in row {row + 1}, but the file has "
                    f"decimal commas. Use one decimal mark throughout, and name it in {option('decimal')}."
                )
            return pc.if_else(stray, column, pa.array(values, from_pandas=True).cast(pa.string()))
        return column


def _blank_rows(table: pa.Table) -> np.ndarray:
    blank = np.ones(len(table), bool)
    for column in table.columns:
        empty = pc.equal(pc.utf8_trim_whitespace(column), "") if pa.types.is_string(column.type) else column.is_null()
        blank &= empty.to_numpy(zero_copy_only=False)
        if not blank.any():
            break
    return blank


def _lines(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(pa.input_stream(str(path)), "utf_8_sig" if encoding == "utf_8" else encoding, newline="")


def _encoding_of(path: Path) -> str:
    """ASCII says nothing of the encoding, so the detector gets the first stretch that is not ASCII."""
    with io.BufferedReader(pa.input_stream(str(path))) as stream:
        blocks = iter(lambda: stream.read(_SAMPLE) + stream.readline(), b"")
        telling = next((block for block in blocks if not block.isascii() or b"\x00" in block), None)
        if telling is None:
            return "utf_8"
        telling += stream.read(len(telling) % 2) if b"\x00" in telling else stream.readline()

    from charset_normalizer import from_bytes

    matches = from_bytes(telling, cp_isolation=_ENCODINGS, threshold=math.inf)
    if any("utf_8" in match.could_be_from_charset for match in matches) and b"\x00" not in telling:
        return "utf_8"  # text is never valid UTF-8 by accident, however odd it looks
    if (best := matches.best()) is None:
        raise InputError(f"It is not text in UTF-8, UTF-16, GB18030 or Windows-1252. Give its {option('encoding')}.")
    return best.encoding
