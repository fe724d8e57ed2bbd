"""Names for learners side by side."""

from collections import Counter
from collections.abc import Sequence

from tdsim.lab.comparing.arms import as_typed
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.settings.declarations import SPEEDUPS

_SYMBOLS = {"alpha": "α", "epsilon": "ε", "temperature": "τ", "trace_decay": "λ", "discount": "γ"}


def learner_labels(experiments: Sequence[Experiment]) -> list[str]:
    """Each is the method's title, with the settings in which it differs from others."""
    labels, seen = [], Counter[str]()
    for experiment in experiments:
        differing = (
            worded(name, value)
            for name, value in experiment.adjustable.items()
            if name not in ("method", "agent") and value != SPEEDUPS.get(name)
            if (name in SPEEDUPS and len(experiments) > 1) or _differs(name, value, experiments)
        )
        label = ", ".join([experiment.method.title, *differing])
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def worded(name: str, value: object) -> str:
    shown = f"{value:g}" if isinstance(value, float) else as_typed(value)
    return f"{_SYMBOLS.get(name, name.replace('_', ' '))} = {shown}"


def _differs(name: str, value: object, experiments: Sequence[Experiment]) -> bool:
    return any(other.adjustable.get(name, value) != value for other in experiments)
