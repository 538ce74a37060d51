"""Check a whole program, and only then run it."""

import re
from dataclasses import dataclass, field

from kinfold.core.errors import InputError, did_you_mean
from kinfold.core.phrases import listing, spelled_by
from kinfold.core.progress import note
from kinfold.sas.attrib import plain_statements
from kinfold.sas.datastep import DataStep
from kinfold.sas.procs import PROCEDURES, spelling
from kinfold.sas.semicolons import check_heading, check_styling
from kinfold.sas.session import Session
from kinfold.sas.statements import CARDS, Statement, split_statements
from kinfold.sas.step import NO_CHOOSING, Procedure, Setting, Step, attributes, is_assignment, refusal
from kinfold.sas.syntax import parse

_STYLING = re.compile(r"ods|g?options?|(axis|symbol|legend|pattern)\d*|page|skip")
_CHOOSES_DATA = re.compile(r"\b(obs\s*=\s*+(?!max\b)|firstobs\s*=\s*+(?!1\b)|_last_\s*=)", re.IGNORECASE)
_WHERE = re.compile(r"\bwhere\s*=", re.IGNORECASE)
_HEADING = re.compile(r"(title|footnote)(10|\d?)")
_QUOTED = re.compile(r"""(?:'[^']*')+|(?:"[^"]*")+""")
_SINGLE = ("freq", "weight", "rmsstd", "name", "parent", "height")  # statements of one variable


@dataclass
class ProcStep(Step):
    procedure: Procedure = field(init=False)

    def __post_init__(self) -> None:
        name, *terms = parse(self.statement.rest) or [None]
        if name is None or name.word not in PROCEDURES or name.value or name.group:
            names = [known.upper() for known in PROCEDURES]
            raise InputError(
                f"This procedure is not supported.{did_you_mean(name.text, names) if name else ''} Take the step "
                f"out; if its data set is needed, give that with --data. These run: {', '.join(names)}."
            )
        self.procedure = PROCEDURES[name.word]
        self.read_options(self.procedure.options, tuple(terms), self.statement)

    def add(self, statement: Statement) -> None:
        keyword, lists = statement.keyword, self.procedure.lists.split()
        if self.procedure.settings and is_assignment(statement):
            self.read_options(self.procedure.settings, parse(statement.text), statement)
        elif is_assignment(statement) or keyword not in (*lists, "label", "format"):
            raise refusal(statement, f"The procedure takes {', '.join([*lists, 'label', 'format']).upper()}.")
        elif keyword == "label":
            self.add_labels(statement)
        elif keyword == "format":
            self.formats += attributes(statement)
        else:
            if keyword in (*_SINGLE, "by"):
                self.lists.pop(keyword, None)
            self.add_list(statement, plain=keyword != "var" or self.procedure is not PROCEDURES["distance"])

    def check(self) -> None:
        self.procedure.check(self)

    def run(self, session: Session) -> None:
        self.procedure.run(self, session)


def compile_program(text: str) -> list[Step]:
    """Every step. Whatever is not supported is refused here, before any work."""
    steps: list[Step] = []
    current: Step | None = None
    setting = Setting({}, {}, {}, {})

    def close() -> None:
        if current:
            current.setting = setting
            with current.statement.blamed(), spelled_by(spelling):
                current.check()
            steps.append(current)

    for statement in split_statements(text):
        keyword = "" if is_assignment(statement) else statement.keyword
        with statement.blamed(), spelled_by(spelling):
            if keyword in ("data", "proc", "set", "merge") and _WHERE.search(statement.text):
                raise InputError(NO_CHOOSING)
            if keyword in ("data", "proc", "run", "quit", "endsas"):
                close()
                current = (
                    DataStep(statement) if keyword == "data" else ProcStep(statement) if keyword == "proc" else None
                )
                if current is None and statement.rest:
                    raise InputError(f"Nothing may follow {keyword.upper()}. Is a semicolon missing?")
                if keyword == "endsas":
                    break
            elif changed := _global(statement, keyword, setting):
                setting = changed
            elif current is None:
                raise refusal(statement, "A step starts with DATA or PROC, and ends at RUN or after its lines of data.")
            elif keyword == "attrib":
                for plain in plain_statements(statement):
                    current.add(plain)
            else:
                current.add(statement)
                if keyword in CARDS:
                    close()
                    current = None
    close()
    if not steps:
        raise InputError("The program has no DATA or PROC step.")
    return steps


def run_steps(steps: list[Step], session: Session) -> None:
    with spelled_by(spelling):
        for step in steps:
            with step.statement.blamed():
                session.begin(step)
                step.run(session)
    if unused := [name for name, path in session.supplied.items() if path not in session.inputs]:
        note(f"The program never reads what --data gives as {listing(unused)}.")


def _global(statement: Statement, keyword: str, setting: Setting) -> Setting | None:
    """The setting after a statement that may stand anywhere; None for any other."""
    if heading := _HEADING.fullmatch(keyword):
        check_heading(statement)
        name, number = f"{heading[1]}s", int(heading[2] or 1)
        quoted = [text[1:-1].replace(text[0] * 2, text[0]) for text in _QUOTED.findall(statement.rest)]
        lines = {above: line for above, line in getattr(setting, name).items() if above < number}
        lines |= {number: "".join(quoted) if quoted else " ".join(statement.rest.split())} if statement.rest else {}
        return setting._replace(**{name: lines})
    if keyword in ("libname", "filename"):
        return _with_place(statement, setting)
    if not _STYLING.fullmatch(keyword):
        return None
    check_styling(statement)
    if keyword.startswith("option") and _CHOOSES_DATA.search(statement.rest):
        raise InputError("This option chooses the data. Put it after a data set's name, as in DATA=a(OBS=10).")
    if keyword == "ods" and re.match(r"output\s+(?!close|clear)", statement.rest, re.IGNORECASE):
        raise InputError(
            "ODS OUTPUT makes data sets. Use OUTTREE= or OUTSTAT=, or --report for a workbook of the tables."
        )
    statement.note("Passed over, since it only styles output.")
    return setting


def _with_place(statement: Statement, setting: Setting) -> Setting:
    name, *terms = parse(statement.rest) or [None]
    terms = [term for term in terms if term.word not in ("v9", "v8", "base", "disk", "access", "lrecl")]
    if name and [term.word for term in terms] in ([], ["clear"]):
        return setting
    if name is None or len(terms) != 1 or terms[0].kind != "string":
        raise InputError("Only a local path in quotes is supported, as in LIBNAME mine 'data'. Or use --data.")
    kind = "libraries" if statement.keyword == "libname" else "files"
    return setting._replace(**{kind: {**getattr(setting, kind), name.word: terms[0].text}})
