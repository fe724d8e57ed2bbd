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
        "Compare your agent with a built-in method that learns from the same transitions.\n"
        "The exit code is 1 if they differ, or if your agent fails to run.",
    )
    parser.add_argument("file", metavar="FILE", help="the Python file of your agent")
    methods = f"Compare with one of {', '.join(CHECKABLE)}. The default is the `method` of your class."
    parser.add_flag("--method", metavar="NAME", help=methods)
    parser.add_flag("--n", metavar="N", type=typed(SETTINGS["n"].check), help="Set n for an n-step method.")
    visits = "Require first-visit or every-visit Monte Carlo. By default, both pass."
    parser.add_flag("--visits", choices=("first", "every"), help=visits)
    parser.add_set()
    limit = "Stop the agent if one call takes longer than this. The default is %(default)g."
    parser.add_flag("--seconds", metavar="N", type=float, default=SECONDS, help=limit)
    parser.add_flag("--json", action="store_true", help="Print passed, mistake, steps and report as JSON.")
    options = parser.read(argv)
    shared = {name: value for name in ("n", "visits") if (value := getattr(options, name))}
    report = check(options.file, options.method, seconds=options.seconds, **shared | own_settings(options))
    kind = report.mistake and report.mistake.kind
    facts = {"passed": report.passed, "mistake": kind, "steps": report.steps, "report": str(report)}
    print(json.dumps(facts) if options.json else report)
    return 0 if report.passed else 1
