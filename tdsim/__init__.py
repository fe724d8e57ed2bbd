"""tdsim: a simulator for tabular reinforcement learning."""

from tdsim.errors import TdsimError
from tdsim.lab.experiment import Experiment, load
from tdsim.lab.record import Step, Update
from tdsim.lab.run import Run

__all__ = ["Experiment", "Run", "Step", "TdsimError", "Update", "load"]
