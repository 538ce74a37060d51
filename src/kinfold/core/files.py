"""A file is written whole or not at all, and never over an input."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kinfold.core.errors import InputError
from kinfold.core.phrases import quote


def check_output(path: Path, suffixes: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {quote(path.name)}: its name must end in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {quote(path.name)}: there is no folder {quote(str(path.parent))}.")
    for source in inputs:
        if source.exists() and (
            (path.exists() and path.samefile(source)) or source.resolve() in path.resolve().parents
        ):
            raise InputError(f"Cannot write {quote(path.name)} over the input. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once it is complete."""
    path = path.resolve()
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        yield scratch
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {quote(path.name)}: {cause}.") from error
    finally:
        scratch.unlink(missing_ok=True)
