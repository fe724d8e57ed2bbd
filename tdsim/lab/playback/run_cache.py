"""The runs that a player has computed. They only save time: any of them can be made again from its timeline."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from tdsim.lab.playback.series import Series
from tdsim.lab.run.drivers.driver import Compiling
from tdsim.lab.run.history import BoundedHistory
from tdsim.lab.run.run import Run
from tdsim.lab.run.timeline import Timeline

_MOST_KEPT = 3  # besides the current one
_WORTH_KEEPING = 0.1  # a run is kept if it would take more seconds than this to compute again


class MeasuredRun(NamedTuple):
    run: Run
    series: Series

    def copy(self) -> "MeasuredRun":
        run = self.run.copy()
        return MeasuredRun(run, self.series.copy_for(run))


class RunCache:
    """Keeps the run that is on show and, for Undo, a few that were replaced."""

    def __init__(self, compiled: Compiling) -> None:
        self.current: MeasuredRun | None = None
        self._compiled = compiled
        self._kept: list[MeasuredRun] = []

    def switch_to(self, timeline: Timeline) -> Iterator[float]:
        """Make `current` a run of this timeline, which is then somewhere in the part that was already computed."""
        known = self.current, *self._kept
        related = [each for each in known if each and each.run.simulation.origin is timeline.origin]
        chosen = max(related, key=lambda each: each.run.simulation.common_past(timeline), default=None)
        if chosen is None or chosen is not self.current:
            self._kept = [each for each in self._kept if each is not chosen]
            self.put_aside()
            self.current = chosen = chosen or self._new_run(timeline)
        if _is_worth_keeping(chosen.run, chosen.run.simulation.common_past(timeline)[0]):
            self._keep(chosen.copy())
        yield from chosen.run.simulation.follow(timeline)

    def put_aside(self) -> None:
        if self.current and _is_worth_keeping(self.current.run, 0):
            self._keep(self.current)
        self.current = None

    def forget(self, spared: Collection[int]) -> None:
        """Drop all but the runs that began with the experiments that have these identities."""
        self._kept = [each for each in self._kept if id(each.run.simulation.origin) in spared]
        if self.current and id(self.current.run.simulation.origin) not in spared:
            self.current = None

    def _new_run(self, timeline: Timeline) -> MeasuredRun:
        saved = timeline.saved
        experiment = replace(saved.now.experiment, saved=saved) if saved else timeline.origin
        run = Run(experiment, compiled=self._compiled, history=BoundedHistory())
        return MeasuredRun(run, Series(run, saved.measures if saved else {}))

    def _keep(self, replaced: MeasuredRun) -> None:
        """If there is no room, drop the run that is quickest to compute again."""
        costliest = sorted(self._kept, key=lambda each: each.run.simulation.seconds, reverse=True)
        self._kept = [replaced, *costliest[: _MOST_KEPT - 1]]


def _is_worth_keeping(run: Run, after_step: int) -> bool:
    """Say whether the steps after this one are worth keeping. Those of a user's agent always are: they may vary."""
    simulation = run.simulation
    if simulation.furthest <= after_step:
        return False
    seconds_to_repeat = simulation.seconds * (1 - after_step / simulation.furthest)
    return not simulation.origin.abilities.repeats_exactly or seconds_to_repeat > _WORTH_KEEPING
