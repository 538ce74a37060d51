"""A result is shown as one list of sections, whatever the medium."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from kinfold.core.errors import check_unused
from kinfold.core.files import check_output
from kinfold.show.figures import Choices, Dendrogram, Figure
from kinfold.show.origin import Origin

_TERMINAL_LEAVES = 30


@dataclass(frozen=True, eq=False)
class Section:
    """A title with some sentences, and a table or a figure."""

    key: str  # its name in JSON, and a figure's `kind`
    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    #: The figures behind the sentences, for programs.
    facts: Mapping[str, object] = field(default_factory=dict)
    #: Format specifications by column. Other numbers get four decimals.
    formats: Mapping[str, str] = field(default_factory=dict)
    #: The rows of a short view: so many from the top or, if negative, from the bottom. At 0 a short view
    #: leaves the section out.
    preview: int = 40
    #: Whether a person may be shown a wide table on its side.
    turned: bool = False
    #: Built only when it is drawn. The text is then its caption.
    figure: Callable[[], Figure] | None = None
    slider: Callable[[], Choices] | None = None
    #: What a report holds in its place, where this section gives away rows of the input.
    redacted: "Section | None" = None

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.figure or self.slider) and (self.table is None or self.table.empty)


def figure_section(kind: str, title: str, caption: str, figure: Callable[[], Figure]) -> Section:
    return Section(kind, title, caption, preview=0, figure=figure)


def tree_section(n_leaves: int, figure: Callable[[], Dendrogram], caption: str = "") -> Section:
    """The terminal draws it too, if it is small."""
    return Section("tree", "Tree", caption, preview=int(1 < n_leaves <= _TERMINAL_LEAVES), figure=figure)


class Result:
    """Anything that can be shown. A subclass lists its sections, and every renderer works from those."""

    origin: Origin | None = None
    #: The options that `sections` and `figures` take.
    shown_with: ClassVar[tuple[str, ...]] = ()

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def figures(self) -> list[Section]:
        """The sections that are figures, the most useful first. A subclass may spare the cost of the rest."""
        return [section for section in self.sections() if section.figure]

    def plot(
        self,
        kind: str | None = None,
        *,
        ax: Any = None,
        path: str | os.PathLike[str] | None = None,
        orientation: str | None = None,
        leaves: int | None = None,
        **options: Any,
    ) -> Any:
        """Draw a figure, and return its matplotlib axes: an array of them if it has several panels.

        Args:
            kind: For rows: `tree`, `counts`, `scatter` or `profile`. For variables: `tree`, `correlations`,
                `variance` or `stability`. By default, the first of these that the result has.
            ax: The axes to draw on. A figure with several panels divides them, or takes one for each.
            path: Also write the figure, as `.png`, `.svg` or `.pdf`.
            orientation: A tree is `horizontal`, the default, or `vertical`.
            leaves: The most leaves of a tree to draw. A larger tree shows its top.
            options: For variables, as in `report`.
        """
        from kinfold.show.draw import plot
        from kinfold.show.outputs import PLOTS, chosen_figure

        self._check(options)
        target = None if path is None else self._target(path, PLOTS)
        return plot(chosen_figure(self.figures(**options), kind, orientation=orientation, leaves=leaves), ax, target)

    def report(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write everything as one `.html` page that needs no network, or as an `.xlsx` workbook.

        For variables, the `options` are those of `representatives`, and `stability`: a result of `kf.stability`.
        """
        from kinfold.show.outputs import REPORTS, answer_first, origin_section, write_report

        self._check(options)
        target = self._target(path, REPORTS)
        choice = {name: ... if name in ("data", "stability") else value for name, value in options.items()}
        run = [origin_section(self.origin.then("report", choice) if choice else self.origin)] if self.origin else []
        write_report([*answer_first(self.sections(**options)), *run], target)

    def _check(self, options: dict[str, Any]) -> None:
        check_unused("this result", **{name: True for name in options if name not in self.shown_with})

    def _target(self, path: str | os.PathLike[str], suffixes: tuple[str, ...]) -> Path:
        target = Path(path).expanduser()
        check_output(target, suffixes, self.origin.source.files if self.origin else ())
        return target

    def _repr_html_(self) -> str:
        from kinfold.show.page import as_summary

        return as_summary(self.sections())

    def __str__(self) -> str:
        from kinfold.show.text import as_text

        return as_text(self.sections())


def skipped_section(skipped: pd.DataFrame) -> Section:
    """The columns that were set aside, gathered by reason so that a rare reason is not lost in a long list."""
    by_reason = skipped.reset_index().groupby("reason", sort=False)["column"]
    table = pd.DataFrame({"count": by_reason.size(), "columns": by_reason.agg(list)})
    return Section("skipped", "Columns set aside", table=table, preview=40 if len(table) else 0)
