"""What a player can be told. None of these edits a timeline."""

from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import NamedTuple

from tdsim.engine.agent import NO_LIMIT
from tdsim.lab.run.breakpoints import Breakpoint
from tdsim.lab.run.timeline import SavedRun, Timeline


class Playhead(NamedTuple):
    """The step on show."""

    step: int = 0
    waiting: bool = False  # that step was driven, and its update is not shown until the next action is known


class Position(NamedTuple):
    steps: int
    episodes: int
    episode_steps: int  # so far in the episode under way


@dataclass(frozen=True)
class Show:
    """Be at this step of this timeline."""

    timeline: Timeline
    playhead: Playhead
    playing: bool = False  # whether to go on playing from there


@dataclass(frozen=True)
class ShowAll:
    """A `Show` for each learner. Statuses then carry the `revision`."""

    shows: tuple[Show, ...]
    revision: int
    selected: int = 0
    pace_setter: int | None = None  # the learner that the others must then catch up with
    reachable: frozenset[int] | None = None  # if given, the identities of all origins that can ever be shown again


@dataclass(frozen=True)
class KeepPace:
    """Go to where another learner is. By episode, a learner whose episode is over waits at its end."""

    position: Position
    by_episode: bool
    explained: bool  # whether the record of the last step is worth a replay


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
class SetPace:
    by_episode: bool


@dataclass(frozen=True)
class Capture:
    """Pause, and give the selected run as it would be saved. The result is None if the world cannot be run."""

    result: Future[SavedRun | None]


Start = Play | FinishEpisode
Jump = Seek | SeekEpisode | RunTo  # where these end does not depend on where they begin
Move = Start | Jump | StepForward | StepBack | EpisodeBack | BackToHit
Option = SetSpeed | SetBudget | SetPace | SetBreakpoints
Command = Show | ShowAll | KeepPace | Move | Pause | Cancel | Option | TraceCell | Capture
Interrupting = ShowAll | Jump | Pause | Cancel  # these do not wait for a long solve


def paused(command: Command) -> Command:
    """The same command, except that the run does not go on playing after it."""
    return replace(command, playing=False) if isinstance(command, Show) else command
