"""A SAS program on 100 rows, against the imports that a script for the same job would start with."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import Case, Peer


def program():
    rows = np.random.default_rng(0).normal(size=(100, 3)).round(3)
    cards = "\n".join(" ".join(map(str, row)) for row in rows)
    return f"data a; input x1-x3; cards;\n{cards}\n;\nproc cluster m=ward ccc pseudo; proc tree n=3 out=b; proc print;"


def run(text):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "program.sas")).write_text(text)
        return subprocess.check_output([sys.executable, "-m", "kinfold", "run", path], text=True)


def imports(_):
    subprocess.check_call([sys.executable, "-c", "import pandas, scipy.cluster.hierarchy, sklearn.cluster"])


def lists_every_row(_, listing, __):
    assert len(listing.partition("CLUSNAME")[2].split()) == 100 * 4


def cases():
    yield Case("run, a SAS program on 100 rows", program, run, Peer("imports alone", imports), lists_every_row, 1)
