"""--plot and --report, for every command."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from kinfold.cli.options import TYPED, Output
from kinfold.core.errors import InputError, check_unused
from kinfold.core.files import check_output
from kinfold.core.phrases import quote
from kinfold.core.progress import note
from kinfold.data.origin import source_of
from kinfold.show.figures import Figure
from kinfold.show.origin import Origin
from kinfold.show.outputs import (
    PLOTS,
    REPORTS,
    answer_first,
    chapter,
    chosen_figure,
    origin_section,
    write_plot,
    write_report,
)
from kinfold.show.sections import Section

_MOST_PANELS = 36


def prepare_reports(path: Path, output: Output) -> Origin | None:
    """Before the input is read: refuse what cannot be written, and note the input's state for a report."""
    if output.plot:
        check_output(output.plot, PLOTS, [path])
    else:
        check_unused(
            "a run without --plot", kind=output.plot_kind, orientation=output.orientation, leaves=output.leaves
        )
    if not output.report:
        return None
    check_output(output.report, REPORTS, [path])
    if output.out and output.out.resolve() == output.report.resolve():
        raise InputError(f"--out and --report both name {quote(output.out.name)}. Give each a file of its own.")
    return Origin(source_of(path), command=shlex.join(["kinfold", *TYPED.get()]))


def write_reports(groups: Mapping[str, list[Section]], origin: Origin | None, output: Output) -> None:
    """`groups` go by their headings. A run without groups has one, whose heading is empty."""
    if output.plot:
        write_plot(_figures(groups, output), output.plot)
    if output.report and origin:
        sections = []
        for heading, found in groups.items():
            sections += [chapter(heading)] * bool(heading) + answer_first(found)
        titles = (section.title for section in sections if section.key == "answer")
        write_report([*sections, origin_section(origin)], output.report, next(titles, ""))


def _figures(groups: Mapping[str, list[Section]], output: Output) -> dict[str, Figure]:
    """A group that lacks the figure is left out. If all do, that is the command's error."""
    if len(groups) > _MOST_PANELS:
        raise InputError(f"--plot draws up to {_MOST_PANELS} groups; there are {len(groups):,}. Use --report.")
    figures, errors = {}, {}
    for heading, found in groups.items():
        try:
            figures[heading] = chosen_figure(
                found, output.plot_kind, orientation=output.orientation, leaves=output.leaves
            )
        except InputError as error:
            errors[heading] = error
    if not figures:
        raise list(errors.values())[-1]
    if errors:
        note(f"No such figure could be drawn for: {'; '.join(errors)}.")
    return figures
