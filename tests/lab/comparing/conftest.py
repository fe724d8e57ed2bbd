import pytest

from tdsim.engine.compiling.kernel import Kernel


@pytest.fixture
def interpreted(monkeypatch):
    """The results are the same, and short runs take less time than compiling would."""
    monkeypatch.setattr(Kernel, "ready", True)
    monkeypatch.setattr(Kernel, "load", lambda _: None)
    monkeypatch.setattr(Kernel, "compiled", Kernel.interpreted)
