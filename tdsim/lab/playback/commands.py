"""What a player can be told. None of these edits a timeline."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from tdsim.engine.agent import NO_LIMIT
from tdsim.lab.playback.contrast import Terms
from tdsim.lab.run.breakpoints import Breakpoint
from tdsim.lab.run.timeline import SavedRun, Timeline


class Playhead(NamedTuple):
    """The step on show."""

    step: int = 0
    waiting: bool = False  # that step was driven, and its update is not shown until the next action is known


@dataclass(frozen=True)
class Show:
    """Be at this step of this timeline. Reports then carry the `revision`."""

    timeline: Timeline
    playhead: Playhead
    revision: int
    playing: bool = False  # whether to go on playing from there


@dataclass(frozen=True)
class Play:
    """Run to the end of the budget or, if that is spent, of another."""


@dataclass(frozen=True)
class FinishEpisode:
    """Run at full speed until the episode stops. Given again before that, it goes one episode further."""


@dataclass(frozen=True)
class Pause:
    pass


@dataclass(frozen=True)
class StepForward:
    pass


@dataclass(frozen=True)
class StepBack:
    pass


@dataclass(frozen=True)
class EpisodeBack:
    """Go to the end of the episode before this one."""


@dataclass(frozen=True)
class BackToHit:
    """Go to the latest earlier step that hit a breakpoint."""


@dataclass(frozen=True)
class Seek:
    """Go to a step that has been made."""

    step: int


@dataclass(frozen=True)
class SeekEpisode:
    episode: int


@dataclass(frozen=True)
class RunTo:
    """Go to the first of these that is reached, even if the run has never been so far."""

    steps: int = NO_LIMIT
    episodes: int = NO_LIMIT


@dataclass(frozen=True)
class Cancel:
    """Give up the job under way, and be where it began."""


@dataclass(frozen=True)
class SetSpeed:
    steps_per_second: float


@dataclass(frozen=True)
class SetBudget:
    episodes: int


@dataclass(frozen=True)
class SetBreakpoints:
    breakpoints: tuple[Breakpoint, ...]


@dataclass(frozen=True)
class TraceCell:
    """Find how a state's values came about."""

    state: int


@dataclass(frozen=True)
class ContrastLearners:
    """Find what several learners make of the latest episode."""

    terms: Terms


@dataclass(frozen=True)
class Capture:
    """Pause, and give the run as it would be saved. The result is None if the world cannot be run."""

    result: Future[SavedRun | None]


Start = Play | FinishEpisode
Jump = Seek | SeekEpisode | RunTo  # where these end does not depend on where they begin
Move = Start | Jump | StepForward | StepBack | EpisodeBack | BackToHit
Command = Show | Move | Pause | Cancel | SetSpeed | SetBudget | SetBreakpoints | TraceCell | ContrastLearners | Capture
Interrupting = Show | Jump | Pause | Cancel  # these do not wait for a long solve
