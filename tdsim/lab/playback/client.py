"""Keeps a player in step with a workspace. Commands go one way and statuses the other, and nothing waits."""

from collections.abc import Callable

from tdsim.lab.playback import commands
from tdsim.lab.playback.commands import Command, Playhead
from tdsim.lab.playback.player import Status
from tdsim.lab.playback.workspace import Workspace
from tdsim.lab.run.timeline import Timeline


class PlayerClient:
    """A status moves the playhead and says how far the run has been. It changes nothing else in the workspace."""

    def __init__(self, workspace: Workspace, send: Callable[[Command], object]) -> None:
        self.status = Status()
        self.playing = False  # as asked for, until the player has caught up with what was asked
        self._workspace, self._send = workspace, send
        self._sent = 0
        self._revision = -1  # that was last sent
        self._timeline: Timeline | None = None  # as it was when that, or its budget, was sent

    @property
    def is_current(self) -> bool:
        """Whether the status is of the workspace's timeline."""
        return self.status.revision == self._workspace.revision

    @property
    def caught_up(self) -> bool:
        """Whether the status is that after all the commands that were sent."""
        return self.status.commands_done == self._sent and self.status.revision == self._revision

    def update(self, may_play: bool = False) -> None:
        """Tell the player what has changed in the workspace. If `may_play`, a run that survives that plays on."""
        timeline, before = self._workspace.timeline, self._timeline
        self._timeline = timeline
        if self._revision != self._workspace.revision:
            self._revision = self._workspace.revision
            survives = before is not None and before.origin is timeline.origin
            if not survives:
                self.status = Status()
            self.playing &= may_play and survives
            self._post(commands.Show(timeline, self._workspace.playhead, self._revision, self.playing))
        elif before and before.latest.settings["episodes"] != timeline.latest.settings["episodes"]:
            self._post(commands.SetBudget(timeline.latest.settings["episodes"]))

    def send(self, command: Command) -> None:
        if isinstance(command, commands.Move | commands.Capture):
            self.update()
            self._workspace.end_gesture()
            self._expect(command)
        if isinstance(command, commands.Move | commands.Capture | commands.Pause | commands.Cancel):
            self.playing = isinstance(command, commands.Start)
        self._post(command)

    def receive(self, status: Status) -> None:
        if status.revision != self._revision:  # it is of a timeline that has been replaced
            return
        self.status = status
        if not self.caught_up:
            return
        self.playing, snapshot = status.playing, status.snapshot
        if snapshot and self.is_current and not status.moving:
            waiting = snapshot.pending is not None
            self._workspace.move_playhead(
                Playhead(snapshot.steps + waiting, waiting), snapshot.furthest, status.seconds
            )

    def _expect(self, command: Command) -> None:
        """Move the playhead now if the command says where to, so that an edit made before it arrives goes there."""
        (step, waiting), length = self._workspace.playhead, self._workspace.timeline.length
        match command:
            case commands.StepForward() if not (waiting or self.status.problem):
                step += 1
            case commands.StepBack():
                step = max(step - 1, 0)
            case commands.Seek():
                step = max(min(command.step, length), 0)
            case commands.Capture():
                return
        self._workspace.move_playhead(Playhead(step), max(length, step))

    def _post(self, command: Command) -> None:
        self._sent += 1
        self._send(command)
