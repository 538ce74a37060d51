"""Read a table from a file."""

import codecs
import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from kinfold.core.errors import InputError, check_choice, check_count, check_unused
from kinfold.core.phrases import option, quote
from kinfold.core.progress import task
from kinfold.data.delimited import TextFile
from kinfold.data.frames import Names, as_list, check_present

PARQUET = (".parquet", ".pq")


def read(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    names: Sequence[str] | None = None,
    gaps: Sequence[str] = (),
    ragged: str = "error",
    text: Names = None,
) -> pd.DataFrame:
    """Read a table from delimited text or Parquet.

    The layout of a text file is found from the file. The options settle what is ambiguous, and an error
    names the one that is needed.

    Args:
        path: The file.
        separator: The character between fields. A space stands for any run of spaces.
        decimal: The decimal mark: `.` or `,`.
        encoding: Any encoding that Python knows.
        header: Whether the table's first row names the columns. Without one they are `V1`, `V2`, …
        skip: The number of lines above the table.
        names: A name for every column, in place of the header's.
        gaps: More cells that mean a gap, beside an empty one, `.`, `NA`, `#N/A` and the like.
        ragged: What to do with a row that has too few or too many fields: `error`, `skip`, or `fill` a
            short one with gaps.
        text: Columns to keep exactly as typed. Identifiers and codes such as `007` are, without asking.
    """
    hints: dict[str, Any] = {"separator": separator, "decimal": decimal, "encoding": encoding, "header": header}
    file = open_file(Path(path), skip=skip, names=names, gaps=gaps, ragged=ragged, **hints)
    return read_file(file, text)


def read_with_text(path: str | os.PathLike[str], name: Hashable) -> pd.DataFrame:
    """`read`, with the column that names the rows exactly as it was typed."""
    file = open_file(Path(path))
    return read_file(file, name if isinstance(file, TextFile) and name in file.layout.names else None)


def open_file(
    path: Path,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    names: Sequence[str] | None = None,
    gaps: Sequence[str] = (),
    ragged: str = "error",
) -> TextFile | Path:
    """A text file with its layout found, or the path of a file that describes itself."""
    path = path.expanduser()
    if not path.exists():
        raise InputError(f"There is no file {quote(str(path))}.")
    hints: dict[str, Any] = {"decimal": decimal, "encoding": encoding, "names": names and list(names)}
    if path.suffix.lower() in PARQUET:
        changed = {"header": header is not None, "skip": skip != 0, "gaps": bool(gaps), "ragged": ragged != "error"}
        check_unused("a Parquet file", separator=separator, **hints, **changed)
        return path

    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise InputError(f"{option('separator')} must be one ASCII character, tab or space; got {quote(separator)}.")
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    check_choice("ragged", ragged, ("error", "fill", "skip"))
    if encoding is not None:
        try:
            hints["encoding"] = codecs.lookup(encoding).name.replace("-", "_")
        except LookupError as error:
            raise InputError(f"{option('encoding')} names no known encoding: {quote(encoding)}.") from error
    with naming_the_file(path):
        skip, gaps = check_count("skip", skip, 0), [str(gap) for gap in as_list(gaps)]
        return TextFile.open(path, separator=separator, header=header, skip=skip, gaps=gaps, ragged=ragged, **hints)


def read_file(file: TextFile | Path, text: Names = None) -> pd.DataFrame:
    with task("Reading"), naming_the_file(file if isinstance(file, Path) else file.path):
        if isinstance(file, Path):
            return pd.read_parquet(file)
        check_present(pd.Index(file.layout.names), text, "text")
        return file.read([str(name) for name in as_list(text)]).to_pandas()


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"Cannot read {quote(path.name)}. Give the right {option('encoding')}: {error}") from error
    except (InputError, OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {quote(path.name)}. {error}") from error
