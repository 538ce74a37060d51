"""The command line: a door onto the library, with no mathematics of its own.

Modules here import pandas and Numba only inside functions, so that `--help` is quick.
"""

from kinfold.cli.app import main, start

__all__ = ["main", "start"]
