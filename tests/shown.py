"""Tables with awkward names, and readers of what was written."""

import os
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

NAMES = ["<script>", "=1+1", "[bold]", "$x^$", 'a"b', "收入", "</script><img src=x>", "<r>x</r>"]


def awkward(n=200):
    """Eight variables in three clusters, and an outcome."""
    random = np.random.default_rng(0)
    values = random.normal(size=(n, 3))[:, [0, 0, 0, 1, 1, 1, 2, 2]] + 0.6 * random.normal(size=(n, 8))
    return pd.DataFrame(values, columns=NAMES).assign(y=values[:, ::2].sum(axis=1))


def require(present, what):
    """CI installs what the tests need, so there nothing is skipped."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def sheets_of(path):
    book = CalamineWorkbook.from_path(str(path))
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


def text_of(path):
    """All the text of a workbook, or the source of a page without its pictures' bytes."""
    if str(path).endswith(".xlsx"):
        return "\n".join(str(cell) for rows in sheets_of(path).values() for row in rows for cell in row)
    return unescape(re.sub(r'base64,[^"]*', "", Path(path).read_text("utf_8")))
