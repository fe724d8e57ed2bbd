"""All that a view of a world is asked to show."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdsim.engine.agent import Visit
from tdsim.gui.views.overlay import Overlay
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Flags
from tdsim.worlds.tiles import Tiles
from tdsim.worlds.world import World

_LONGEST_LIT = 400


@dataclass(frozen=True)
class Options:
    arrows: bool = True
    numbers: bool = True
    trail: bool = True


class Entry(NamedTuple):
    state: int
    action: int | None  # None for the whole state
    role: str  # the name of the theme's colour for this term of the equation


class Marks(NamedTuple):
    entries: tuple[Entry, ...] = ()
    path: tuple[Visit, ...] = ()  # whose rewards make up a return
    path_end: int | None = None  # the state that its last step led to
    waiting: tuple[Visit, ...] = ()
    traces: tuple[tuple[int, int | None, float], ...] = ()
    route: tuple[int, ...] = ()  # the outcomes of the greedy path
    selected: int | None = None
    flagged: tuple[int, ...] = ()  # states that a finding or a problem points at
    watched: tuple[int, ...] = ()  # states with a breakpoint


@dataclass(frozen=True, eq=False)
class Scene:
    """A world, bare or with numbers over it, and with an agent in it or without."""

    world: World
    overlay: Overlay | None = None
    snapshot: Snapshot | None = None
    options: Options = Options()
    marks: Marks = field(default_factory=Marks)

    @property
    def grid(self) -> Grid:
        assert isinstance(self.world, Grid)
        return self.world

    @property
    def kinds(self) -> NDArray[np.int32]:
        return _layout(self.grid)[0]

    @property
    def standable(self) -> Flags:
        return _layout(self.grid)[1]

    @property
    def agent(self) -> int | None:
        """Its state. When an episode has just stopped, that is where it stopped."""
        snapshot = self.snapshot
        if snapshot is None or not snapshot.experiment.abilities.acts:
            return None
        return int(snapshot.mdp.next_state[snapshot.trail[-1]]) if snapshot.trail else snapshot.state


def marks_of_update(snapshot: Snapshot) -> Marks:
    """The terms of the update that is being explained, and what the learner holds."""
    marks = Marks(waiting=snapshot.contents.waiting, traces=snapshot.contents.traces)
    update, step = snapshot.update, snapshot.last_step
    if update is None or step is None:
        return marks
    read = (
        []
        if update.bootstrap_state is None
        else [(update.bootstrap_state, each) for each in update.bootstrap_actions or [None]]
    )
    entries = (*(Entry(*each, "ahead") for each in read), Entry(update.state, update.action, "updated"))
    path = step.path[update.place :] if update.kind == "path" else ()
    end = path[_LONGEST_LIT].state if len(path) > _LONGEST_LIT else step.next_state
    return marks._replace(entries=entries, path=path[:_LONGEST_LIT], path_end=end)


@lru_cache(maxsize=3)
def _layout(grid: Grid) -> tuple[NDArray[np.int32], Flags]:
    kinds = grid.kinds
    return kinds, Tiles(grid.tiles).each("standable")[kinds]
