"""A result is shown as one list of sections, whatever the medium."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True, eq=False)
class Section:
    """A title with some sentences, a table, or both."""

    key: str  # its name in JSON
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


class Result:
    """Anything that can be shown. A subclass lists its sections, and every renderer works from those."""

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def __str__(self) -> str:
        from kinfold.show.text import as_text

        return as_text(self.sections())


def skipped_section(skipped: pd.DataFrame) -> Section:
    """The columns that were set aside, gathered by reason so that a rare reason is not lost in a long list."""
    by_reason = skipped.reset_index().groupby("reason", sort=False)["column"]
    table = pd.DataFrame({"count": by_reason.size(), "columns": by_reason.agg(list)})
    return Section("skipped", "Columns set aside", table=table, preview=40 if len(table) else 0)
