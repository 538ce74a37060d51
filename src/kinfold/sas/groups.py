"""Run a procedure once, or once for each BY group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from kinfold.core.errors import InputError
from kinfold.core.phrases import quote
from kinfold.sas.datasets import DataSet
from kinfold.sas.formats import best
from kinfold.sas.listing import Block, Text
from kinfold.sas.names import Term, is_numeric, numeric_names, resolve
from kinfold.sas.script import call, literal
from kinfold.sas.session import Session
from kinfold.sas.step import Step


@dataclass(frozen=True)
class Outcome:
    """What a procedure makes of one group."""

    code: Sequence[str] = ()
    heading: Sequence[str] = ()
    blocks: Sequence[Block] = ()
    #: By the option that names each. One that the step does not name is called DATAn.
    outputs: Mapping[str, DataSet] = field(default_factory=dict)


def listed(step: Step, data: DataSet, keyword: str, *, numeric: bool = False) -> list[str]:
    """The variables of one statement."""
    if keyword not in step.lists:
        return []
    with step.sources[keyword].blamed():
        terms = step.lists[keyword]
        names = resolve([term for term in terms if keyword != "by" or not _is_modifier(term)], data.frame)
        if numeric and (texts := [name for name in names if not is_numeric(data.frame[name])]):
            raise InputError(f"The variable {quote(texts[0])} holds text, but numbers are needed here.")
        return names


def one(step: Step, data: DataSet, keyword: str, *, numeric: bool = True) -> str | None:
    if len(names := listed(step, data, keyword, numeric=numeric)) > 1:
        raise step.sources[keyword].error(f"{keyword.upper()} takes one variable.")
    return names[0] if names else None


def analysed(step: Step, data: DataSet, but: Sequence[str | None] = ()) -> list[str]:
    """Those of VAR. By default, all numeric variables that no other statement names."""
    others = [name for keyword in step.lists if keyword != "seed" for name in listed(step, data, keyword)]
    if names := listed(step, data, "var", numeric=True) or numeric_names(data.frame, [*others, *but]):
        return names
    raise InputError("The data set has no numeric variable to analyse.")


def sort_keys(step: Step, data: DataSet) -> dict[str, bool]:
    """The BY variables, and whether each rises."""
    terms = step.lists.get("by", [])
    falling = resolve([term for before, term in pairwise(terms) if before.word == "descending"], data.frame)
    return {name: name not in falling for name in listed(step, data, "by")}


def sorted_by(frame: pd.DataFrame, keys: dict[str, bool]) -> pd.DataFrame:
    """A gap is less than any value, and equal rows keep their order."""
    for name, rising in reversed(keys.items()):
        frame = frame.sort_values(name, ascending=rising, kind="stable", na_position="first" if rising else "last")
    return frame


def check_sorted(step: Step, data: DataSet) -> list[str]:
    keys = sort_keys(step, data)
    if formatted := [name for name in keys if data.formats.get(name.lower())]:
        raise step.sources["by"].error(f"SAS groups {quote(formatted[0])} by its format. Take the format off.")
    free = any(term.word == "notsorted" for term in step.lists.get("by", []))
    if not free and not sorted_by(data.frame[list(keys)], keys).index.equals(data.frame.index):
        raise step.sources["by"].error("The data set is not sorted in this order. Put a PROC SORT before the step.")
    return list(keys)


def run_by_group(step: Step, session: Session, data: DataSet, analyse: Callable[[DataSet], Outcome]) -> None:
    if by := check_sorted(step, data):
        outputs = _each_group(step, session, data, by, analyse)
    else:
        outcome = analyse(data)
        session.script.add(*outcome.code)
        _list(session, outcome)
        outputs = outcome.outputs
    for name, output in outputs.items():
        session.put(step.options.get(name), output)


def _each_group(
    step: Step, session: Session, data: DataSet, by: list[str], analyse: Callable[[DataSet], Outcome]
) -> Mapping[str, DataSet]:
    parts: dict[str, list[pd.DataFrame]] = {}
    outcome = None
    for _, rows in data.frame.groupby(by, sort=False, dropna=False):
        key = rows[by].iloc[:1]
        caption = " ".join(f"{data.labels.get(name.lower(), name)}={_text(key[name])}" for name in by)
        if rows.index[-1] - rows.index[0] >= len(rows):
            raise step.sources["by"].error(f"The rows of {caption} are not together. Put a PROC SORT before the step.")
        try:
            outcome = analyse(replace(data, frame=rows, code="rows"))
        except InputError as error:
            raise type(error)(f"{error} (In the group {caption}.)") from error
        _list(session, outcome, Text([caption], heading=True))
        for name, output in outcome.outputs.items():
            added = key.drop(columns=output.frame.columns, errors="ignore").iloc[np.zeros(len(output.frame), int)]
            parts.setdefault(name, []).append(pd.concat([added.set_axis(output.frame.index), output.frame], axis=1))
    if outcome is None:
        raise InputError("The data set has no observations.")

    keys = f"**dict(zip({literal(by)}, key))"
    body = ["print(key)"] * bool(outcome.blocks) + list(outcome.code)
    body += [f"parts[{literal(name)}].append({output.code}.assign({keys}))" for name, output in outcome.outputs.items()]
    session.script.add(*[f"parts = {literal({name: [] for name in parts})}"] * bool(parts))
    session.script.add(f"for key, rows in {call(f'{data.code}.groupby', literal(by), sort=False, dropna=False)}:")
    session.script.add(*(f"    {line}" for line in body or ["pass"]))
    return {
        name: replace(
            output, frame=pd.concat(parts[name]), code=f"pd.concat(parts[{literal(name)}], ignore_index=True)"
        )
        for name, output in outcome.outputs.items()
    }


def _list(session: Session, outcome: Outcome, *caption: Block) -> None:
    if outcome.blocks:
        session.page(*caption, *[Text(outcome.heading, heading=True)] * bool(outcome.heading), *outcome.blocks)


def _is_modifier(term: Term) -> bool:
    return term.kind == "name" and term.word in ("descending", "notsorted")


def _text(cell: pd.Series) -> str:
    return best(cell.iloc[0]) if is_numeric(cell) else str(cell.fillna(" ").iloc[0])
