"""Write a file's rows with results added, block by block, and whole or not at all."""

from collections.abc import Callable, Collection
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from kinfold.core.files import replacing
from kinfold.core.progress import task
from kinfold.core.threads import parallel_map
from kinfold.data.files import Block, TableFile
from kinfold.data.frames import free_names
from kinfold.data.writers import WRITERS

#: The endings of the tables that can be written.
TABLES = tuple(WRITERS)


def write_beside(
    file: TableFile,
    add: Callable[[pd.DataFrame], pd.DataFrame | pd.Series],
    path: Path,
    dropped: Collection[str] = (),
    text: Collection[str] = (),
) -> int:
    """Write the rows of `file` as they are stored, less the `dropped` columns, and return their number.

    Args:
        add: From a block of rows to the columns to add to them. It is called from several threads. A block's
            index holds its rows' places in the file.
        text: Columns that `add` is to be given exactly as they were typed.
    """
    writer = WRITERS[path.suffix.lower()](file, path)

    def beside(block: Block) -> tuple[pa.Table, pa.Table]:
        added = pd.DataFrame(add(block.frame().set_axis(block.rows)))
        stored = writer.stored(block)
        kept = [place for place, name in enumerate(stored.column_names) if name not in dropped]
        return stored.select(kept), pa.Table.from_pandas(added, preserve_index=False, nthreads=1)

    def encoded(block: Block) -> tuple[int, object]:
        stored, added = beside(block)
        return len(block.table), writer.encode(stored, added, names)

    with task("Writing", file.n_rows) as advance, replacing(path) as scratch:
        blocks = file.blocks(text)
        stored, added = beside(first := next(blocks))
        names = [*stored.column_names, *free_names(added.column_names, stored.column_names)]
        head, n_rows = (len(first.table), writer.encode(stored, added, names)), 0
        with writer.open(scratch, names) as write:
            for length, rows in chain([head], parallel_map(encoded, blocks)):
                write(rows)
                advance(length)
                n_rows += length
    return n_rows
