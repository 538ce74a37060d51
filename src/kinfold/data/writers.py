"""The formats that tables are written in. Each turns blocks of rows into its own form, and then writes them."""

import datetime
import decimal
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinfold.core.errors import InputError
from kinfold.core.phrases import quote
from kinfold.core.progress import note
from kinfold.data.delimited import TextFile, as_text
from kinfold.data.files import Block, TableFile
from kinfold.data.layout import ALIGNED

Write = Callable[[Any], object]


class TextWriter:
    """A text file's cells are copied as they were typed, so the new ones follow its separator and decimal mark."""

    def __init__(self, file: TableFile, path: Path) -> None:
        layout = file.layout if isinstance(file, TextFile) and file.content.format == "text" else None
        self.file, self.separator, self.decimal = file, ",", (layout and layout.decimal) or "."
        self.signed = isinstance(file, TextFile) and (file.signed or layout is None)
        same_kind = path.suffix.lower() in file.content.name.lower()
        if path.suffix.lower() == ".tsv":
            self.separator = "\t"
        elif layout and layout.separator != ALIGNED and (same_kind or layout.separator != "\t"):
            self.separator = layout.separator
        elif self.decimal == ",":
            self.separator = ";"
        self.same_layout = layout is not None and layout.separator == self.separator

    def encode(self, block: Block, kept: list[str], added: pa.Table, names: list[str]) -> Any:
        """Where each row is a line that stays as it is, the new cells go on its end, with no need to split it."""
        if self.same_layout and kept == self.file.names and added.num_columns:
            lines = block.text.splitlines()
            if len(lines) == len(added) > 0 and lines[-1].count(b'"') % 2 == 0:
                ends = bytes(self._rows(added.columns)).splitlines(keepends=True)
                if len(ends) == len(lines):
                    return b"".join(map(self.separator.encode().join, zip(lines, ends, strict=True)))
        stored = block.stored(self.file.names).select(kept)
        flag_formulas(stored)
        return self._rows([*stored.columns, *added.columns])

    def _rows(self, columns: list[Any]) -> Any:
        if self.decimal != ".":
            columns = [
                pc.replace_substring(_text(column), ".", self.decimal) if pa.types.is_floating(column.type) else column
                for column in columns
            ]
        table, rows = pa.table(columns, [""] * len(columns)), pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=self.separator, quoting_style="none")
        try:
            pyarrow.csv.write_csv(table, rows, options)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # asked for quotes, pyarrow puts them on all text
            cells = [self._quoted(_text(column)) for column in columns]
            lines = pc.binary_join_element_wise(*cells, self.separator, null_handling="replace")
            return "".join(f"{line}\n" for line in lines.to_pylist()).encode()
        return rows.getvalue()

    def _quoted(self, text: Any) -> Any:
        needy = pc.match_substring_regex(text, f'["\r\n\\x{ord(self.separator):02x}]')
        if not pc.any(needy).as_py():
            return text
        return pc.if_else(needy, pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', ""), text)

    @contextmanager
    def open(self, path: Path, names: list[str]) -> Iterator[Write]:
        header = as_text([names], self.separator).removesuffix("\r\n") + "\n"
        with path.open("wb") as stream:
            stream.write(header.encode("utf_8_sig" if self.signed else "utf_8"))
            yield stream.write


class ParquetWriter:
    """A column has one type, which a first pass finds where the file does not say it."""

    GROUP_CELLS = 2**22

    def __init__(self, file: TableFile, path: Path) -> None:
        self.schema, self.n_rows = file.stored_shape()

    def encode(self, block: Block, kept: list[str], added: pa.Table, names: list[str]) -> Any:
        stored = block.stored([field.name for field in self.schema if field.type == pa.string()])
        columns = [
            pa.nulls(len(column), kind) if column.null_count == len(column) else column.cast(kind)
            for column, kind in ((stored[name], self.schema.field(name).type) for name in kept)
        ]
        return pa.table([*columns, *added.columns], names, metadata=self.schema.metadata)

    @contextmanager
    def open(self, path: Path, names: list[str]) -> Iterator[Write]:
        from pyarrow import parquet

        group: list[pa.Table] = []
        writer = None

        def flush() -> None:
            nonlocal writer
            # A dictionary of floats costs most of the writing, and seldom saves space.
            repeating = [field.name for field in group[0].schema if not pa.types.is_floating(field.type)]
            writer = writer or stack.enter_context(
                parquet.ParquetWriter(path, group[0].schema, use_dictionary=repeating)
            )
            writer.write_table(pa.concat_tables(group).cast(writer.schema))
            group.clear()

        def write(table: pa.Table) -> None:
            if sum(map(len, group)) * len(names) > self.GROUP_CELLS:
                flush()
            group.append(table)

        with ExitStack() as stack:
            yield write
            flush()


class ExcelWriter(ParquetWriter):
    """Text stays text, whatever it starts with. So does what a cell would round or cannot hold."""

    ROWS, COLUMNS, CHARACTERS, DIGITS = 1_048_575, 16_384, 32_767, 15

    def __init__(self, file: TableFile, path: Path) -> None:
        super().__init__(file, path)
        self.name = path.name
        self._check(self.n_rows, self.ROWS, "rows")

    def _check(self, count: int, most: int, what: str) -> None:
        if count > most:
            raise InputError(
                f"Cannot write {quote(self.name)}: a sheet holds {most:,} {what}, and the table has {count:,}. "
                "Write .csv or .parquet."
            )

    @contextmanager
    def open(self, path: Path, names: list[str]) -> Iterator[Write]:
        import xlsxwriter

        self._check(len(names), self.COLUMNS, "columns")
        with TemporaryDirectory(prefix="kinfold-") as scratch, path.open("wb") as stream:
            book = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
            self.sheet, n_rows = book.add_worksheet(), 0
            styles = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}
            self.styles = {kind: book.add_format({"num_format": style}) for kind, style in styles.items()}
            self.sheet.freeze_panes(1, 0)
            times = {field.name for field in self.schema if pa.types.is_timestamp(field.type)}
            for column, name in enumerate(names):
                self.sheet.set_column(column, column, min(max(len(name) + 2, 20 if name in times else 11), 40))
                self._write_cell(0, column, name)

            def write(table: pa.Table) -> None:
                nonlocal n_rows
                for batch in table.to_batches(1024):
                    for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                        n_rows += 1
                        for column, cell in enumerate(cells):
                            if cell is not None and cell == cell:  # not NaN
                                self._write_cell(n_rows, column, cell)

            yield write
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None  # the OSError that it wraps

    def _write_cell(self, row: int, column: int, cell: Any) -> None:
        if isinstance(cell, float) and math.isfinite(cell):
            self.sheet.write_number(row, column, cell)
        elif isinstance(cell, bool):
            self.sheet.write_boolean(row, column, cell)
        elif isinstance(cell, int | decimal.Decimal) and len(str(cell).strip("-0").replace(".", "")) <= self.DIGITS:
            self.sheet.write_number(row, column, cell)
        elif (style := self._style(cell)) is not None:
            self.sheet.write_datetime(row, column, cell, style)
        else:
            self._check(len(text := str(cell)), self.CHARACTERS, "characters in a cell")
            if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
                self.sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
            else:
                self.sheet.write_string(row, column, text)

    def _style(self, cell: Any) -> Any:
        """A cell knows no time zone, and no day before 1900."""
        if getattr(cell, "tzinfo", None) or getattr(cell, "year", 2000) <= 1900:
            return None
        return self.styles.get(datetime.datetime if isinstance(cell, datetime.datetime) else type(cell))


def flag_formulas(table: pa.Table) -> None:
    """A text file has no way to mark a cell as text. An apostrophe in front would change it for every other reader."""
    for column in table.columns:
        if column.type in (pa.string(), pa.large_string()) and pc.any(pc.starts_with(column, "=")).as_py():
            note("Some text starts with =, which a spreadsheet would run as a formula. For one, write .xlsx instead.")


def _text(column: Any) -> Any:
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, bytes and the like
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())


WRITERS: dict[str, type[TextWriter | ParquetWriter]] = {
    ".csv": TextWriter,
    ".tsv": TextWriter,
    ".txt": TextWriter,
    ".parquet": ParquetWriter,
    ".pq": ParquetWriter,
    ".xlsx": ExcelWriter,
}
