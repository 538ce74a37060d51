"""The listing: blocks that print as SAS lays them out, and that a report shows as sections."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Protocol

import pandas as pd
from rich.cells import cell_len

from kinfold.sas.formats import Format
from kinfold.show.cells import printable
from kinfold.show.outputs import chapter
from kinfold.show.sections import Section

_GAP = " " * 4


class Block(Protocol):
    def lines(self) -> Iterable[str]: ...
    def section(self) -> Section: ...


@dataclass(frozen=True)
class Text:
    rows: Sequence[str]
    heading: bool = False

    def lines(self) -> Iterable[str]:
        return map(printable, self.rows)

    def section(self) -> Section:
        return chapter(": ".join(self.rows)) if self.heading else Section("text", "", "\n".join(self.rows))


@dataclass(frozen=True, eq=False)
class Column:
    heading: str  # a newline ends each line of it but the last
    values: Any
    format: Format | None = None  # None for text
    span: str = ""  # a heading over this column and its neighbours
    total: float | None = None

    @cached_property
    def foot(self) -> str:
        return self.format(self.total) if self.format and self.total is not None else ""

    @cached_property
    def cells(self) -> list[str]:
        values = pd.Series(self.values)
        if self.format:
            return list(map(self.format, values.astype(float).tolist()))
        return list(map(printable, values.astype(object).where(values.notna(), "").tolist()))

    @cached_property
    def head(self) -> list[str]:
        return [printable(line) for line in self.heading.split("\n")] if self.heading else []

    @cached_property
    def width(self) -> int:
        return max(map(_width, [*self.head, *self.cells, self.foot]), default=0)

    def padded(self, text: str, width: int) -> str:
        blanks = " " * (width - _width(text))
        return blanks + text if self.format else text + blanks


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: Sequence[Column]
    name: str = ""  # its title in a report, where the listing gives it none
    ruled: bool = False  # with dashes under the headings, instead of an empty line
    breaks: Collection[int] = ()  # the rows with dashes above them

    def lines(self) -> Iterator[str]:
        groups = [list(group) for _, group in groupby(self.columns, lambda column: column.span or id(column))]
        heads = [_heading(group) for group in groups]
        widths = [width for group in groups for width in _widths(group)]
        depth, total = max(map(len, heads)), sum(widths) + len(_GAP) * (len(widths) - 1)
        if self.title:
            yield from (printable(self.title).center(total), "")
        for line in range(-depth, 0):
            yield _GAP.join(head[line] if -line <= len(head) else " " * _width(head[0]) for head in heads)
        yield "-" * total * self.ruled
        cells = [
            [column.padded(cell, w) for cell in column.cells] for column, w in zip(self.columns, widths, strict=True)
        ]
        for place, row in enumerate(zip(*cells, strict=True)):
            if place in self.breaks:
                yield "-" * total
            yield _GAP.join(row)
        if any(column.foot for column in self.columns):
            sized = list(zip(self.columns, widths, strict=True))
            yield _GAP.join(("=" if column.foot else " ") * width for column, width in sized)
            yield _GAP.join(column.padded(column.foot, width) for column, width in sized)

    def section(self) -> Section:
        """With the numbers in full, shown to the listing's decimals."""
        table, formats = {}, {}
        for column in self.columns:
            name = " ".join(f"{column.span} {column.heading}".split())
            while name in table:
                name += " "
            table[name] = pd.Series(column.values).reset_index(drop=True)
            if column.format:
                places = (len(cell.strip().partition(".")[2]) for cell in column.cells if "E" not in cell)
                formats[name] = f"z.{max(places, default=4)}f"
        frame = pd.DataFrame(table)
        sums = [
            f"Sum of {name}: {column.foot}" for name, column in zip(table, self.columns, strict=True) if column.foot
        ]
        return Section(
            "table",
            self.title or self.name,
            "\n".join(sums),
            table=frame.set_index(frame.columns[0]),
            formats=formats,
            preview=len(frame),
        )


def _widths(group: list[Column]) -> list[int]:
    """Columns grow to fit their span, with dashes beside it where it is their only heading."""
    needed = len(group[0].span) + 6 * bool(group[0].span and not group[0].head) - len(_GAP) * (len(group) - 1)
    return [max(column.width, -(-needed // len(group))) for column in group]


def _heading(group: list[Column]) -> list[str]:
    """The lines over one column, or over several that share a span."""
    widths = _widths(group)
    depth, total = max(len(column.head) for column in group), sum(widths) + len(_GAP) * (len(widths) - 1)
    own = [
        _GAP.join(
            column.padded(column.head[line] if -line <= len(column.head) else "", width)
            for column, width in zip(group, widths, strict=True)
        )
        for line in range(-depth, 0)
    ]
    if not (span := group[0].span):
        return own or [" " * total]
    return [span.center(total), "-" * total, *own] if own else [span.center(total, "-")]


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def listing_lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        yield from (line.rstrip() for line in block.lines())
        yield ""


def listing_sections(blocks: Iterable[Block]) -> list[Section]:
    """Loose lines go with the section before them."""
    sections: list[Section] = []
    for section in (block.section() for block in blocks):
        if sections and not section.title:
            sections[-1] = replace(sections[-1], text=f"{sections[-1].text}\n{section.text}".strip())
        else:
            sections.append(section)
    return sections
