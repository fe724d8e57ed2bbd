import pytest

from tdsim.engine.compiling.background import BackgroundCompiler
from tdsim.gui.widgets.failures import FailureReporter
from tdsim.lab.playback.commands import Cancel
from tests.gui.wanderer import Wanderer


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_user_meets_no_exception_and_no_broken_rule(opened, tmp_path, monkeypatch, seed):
    failures = []
    monkeypatch.setattr(BackgroundCompiler, "request", lambda *_: None)
    monkeypatch.setattr(FailureReporter, "report", lambda _, error: failures.append(error))
    user = opened()
    wanderer = Wanderer(user, seed, tmp_path)
    wanderer.wander(120)
    user.window.link.send(Cancel())
    user.wait(lambda: user.window.link.settled)
    assert not failures, wanderer.done
