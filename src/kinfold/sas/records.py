"""Read lines of raw data, as INPUT does."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rich.cells import cell_len, set_cell_size

from kinfold.core.errors import InputError
from kinfold.core.phrases import counted, quote
from kinfold.core.progress import note

_INFORMAT = re.compile(r"(\$?)([a-z]*)(\d*)\.?(\d*)")
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_GAP = r"^(\.[A-Za-z_]?)?$"
_DEFAULT_LENGTH = 8
_FILLER = "\0"  # the second of the two columns that a Chinese character takes


class Field(NamedTuple):
    """How one variable is read."""

    name: str
    style: str = "list"  # list: up to a delimiter; words: up to two blanks; fixed: `width` columns
    text: bool = False
    width: int = 0
    decimals: int = 0  # implied, in a number without a point
    commas: bool = False


class Move(NamedTuple):
    kind: str  # @, +, # or /; or end, end@ or end@@ where an INPUT statement ends
    by: int = 0


class Source(NamedTuple):
    """What INFILE says of the lines."""

    delimiters: str = ""  # by default, blanks
    quoted: bool = False  # DSD
    flows: bool = True  # a list that runs out of values goes on in the next line


def field_of(name: str, modifiers: str, informat: str) -> Field:
    match = _INFORMAT.fullmatch(informat.lower())
    if not match or match[2] not in (("", "char") if match[1] else ("", "f", "best", "comma", "dollar")):
        raise InputError(
            f"The informat {informat.upper()} is not supported. Use w.d, COMMAw.d, or $w. to read it as text."
        )
    width = int(match[3] or 0)
    style = "words" if "&" in modifiers else "fixed" if width and ":" not in modifiers else "list"
    return Field(name, style, "$" in modifiers + match[1], width, int(match[4] or 0), match[2] in ("comma", "dollar"))


def read_records(lines: Sequence[str], actions: list[Field | Move], source: Source) -> Sequence[Sequence[str]]:
    """Each field's cells."""
    lines = list(lines)
    while lines and not lines[-1].strip(" \t\x1a"):
        lines.pop()
    *fields, last = actions
    plain_list = all(isinstance(field, Field) and field.style == "list" for field in fields)
    rows = _split(lines, source) if plain_list and last == Move("end") else None
    if rows and min(map(len, rows)) >= len(fields):
        return [tuple([row[place].strip() for row in rows]) for place in range(len(fields))]
    return Pointer(lines, actions, source).read_all()


def _split(lines: list[str], source: Source) -> list[list[str]] | None:
    """Each line's values, where a plain split finds them as the pointer would."""
    if not source.delimiters:
        return [cells for line in lines if (cells := line.split()) or not source.flows]
    if source.quoted and len(source.delimiters) == 1 and all(map(str.strip, lines)):
        return None if re.search("[\"']", "".join(lines)) else [line.split(source.delimiters) for line in lines]
    return None


class Pointer:
    """SAS's input pointer: a line, and a column in it."""

    def __init__(self, lines: list[str], actions: list[Field | Move], source: Source) -> None:
        by_column = any(a.style == "fixed" if isinstance(a, Field) else a.kind in "@+" for a in actions)
        self.lines = [_in_columns(line, source) for line in lines] if by_column else lines
        self.actions, self.source = actions, source
        self.row = self.column = self.top = self.bottom = 0  # top and bottom: the lines of this INPUT statement
        ends = re.escape(source.delimiters)
        self.content = re.compile(rf"[^\s{ends}]")
        self.words = re.compile(rf"[^\s{ends}]+(?: [^\s{ends}]+)*")
        self.cell = re.compile(rf"[^{ends}]+" if ends else r"\S+")
        self.quoted = re.compile(rf""" *((?:"[^"]*")+|(?:'[^']*')+) *(?=[{ends}]|$)|[^{ends}]*""") if ends else None

    def read_all(self) -> Sequence[Sequence[str]]:
        rows, holds = [], self.actions[-1] == Move("end@@")
        while self.row < len(self.lines):
            if holds and not self.content.search(self.lines[self.row], self.column):
                self._go_to(self.row + 1)
                continue
            start, self.top = (self.row, self.column), self.row
            if (cells := self._observation()) is None:
                note("The data end in the middle of an observation, which is left out.")
                break
            if self.actions[-1] == Move("end@"):
                self._move(Move("end"))
            if (self.row, self.column) <= start:
                raise InputError("With @@, INPUT would read the same columns forever. Take out the @@.")
            rows.append(cells)
        return list(zip(*rows, strict=True)) or [() for action in self.actions if isinstance(action, Field)]

    def _observation(self) -> list[str] | None:
        cells = []
        for action in self.actions:
            if isinstance(action, Move):
                self._move(action)
                continue
            while self.row < len(self.lines) and (cell := self._read(action, self.lines[self.row])) is None:
                if self.column and self.actions[-1] != Move("end@@"):
                    note("INPUT ran out of values on a line and went on in the next, as SAS does without MISSOVER.")
                self._go_to(self.row + 1)
            if self.row >= len(self.lines):
                return None
            cells.append((cell or "").replace(_FILLER, "").strip())
        return cells

    def _go_to(self, row: int) -> None:
        self.row, self.column, self.bottom = row, 0, max(self.bottom, row)

    def _move(self, move: Move) -> None:
        match move.kind:
            case "@":
                self.column = max(move.by - 1, 0)
            case "+":
                self.column += move.by
            case "/":
                self._go_to(self.row + 1)
            case "#":
                self._go_to(self.top + max(move.by - 1, 0))
            case "end":
                self._go_to(self.bottom + 1)
                self.top = self.row

    def _read(self, field: Field, line: str) -> str | None:
        """None where the value is to be sought in the next line."""
        if field.style == "fixed":
            self.column += field.width
            return line[self.column - field.width : self.column]
        if self.source.quoted and self.quoted:
            match = self.quoted.match(line, self.column) if line.strip() and self.column <= len(line) else None
        else:
            match = (self.words if field.style == "words" else self.cell).search(line, self.column)
        if match is None:
            return None if self.source.flows else ""
        self.column = match.end() + 1 + (match.re is self.words and not self.source.delimiters)
        return match[1][1:-1].replace(match[1][0] * 2, match[1][0]) if match.lastindex else match[0]


def _in_columns(line: str, source: Source) -> str:
    """One character for each column that an editor shows."""
    line = line if line.isascii() else "".join(char + _FILLER * (cell_len(char) - 1) for char in line)
    return line if "\t" in source.delimiters else line.expandtabs()


def as_column(cells: Sequence[str], field: Field, length: int = 0) -> pd.Series:
    """`length` is that of a LENGTH statement."""
    if field.text:
        return _as_text(cells, field.name, length or field.width or _DEFAULT_LENGTH)
    typed = pa.array(cells, pa.string())
    texts = pc.replace_substring_regex(typed, r"[,$% ]", "") if field.commas else typed
    if field.commas:
        texts = pc.replace_substring_regex(texts, r"^\((.*)\)$", r"-\1")
    numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False)
    if field.decimals:
        values = np.where(pc.match_substring(texts, "."), values, values / 10.0**field.decimals)
    invalid = np.flatnonzero(~np.isfinite(values) & ~np.asarray(pc.match_substring_regex(texts, _GAP), bool))
    if len(invalid):
        note(
            f"Invalid data for {quote(field.name)}, such as {quote(cells[invalid[0]])} in observation "
            f"{invalid[0] + 1:,}: as in SAS, {counted(len(invalid), 'value')} became missing."
        )
    return pd.Series(np.where(np.isfinite(values), values, np.nan))


def _as_text(cells: Sequence[str], name: str, length: int) -> pd.Series:
    kept = {cell: set_cell_size(cell, length).rstrip() for cell in dict.fromkeys(cells) if cell_len(cell) > length}
    if kept:
        whole, cut = next(iter(kept.items()))
        note(f"As in SAS, {quote(name)} holds {length} columns: {quote(whole)} became {quote(cut)}. LENGTH gives more.")
    return pd.Series([None if cell in ("", ".") else kept.get(cell, cell) for cell in cells], dtype="string")
