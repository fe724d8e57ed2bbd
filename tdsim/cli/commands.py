"""What each command does."""

import signal
import sys
from argparse import Namespace
from pathlib import Path

from tdsim.cli import report
from tdsim.errors import TdsimError
from tdsim.files.assets import presets
from tdsim.files.disk import write_text
from tdsim.lab.catalogue import METHODS
from tdsim.lab.endless import refuse_endless_episodes
from tdsim.lab.experiment import load, path_of
from tdsim.lab.run import Run


def open_window(options: Namespace) -> int:
    experiment = load(options.source, **options.settings)
    from tdsim.gui.preflight import check_for_window

    check_for_window()
    from tdsim.gui.launch import launch

    return launch(experiment, options.source)


def version(_: Namespace) -> int:
    from importlib import metadata

    print("tdsim", metadata.version("tdsim"))
    return 0


def list_all(_: Namespace) -> int:
    print(report.listing("Presets", {name: load(name).title for name in presets()}))
    print()
    print(report.listing("Methods", {name: method.summary for name, method in METHODS.items()}))
    return 0


def run(options: Namespace) -> int:
    experiment = load(options.source, **options.settings)
    for path in filter(None, (options.csv, options.plot)):
        _check_output(path, options.source)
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


def _check_output(path: Path, source: str) -> None:
    """Find out now, rather than after a long run."""
    if path.is_dir():
        raise TdsimError(f"{path}: this is a folder. Give a file's name.")
    if not path.resolve().parent.is_dir():
        raise TdsimError(f"{path}: there is no folder {path.parent}. Create it first.")
    if path.exists() and path.samefile(path_of(source)):
        raise TdsimError(f"{path}: this is the experiment itself. Give another name.")


def _train(learning: Run, episodes: int | None, steps: int | None) -> bool:
    """Train with a progress bar. False if Ctrl+C cut it short, which leaves the run fit to report."""
    from tqdm import tqdm

    interrupts: list[object] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    unit = " steps" if steps else " episodes"
    try:
        with tqdm(
            total=steps or episodes, unit=unit, unit_scale=True, delay=0.5, leave=False, disable=None
        ) as bar:
            while learning.steps != steps and learning.episodes != episodes and not interrupts:
                batch = 250_000 if learning.kernel.ready else 10_000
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
