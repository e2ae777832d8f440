"""From a messy table to segments that you can defend, explain and reproduce."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# Lets Python find the installed, compiled core when it is started inside a checkout.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from pyclust import graph
    from pyclust.base.errors import InputError, PyclustWarning
    from pyclust.base.version import __version__
    from pyclust.evaluate.assumptions import check_assumptions
    from pyclust.evaluate.silhouette import silhouette
    from pyclust.explain.given_labels import find_rules
    from pyclust.methods.mcdc.estimator import MCDC
    from pyclust.methods.neighbors.nearest import nearest_neighbors
    from pyclust.methods.recursive.estimator import RecursiveTree
    from pyclust.methods.roundtrip.estimator import RoundTripKNN
    from pyclust.methods.twostep.estimator import TwoStep
    from pyclust.pipeline.run_model import load
    from pyclust.table.read import read_table
    from pyclust.workflow.launch import run

__all__ = [
    "MCDC",
    "InputError",
    "PyclustWarning",
    "RecursiveTree",
    "RoundTripKNN",
    "TwoStep",
    "__version__",
    "check_assumptions",
    "find_rules",
    "graph",
    "load",
    "nearest_neighbors",
    "read_table",
    "run",
    "silhouette",
]

# Names load on first use, so that `pyclust --help` does not wait for pandas and scikit-learn.
_HOMES = {
    "InputError": "base.errors",
    "MCDC": "methods.mcdc.estimator",
    "PyclustWarning": "base.errors",
    "RecursiveTree": "methods.recursive.estimator",
    "RoundTripKNN": "methods.roundtrip.estimator",
    "TwoStep": "methods.twostep.estimator",
    "__version__": "base.version",
    "check_assumptions": "evaluate.assumptions",
    "find_rules": "explain.given_labels",
    "load": "pipeline.run_model",
    "nearest_neighbors": "methods.neighbors.nearest",
    "read_table": "table.read",
    "run": "workflow.launch",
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
