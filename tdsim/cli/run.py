"""`tdsim run`"""

import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tdsim.cli import report
from tdsim.cli.arguments import Parser, check_output, experiment_of, typed
from tdsim.errors import TdsimError
from tdsim.files.disk import write_text
from tdsim.lab.endless import refuse_endless_episodes
from tdsim.lab.run import Run
from tdsim.worlds import checks


def _parser() -> Parser:
    parser = Parser("tdsim run", "Train, then print the arrows, the values and a summary.")
    parser.add_flag(
        "--steps",
        metavar="N",
        type=typed(partial(checks.whole, ("steps",), low=0, high=10**18)),
        help="Run this many steps, whatever the file's budget of episodes.",
    )
    parser.add_flag("--json", action="store_true", help="Print steps, episodes, returns, q and v as JSON.")
    parser.add_flag("--csv", metavar="FILE", type=Path, help="Write each episode's return and length.")
    parser.add_flag("--plot", metavar="FILE", type=Path, help="Draw the values and curves as a PNG file.")
    parser.add_source()
    return parser


def main(argv: Sequence[str]) -> int:
    options = _parser().read(argv)
    experiment = experiment_of(options)
    for path in filter(None, (options.csv, options.plot)):
        check_output(path, options.source)
    if options.plot:
        from tdsim.gui.preflight import check_for_pictures

        check_for_pictures(options.plot)
    learning = Run(experiment)
    episodes = experiment.settings["episodes"] if options.steps is None else options.episodes
    if options.steps is None:
        if not episodes:
            raise TdsimError("With episodes = 0 this would never stop. Give --episodes or --steps.")
        refuse_endless_episodes(experiment)

    finished = _train(learning, episodes or None, options.steps)
    print(report.as_json(learning) if options.json else report.as_text(learning, options.source))
    if options.csv:
        write_text(options.csv, report.as_csv(learning))
    if options.plot:
        from tdsim.gui.picture import save_picture

        save_picture(learning, options.plot)
    return 0 if finished else 130


def _train(learning: Run, episodes: int | None, steps: int | None) -> bool:
    """Train with a progress bar. False if Ctrl+C cut it short, which leaves the run fit to report."""
    from tqdm import tqdm

    interrupts: list[object] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    unit = " steps" if steps else " episodes"
    try:
        with tqdm(total=steps or episodes, unit=unit, unit_scale=True, delay=0.5, leave=False, disable=None) as bar:
            while learning.steps != steps and learning.episodes != episodes and not interrupts:
                batch = 250_000 if (kernel := learning.driver.kernel) and kernel.ready else 10_000
                learning.advance(
                    steps=batch if steps is None else min(batch, steps - learning.steps),
                    episodes=None if episodes is None else episodes - learning.episodes,
                )
                bar.update((learning.steps if steps else learning.episodes) - bar.n)
    finally:
        signal.signal(signal.SIGINT, usual)
    if interrupts:
        print("tdsim: interrupted; this is what it had learned.", file=sys.stderr)
    return not interrupts
