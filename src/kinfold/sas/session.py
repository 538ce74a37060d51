"""What a running program has: its data sets, its listing, and its script."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from kinfold.core.errors import InputError, did_you_mean
from kinfold.core.phrases import quote
from kinfold.core.progress import note
from kinfold.sas.datasets import DataSet, from_file, tidy
from kinfold.sas.listing import Block, Text
from kinfold.sas.options import Reference
from kinfold.sas.script import Script
from kinfold.sas.step import Step

_IN_A_LIBRARY = (".sas7bdat", ".xpt", ".parquet", ".csv")


class Session:
    """Nothing here writes a file: a data set in a library is held in memory like any other.

    Args:
        folder: Where relative paths are sought first.
        supplied: Files by the name that the program has for them.
        scripted: The script is wanted. Otherwise it lacks the data, which take time to spell out.
    """

    step: Step

    def __init__(self, folder: Path, supplied: Mapping[str, Path], *, scripted: bool = False) -> None:
        self.folder, self.scripted = folder, scripted
        self.supplied = {name.lower().removeprefix("work."): path for name, path in supplied.items()}
        self.made: dict[str, DataSet] = {}
        self.loaded: dict[tuple[str, str | None], DataSet] = {}  # by name, and its library's folder
        self.meanings: dict[str, tuple[object, str]] = {}  # what a short name stands for, and how that was typed
        self.inputs: list[Path] = []  # every file that was read
        self.last = next(reversed(self.supplied), None)
        self.blocks: list[Block] = []
        self.script = Script()

    def begin(self, step: Step) -> None:
        self.step = step
        self.script.comment(step.statement.text)

    def page(self, *blocks: Block) -> None:
        """List these between the titles and the footnotes."""
        titles, footnotes = ([line for _, line in sorted(lines.items())] for lines in self.step.setting[:2])
        self.blocks += [Text(titles, heading=True)] * bool(titles) + list(blocks) + [Text(footnotes)] * bool(footnotes)

    def name_of(self, reference: Reference | None) -> str:
        if reference and reference.name != "_last_":
            return reference.name
        if self.last is None:
            raise InputError("There is no data set yet. Name one with DATA=, and give its file with --data NAME=FILE.")
        return self.last

    def get(self, reference: Reference | None) -> DataSet:
        """By default, the last one made."""
        name = self.name_of(reference)
        if name in self.made:
            return self.made[name].as_referred(reference or Reference(name))
        library, _, member = name.rpartition(".")
        folder = self.step.setting.libraries.get(library)
        given = name if name in self.supplied else member
        if given in self.supplied and reference and reference.name == name:
            place = library if folder is None else PureWindowsPath(folder)
            self._claim(given, (place, member), name)
        if (name, folder) not in self.loaded:
            self.loaded = {key: data for key, data in self.loaded.items() if key[0] != name}
            self.loaded[name, folder] = self._named(name, from_file(self._file_of(name)))
        return self.loaded[name, folder].as_referred(reference or Reference(name))

    def input(self) -> DataSet:
        """A procedure's DATA=, with its LABEL and FORMAT statements."""
        return self.get(self.step.options.get("data")).styled(self.step.labels, self.step.formats)

    def put(self, reference: Reference | None, data: DataSet) -> None:
        """Without a name, it is DATA1, DATA2, …"""
        free = (name for number in range(1, len(self.made) + 2) if (name := f"data{number}") not in self.made)
        reference = reference or Reference(next(free))
        if reference.name != "_null_":
            data = replace(data, frame=tidy(data.frame)).as_referred(reference._replace(firstobs=1, obs=None))
            self.made[reference.name], self.last = self._named(reference.name, data), reference.name

    def file(self, typed: str, *, reference: bool = False) -> Path:
        """A file that the program names by its path, or by a FILENAME's `reference`."""
        if reference and typed.lower() not in self.supplied:
            if typed.lower() not in self.step.setting.files:
                raise InputError(
                    f"No FILENAME defines {quote(typed)}. Put a path in quotes, or use --data {typed}=FILE."
                )
            typed = self.step.setting.files[typed.lower()]
        name = PureWindowsPath(typed).name
        path = self.supplied.get(typed.lower()) or self.supplied.get(name.lower()) or self._local(typed)
        if path is None and (path := self._local(name)):
            note(f"There is no {quote(typed)}, so {quote(str(path))} is read instead.")
        if path is None or not path.is_file():
            raise InputError(f"There is no file {quote(typed)}. Put it beside the program, or use --data {name}=FILE.")
        if typed.lower() in self.supplied:
            meant = self.step.setting.files.get(typed.lower(), typed) if reference else typed
            self._claim(typed, PureWindowsPath(meant), meant)
        elif name.lower() in self.supplied or path == self._local(name):
            found = None if name.lower() in self.supplied else self._local(typed)
            self._claim(name, PureWindowsPath(name if found else typed), typed)
        self.inputs.append(path)
        return path

    def _claim(self, short: str, meaning: object, typed: str) -> None:
        """One file must not stand in for two inputs."""
        first, first_typed = self.meanings.setdefault(short.lower(), (meaning, typed))
        if first != meaning:
            raise InputError(
                f"{quote(short)} would stand for two inputs, {quote(first_typed)} and {quote(typed)}. "
                "Give each its own file with --data, by a full name that only it has."
            )

    def _named(self, name: str, data: DataSet) -> DataSet:
        variable = self.script.variable(name)
        self.script.add(f"{variable} = {data.code}")
        return replace(data, code=variable)

    def _local(self, typed: str) -> Path | None:
        path = Path(typed.replace("\\", "/"))
        try:
            return next((place for place in (self.folder / path, path.expanduser()) if place.exists()), None)
        except (OSError, RuntimeError):  # too long a name, or the home of no user
            return None

    def _file_of(self, name: str) -> Path:
        library, _, member = name.rpartition(".")
        if path := self.supplied.get(name) or self.supplied.get(member):
            self.inputs.append(path)
            return path
        typed = self.step.setting.libraries.get(library)
        folder = None if typed is None else self._local(typed)
        files = {path.name.lower(): path for path in sorted(folder.glob("*"))} if folder else {}
        if path := next((files[member + suffix] for suffix in _IN_A_LIBRARY if member + suffix in files), None):
            self.inputs.append(path)
            return path
        place = "" if typed is None else f" in {quote(typed)}" if folder else f", and no folder {quote(typed)}"
        raise InputError(
            f"There is no data set {quote(name)}{place}.{did_you_mean(name, [*self.made, *self.supplied])} "
            f"Give its file with --data {name}=FILE."
        )
