"""Plays several learners on one thread. The selected one obeys the commands, and the others keep pace with it."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tdsim.engine.compiling.kernel import Kernel
from tdsim.lab.experiment.experiment import MOST_LEARNERS
from tdsim.lab.playback import commands
from tdsim.lab.playback.commands import Command, KeepPace, ShowAll
from tdsim.lab.playback.pacing import SLICE
from tdsim.lab.playback.player import Player
from tdsim.lab.playback.status import NOTICEABLE, Status

_SLICES_A_ROUND = 1.5  # how many times as long as the selected learner the others may take in all


class GroupStatus(NamedTuple):
    revision: int = -1  # of the timelines that it was last told to show
    commands_done: int = 0
    learners: tuple[Status, ...] = ()


class PlayerGroup:
    def __init__(self, prepare: Callable[[Kernel], None], clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock = clock
        self._all = [Player(prepare, clock) for _ in range(MOST_LEARNERS)]  # one that is not in use keeps its runs
        self.players, self._leader = self._all[:1], self._all[0]
        self._pace_setter: Player | None = None  # the others must be brought to where this one is
        self._by_episode = True
        self._breakpoints = commands.SetBreakpoints(())
        self._capture: commands.Capture | None = None  # it waits until all are in step
        self._received = 0
        self._last = GroupStatus()
        self._revision = -1
        self._round_began = self._leader_seconds = self._others_seconds = 0.0

    def receive(self, command: Command) -> None:
        self._received += 1
        match command:
            case ShowAll():
                self._show(command)
            case commands.SetPace():
                self._by_episode = command.by_episode
            case commands.SetSpeed() | commands.SetBudget():
                for player in self._all:
                    player.receive(command)
            case commands.Capture() if len(self.players) > 1:
                self._leader.receive(commands.Pause())
                self._capture = command
            case commands.Cancel():
                self._pace_setter = self._capture = None
                for player in self.players:
                    player.receive(command)
            case _:
                self._breakpoints = command if isinstance(command, commands.SetBreakpoints) else self._breakpoints
                self._leader.receive(command)
                if isinstance(command, commands.Move):
                    self._pace_setter = self._leader

    def work(self) -> float:
        """Do one slice of what is due, and give the seconds until more is."""
        leader, began = self._leader, self._clock()
        if behind := self._behind:
            behind.work()
            self._others_seconds += self._clock() - began
            return SLICE / 2 if leader.playing and behind.is_interpreted else 0
        if self._pace_setter and not leader.is_moving and self._call_the_others(self._pace_setter):
            return 0
        if self._capture and not (self._pace_setter or leader.is_moving):
            leader.receive(self._capture)
            self._capture = None
        if self._others_seconds:
            leader.slow_down(self._others_seconds / max(_SLICES_A_ROUND * self._leader_seconds, 1e-6))
        was_playing, before = leader.playing, leader.position
        wait = leader.work()
        self._round_began, self._leader_seconds, self._others_seconds = began, self._clock() - began, 0.0
        if (was_playing or leader.playing) and leader.position != before:
            self._pace_setter = leader
        return 0 if self._capture or (self._pace_setter and len(self.players) > 1) else wait

    def abandon(self) -> None:
        self._pace_setter = None
        for player in self.players:
            player.abandon()

    def status(self) -> GroupStatus | None:
        """None while the others are catching up, unless that takes long."""
        if len(self.players) > 1 and (self._behind or self._pace_setter) and not self._leader.is_moving:
            if self._clock() - self._round_began < NOTICEABLE:
                return None
            job = "Catching up", self._behind.progress if self._behind else 0.0
            earlier = self._last.learners if self._last.revision == self._revision else [Status()] * len(self.players)
            playing = self._leader.playing
            learners = tuple(replace(each, playing=playing, busy=True, moving=True, job=job) for each in earlier)
            return GroupStatus(self._revision, self._last.commands_done, learners)
        unfinished = self._capture or any(each.has_commands for each in self.players)
        done = self._last.commands_done if unfinished else self._received
        statuses = tuple(replace(player.status(), revision=self._revision) for player in self.players)
        self._last = GroupStatus(self._revision, done, statuses)
        return self._last

    @property
    def _behind(self) -> Player | None:
        return next((player for player in self.players if player.busy and player is not self._leader), None)

    def _call_the_others(self, setter: Player) -> bool:
        """Say whether there are any."""
        self._pace_setter, others = None, [player for player in self.players if player is not setter]
        if position := setter.position:
            for player in others:
                player.receive(KeepPace(position, self._by_episode, explained=not self._leader.playing))
        return bool(position and others)

    def _show(self, command: ShowAll) -> None:
        """Each timeline goes to the player that has a run of it, if one has."""
        known = [next((each for each in self._all if each.knows(show.timeline)), None) for show in command.shows]
        free = (each for each in dict.fromkeys([*self.players, *self._all]) if each not in known)
        players, old_leader = [player or next(free) for player in known], self._leader
        self.players, self._leader = players, players[command.selected]
        self._revision, self._round_began = command.revision, self._clock()
        self._pace_setter = None if command.pace_setter is None else players[command.pace_setter]
        self._leader.take_over_from(old_leader)
        for player in self._all:
            if command.reachable is not None:
                player.forget_runs(command.reachable)
            if player not in players:
                player.abandon()
        for player, show in zip(players, command.shows, strict=True):
            player.receive(show)
            player.receive(self._breakpoints if player is self._leader else commands.SetBreakpoints(()))
