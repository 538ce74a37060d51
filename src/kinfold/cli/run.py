"""What every command does around its method: read, split into groups, print and write."""

import json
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
from kinfold.cli.reports import prepare_reports, write_reports
from kinfold.core.errors import InputError
from kinfold.core.files import check_output
from kinfold.core.phrases import listing, quote
from kinfold.core.progress import note, task
from kinfold.core.threads import threaded
from kinfold.data.files import TableFile
from kinfold.data.frames import check_present
from kinfold.data.identifiers import identifiers
from kinfold.data.read import open_file
from kinfold.data.write import TABLES, write_beside
from kinfold.show.plain import as_plain, plain
from kinfold.show.progress import show_progress
from kinfold.show.sections import Section
from kinfold.show.text import WIDTH, print_sections


class Job(NamedTuple):
    """One table to analyse."""

    frame: pd.DataFrame
    columns: list[str] | None
    exclude: list[str]


class Outcome(NamedTuple):
    sections: list[Section]
    #: The columns that --out adds to the job's rows.
    added: Callable[[], pd.DataFrame]
    #: Whether --out keeps these of the input's columns. One stays if any group keeps it.
    kept: Mapping[str, bool] = MappingProxyType({})


def split_names(names: Iterable[str] | None, known: Iterable[Hashable] = ()) -> list[str]:
    """`a,b` is two names, unless a column is called just that."""
    whole = set(known)
    return [part.strip() for name in names or () for part in ([name] if name in whole else name.split(",")) if part]


def open_input(path: Path, reading: Reading) -> TableFile:
    hints: dict[str, Any] = asdict(reading) | {"names": split_names(reading.names) or None, "gaps": reading.gaps or ()}
    return open_file(path, **hints)


def run(
    path: Path,
    source: Input,
    reading: Reading,
    output: Output,
    analyse: Callable[[Job], Outcome],
    text: str | None = None,
) -> None:
    """`text` is a column to read exactly as it was typed."""
    if output.out:
        check_output(output.out, TABLES, [path])
    origin = prepare_reports(path, output)
    with show_progress(), threaded(source.threads):
        file = open_input(path, reading)
        frame = file.read([text] if text else []).rename(columns=str)
        job = Job(frame, split_names(source.columns, frame) or None, split_names(source.exclude, frame))
        by = split_names(source.by, frame)
        outcomes = list(_by_group(job, by, analyse)) if by else [({}, analyse(job))]
        write_reports({_heading(group): outcome.sections for group, outcome in outcomes}, origin, output)
        if output.out:
            places = frame.groupby(by, dropna=False, observed=True).ngroup().argsort(kind="stable") if by else None
            added = pd.concat([outcome.added() for _, outcome in outcomes], ignore_index=True)
            added = added if places is None else added.set_axis(places).sort_index()
            votes = [vote for _, outcome in outcomes for vote in outcome.kept.items()]
            dropped = {name for name, _ in votes} - {name for name, kept in votes if kept}
            write_beside(file, lambda block: added.iloc[block.index], output.out, dropped)
    _print(outcomes, output, grouped=bool(by))


def _by_group(job: Job, by: list[str], analyse: Callable[[Job], Outcome]) -> Iterator[tuple[dict[str, Any], Outcome]]:
    """A group that cannot be analysed is reported in its place. If none can, that is the command's error."""
    check_present(job.frame.columns, by, "by")
    exclude = [*job.exclude, *by]
    if job.columns is None and (found := [str(name) for name in identifiers(job.frame) if name not in exclude]):
        note(f"Set aside as identifiers in every group: {listing(found)}.")
        exclude += found
    groups, errors = job.frame.groupby(by, dropna=False, observed=True), []
    with task("Groups", groups.ngroups) as advance:
        for values, rows in groups:
            group = dict(zip(by, values, strict=True))
            try:
                yield group, analyse(Job(rows, job.columns, exclude))
            except InputError as error:
                errors.append(f"In the group {_heading(group)}: {error}")
                note(errors[-1])
                yield (
                    group,
                    Outcome([Section("error", "Not analysed", str(error))], partial(pd.DataFrame, index=rows.index)),
                )
            advance(1)
    if len(errors) == groups.ngroups:
        raise InputError(errors[0] if errors else "The table has no rows.")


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
