"""`tdsim check`"""

import json
from collections.abc import Sequence

from tdsim.cli.arguments import Parser, own_settings, typed
from tdsim.lab.settings.declarations import SETTINGS


def main(argv: Sequence[str]) -> int:
    from tdsim.lab.checking.check import CHECKABLE, check
    from tdsim.lab.user_agent.child import SECONDS

    parser = Parser(
        "tdsim check",
        "Run your agent beside a built-in method that learns from the very same transitions.\n"
        "It exits with 1 if they differ, or if the agent fails to run.",
    )
    parser.add_argument("file", metavar="FILE", help="the Python file of your agent")
    parser.add_flag(
        "--method", metavar="NAME", help=f"One of {', '.join(CHECKABLE)}. By default, the class's `method`."
    )
    parser.add_flag(
        "--n", metavar="N", type=typed(SETTINGS["n"].check), help="Rewards in a target, for n-step methods."
    )
    parser.add_flag("--visits", choices=("first", "every"), help="For Monte Carlo. By default either passes.")
    parser.add_set()
    parser.add_flag("--seconds", metavar="N", type=float, default=SECONDS, help="The limit on one call: %(default)g.")
    parser.add_flag("--json", action="store_true", help="Print passed, mistake, steps and report as JSON.")
    options = parser.read(argv)
    shared = {name: value for name in ("n", "visits") if (value := getattr(options, name))}
    report = check(options.file, options.method, seconds=options.seconds, **shared | own_settings(options))
    kind = report.mistake and report.mistake.kind
    facts = {"passed": report.passed, "mistake": kind, "steps": report.steps, "report": str(report)}
    print(json.dumps(facts) if options.json else report)
    return 0 if report.passed else 1
