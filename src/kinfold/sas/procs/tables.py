"""PROC SORT and PROC IMPORT."""

from typing import Any

from kinfold.core.errors import InputError
from kinfold.sas.combine import in_order
from kinfold.sas.datasets import from_file
from kinfold.sas.groups import sort_keys
from kinfold.sas.names import Term
from kinfold.sas.options import Options, Reference, choice, count, data_set, text
from kinfold.sas.script import call, literal
from kinfold.sas.session import Session
from kinfold.sas.step import Procedure, Step

_SEPARATORS = {"csv": ",", "tab": "\t", "dlm": " "}


def _check_sort(step: Step) -> None:
    if not step.lists.get("by"):
        raise InputError("BY is needed, to say what to sort by.")


def _sort(step: Step, session: Session) -> None:
    data = session.input()
    keys = sort_keys(step, data)
    data = in_order(data, keys)
    if "nodupkey" in step.options:
        code = call(".drop_duplicates", literal(list(keys)), ignore_index=True)
        data = data.changed(data.frame.drop_duplicates(list(keys)), code)
    session.put(step.options.get("out") or Reference(session.name_of(step.options.get("data"))), data)


def _file(term: Term) -> Term:
    text(term)
    return term


def _check_import(step: Step) -> None:
    if "datafile" not in step.options:
        raise InputError("DATAFILE= is needed, to say what to read.")
    if step.options.get("getnames") != "no" and step.options.get("datarow", 2) != 2:
        raise InputError("DATAROW= is supported with GETNAMES=NO only. Take the other lines out of the file.")


def _import(step: Step, session: Session) -> None:
    options, file = step.options, step.options["datafile"]
    path, named = session.file(file.text, reference=file.kind == "name"), options.get("getnames") != "no"
    hints: dict[str, Any] = {"header": named, "sheet": options.get("sheet")}
    hints["skip"] = None if named else max(options.get("datarow", 1) - 1, 0) or None
    hints["separator"] = options.get("delimiter") or (
        _SEPARATORS.get(options["dbms"]) if options.get("dbms", "csv") != "csv" else None
    )
    session.put(options.get("out"), from_file(path, **{name: hint for name, hint in hints.items() if hint is not None}))


SORT = Procedure(
    _sort,
    Options(flags="nodupkey equals force tagsort", values=dict.fromkeys(("data", "out"), data_set)),
    lists="by",
    check=_check_sort,
)
IMPORT = Procedure(
    _import,
    Options(
        flags="replace", values={"datafile|file": _file, "out": data_set, "dbms": choice("csv tab dlm xlsx xls excel")}
    ),
    settings=Options(
        values={"getnames": choice("yes no"), "delimiter|dlm": text, "datarow": count, "sheet": text},
        styling="guessingrows mixed scantext usedate scantime",
    ),
    check=_check_import,
)
