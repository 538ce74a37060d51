"""The command line: a door onto the library, with no mathematics of its own.

Modules here import pandas and Numba only inside functions, so that `--help` is quick.
"""

from kinfold.cli.app import main

__all__ = ["main"]
