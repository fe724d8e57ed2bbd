"""Undo holds a copy of a table for each edit of its rows, so their memory is limited."""

import tdsim
from tdsim.lab.playback import workspace
from tdsim.lab.playback.workspace import Workspace


def test_only_the_oldest_copies_of_a_table_are_dropped(monkeypatch):
    exp = tdsim.load("gambler")
    monkeypatch.setattr(workspace, "_MOST_TABLE_BYTES", 3.5 * exp.world.rows.nbytes)
    open_one = Workspace(exp)
    for heads in (0.1, 0.2, 0.3, 0.5, 0.6):
        open_one.edit(lambda each, heads=heads: each.replace(heads=heads), "Change the table")
    for episodes in range(1, 21):  # these share one copy
        open_one.edit(lambda each, episodes=episodes: each.replace(episodes=episodes), "Change the episodes")
    assert len(open_one.undoable) == 22
    while open_one.undoable:
        open_one.undo()
    assert open_one.experiment == exp.replace(heads=0.3)
