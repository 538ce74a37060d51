"""Choose the columns that a method can use, and set the others aside with their reasons."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from kinfold.core.arrays import Bools, Floats
from kinfold.core.errors import InputError
from kinfold.core.phrases import listing, option, quote
from kinfold.core.phrases import row as row_phrase
from kinfold.data.frames import Names, chosen_columns, select
from kinfold.data.identifiers import identifiers
from kinfold.data.matrix import looks_like_matrix
from kinfold.data.survey import Ranges, Survey, survey


@dataclass(frozen=True, eq=False)
class Table:
    """Screened columns. NaN is a gap."""

    names: pd.Index
    values: Floats
    ranges: Ranges
    skipped: Mapping[Hashable, str] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def gappy(self) -> Bools:
        return self.ranges.count < self.n_rows

    def take_rows(self, kept: Bools) -> "Table":
        if kept.all():
            return self
        values = self.values[kept]
        return replace(self, values=values, ranges=Ranges.of(values))

    def set_aside(self, reasons: Mapping[int, str]) -> "Table":
        """The table without the columns at these positions."""
        if not reasons and len(self.names):
            return self
        skipped = {**self.skipped, **{self.names[column]: reasons[column] for column in sorted(reasons)}}
        kept = np.delete(np.arange(len(self.names)), list(reasons))
        if len(kept) == 0:
            causes = "; ".join(f"{quote(name)}: {reason}" for name, reason in list(skipped.items())[:5])
            raise InputError(f"No column is left to cluster{f' ({causes})' if causes else ''}.")
        side_by_side = kept[-1] - kept[0] == len(kept) - 1
        values = self.values[:, kept[0] : kept[-1] + 1] if side_by_side else self.values[:, kept]
        return replace(self, names=self.names[kept], values=values, ranges=self.ranges.take(kept), skipped=skipped)

    def without_constants(self) -> "Table":
        empty = self.ranges.count == 0
        columns = np.flatnonzero(empty | self.ranges.constant).tolist()
        return self.set_aside({column: "empty" if empty[column] else "constant" for column in columns})

    def complete_rows(self) -> Bools:
        return np.logical_not(np.isnan(self.values[:, self.gappy]).any(axis=1))

    def gappiest(self) -> str:
        """The columns with most gaps, for a message."""
        order = np.argsort(self.ranges.count, kind="stable")[: self.gappy.sum()]
        return listing(self.names[order].tolist())

    def refuse_gaps(self, index: pd.Index, choices: str) -> None:
        if self.gappy.any():
            column = int(self.gappy.argmax())
            where = row_phrase(index, int(np.isnan(self.values[:, column]).argmax()))
            raise InputError(f"Column {quote(self.names[column])} has a gap in {where}. Use {choices}.")


def screen(
    frame: pd.DataFrame, *, columns: Names, exclude: Names, reserved: Iterable[Hashable] = (), for_a_matrix: str | None
) -> Table:
    """The columns of numbers.

    Args:
        reserved: Columns with another role, such as weights.
        for_a_matrix: What to use instead, should the frame be a matrix and not data. None lets it pass.
    """
    if len(frame) == 0:
        raise InputError("The table has no rows.")
    names = chosen_columns(frame.columns, columns, exclude, reserved)
    skipped = {name: "identifier" for name in identifiers(frame) if name in names} if columns is None else {}
    names = names[~names.isin(list(skipped))] if skipped else names
    values, found = survey(select(frame, names))
    reasons = unusable(found, named=columns is not None)

    if columns is None and for_a_matrix:
        numeric = [column for column in range(len(names)) if reasons.get(column, "empty") == "empty"]
        if len(numeric) == len(frame) and looks_like_matrix(values[:, numeric]):
            raise InputError(
                f"This table looks like a matrix of correlations or distances, not rows of data. Use "
                f"{for_a_matrix}; or name its columns in {option('columns')} if it really is data."
            )
    return Table(names, values, found.ranges, skipped).set_aside(reasons)


def unusable(found: Survey, *, named: bool) -> dict[int, str]:
    """Why columns cannot be used, by position. A fault that the user would want to mend is an error."""
    reasons = {} if named else found.kinds | {column: "text" for column in found.texts if found.is_text(column)}
    remedy = f", or leave it out of {option('columns')}" if named else f", or name it in {option('exclude')}"
    found.check_numbers(set(range(len(found.names))) - set(reasons), remedy)
    return dict.fromkeys(np.flatnonzero(found.ranges.count == 0).tolist(), "empty") | reasons


def skipped_frame(skipped: Mapping[Hashable, str]) -> pd.DataFrame:
    index = pd.Index(list(skipped), name="column", dtype=object, tupleize_cols=False)
    return pd.DataFrame({"reason": list(skipped.values())}, index=index)
