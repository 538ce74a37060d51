"""Sections for the terminal. Users' text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterable
from io import StringIO

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kinfold.show.cells import numeric_columns, printable, short_view, shown_table, text_rows
from kinfold.show.figures import Dendrogram
from kinfold.show.sections import Section
from kinfold.show.text_tree import tree_lines

WIDTH = 120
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


def _print_table(console: Console, section: Section, table: pd.DataFrame, longest_list: int | None) -> None:
    """Lists wrap, but names and figures never do: a table too wide for the window runs past its edge."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    rows = [list(map(Text, cells)) for cells in text_rows(section, table, longest_list)]
    least_width = 0
    for place, (name, numeric) in enumerate(zip(table.columns, numeric_columns(table), strict=True)):
        heading = Text(printable(name))
        wraps = isinstance(table.iat[0, place], list)
        side = "right" if numeric else "left"
        grid.add_column(heading, justify=side, no_wrap=not wraps, overflow="fold")  # type: ignore[arg-type]
        least_width += 2 + (30 if wraps else max(heading.cell_len, *(row[place].cell_len for row in rows)))
    for row in rows:
        grid.add_row(*row)
    for line in console.render_lines(grid, console.options.update_width(max(console.width, least_width))):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)
