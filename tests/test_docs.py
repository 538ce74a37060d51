"""Every example in the README and the docs runs."""

import re
import shlex
from pathlib import Path

import pytest

from examples.make_applicants import applicants

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```(python|sh|sas)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if EXAMPLE.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, kinfold):
    applicants(400).to_csv("applicants.csv", index=False)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        if language == "sas":
            Path("program.sas").write_text(code)
            continue
        for command in code.replace("\\\n", " ").splitlines():
            if command.startswith("kinfold "):
                run = kinfold(*shlex.split(command, comments=True)[1:])
                assert run.status == 0, run.err
