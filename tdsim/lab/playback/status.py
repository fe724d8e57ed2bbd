"""What a player tells the window."""

from dataclasses import dataclass

from tdsim.lab.playback.series import Share
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.breakpoints import Hit
from tdsim.lab.run.searching import CellHistory

NOTICEABLE = 0.25  # seconds after which a job's progress is shown


@dataclass(frozen=True)
class Status:
    revision: int = -1  # of the timeline that it was last told to show
    snapshot: Snapshot | None = None  # None if the world cannot be run
    shares: tuple[Share, ...] = ()  # the samples of the run, for the analysis
    by_steps: bool = False  # whether those go by steps
    behind: bool = False  # whether the run waits for the analysis
    seconds: float = 0.0  # that the run's steps took
    problem: str = ""  # why there is no snapshot, or why the run can go no further
    refused: bool = False  # whether the problem is that the timeline asks for something that cannot be done
    notice: str = ""  # what came of the last command, if it was not the obvious
    playing: bool = False
    busy: bool = False  # with a job, or with commands that wait for one
    moving: bool = False  # whether that job takes the run elsewhere, so that the snapshot is of where it was
    job: tuple[str, float] | None = None  # the title and the progress of a long one
    budget_end: int | None = None  # the episode at which it pauses
    compiled: bool = False
    hit: Hit | None = None
    cell: CellHistory | None = None
