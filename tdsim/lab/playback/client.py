"""Keeps the players in step with a workspace. Commands go one way and statuses the other, and nothing waits."""

from collections.abc import Callable, Iterable

from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.playback import commands
from tdsim.lab.playback.commands import Command, Playhead
from tdsim.lab.playback.group import GroupStatus
from tdsim.lab.playback.status import Status
from tdsim.lab.playback.workspace import Workspace

_NO_STATUS = Status()


class PlayerClient:
    """A status moves the playheads and says how far the runs have been. It changes nothing else in the workspace."""

    def __init__(self, workspace: Workspace, send: Callable[[Command], object]) -> None:
        self.report = GroupStatus()
        self.playing = False  # as asked for, until the players have caught up with what was asked
        self._workspace, self._send = workspace, send
        self._sent = 0
        self._revision = -1  # that was last sent
        self._origins: list[Experiment] = []  # of the learners' runs at that revision
        self._statuses: dict[int, Status] = {}  # by the identity of those
        self._options: tuple[Command, ...] = ()

    def status_of(self, place: int) -> Status:
        """The last of that learner's run. It is empty if the run is new."""
        return self._statuses.get(id(self._workspace.learners[place].timeline.origin), _NO_STATUS)

    @property
    def status(self) -> Status:
        return self.status_of(self._workspace.selected)

    @property
    def is_current(self) -> bool:
        """Whether the statuses are of the workspace's timelines."""
        return self.report.revision == self._workspace.revision

    @property
    def caught_up(self) -> bool:
        """Whether the statuses are those after all the commands that were sent."""
        return self.report.commands_done == self._sent and self.report.revision == self._revision

    def update(self, may_play: bool = False, set_aside: Iterable[Workspace] | None = None) -> None:
        """Tell the players what has changed in the workspace. If `may_play`, runs that survive that play on.

        If it is told which other workspaces have been set aside, the runs that none of them has are dropped.
        """
        workspace = self._workspace
        options = (
            commands.SetBudget(workspace.timeline.latest.settings["episodes"]),
            commands.SetPace(workspace.by_episode),
        )
        for option in options:
            if option not in self._options:
                self._post(option)
        self._options = options
        if self._revision == workspace.revision:
            return
        self._revision, origins = workspace.revision, [learner.timeline.origin for learner in workspace.learners]
        surviving = {*map(id, origins)} & {*map(id, self._origins)}
        self._origins, self._statuses = origins, {key: each for key, each in self._statuses.items() if key in surviving}
        self.playing &= may_play and len(surviving) == len(origins)
        shows = tuple(
            commands.Show(*learner, playing=self.playing and place == workspace.selected)
            for place, learner in enumerate(workspace.learners)
        )
        reachable = None
        if set_aside is not None and not surviving:
            reachable = frozenset(id(origin) for each in (workspace, *set_aside) for origin in each.origins)
        self._post(commands.ShowAll(shows, self._revision, workspace.selected, workspace.pace_setter, reachable))

    def send(self, command: Command) -> None:
        if isinstance(command, commands.Move | commands.Capture):
            self.update()
            self._workspace.end_gesture()
        if isinstance(command, commands.Move):
            self._expect(command)
        if isinstance(command, commands.Move | commands.Capture | commands.Pause | commands.Cancel):
            self.playing = isinstance(command, commands.Start)
        self._post(command)

    def receive(self, report: GroupStatus) -> None:
        if report.revision != self._revision:  # it is of timelines that have been replaced
            return
        self.report, workspace = report, self._workspace
        for origin, status in zip(self._origins, report.learners, strict=True):
            if status.snapshot or not status.moving or id(origin) not in self._statuses:
                self._statuses[id(origin)] = status
        if not self.caught_up:
            return
        self.playing = any(status.playing for status in report.learners)
        if self.is_current and not any(status.moving for status in report.learners):
            workspace.pace_setter = None
            for place, status in enumerate(report.learners):
                if snapshot := status.snapshot:
                    playhead = Playhead(snapshot.steps + bool(snapshot.pending), bool(snapshot.pending))
                    workspace.move_playhead(place, playhead, snapshot.furthest, status.seconds)
                    workspace.note_changes(place, snapshot.made)

    def _expect(self, command: commands.Move) -> None:
        """Move the playhead now if the command says where to, so that an edit made before it arrives goes there."""
        workspace = self._workspace
        (step, waiting), length = workspace.playhead, workspace.timeline.length
        workspace.pace_setter = workspace.selected  # until all have arrived, even if another one is selected meanwhile
        match command:
            case commands.StepForward() if not (waiting or self.status.problem):
                step += 1
            case commands.StepBack():
                step = max(step - 1, 0)
            case commands.Seek():
                step = max(min(command.step, length), 0)
        for place, (timeline, playhead) in enumerate(workspace.learners):
            there = step if place == workspace.selected or not workspace.by_episode else playhead.step
            workspace.move_playhead(place, Playhead(there), max(timeline.length, there))

    def _post(self, command: Command) -> None:
        self._sent += 1
        self._send(command)
