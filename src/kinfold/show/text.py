"""Sections for the terminal. Users' text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterable
from io import StringIO
from typing import NamedTuple

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kinfold.show.cells import numeric_columns, printable, short_view, shown_table, text_rows
from kinfold.show.figures import Dendrogram
from kinfold.show.sections import Section
from kinfold.show.text_tree import tree_lines

WIDTH, _WIDEST = 120, 160
_LONGEST_LIST = 64  # characters


def as_text(sections: Iterable[Section], *, everything: bool = False) -> str:
    page = StringIO()
    print_sections(sections, Console(file=page, width=WIDTH, force_jupyter=False), everything=everything)
    return page.getvalue().rstrip()


def print_sections(sections: Iterable[Section], console: Console, *, everything: bool, hint: str = "") -> None:
    """Print a short view, or everything. `hint` says how to see what a short view leaves out."""
    for section in sections:
        drawn = bool(section.figure or section.slider)
        if section.is_empty or not (section.preview or (everything and not drawn)):
            continue
        console.print(Text(printable(section.title), style="bold"))
        if section.figure and isinstance(figure := section.figure(), Dendrogram):
            lines = tree_lines(figure, min(console.width, 100), plain=console.options.ascii_only)
        else:
            lines = section.text.splitlines()
        for line in lines:
            console.print(Text(printable(line)), soft_wrap=True)
        if section.table is not None and not section.table.empty:
            table = shown_table(section)
            shown, rest = (table, "") if everything else short_view(table, section.preview)
            _print_table(console, section, shown, None if everything else _LONGEST_LIST)
            if rest:
                console.print(Text(f"{rest} {hint}".rstrip(), style="dim"))
        console.print()


class _Column(NamedTuple):
    heading: Text
    cells: list[Text]
    numeric: bool
    wraps: bool

    @property
    def width(self) -> int:
        return 2 + (30 if self.wraps else max(text.cell_len for text in (self.heading, *self.cells)))


def _print_table(console: Console, section: Section, table: pd.DataFrame, longest_list: int | None) -> None:
    """A table a little too wide for the window runs past its edge. A wider one is continued below."""
    cells = zip(*text_rows(section, table, longest_list), strict=True)
    first, *rest = columns = [
        _Column(Text(printable(name)), list(map(Text, texts)), numeric, isinstance(top, list))
        for name, texts, numeric, top in zip(table.columns, cells, numeric_columns(table), table.iloc[0], strict=True)
    ]
    if sum(column.width for column in columns) <= max(console.width, _WIDEST):
        _print_columns(console, columns)
        return
    piece, width = [first], first.width
    for column in rest:
        if len(piece) > 1 and width + column.width > console.width:
            _print_columns(console, piece)
            console.print()
            piece, width = [first], first.width
        piece.append(column)
        width += column.width
    _print_columns(console, piece)


def _print_columns(console: Console, columns: list[_Column]) -> None:
    """Lists wrap, but names and figures never do."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, _, numeric, wraps in columns:
        grid.add_column(heading, justify="right" if numeric else "left", no_wrap=not wraps, overflow="fold")
    for row in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*row)
    width = max(console.width, sum(column.width for column in columns))
    for line in console.render_lines(grid, console.options.update_width(width)):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)
