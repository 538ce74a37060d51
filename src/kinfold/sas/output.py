"""Write a program's data sets and figures into one folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from kinfold.core.errors import InputError
from kinfold.core.files import check_output, replacing
from kinfold.core.phrases import quote
from kinfold.sas.datasets import DataSet
from kinfold.sas.procs.tree import Drawing
from kinfold.sas.session import Session
from kinfold.show.outputs import write_plot


def write_all(session: Session, folder: Path, format: str, inputs: list[Path]) -> None:
    """No file is written unless all of them may be."""
    files: dict[Path, Callable[[Path], None]] = {
        folder / f"{name}.{format}": partial(_write_data_set, data) for name, data in session.made.items()
    }
    drawings = [block for block in session.blocks if isinstance(block, Drawing)]
    files |= {folder / f"tree{number}.png": partial(_draw, drawing) for number, drawing in enumerate(drawings, 1)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {quote(str(folder))}: {error.strerror}.") from error
    for path in files:
        check_output(path, [path.suffix], inputs)
        if path.is_symlink():
            raise InputError(f"Cannot write {quote(path.name)}: it is a link, which may lead out of the folder.")
    for path, write in files.items():
        write(path)


def _write_data_set(data: DataSet, path: Path) -> None:
    with replacing(path) as scratch:
        if path.suffix == ".parquet":
            data.frame.to_parquet(scratch, index=False)
        elif path.suffix == ".xpt":
            _write_transport(data, scratch, path.stem.rpartition(".")[2])
        else:
            cells = data.frame.apply(lambda column: column if column.dtype.kind == "f" else _as_text(column))
            header = _as_text(data.frame.columns.to_series()).tolist()
            lines = cells.to_csv(index=False, header=header, lineterminator="\n", float_format=_exact)
            # The mark in front tells Excel that the text is UTF-8.
            scratch.write_text(lines, "utf_8" if lines.isascii() else "utf_8_sig", newline="")


def _as_text(cells: pd.Series) -> pd.Series:
    """An apostrophe in front keeps a spreadsheet from running a cell as a formula."""
    cells = cells.astype("string")
    return cells.mask(cells.str.match(r"\s*(?:[=@]|[-+].*[^\d.])", na=False), "'" + cells)


def _exact(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _write_transport(data: DataSet, path: Path, name: str) -> None:
    import pyreadstat

    frame = data.frame.apply(lambda column: column if column.dtype.kind == "f" else column.fillna("").astype(object))
    labels = [data.labels.get(column.lower()) for column in frame.columns]
    try:
        pyreadstat.write_xport(frame, str(path), table_name=name.upper(), column_labels=labels)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot write {quote(name)} as a transport file: {error}. Use --format csv.") from error


def _draw(drawing: Drawing, path: Path) -> None:
    write_plot({"": drawing.figure}, path)
