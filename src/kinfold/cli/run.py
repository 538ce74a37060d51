"""What every command does around its method: read, split into groups, print and write."""

import json
import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import pandas as pd
from rich.console import Console
from rich.text import Text

from kinfold.cli.options import Input, Output, Reading
from kinfold.cli.reports import check_reports, command_origin, write_reports
from kinfold.core.arrays import Ints
from kinfold.core.errors import InputError
from kinfold.core.files import check_output
from kinfold.core.phrases import listing, quote
from kinfold.core.progress import note, task
from kinfold.core.threads import threaded
from kinfold.data.content import STANDARD_INPUT
from kinfold.data.files import TableFile
from kinfold.data.frames import check_present
from kinfold.data.groups import Key, rows_by_group, split
from kinfold.data.identifiers import Clues, identifiers, suspects
from kinfold.data.model_file import Model, check_model_path
from kinfold.data.parts import ByRow, FileParts, Parts, as_parts
from kinfold.data.read import open_file
from kinfold.data.write import TABLES, write_beside
from kinfold.show.plain import as_plain, plain
from kinfold.show.progress import show_progress
from kinfold.show.sections import Section
from kinfold.show.text import WIDTH, print_sections

_NUMBER_WITH_COMMA = re.compile(r"[-+]?(\d[\d.]*,\d+|\d{1,3}(,\d{3})+(\.\d+)?)")


class Job(NamedTuple):
    """One table to analyse."""

    frame: Any  # a pandas frame; or `Parts`, for a large file and a method that takes one in blocks
    columns: list[str] | None
    exclude: list[str]


class Outcome(NamedTuple):
    sections: list[Section]
    #: The columns that --out adds to the job's rows.
    added: Callable[[], pd.DataFrame] | None = None
    #: Whether --out keeps these of the input's columns. One stays if any group keeps it.
    kept: Mapping[str, bool] = MappingProxyType({})
    #: In place of `added`: the columns to add to any block of the job's rows.
    score: ByRow | None = None
    #: What --save writes.
    model: Callable[[], Model] | None = None


class Analysed(NamedTuple):
    """A group of --by, or the whole table."""

    key: Key
    values: dict[str, Any]
    rows: Ints | None  # their places in the file, if it is in memory
    outcome: Outcome


def split_names(names: Iterable[str] | None, known: Iterable[Hashable] = ()) -> list[str]:
    """`a,b` is two names, unless a column is called just that."""
    whole = set(known)
    return [part.strip() for name in names or () for part in ([name] if name in whole else name.split(",")) if part]


def split_gaps(cells: Iterable[str] | None) -> list[str]:
    """`a,b` is two cells as well as one. A number such as `-9,0` and a phrase such as `no, never` are only one."""
    whole = list(cells or ())
    lists = [cell for cell in whole if ", " not in cell and not _NUMBER_WITH_COMMA.fullmatch(cell)]
    return list(dict.fromkeys([*whole, *split_names(lists)]))


def inputs_of(path: Path) -> list[Path]:
    return [Path("/dev/stdin") if path == STANDARD_INPUT else path]


def open_input(path: Path, reading: Reading, model_gaps: Iterable[str] = ()) -> TableFile:
    for cell in filter(_NUMBER_WITH_COMMA.fullmatch, reading.gaps or ()):
        note(f"--gaps takes {quote(cell)} as one number. For several, repeat the flag.")
    hints: dict[str, Any] = asdict(reading) | {
        "names": split_names(reading.names) or None,
        "gaps": split_gaps(reading.gaps),
    }
    return open_file(path, model_gaps=list(model_gaps), **hints)


def run(
    path: Path,
    source: Input,
    reading: Reading,
    output: Output,
    analyse: Callable[[Job], Outcome],
    text: str | None = None,
    whole: str | None = "This method",
) -> None:
    """Analyse a file, write what was asked for, and print.

    Args:
        text: A column to read exactly as it was typed.
        whole: What needs every row at once. None if `analyse` can take a large file in blocks.
    """
    if output.out:
        check_output(output.out, TABLES, inputs_of(path))
    if output.save:
        check_model_path(output.save, inputs_of(path))
        if output.save.resolve() in [other.resolve() for other in (output.out, output.report, output.plot) if other]:
            raise InputError(f"--save and another option both name {quote(output.save.name)}. Give each its own file.")
    check_reports(output, inputs_of(path))
    with show_progress(), threaded(source.threads):
        file = open_input(path, reading)
        # Left to itself, each block of a large file would find its own type for a group's value.
        verbatim = [*([text] if text else []), *(source.by or ()), *split_names(source.by)]
        origin = command_origin(path, file.content.path)
        frame = FileParts(file, verbatim) if file.large and not whole else file.read(verbatim, whole or "This")
        job = Job(frame, split_names(source.columns, frame) or None, split_names(source.exclude, frame))
        by = split_names(source.by, frame)
        found = list(_by_group(job, by, analyse)) if by else [Analysed((), {}, None, analyse(job))]
        if output.save:
            _model(by, found).with_gaps(split_gaps(reading.gaps)).save(output.save)
        write_reports({_heading(group.values): group.outcome.sections for group in found}, origin, output)
        if output.out:
            votes = [vote for group in found for vote in group.outcome.kept.items()]
            dropped = {name for name, _ in votes} - {name for name, kept in votes if kept}
            write_beside(file, _additions(job, by, found), output.out, dropped, verbatim)
    _print([(group.values, group.outcome) for group in found], output, grouped=bool(by))


def _by_group(job: Job, by: list[str], analyse: Callable[[Job], Outcome]) -> Iterator[Analysed]:
    """A group that cannot be analysed is reported in its place. If none can, that is the command's error."""
    check_present(job.frame.columns, by, "by")
    exclude, errors = [*job.exclude, *by], []
    if job.columns is None and (found := [name for name in _identifiers(job.frame) if name not in exclude]):
        note(f"Set aside as identifiers in every group: {listing(found)}.")
        exclude += found
    groups = split(job.frame, by)
    with task("Groups", len(groups)) as advance:
        for key, values, rows, table in groups:
            try:
                outcome = analyse(Job(table(), job.columns, exclude))
            except InputError as error:
                errors.append(f"In the group {_heading(values)}: {error}")
                note(errors[-1])
                outcome = Outcome([Section("error", "Not analysed", str(error))])
            yield Analysed(key, values, rows, outcome)
            advance(1)
    if len(errors) == len(groups):
        raise InputError(errors[0] if errors else "The table has no rows.")


def _identifiers(table: Any) -> list[str]:
    if not isinstance(table, Parts):
        return list(map(str, identifiers(table)))
    clues = table.fold(partial(Clues.of, columns=table.columns), Clues.merge, table.columns[suspects(table.columns)])
    return list(map(str, clues.identifiers(table.columns)))


def _additions(job: Job, by: list[str], found: list[Analysed]) -> ByRow:
    """From a block of the file to what --out adds. The rows of a group that was not analysed get gaps."""
    scorers = {group.key: group.outcome.score for group in found if group.outcome.score}
    if not scorers:
        tables = [(group.rows, group.outcome.added()) for group in found if group.outcome.added]
        added = pd.concat(table.set_axis(range(len(table)) if rows is None else rows) for rows, table in tables)
        return lambda block: added.reindex(block.index)
    if not by:
        return scorers[()]
    nothing = pd.concat(score(as_parts(job.frame).sample.iloc[:0]) for score in scorers.values())

    def scores(block: pd.DataFrame) -> pd.DataFrame:
        each = (scorers[key](block.iloc[rows]) for key, _, rows in rows_by_group(block, by) if key in scorers)
        return pd.concat([nothing, *each]).reindex(block.index)

    return scores


def _model(by: list[str], found: list[Analysed]) -> Model:
    from kinfold.models import GroupModels

    models = {group.key: group.outcome.model() for group in found if group.outcome.model}
    return GroupModels(by, models) if by else models[()]


def _heading(group: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {'(gap)' if pd.isna(value) else quote(value)}" for name, value in group.items())


def _print(outcomes: list[tuple[dict[str, Any], Outcome]], output: Output, *, grouped: bool) -> None:
    if output.json:
        documents = [({"by": plain(group)} if grouped else {}) | as_plain(found.sections) for group, found in outcomes]
        print(json.dumps(documents if grouped else documents[0]))
        return
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(width=None if sys.stdout.isatty() else WIDTH)
    for group, outcome in outcomes:
        if grouped:
            console.rule(Text(_heading(group)), align="left")
        print_sections(outcome.sections, console, everything=output.all, hint="--all shows everything.")
