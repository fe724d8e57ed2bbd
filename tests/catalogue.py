"""Every method, and every form of it that has parts of its own."""

from tdsim.lab.catalogue import METHODS

FORMS = {name: {"method": name} for name in METHODS} | {
    "sarsa on V": {"method": "sarsa", "table": "v"},
    "q-learning on V": {"method": "q-learning", "table": "v"},
    "mc-policy-iteration on V": {"method": "mc-policy-iteration", "table": "v", "epsilon": 0.2},
    "td-evaluation on Q": {"method": "td-evaluation", "table": "q", "policy": "optimal"},
    "first-visit mc-evaluation on Q": {"method": "mc-evaluation", "table": "q", "visits": "first"},
    "3-step sarsa": {"method": "sarsa", "n": 3},
    "sarsa(λ)": {"method": "sarsa", "trace_decay": 0.6, "traces": "accumulating"},
    "q(λ)": {"method": "q-learning", "trace_decay": 0.6},
    "replay": {"method": "q-learning", "replay": 3, "replay_order": "random", "replay_capacity": 300},
    "softmax": {"method": "expected-sarsa", "exploration": "softmax", "temperature": 0.5},
    "ucb": {"method": "q-learning", "exploration": "ucb", "c": 5000},
}


def with_suitable_schedules(exp, form):
    settings = dict(FORMS[form])
    exp = exp.replace(**settings)
    if exp.settings.get("alpha", "average") != "average":
        exp = exp.replace(alpha_decay="power", alpha_rate=0.8)
    if exp.settings.get("epsilon") and "epsilon" not in settings:
        exp = exp.replace(epsilon=0.4)
    return exp
