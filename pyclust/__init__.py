"""From a messy table to segments that you can defend, explain and reproduce."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# Lets Python find the installed, compiled core when it is started inside a checkout.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from pyclust import graph
    from pyclust.base.errors import DriftError, InputError, PyclustWarning
    from pyclust.base.version import __version__
    from pyclust.evaluate.assumptions import check_assumptions
    from pyclust.evaluate.silhouette import silhouette
    from pyclust.explain.given_labels import find_rules
    from pyclust.methods.mcdc.estimator import MCDC
    from pyclust.methods.neighbors.nearest import nearest_neighbors
    from pyclust.methods.recursive.estimator import RecursiveTree
    from pyclust.methods.roundtrip.estimator import RoundTripKNN
    from pyclust.methods.twostep.estimator import TwoStep
    from pyclust.pipeline.difference import diff
    from pyclust.pipeline.stored_run import load
    from pyclust.table.read_table import read_table
    from pyclust.workflow.launch import rerun, run, score

__all__ = [
    "MCDC",
    "DriftError",
    "InputError",
    "PyclustWarning",
    "RecursiveTree",
    "RoundTripKNN",
    "TwoStep",
    "__version__",
    "check_assumptions",
    "diff",
    "find_rules",
    "graph",
    "load",
    "nearest_neighbors",
    "read_table",
    "rerun",
    "run",
    "score",
    "silhouette",
]

# Names load on first use, so that `pyclust --help` does not wait for pandas and scikit-learn.
_HOMES = {
    "DriftError": "base.errors",
    "InputError": "base.errors",
    "MCDC": "methods.mcdc.estimator",
    "PyclustWarning": "base.errors",
    "RecursiveTree": "methods.recursive.estimator",
    "RoundTripKNN": "methods.roundtrip.estimator",
    "TwoStep": "methods.twostep.estimator",
    "__version__": "base.version",
    "check_assumptions": "evaluate.assumptions",
    "diff": "pipeline.difference",
    "find_rules": "explain.given_labels",
    "load": "pipeline.stored_run",
    "nearest_neighbors": "methods.neighbors.nearest",
    "read_table": "table.read_table",
    "rerun": "workflow.launch",
    "run": "workflow.launch",
    "score": "workflow.launch",
    "silhouette": "evaluate.silhouette",
}


def __getattr__(name: str) -> Any:
    if name == "graph":
        return import_module("pyclust.graph")
    if name not in _HOMES:
        raise AttributeError(f"module 'pyclust' has no attribute {name!r}")
    return getattr(import_module(f"pyclust.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
