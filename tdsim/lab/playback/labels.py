"""Names for learners side by side."""

from collections import Counter
from collections.abc import Sequence

from tdsim.lab.comparing.arms import as_typed, without
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.settings.declarations import SPEEDUPS
from tdsim.lab.wording import SYMBOLS


def learner_labels(experiments: Sequence[Experiment], origins: Sequence[Experiment] = ()) -> list[str]:
    """Each is the method's title, with the settings in which it differs from others.

    `origins` are the experiments that their runs began with. A setting that has changed since then shows both values.
    """
    labels, seen = [], Counter[str]()
    for experiment, origin in zip(experiments, origins or experiments, strict=True):
        differing, before = [], origin.adjustable
        for name, value in without(experiment.adjustable, {"method", "agent", "episodes"}).items():
            is_distinctive = (name in SPEEDUPS and len(experiments) > 1) or _differs(name, value, experiments)
            if before.get(name, value) != value:
                differing.append(f"{worded(name, before[name])} then {_shown(value)}")
            elif is_distinctive and value != SPEEDUPS.get(name):
                differing.append(worded(name, value))
        label = ", ".join([experiment.method.title, *differing])
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def worded(name: str, value: object) -> str:
    return f"{SYMBOLS.get(name, name.replace('_', ' '))} = {_shown(value)}"


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else as_typed(value)


def _differs(name: str, value: object, experiments: Sequence[Experiment]) -> bool:
    return any(other.adjustable.get(name, value) != value for other in experiments)
