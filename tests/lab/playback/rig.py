"""A workspace, its player and the commands between them, with no Qt and no threads.

The player does one small piece of work at a time, so that commands and edits arrive in the middle of seeks.
"""

import itertools
import math
from dataclasses import replace

from tdsim import loads
from tdsim.lab.playback.client import PlayerClient
from tdsim.lab.playback.group import PlayerGroup
from tdsim.lab.playback.pacing import SLICE
from tdsim.lab.playback.workspace import Workspace

ROOM = loads('[world]\nmap = """\nS..\n..G\n"""\nstep_reward = -1\nslip = 0.1\n[run]\nmax_steps = 12\nepisodes = 6')


class Rig:
    def __init__(self, experiment):
        ticks = itertools.count()
        self.group = PlayerGroup(lambda kernel: None, clock=lambda: next(ticks) * SLICE * 0.6)
        self.workspace = Workspace(experiment, clock=lambda: 0)
        self.client = PlayerClient(self.workspace, self.group.receive)
        self.client.update()

    @property
    def timeline(self):
        return self.workspace.timeline

    @property
    def player(self):
        return self.group.players[self.workspace.selected]

    def work(self):
        wait = self.group.work()
        if status := self.group.status():
            self.client.receive(status)
        return wait

    def settle(self):
        while self.work() < math.inf:
            pass

    def send(self, *sent):
        for command in sent:
            self.client.send(command)
            self.settle()

    def change(self, **settings):
        self.workspace.edit(lambda experiment: experiment.replace(**settings), "Change")
        self.client.update(may_play=True)

    def change_world(self, **rules):
        world = replace(self.timeline.latest.world, **rules)
        self.workspace.edit(lambda experiment: experiment.with_world(world), "Edit")
        self.client.update()

    def undo(self):
        self.workspace.undo()
        self.client.update()
