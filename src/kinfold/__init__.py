"""Cluster a table's variables or rows.

Names load on first use, so that `import kinfold` and `kinfold --help` do not wait for pandas or Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kinfold.core.errors import InputError as InputError
from kinfold.core.version import __version__ as __version__

if TYPE_CHECKING:
    from kinfold.data.moments import Moments as Moments
    from kinfold.data.origin import checksum as checksum
    from kinfold.data.read import read as read
    from kinfold.fuzzy.centres import FuzzyModel as FuzzyModel
    from kinfold.fuzzy.closure import closure as closure
    from kinfold.fuzzy.cmeans import cmeans as cmeans
    from kinfold.fuzzy.levels import Closure as Closure
    from kinfold.fuzzy.partition import FuzzyPartition as FuzzyPartition
    from kinfold.models import GroupModels as GroupModels
    from kinfold.models import load as load
    from kinfold.rows.cluster import cluster as cluster
    from kinfold.rows.cut import RowCut as RowCut
    from kinfold.rows.linkage import linkage as linkage
    from kinfold.rows.model import RowModel as RowModel
    from kinfold.rows.stored import read_outtree as read_outtree
    from kinfold.rows.transform import distance as distance
    from kinfold.rows.transform import standardize as standardize
    from kinfold.rows.tree import RowTree as RowTree
    from kinfold.show.progress import show_progress as show_progress
    from kinfold.variables.agglomerate import agglomerate as agglomerate
    from kinfold.variables.cut import VariableCut as VariableCut
    from kinfold.variables.model import VariableModel as VariableModel
    from kinfold.variables.splits import VariableSplits as VariableSplits
    from kinfold.variables.stability import stability as stability
    from kinfold.variables.tree import VariableTree as VariableTree
    from kinfold.variables.varclus import varclus as varclus

_HOMES = {
    "Moments": "data.moments",
    "VariableCut": "variables.cut",
    "VariableSplits": "variables.splits",
    "VariableTree": "variables.tree",
    "agglomerate": "variables.agglomerate",
    "Closure": "fuzzy.levels",
    "FuzzyPartition": "fuzzy.partition",
    "closure": "fuzzy.closure",
    "cmeans": "fuzzy.cmeans",
    "FuzzyModel": "fuzzy.centres",
    "GroupModels": "models",
    "RowModel": "rows.model",
    "VariableModel": "variables.model",
    "load": "models",
    "RowCut": "rows.cut",
    "RowTree": "rows.tree",
    "checksum": "data.origin",
    "cluster": "rows.cluster",
    "distance": "rows.transform",
    "standardize": "rows.transform",
    "linkage": "rows.linkage",
    "read": "data.read",
    "read_outtree": "rows.stored",
    "show_progress": "show.progress",
    "stability": "variables.stability",
    "varclus": "variables.varclus",
}

__all__ = ["InputError"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kinfold' has no attribute {name!r}")
    return getattr(import_module(f"kinfold.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
