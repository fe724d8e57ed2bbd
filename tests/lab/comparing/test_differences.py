"""A learner is saved as its differences from the first, whatever each has kept for other methods."""

from contextlib import suppress

from hypothesis import example, given, settings
from hypothesis import strategies as st

import tdsim
from tdsim.lab.comparing.arms import applied, changes_between
from tdsim.lab.settings.methods import METHODS

CLIFF = tdsim.load("cliff")
VALUES = {
    "method": list(METHODS),
    "n": [1, 3],
    "trace_decay": [0, 0.9],
    "replay": [0, 5],
    "table": ["q", "v"],
    "alpha": [0.1, 0.7, "average"],
    "alpha_decay": ["none", "power", "linear"],
    "alpha_min": [0, 0.3],
    "exploration": ["epsilon-greedy", "softmax"],
    "batch": [False, True],
}
EDITS = st.lists(
    st.sampled_from(list(VALUES)).flatmap(lambda name: st.tuples(st.just(name), st.sampled_from(VALUES[name]))),
    max_size=8,
)


def edited(edits):
    experiment = CLIFF
    for name, value in edits:
        with suppress(tdsim.TdsimError):
            experiment = experiment.replace(**{name: value})
    return experiment


@settings(max_examples=300)
@given(EDITS, EDITS)
@example([("method", "sarsa"), ("n", 3), ("method", "q-learning"), ("trace_decay", 0.9)], [("method", "sarsa")])
def test_the_differences_make_the_other_learner(first, second):
    old, new = edited(first), edited(second)
    assert applied(old, changes_between(old, new))[0].settings == new.settings
