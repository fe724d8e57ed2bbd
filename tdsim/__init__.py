"""tdsim: a simulator for tabular reinforcement learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tdsim.errors import TdsimError
from tdsim.files.maps import AmbiguousMap
from tdsim.lab.breakpoints import Breakpoint
from tdsim.lab.experiment import Experiment, load
from tdsim.lab.own.agent import AgentError
from tdsim.lab.record import Step, Update
from tdsim.lab.run import Run

if TYPE_CHECKING:
    from tdsim.lab.answers import Answer, reference, solve
    from tdsim.lab.comparing.study import compare
    from tdsim.lab.convergence import Verdict, verdict
    from tdsim.lab.diagnosis import Finding, diagnose
    from tdsim.lab.environment import make_env
    from tdsim.lab.judge import measure
    from tdsim.lab.own.checking.check import check

__all__ = [
    "AgentError",
    "AmbiguousMap",
    "Answer",
    "Breakpoint",
    "Experiment",
    "Finding",
    "Run",
    "Step",
    "TdsimError",
    "Update",
    "Verdict",
    "check",
    "compare",
    "diagnose",
    "load",
    "make_env",
    "measure",
    "reference",
    "solve",
    "verdict",
]

# These need SciPy, Gymnasium or the like, which take longer to import than a short run takes.
_ON_DEMAND = {
    "Answer": "answers",
    "Finding": "diagnosis",
    "Verdict": "convergence",
    "check": "own.checking.check",
    "compare": "comparing.study",
    "diagnose": "diagnosis",
    "make_env": "environment",
    "measure": "judge",
    "reference": "answers",
    "solve": "answers",
    "verdict": "convergence",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'tdsim' has no attribute {name!r}")
    return getattr(import_module(f"tdsim.lab.{_ON_DEMAND[name]}"), name)
