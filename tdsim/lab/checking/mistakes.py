"""The known mistakes and warnings, in words. Several may be of one kind."""

from typing import NamedTuple

from tdsim.lab.settings.methods import METHODS


class Mistake(NamedTuple):
    kind: str
    title: str
    text: str  # what is wrong, and what to do about it
    step: int = 0  # the first that shows it, counted from 1. It is 0 if no single step does
    is_warning: bool = False  # whether it is legal, but risky

    def __str__(self) -> str:
        return f"{self.title}. {self.text}"


def warning(kind: str, title: str, text: str) -> Mistake:
    return Mistake(kind, title, text, is_warning=True)


def of_other_target(next_value: str, method: str) -> Mistake:
    """For a target that is right for another method than this one."""
    needs = {
        "q-learning": "the best of the next state's values",
        "expected-sarsa": "the mean of the next state's values, weighted by their ε-greedy probabilities",
        "double-q": "the other table's value of the action that is best in the table that is updated",
    }.get(method, "the value of the action that is taken next, even if that action is random")
    text = f"The target needs {needs}."
    if next_value == "max":
        return Mistake("max", f"It takes the max, which is Q-learning and not {METHODS[method].title}", text)
    if next_value == "expected":
        return Mistake("mean", "Its target uses a mean of the next state's values, as Expected SARSA does", text)
    return Mistake("one-action", "Its target uses one action's value, as SARSA does", text)


_RULE = "The update is q += alpha * (reward + discount * next_value - q)."
_WEIGHTS = "Give each of the n actions ε / n, and share the remaining 1 − ε among the best."
_DOUBLE = "Find the best next action in the table that is updated, and read its value in the other table."
_RETURN = "Go backward from the end of the episode, with G = reward + discount * G."

# The value of the next state
NO_BOOTSTRAP = Mistake(
    "no-bootstrap",
    "It leaves out the next state's value when the episode goes on",
    "Unless terminated is true, the target is the reward plus the discounted value of the next state. Check that "
    "the test of terminated is not reversed, and that the value is read from q[next_state].",
)
ARGMAX = Mistake("argmax", "Its target uses an action's number, not its value", "Use max in place of argmax.")
MIN = Mistake("min", "Its target uses the worst of the next state's values", "Use max in place of min.")
SAME_STATE = Mistake(
    "same-state", "Its target uses the state that it left", "The target needs q[next_state], not q[state]."
)
SAME_ACTION = Mistake(
    "same-action",
    "Its target uses the action that it has just taken",
    "It reads q[next_state, action]. Q-learning needs the best value there, and SARSA that of the next action.",
)
BEST_ACTION_HERE = Mistake(
    "same-state",
    "It picks the best action in the state that it left, not in the next state",
    "It reads q[next_state, argmax(q[state])]. Write argmax(q[next_state]) in place of argmax(q[state]).",
)
OTHER_ACTION = Mistake(
    "other-action",
    "The action that it takes is not the one in its target",
    "SARSA chooses the next action once, learns from it, and then takes it. Do not choose again at the next step. "
    "In a class, give learn an argument named next_action.",
)
SUM = Mistake("probabilities", "It adds up the next state's values without weights", _WEIGHTS)
UNDIVIDED = Mistake("probabilities", "It does not divide ε by the number of actions", _WEIGHTS)
EACH_TIE = Mistake("probabilities", "It gives the whole of 1 − ε to each of several best actions", _WEIGHTS)
GREEDY_SHORT = Mistake("probabilities", "The best action does not get its share of ε", _WEIGHTS)
UNIFORM = Mistake("probabilities", "It weights all the next actions equally, but does not choose them so", _WEIGHTS)
ONE_TABLE = Mistake("double", "Each of its two tables uses only its own values", _DOUBLE)
OTHER_TABLE = Mistake("double", "It takes the max of the other table", _DOUBLE)
SWAPPED_TABLES = Mistake("double", "Its two tables have each other's roles in the target", _DOUBLE)

# The reward
NO_REWARD = Mistake("no-reward", "The reward is not in its target", "Add the reward to the target.")
NEGATED_REWARD = Mistake("sign", "It subtracts the reward", _RULE)
LATE_REWARD = Mistake(
    "late-reward", "It uses the reward of the step before", "Use the reward that this action has just earned."
)
TOTAL_REWARD = Mistake(
    "total-reward", "It uses the episode's total reward so far", "Use only the reward that this action has earned."
)
PAST_REWARDS = Mistake("return", "Its return adds up the rewards before the visit, not those after it", _RETURN)
WHOLE_EPISODE = Mistake("return", "Every visit gets the return of the whole episode", _RETURN)
ONE_REWARD = Mistake("return", "Its return has only the first reward", _RETURN)
UNDISCOUNTED_REWARDS = Mistake(
    "discount", "It does not discount the later rewards", "Multiply the reward k steps ahead by discount ** k."
)

# The arithmetic
NO_ERROR = Mistake("no-error", "It does not subtract the old value", _RULE)
ASSIGNED = Mistake("assigned", "It stores the change in place of the new value", "Write += where you have =.")
SIGN = Mistake("sign", "It moves the value away from its target", _RULE)
PLUS_OLD = Mistake("sign", "It adds the old value where it should subtract it", _RULE)
MINUS_NEXT = Mistake("sign", "It subtracts the next state's value", _RULE)
_EITHER = "Write either q += alpha * (target - q) or q = (1 - alpha) * q + alpha * target. Do not mix the two."
SUBTRACTED_TWICE = Mistake("twice", "It subtracts the old value twice", _EITHER)
ADDED_TWICE = Mistake("twice", "It adds the old value twice", _EITHER)
OLD_DISCOUNTED = Mistake("brackets", "The discount multiplies the old value too", _RULE)
OLD_OUTSIDE = Mistake("brackets", "It stores α times the target, so the old value is lost", _RULE)
NEXT_OUTSIDE = Mistake("brackets", "The step size does not multiply the next state's value", _RULE)
REWARD_DISCOUNTED = Mistake("brackets", "The discount multiplies the first reward too", _RULE)
MINUS_FOR_TIMES = Mistake("operator", "It has discount - next_value in place of discount * next_value", _RULE)
PLUS_FOR_TIMES = Mistake("operator", "It has discount + next_value in place of discount * next_value", _RULE)
POWER = Mistake(
    "power",
    "The last state's value is discounted only once",
    "After n rewards, multiply the value of the last state by discount ** n.",
)
NO_DISCOUNT = Mistake("discount", "It does not discount", "Multiply the next state's value by the discount.")
NO_STEP_SIZE = Mistake("step-size", "It stores the target itself", _RULE)
SWAPPED_WEIGHTS = Mistake("step-size", "It has α and 1 − α in each other's places", _EITHER)

# The ends of episodes
TERMINAL = Mistake(
    "terminal",
    "It bootstraps from a terminal state whose values are not 0",
    "Nothing follows the end of an episode. When terminated is true, leave the next state's value out of the target.",
)
_LEAVE_OUT = "When terminated is true, leave the next state's value out of the target."
TERMINAL_IS_ORDINARY = Mistake(
    "terminal",
    "It bootstraps after the end of an episode, which in this world can come in an ordinary state",
    "An episode ended in a state where the agent also acts at other times, so that state's values are not 0. The "
    "target then counts rewards that can never follow, and the agent learns wrong values. The same code is right in a "
    f"world such as Taxi, where episodes end only in states whose values stay 0. {_LEAVE_OUT}",
)
TERMINAL_IS_SMALL = warning(
    "terminal",
    "It bootstraps from a terminal state whose values are nearly 0",
    f"Those initial values change the last reward only a little here, but larger ones would matter. {_LEAVE_OUT}",
)
TERMINAL_KEEPS_INITIAL = TERMINAL._replace(
    text="The agent never acts in a terminal state, so the initial values stay there, and are added to the last reward "
    f"of each episode for ever. {_LEAVE_OUT}"
)
CUT_OFF = warning(
    "cut-off",
    "It does not bootstrap at a cut-off",
    "An episode that reaches the step limit has not ended, because more steps could have followed. Leave out the "
    "next state's value only when terminated is true. Keep it when truncated is true.",
)
WAITING = Mistake(
    "waiting",
    "The last updates of an episode are never made",
    "When an episode ends, update every step that is still waiting, with the rewards so far. Check that the loop "
    "is not left before the update.",
)
NO_RESET = Mistake(
    "no-reset",
    "It goes on after an episode has ended",
    "Leave the loop when terminated or truncated is true, and begin the next episode with env.reset().",
)
STORES_LAST_REWARD = Mistake(
    "step-size",
    "At the end of an episode it stores the reward itself",
    "If the action can have another outcome, that erases what was learned. Move toward the reward by α there too.",
)

# The table
NO_UPDATE = Mistake(
    "no-update",
    "The table does not change",
    "Check that the new value is stored in the table and not in a copy, that the reward is in the target, and that "
    "the update is made before the loop is left. A table of integers also loses every small change, and so does "
    "a table that is made anew in every episode.",
)
TABLE_IN_LOOP = Mistake(
    "reset",
    "It makes its table anew in every episode",
    "All that an episode has learned is lost when the next begins. Make the table once, before the loop over the "
    "episodes.",
)
SKIPPED = Mistake(
    "no-update", "Some of its updates are not made", "Check the conditions around the update, and its indentation."
)
INTEGER = Mistake(
    "integer",
    "The table holds integers",
    "Each new value loses its fraction. np.full(shape, 0) makes such a table, so write 0.0 in place of 0.",
)
SHARED_ROWS = Mistake(
    "shared-rows",
    "All the states share one row",
    "[[0.0] * n_actions] * n_states repeats a single list, and so does dict.fromkeys. Make a new list for each state.",
)
ENTRY = Mistake(
    "entry",
    "It updates the wrong entry",
    "Update only the entry for the state that the agent left and the action that it took there.",
)
STALE_STATE = Mistake(
    "entry", "It updates the episode's first state at every step", "End each step with state = next_state."
)
STALE_START = Mistake(
    "entry",
    "It begins an episode with the last state of the one before",
    "Use the state that reset returns: state, info = env.reset().",
)
OLD_STEPS = Mistake(
    "entry", "It updates the steps of earlier episodes again", "Empty the list of steps when an episode begins."
)
LAST_VISIT = Mistake(
    "last-visit",
    "It updates the last visit, not the first",
    "If you go backward through an episode, the first time that you meet a pair is its last visit.",
)
TRACES_KEPT = Mistake(
    "traces", "Its traces last into the next episode", "Set all the traces to 0 when an episode begins."
)
TRACES_SLOW = Mistake("traces", "Its traces fade more slowly than γ allows", "Multiply them by γλ at every step.")
TRACES_UNCUT = warning(
    "traces",
    "It keeps its traces after an action that is not greedy",
    "Watkins's Q(λ) sets them to 0 there. Otherwise the values include some of the cost of exploring.",
)
UNKNOWN = Mistake(
    "unknown", "This is not a common mistake", "Compute this update by hand, and compare it with your code."
)
